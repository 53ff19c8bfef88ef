package cli

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
)

// resumption is how to go on after a failure.
type resumption struct {
	// Resume is a command for a POSIX shell. LacksSecret says that a password or key was taken out of it.
	Resume      string `json:"resume,omitempty"`
	LacksSecret bool   `json:"resume_lacks_secret,omitempty"`
	// advice follows the error's message, for people.
	advice string
}

// goOnWith is an error after which another command than the same goes on, or with an empty one, none that is known here.
type goOnWith struct {
	error
	command string
}

func (e goOnWith) Unwrap() error { return e.error }

// resumptionOf gives the same command if that may succeed later, and adds --resume if the target has kept some of the copy.
func resumptionOf(err error, retryable bool, args []string) (r resumption) {
	if other, ok := errors.AsType[goOnWith](err); ok {
		return resumption{Resume: other.command}
	}
	resumable := errors.Is(err, connector.ErrResumable)
	if !resumable && !retryable {
		return r
	}
	words, masked := []string{filepath.Base(args[0])}, false
	for _, arg := range args[1:] {
		word := endpoint.WithoutPassword(arg)
		if endpoint.HasSecret(word) {
			word, masked = withoutValue(word), true
		}
		words, r.LacksSecret = append(words, word), r.LacksSecret || word != arg
	}
	if resumable {
		words = withResumeFlag(words)
	}
	if r.Resume = shellescape.QuoteCommand(words); resumable && masked {
		r.advice = "\nTo go on from here, run the same command with --resume"
	} else if resumable {
		r.advice = "\nTo go on from here, run:\n  " + r.Resume
	}
	return r
}

// withoutValue hides all of an argument but a flag's name, as there is no telling where a secret ends.
func withoutValue(arg string) string {
	if name, _, hasValue := strings.Cut(arg, "="); hasValue && strings.HasPrefix(name, "--") {
		return name + "=***"
	}
	return "***"
}

func withResumeFlag(words []string) []string {
	end := slices.Index(words, "--")
	if end < 0 {
		end = len(words)
	}
	flags := slices.DeleteFunc(slices.Clone(words[:end]), func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return name == "--resume" || name == "--afresh"
	})
	return slices.Concat(flags, []string{"--resume"}, words[end:])
}
