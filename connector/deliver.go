package connector

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// delivery is the copy of a full spool to its target.
type delivery struct {
	// Counts and Notes are what the spool made of the source's rows.
	Counts frame.Tally `json:"counts"`
	Notes  []string    `json:"notes,omitempty"`
	// Frames and Parts are the spool's, and Names has each frame's name in the target.
	Frames []frame.Frame     `json:"frames"`
	Parts  []frame.Part      `json:"parts"`
	Names  map[string]string `json:"names"`
}

// nameFor is the name of a plan's spool, which a later run of the same transfer arrives at too.
func (s spooled) nameFor(plan frame.Plan) string {
	return digest(plan.Origin, frame.NameOf(s.target), s.plan.Namespace)
}

// open opens the spool of a plan, with what an earlier attempt at it has left there.
func (s spooled) open(ctx context.Context, plan frame.Plan) (spool frame.Spool, full *delivery, err error) {
	if plan.Memo == nil {
		spool, err = s.openSpool(ctx, "")
		return spool, nil, err
	}
	m, err := readMemo(plan)
	if err != nil {
		return nil, nil, err
	}
	if spool, err = s.openSpool(ctx, s.nameFor(plan)); err != nil {
		return nil, nil, err
	}
	held, err := spool.Frames(ctx, frame.Selection{})
	switch {
	case err != nil:
		return nil, nil, errors.Join(err, spool.Keep())
	case m.Delivery != nil && len(held) != len(m.Delivery.Frames):
		return nil, nil, errors.Join(cannotResume("the transfer's rows are no longer in %s, or --temp-dir is another", spool.Name()), spool.Close())
	case m.Delivery == nil && len(held) > 0: // of a transfer that this one starts afresh
		if err := spool.Close(); err != nil {
			return nil, nil, err
		}
		spool, err = s.openSpool(ctx, s.nameFor(plan))
	}
	return spool, m.Delivery, err
}

// unfinishedFilling finds a load that stopped before its spool was full, and so before the target knew of it.
func (s spooled) unfinishedFilling(ctx context.Context, wanted frame.Plan) (plan frame.Plan, found bool, err error) {
	if !wantsSpool(s.target.Traits(), wanted) {
		return plan, false, nil
	}
	spool, err := s.openSpool(ctx, s.nameFor(wanted))
	if err != nil {
		return plan, false, err
	}
	switch plans, err := spool.Unfinished(ctx, ""); {
	case err != nil:
		return plan, false, errors.Join(err, spool.Keep())
	case len(plans) > 0:
		return plans[0], true, spool.Keep()
	}
	return plan, false, spool.Close()
}

// settle commits the spool, and works out its delivery.
func (l *spooledLoad) settle(ctx context.Context) error {
	settled, err := l.MendableLoad.Commit(ctx)
	if err == nil && l.plan.Memo != nil {
		err = l.reopen(ctx)
	}
	if err != nil {
		return err
	}
	full := &delivery{Counts: settled.Counts, Notes: settled.Notes, Names: l.inTarget}
	if full.Frames, err = l.spool.Frames(ctx, frame.Selection{}); err != nil {
		return err
	}
	l.plan.Frames = slices.Clone(l.plan.Frames)
	for i, f := range l.plan.Frames {
		// Edges that the spool held as a table are read as edges, and so after all vertices.
		at := slices.Index(frame.Names(full.Frames), l.inSpool[f.Name])
		full.Frames[at].Kind, l.plan.Frames[i].Rows = f.Kind, full.Frames[at].Rows
	}
	if full.Parts, err = l.spool.Split(ctx, l.sink.scanOf(frame.Selection{}, full.Frames)); err != nil {
		return err
	}
	if l.full = full; l.plan.Memo == nil {
		return nil
	}
	m, err := readMemo(l.plan)
	if err == nil {
		m.Plan.Frames, m.Parts, m.Delivery = l.plan.Frames, nil, full
		l.plan.Memo, err = json.Marshal(m)
	}
	return err
}

// reopen lets the spool tidy up now, which may renumber its rows, and not between two runs.
func (l *spooledLoad) reopen(ctx context.Context) error {
	if err := l.spool.Keep(); err != nil {
		return err
	}
	spool, err := l.sink.openSpool(ctx, l.sink.nameFor(l.plan))
	if err == nil {
		l.spool = spool
	}
	return err
}

// deliver copies the spool to the target.
func (l *spooledLoad) deliver(ctx context.Context) (frame.Outcome, error) {
	t := &transfer{settings: l.sink.settings, source: l.spool, target: l.sink.target, pace: l.sink.newPace(), names: l.full.Names, losses: &lossLedger{}}
	t.progress = func(event Event) {
		switch event := event.(type) {
		case Copied:
			l.sink.progress(Delivered(event))
		case Retrying:
			l.sink.progress(event)
		}
	}
	t.plan, t.scan = l.plan, t.scanOf(frame.Selection{}, l.full.Frames)
	return t.loadParts(ctx, l.full.Parts, unchanging{}, l.reject)
}

// filled stands for the load of a spool that an earlier run has filled.
type filled struct{}

var errFilled = frame.Errorf(frame.ErrUsage, "the spool is full already")

func (filled) Claim(context.Context, frame.Part) (frame.Cursor, error) {
	return frame.Cursor{}, errFilled
}

func (filled) Write(context.Context, frame.Cursor, frame.Chunk) (frame.Cursor, error) {
	return frame.Cursor{}, errFilled
}

func (filled) Commit(context.Context) (frame.Outcome, error)        { return frame.Outcome{}, errFilled }
func (filled) Seal(context.Context, int) error                      { return nil }
func (filled) Abort(context.Context) error                          { return nil }
func (filled) Close() error                                         { return nil }
func (filled) MissingEnds(context.Context, string) ([]int64, error) { return nil, nil }
func (filled) SkipEdges(context.Context, string, []int64) error     { return nil }
