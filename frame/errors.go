package frame

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// The kinds of error. Test for one with [errors.Is]. The kind decides whether a
// part is retried, and the exit code.
var (
	ErrUsage       = errors.New("the request makes no sense")
	ErrNotFound    = errors.New("not found")
	ErrExists      = errors.New("already exists")
	ErrDenied      = errors.New("access denied")
	ErrUnsupported = errors.New("not supported")
	ErrData        = errors.New("bad data")
	ErrLoss        = errors.New("a value would change")
	ErrConflict    = errors.New("in use")
	ErrExhausted   = errors.New("out of disk, memory or time")
	// ErrUnavailable is the only kind that is worth another try.
	ErrUnavailable = errors.New("unavailable")
)

// ErrTooLarge is the cause of an [ErrExhausted] that smaller chunks might cure.
var ErrTooLarge = errors.New("the batch is too large")

// ErrNoPassword is the cause of an [ErrDenied] that a password might cure.
var ErrNoPassword = errors.New("no password was given")

type kindError struct{ kind, cause error }

func (e kindError) Error() string   { return e.cause.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.cause} }

// Errorf is [fmt.Errorf] for an error of the given kind. The kind adds nothing to the text.
func Errorf(kind error, format string, args ...any) error {
	return kindError{kind, fmt.Errorf(format, args...)}
}

// Unknown is the error for a name that is not among the known ones. It suggests the nearest.
func Unknown(what, name string, known []string) error {
	if near, ok := Nearest(name, known); ok {
		return Errorf(ErrNotFound, "no %s named %q: did you mean %q?", what, name, near)
	}
	return Errorf(ErrNotFound, "no %s named %q: there are %s", what, name, cmp.Or(Some(known), "none"))
}

// TakenOver is a target's error for a cursor that is no longer its part's.
func TakenOver(part string) error {
	return Errorf(ErrConflict, "part %s was taken over by another writer, or its load or stream has ended", part)
}

// Unplanned is a target's error for a batch of a frame that its plan lacks.
func Unplanned(frame string) error { return Errorf(ErrUsage, "frame %q is not in the plan", frame) }

// Some lists the first few distinct names, for a message.
func Some(names []string) string {
	const listed = 12
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > listed {
		names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	return strings.Join(names, ", ")
}

// Nearest finds the known name that name is most likely a misspelling of.
func Nearest(name string, known []string) (nearest string, found bool) {
	best := len([]rune(name))/3 + 2
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < best {
			best, nearest, found = distance, candidate, true
		}
	}
	return nearest, found
}
