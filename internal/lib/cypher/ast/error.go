package ast

import (
	"fmt"
	"runtime/debug"

	"github.com/graphferry/graphferry/frame"
)

// Fault says what is wrong with a query.
type Fault int

// The faults.
const (
	BadSyntax Fault = iota
	BadName
	BadType
	Unsupported
)

// Error refuses a query, at a place in its text.
type Error struct {
	Span
	Fault   Fault
	Message string
}

func (e *Error) Error() string { return e.Says(e.Message) }

// Unwrap gives the kind of error.
func (e *Error) Unwrap() error {
	if e.Fault == Unsupported {
		return frame.ErrUnsupported
	}
	return frame.ErrUsage
}

// Says puts the span's line and column before a message.
func (s Span) Says(message string) string {
	return fmt.Sprintf("line %d, column %d: %s", s.Line, s.Column, message)
}

// Refuse abandons the work on a query. The entry point of each pass defers [Catch].
func Refuse(at Node, fault Fault, format string, args ...any) {
	panic(&Error{at.At(), fault, fmt.Sprintf(format, args...)})
}

// Abandon ends the work on a query with an error that is no fault of its text, if there is one.
func Abandon(err error) {
	if err != nil {
		panic(abandoned{err})
	}
}

type abandoned struct{ error }

// Catch turns a call of [Refuse] or [Abandon] into an error.
// It does so for any other panic too, so that no query can end a server.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	case abandoned:
		*err = cause.error
	default:
		*err = fmt.Errorf("the query failed with an internal error in graphferry: %v\n%s", cause, debug.Stack())
	}
}
