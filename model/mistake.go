package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// place is a place in the model file.
type place struct{ line, column int }

// Mistake is something wrong at a place in a model file. It is of the kind [frame.ErrUsage].
type Mistake struct {
	File         string
	Line, Column int
	Problem      string
}

func (m *Mistake) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", m.File, m.Line, m.Column, m.Problem)
}

func (m *Mistake) Unwrap() error { return frame.ErrUsage }

// mistakes collects all that is wrong with a file, so that one run shows it.
type mistakes struct {
	file string
	list []Mistake
}

func (m *mistakes) add(at place, format string, args ...any) {
	const most = 20
	if found := (Mistake{m.file, at.line, at.column, fmt.Sprintf(format, args...)}); len(m.list) < most && !slices.Contains(m.list, found) {
		m.list = append(m.list, found)
	}
}

func (m *mistakes) err() error {
	slices.SortStableFunc(m.list, func(a, b Mistake) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	errs := make([]error, len(m.list))
	for i := range m.list {
		errs[i] = &m.list[i]
	}
	return errors.Join(errs...)
}
