package connector

import (
	"context"
	"errors"
	"io/fs"
	"maps"

	"golang.org/x/time/rate"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/durable"
)

// Headway is how far a part of a shared transfer has come. It holds nothing of the data.
type Headway struct {
	// Rows counts those that were read, by their frame's place in the plan.
	Rows     map[int]int64 `json:"rows,omitempty"`
	Rejected int64         `json:"rejected,omitempty"`
	Retries  int           `json:"retries,omitempty"`
}

// Plus is the sum of two.
func (h Headway) Plus(other Headway) Headway {
	rows := map[int]int64{}
	for _, counts := range []map[int]int64{h.Rows, other.Rows} {
		for place, count := range counts {
			rows[place] += count
		}
	}
	return Headway{rows, h.Rejected + other.Rejected, h.Retries + other.Retries}
}

// The files in a part's folder, beside its journal.
const (
	checkedFile = "checked.json"
	misfitsFile = "misfits.json"
	writingFile = "writing"
	copiedFile  = "copied.json"
)

// foundRejects is what CheckPart leaves of a part that has bad rows.
type foundRejects struct {
	Count int64        `json:"count"`
	Last  frame.Reject `json:"last"`
}

// copiedPart is what a finished part leaves.
type copiedPart struct {
	Headway Headway     `json:"headway"`
	Counts  frame.Tally `json:"counts"`
	Lost    lossCounts  `json:"lost,omitempty"`
}

// forPart sets a transfer up for one part, with that part's share of the rate.
func (s *Shared) forPart(number int) (*transfer, *sharedPlan, frame.Part, error) {
	t, saved, err := s.prepared()
	if err != nil {
		return nil, nil, frame.Part{}, err
	}
	part, err := s.part(number)
	if atOnce := min(t.Parallel, saved.Outline.Parts[part.Stage]); t.pace != nil && !saved.Outline.InOrder[part.Stage] && atOnce > 1 {
		t.scan.BatchRows = max(1, min(t.BatchSize, t.MaxRate/10/atOnce))
		t.pace = rate.NewLimiter(t.pace.Limit()/rate.Limit(atOnce), t.scan.BatchRows)
	}
	return t, saved, part, err
}

// CheckPart reads a part, and counts the values that the target would change and the rows that it cannot hold.
// Begin refuses any that are not allowed.
func (s *Shared) CheckPart(ctx context.Context, number int) error {
	t, _, part, err := s.forPart(number)
	path := durable.Join(partDir(s.folder, number), checkedFile)
	if err != nil || isThere(path) {
		return err
	}
	ctx = t.limited(ctx)
	if err := t.askForScreens(ctx); err != nil {
		return err
	}
	found, err := t.lookAt(ctx, part)
	if err == nil && found.rejects > 0 {
		found.last.Row = nil // which JSON may have no form for
		err = durable.Share(durable.Join(partDir(s.folder, number), misfitsFile), foundRejects{found.rejects, found.last})
	}
	if err != nil {
		return err
	}
	return durable.Share(path, found.lost)
}

func isThere(path string) bool {
	_, err := durable.Stat(path)
	return err == nil
}

// CopyPart copies what the target lacks of a part, and tells of its headway meanwhile. Rejected counts
// the rows that other parts have set aside. After [frame.ErrLoss], CheckPart and Begin name every such loss.
func (s *Shared) CopyPart(ctx context.Context, number int, rejected int64, tell func(Headway)) (Headway, error) {
	t, saved, part, err := s.forPart(number)
	if err != nil {
		return Headway{}, err
	}
	ctx = t.limited(ctx)
	l := &partLoad{t: t, journal: &journal{dir: partDir(s.folder, number)}, elsewhere: rejected, placed: s.target.Traits().Positions}
	defer l.journal.close()
	checksums := l.placed && saved.Version == ""
	recheck := t.Resume && checksums
	if copied, found, err := durable.Read[copiedPart](l.path(copiedFile)); err != nil || found && !recheck {
		return copied.Headway, err
	} else if !l.placed && isThere(l.path(writingFile)) {
		return Headway{}, l.cutShort()
	}
	if saved.CheckKeys {
		l.keys = keysOf(t.plan.Frames)
	}
	l.follow(tell)
	copying, err := t.attach(ctx, l.reject)
	if err != nil {
		return Headway{}, err
	}
	l.Load, copying.load, copying.checksums = copying.load, l, checksums
	defer l.Close()
	if t.log.out = l.journal; recheck {
		err = copying.recheckPart(ctx, part)
	}
	if err == nil {
		err = copying.copyPart(ctx, part)
	}
	if err == nil {
		err = l.finish(ctx)
	}
	return l.headway, l.explain(err)
}

// partLoad keeps a journal of one part's writes.
type partLoad struct {
	frame.Load
	t       *transfer
	journal *journal
	keys    keyColumns
	// elsewhere counts the rejects of other parts.
	elsewhere int64
	// placed says that the target has Positions, and writing that one without may have rows of this try.
	placed, writing bool
	headway         Headway
}

func (l *partLoad) path(name string) string { return durable.Join(l.journal.dir, name) }

// follow turns the transfer's events into headway.
func (l *partLoad) follow(tell func(Headway)) {
	places := map[string]int{}
	for i, f := range l.t.plan.Frames {
		places[f.Name] = i
	}
	pass := l.t.progress
	l.t.progress = func(event Event) {
		switch event := event.(type) {
		case Copied:
			l.headway = l.headway.Plus(Headway{Rows: map[int]int64{places[event.Frame]: event.Rows}})
		case Retrying:
			l.headway.Retries++
		}
		tell(l.headway)
		pass(event)
	}
}

// reject is for the target, which commits a chunk as soon as it has handed its rejects over.
func (l *partLoad) reject(r frame.Reject) error {
	return errors.Join(l.t.log.add(r), l.journal.sync())
}

func (l *partLoad) Claim(ctx context.Context, parts ...string) ([]frame.Cursor, error) {
	claimed, err := l.Load.Claim(ctx, parts...)
	if err != nil {
		return nil, err
	}
	if err = l.journal.open(claimed[0]); l.placed {
		l.t.log.count = l.elsewhere + rejectedIn(claimed[0].Counts) + int64(len(l.journal.pending))
	} else if !l.writing {
		l.t.log.count = l.elsewhere
	}
	return claimed, err
}

func rejectedIn(tally frame.Tally) (rejected int64) {
	for _, counts := range tally {
		rejected += counts.Rejected
	}
	return rejected
}

func (l *partLoad) Write(ctx context.Context, next []frame.Cursor, batches []frame.Batch) ([]frame.Cursor, error) {
	if err := l.note(batches); err != nil {
		return nil, err
	}
	stored, err := l.Load.Write(ctx, next, batches)
	if err == nil {
		l.journal.advance(stored[0])
	}
	return stored, err
}

// note stores all that must outlast this process once a chunk may be in the target.
func (l *partLoad) note(batches []frame.Batch) (err error) {
	var e entry
	e.Lost, _ = l.t.losses.check(batches) // which has passed
	maps.DeleteFunc(e.Lost, func(_ int, count int64) bool { return count == 0 })
	if e.Keys, err = l.keys.encode(batches); err == nil && len(e.Lost)+len(e.Keys) > 0 {
		err = l.journal.add(e)
	}
	if err == nil && !l.placed && !l.writing {
		if err = durable.Mark(l.path(writingFile)); errors.Is(err, fs.ErrExist) {
			return l.cutShort()
		}
		l.writing = true
	}
	return errors.Join(err, l.journal.sync())
}

func (l *partLoad) cutShort() error {
	return frame.Errorf(frame.ErrConflict, "a task was interrupted while it was writing. "+
		"%s keeps no record of which rows arrived, so the task is not repeated, as that could write rows twice", l.t.traits.Name)
}

func (l *partLoad) finish(ctx context.Context) error {
	copied := copiedPart{Counts: l.journal.at.Counts, Lost: lossCounts{}}
	if !l.placed {
		outcome, err := l.Commit(ctx)
		if copied.Counts = outcome.Counts; err != nil {
			return err
		}
	}
	if len(l.t.losses.possible()) > 0 {
		for e, err := range entriesOf(l.journal.dir) {
			if err != nil {
				return err
			}
			copied.Lost.add(e.Lost)
		}
	}
	l.headway.Rejected = rejectedIn(copied.Counts)
	copied.Headway = l.headway
	return durable.Share(l.path(copiedFile), copied)
}

// explain says whether another try could finish the part.
func (l *partLoad) explain(err error) error {
	switch {
	case l.writing:
		return final(err, "some of the task's rows may have been written, so they are not sent again")
	case errors.Is(err, frame.ErrConflict) && l.placed && l.journal.superseded():
		return frame.Errorf(frame.ErrUnavailable, "%s", err.Error()) // by a process that was taken for lost, or that takes this one for lost
	}
	return err
}
