package connector

import (
	"context"
	"errors"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Spool gives a transfer a temporary store, such as store.Spool(), for the targets
// that ask for one. They get no row until the source is read whole, and losses,
// duplicates, missing ends and the late ends of a live source are settled.
func Spool(open frame.OpenSpool) Option { return func(s *settings) { s.openSpool = open } }

// Delivered says that more rows of a frame have gone from the spool to the target.
// These come after [Committing]; until then, [Copied] counts rows that reached the spool.
type Delivered struct {
	Frame string
	Rows  int64
}

func (Delivered) event() {}

// ThroughSpool is the target with a spool before it, for callers that drive a load themselves.
func ThroughSpool(target frame.Sink, open frame.OpenSpool) frame.Sink {
	s, _ := newSettings([]Option{Spool(open)}) // the defaults are valid
	return spooled{target, s}
}

// spoolIfAsked puts the spool before a target that asks for it.
func (t *transfer) spoolIfAsked() {
	if asks := t.target.Traits().Spool; asks != nil && t.openSpool != nil && asks(t.plan) {
		t.target = spooled{t.target, t.settings}
	}
}

// spooled is a sink whose loads fill a spool, and whose Commit copies that to the target.
type spooled struct {
	target frame.Sink
	settings
}

// Traits claims Atomic, as nothing reaches the target before Commit, whose error says what stands.
func (s spooled) Traits() frame.Traits {
	traits := s.target.Traits()
	traits.Atomic, traits.Positions, traits.Spool = true, false, nil
	return traits
}

func (s spooled) Fit(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	plan.Spooled = true
	return s.target.Fit(ctx, plan)
}

func (s spooled) Begin(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	spool, err := s.openSpool(ctx)
	if err != nil {
		return nil, err
	}
	l := &spooledLoad{sink: s, plan: plan, reject: reject, spool: spool, inSpool: map[string]string{}, inTarget: map[string]string{}}
	if err := l.begin(ctx); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return l, nil
}

// spoolPlan is the load of an empty spool that settles all that the target's own rows have no say in.
func spoolPlan(plan frame.Plan) frame.Plan {
	own := plan
	own.Namespace, own.Mode, own.Frames = "", frame.Create, slices.Clone(plan.Frames)
	if plan.Mode.Keeps() {
		own.Mode = frame.Append // which finds the rows that match each other
	}
	if plan.Mode == frame.Update {
		own.OnMissing = frame.MissingSkip
	}
	for i, f := range own.Frames {
		if !plan.EndsWithin(f) {
			f.Kind, f.Type, f.Match, f.Source, f.Target = frame.Table, "", nil, frame.End{}, frame.End{}
			own.Frames[i] = f
		}
	}
	return own
}

type spooledLoad struct {
	frame.MendableLoad // of the spool

	sink   spooled
	plan   frame.Plan
	reject func(frame.Reject) error
	spool  frame.Spool
	// The spool has its own rules for names. These give a frame's name on one side by that on the other.
	inSpool, inTarget map[string]string
}

func (l *spooledLoad) begin(ctx context.Context) error {
	plan, err := l.spool.Fit(ctx, spoolPlan(l.plan))
	if err != nil {
		return err
	}
	for i, f := range plan.Frames {
		l.inSpool[l.plan.Frames[i].Name], l.inTarget[f.Name] = f.Name, l.plan.Frames[i].Name
	}
	load, err := l.spool.Begin(ctx, plan, func(r frame.Reject) error {
		r.Frame = l.inTarget[r.Frame]
		return l.reject(r)
	})
	if err != nil {
		return err
	}
	var ok bool
	if l.MendableLoad, ok = load.(frame.MendableLoad); !ok {
		return errors.Join(frame.Errorf(frame.ErrUsage, "%s cannot serve as a spool", l.spool.Name()), load.Abort(ctx))
	}
	return nil
}

func (l *spooledLoad) Claim(ctx context.Context, part frame.Part) (frame.Cursor, error) {
	at, err := l.MendableLoad.Claim(ctx, part)
	at.Counts = renameTally(at.Counts, l.inTarget)
	return at, err
}

func (l *spooledLoad) Write(ctx context.Context, at frame.Cursor, chunk frame.Chunk) (frame.Cursor, error) {
	at.Counts = renameTally(at.Counts, l.inSpool)
	next, err := l.MendableLoad.Write(ctx, at, renameChunk(chunk, l.inSpool))
	next.Counts = renameTally(next.Counts, l.inTarget)
	return next, err
}

func (l *spooledLoad) MissingEnds(ctx context.Context, vertices string) ([]int64, error) {
	return l.MendableLoad.MissingEnds(ctx, l.inSpool[vertices])
}

func (l *spooledLoad) SkipEdges(ctx context.Context, vertices string, ids []int64) error {
	return l.MendableLoad.SkipEdges(ctx, l.inSpool[vertices], ids)
}

func (l *spooledLoad) Commit(ctx context.Context) (frame.Outcome, error) {
	settled, err := l.MendableLoad.Commit(ctx)
	if err != nil {
		return frame.Outcome{}, err
	}
	delivered, err := l.deliver(ctx)
	if err != nil {
		return frame.Outcome{}, err
	}
	counts := renameTally(settled.Counts, l.inTarget)
	for name, c := range delivered.Counts {
		// What the spool wrote is what the target was given.
		c.Produced -= counts[name].Written
		c.Written -= counts[name].Written
		counts.Add(name, c)
	}
	return frame.Outcome{Counts: counts, Notes: slices.Concat(settled.Notes, delivered.Notes)}, l.Close()
}

// deliver copies the spool to the target.
func (l *spooledLoad) deliver(ctx context.Context) (frame.Outcome, error) {
	t := &transfer{settings: l.sink.settings, source: l.spool, target: l.sink.target, pace: l.sink.newPace(), names: l.inTarget, losses: &lossLedger{}}
	t.progress = func(event Event) {
		switch event := event.(type) {
		case Copied:
			l.sink.progress(Delivered(event))
		case Retrying:
			l.sink.progress(event)
		}
	}
	frames, err := l.spool.Frames(ctx, frame.Selection{})
	if err != nil {
		return frame.Outcome{}, err
	}
	t.plan, t.scan = l.plan, t.scanOf(frame.Selection{}, frames)
	t.plan.Frames = slices.Clone(t.plan.Frames)
	for i, f := range t.plan.Frames {
		// Edges that the spool held as a table are read as edges, and so after all vertices.
		at := slices.IndexFunc(frames, func(held frame.Frame) bool { return held.Name == l.inSpool[f.Name] })
		frames[at].Kind, t.plan.Frames[i].Rows = f.Kind, frames[at].Rows
	}
	parts, err := l.spool.Split(ctx, t.scan)
	if err != nil {
		return frame.Outcome{}, err
	}
	return t.loadParts(ctx, parts, unchanging{}, l.reject)
}

func (l *spooledLoad) Abort(context.Context) error { return l.Close() }

// Close discards the spool: a spooled load cannot be attached to again.
func (l *spooledLoad) Close() error { return errors.Join(l.MendableLoad.Close(), l.spool.Close()) }

func renameTally(tally frame.Tally, names map[string]string) frame.Tally {
	renamed := frame.Tally{}
	for name, counts := range tally {
		renamed[names[name]] = counts
	}
	return renamed
}
