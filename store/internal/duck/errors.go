package duck

import (
	"errors"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/graphferry/graphferry/frame"
)

// classify goes by the text, since opening, preparing and committing give nothing else.
func classify(message string) error {
	has := func(text string) bool { return strings.Contains(message, text) }
	first, _, _ := strings.Cut(message, "\n")
	switch kind, _, _ := strings.Cut(first, " Error: "); {
	case kind == "Conversion", kind == "Out of Range", kind == "Invalid Input":
		return frame.Errorf(frame.ErrData, "%s", message)
	case kind == "Parser", kind == "Binder", kind == "Catalog":
		return frame.Errorf(frame.ErrUsage, "%s", message)
	case kind == "Permission", has("Permission denied"), has("read-only mode"):
		return frame.Errorf(frame.ErrDenied, "%s", message)
	case has("No space left"), has("Disk quota exceeded"), has("File too large"):
		return frame.Errorf(frame.ErrExhausted, "the disk is full: %s", first)
	case has("max_temp_directory_size"):
		return frame.Errorf(frame.ErrExhausted, "the disk is too full for temporary files: free some space or set --temp-dir (%s)", first)
	case kind == "Out of Memory", has("failed to allocate data"), has("could not allocate block"), has("failed to pin block"):
		return frame.Errorf(frame.ErrExhausted, "the store needs more memory: raise --memory (%s)", first)
	case has("Could not set lock"), has("File is already open in"): // the second on Windows
		return frame.Errorf(frame.ErrConflict, "%s", message)
	}
	return errors.New(message)
}

// check turns error data into an error, and frees it.
func check(data api.ErrorData) error {
	defer api.DestroyErrorData(&data)
	if data.Ptr == nil || !api.ErrorDataHasError(data) {
		return nil
	}
	return classify(api.ErrorDataMessage(data))
}
