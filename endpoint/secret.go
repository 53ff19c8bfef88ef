package endpoint

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// withPrompt opens with a password, and if none was given and one is wanted, asks for it and opens
// again. Variable is the one of the environment that could have given it.
func withPrompt[T any](o Opener, password, variable, question string, open func(password string) (T, error)) (T, error) {
	opened, err := open(password)
	if errors.Is(err, frame.ErrNoPassword) && o.Prompt != nil {
		if password, err = o.Prompt(question); err == nil {
			opened, err = open(password)
		}
	}
	if errors.Is(err, frame.ErrNoPassword) {
		err = fmt.Errorf("%w: set %s, or name a file that has it in %[2]s_FILE, or use --env-file", err, variable)
	}
	return opened, err
}

var (
	urlPassword = regexp.MustCompile(`(?s)(://[^:/]*):.*@`)
	anyURL      = regexp.MustCompile(`[a-z0-9]+://[^\s"]+`)
	anyPassword = regexp.MustCompile(`(?i)(://[^:/\s]*:).*(@)|((?:pwd|password)=)[^\n]*`)
)

// WithoutPassword takes the password out of a URL.
func WithoutPassword(text string) string { return urlPassword.ReplaceAllString(text, "$1@") }

// Masked hides what may be a password or a URL's signature in any text, such as a message that repeats a misplaced argument.
func Masked(text string) string {
	text = anyURL.ReplaceAllStringFunc(text, func(url string) string {
		if isSigned(url) {
			return filesys.Shown(url) + "?***"
		}
		return url
	})
	return anyPassword.ReplaceAllString(text, "$1$3***$2")
}

// HasSecret reports whether an endpoint's text may hold a password or a key.
func HasSecret(text string) bool {
	connection, isODBC := strings.CutPrefix(text, odbcPrefix)
	return isODBC && odbcHasSecret(connection) || isSigned(text) || Masked(text) != text || WithoutPassword(text) != text
}
