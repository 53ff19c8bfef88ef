package endpoint

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// Portable writes an endpoint for another machine to open: a path becomes absolute, and a saved name
// stays for that machine to look up. It refuses text that holds a secret, as that would be stored, and a pipe.
func Portable(text string) (string, error) {
	if strings.HasPrefix(text, "@") {
		return text, nil
	}
	_, k, err := Opener{}.resolve(text)
	if err != nil {
		return "", err
	}
	if HasSecret(text) {
		return "", frame.Errorf(frame.ErrUsage,
			"a password or key is not sent to workers: set it in their environment, or save the endpoint there and write @name")
	}
	if k.path == nil {
		return text, nil
	}
	at := k.path(text)
	if path, _ := cutOptions(text[at:], isFileOption); filesys.IsPipe(path) {
		return "", frame.Errorf(frame.ErrUsage,
			"workers cannot reach this command's pipes: use a file or bucket that they all see, or copy without --temporal")
	} else if filepath.IsAbs(path) || filesys.IsURL(path) {
		return text, nil
	}
	here, err := os.Getwd()
	return text[:at] + here + string(filepath.Separator) + text[at:], err
}
