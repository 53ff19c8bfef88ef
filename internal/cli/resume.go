package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/graphferry/graphferry/connector"
)

var urlPassword = regexp.MustCompile(`(?s)(://[^:/]*):.*@`)

// withResumeHint adds, to the error of a copy that can be resumed, the command that does so.
func withResumeHint(err error, args []string) error {
	if !errors.Is(err, connector.ErrResumable) {
		return err
	}
	words := []string{filepath.Base(args[0])}
	for _, arg := range args[1:] {
		words = append(words, urlPassword.ReplaceAllString(arg, "$1@"))
	}
	if !slices.Contains(words, "--resume") {
		words = append(words, "--resume")
	}
	command := shellescape.QuoteCommand(words)
	if login.MatchString(command) {
		return fmt.Errorf("%w\nTo go on from here, run the same command with --resume", err)
	}
	return fmt.Errorf("%w\nTo go on from here, run:\n  %s", err, command)
}
