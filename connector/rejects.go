package connector

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// rejectLog writes rejected rows as JSON Lines, and stops a transfer that has too many.
type rejectLog struct {
	out   io.Writer
	keep  func(frame.Reject) error
	limit int64
	// frames are the plan's.
	frames []frame.Frame

	// replacing is the load's mode, if it takes the place of rows.
	replacing frame.Mode

	mu    sync.Mutex
	count int64
	// logged counts, by a digest of their frame, origin and reason, the rows of a transfer that may start
	// again. Those of its earlier runs, which are not written twice, are in earlier.
	logged, earlier map[uint64]int
}

func (l *rejectLog) restart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count, l.earlier = 0, maps.Clone(l.logged)
}

// isNew notes a row, and reports whether no earlier run has logged it.
func (l *rejectLog) isNew(r frame.Reject) bool {
	if l.logged == nil {
		return true
	}
	digest := xxh3.HashString(r.Frame + "\x00" + r.Origin + "\x00" + r.Reason)
	if l.earlier[digest] > 0 {
		l.earlier[digest]--
		return false
	}
	l.logged[digest]++
	return true
}

func (l *rejectLog) add(r frame.Reject) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	isNew := l.isNew(r)
	if l.out != nil && isNew {
		if _, err := l.out.Write(kit.RejectLine(r, l.frames)); err != nil {
			return fmt.Errorf("saving a rejected row: %w", err)
		}
	}
	if l.keep != nil && isNew {
		if err := l.keep(r); err != nil {
			return err
		}
	}
	l.count++
	return l.refusal(l.count, r)
}

func (l *rejectLog) exceeded(count int64) bool { return l.limit != Unlimited && count > l.limit }

// foresee fails as add will, once a count of rows is rejected. It logs the row that it names.
func (l *rejectLog) foresee(count int64, r frame.Reject) error {
	if !l.exceeded(count) {
		return nil
	}
	return cmp.Or(l.add(r), l.refusal(count, r))
}

// refusal is the error for the last of a count of rejects, if they are too many.
func (l *rejectLog) refusal(count int64, r frame.Reject) error {
	if !l.exceeded(count) {
		return nil
	}
	advice := "fix the row, or set such rows aside with --max-rejects"
	if l.replacing != "" {
		advice = fmt.Sprintf("fix the row, because a %s that left it out would delete it from the target", l.replacing)
	}
	if l.limit > 0 {
		advice = fmt.Sprintf("that is more than the %d that --max-rejects allows", l.limit)
	}
	if r.Input != nil {
		return frame.Errorf(frame.ErrData, "%s: %s; %s", r.Origin, r.Reason, advice)
	}
	return frame.Errorf(frame.ErrData, "in %q, %s: %s; %s", r.Frame, r.Origin, r.Reason, advice)
}
