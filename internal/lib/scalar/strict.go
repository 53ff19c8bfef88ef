package scalar

import (
	"errors"
	"fmt"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// Strictness says how little may be lost when text is read as a type that the user did not ask for.
type Strictness int

// Each refuses what the one before does. The zero value is for a type that was asked for.
const (
	// Unrounded refuses a number that a float does not print back.
	Unrounded Strictness = iota + 1
	// Evident refuses what only the type makes a value of it: 007, +49, and yes for true.
	Evident
	// AsKey refuses the second spellings of a number, 1.10 and 1E3. It takes 7.0, which is how pandas writes 7.
	AsKey
)

// StrictnessFor is the strictness with which to read text as an expected type.
func StrictnessFor(e frame.Expectation) Strictness {
	switch {
	case e.Declared:
		return Unrounded
	case e.Key:
		return AsKey
	}
	return Evident
}

// ErrNoKey is the cause of the error for a value that is refused [AsKey].
var ErrNoKey = errors.New("which is the type of the keys that it must match")

// Misfit is the error for a value that is refused.
func (s Strictness) Misfit(v any, t frame.Type) error {
	if s == AsKey {
		return fmt.Errorf("%w, %w", Misfit(v, t), ErrNoKey)
	}
	return Misfit(v, t)
}

// takes reports whether a number from [Plain] may become a value of a type.
func (s Strictness) takes(plain string, t frame.Type) bool {
	if s == AsKey {
		if n, _ := ReadNumber(plain); n.isRespelled(t.Scale) {
			return false
		}
	}
	switch {
	case s == 0:
		return true
	case t.Base == frame.Float32:
		return ExactFloat(plain, 32) == nil
	}
	return t.Base != frame.Float || IsSpecial(plain) || FitsFloat(plain)
}

// isRespelled reports whether a number has an exponent, or zeros at its end that a type of some scale does not print.
func (n Number) isRespelled(scale int) bool {
	return n.scientific || len(n.fraction) > 1 && len(n.fraction) != scale && strings.HasSuffix(n.fraction, "0")
}
