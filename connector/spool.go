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

// ThroughSpool is the target with a spool before it, for callers that drive a load themselves.
func ThroughSpool(target frame.Sink, open frame.OpenSpool) frame.Sink {
	s, _ := newSettings([]Option{Spool(open)}) // the defaults are valid
	return spooled{target, s}
}

// wantsSpool reports whether a target asks for a spool, or needs one to merge the plan's rows.
func wantsSpool(target frame.Traits, plan frame.Plan) bool {
	return target.Spool != nil && target.Spool(plan) || plan.Merging() && !target.Merges
}

// findsMatches reports whether the spool must find the rows that match each other. A graph
// database would find them too, but too late to give the edges of one that it skips to the other.
func findsMatches(target frame.Traits, plan frame.Plan) bool {
	return plan.Mode.Keeps() || target.Graph && plan.OnDuplicate.Skips() && !plan.Merging()
}

// spoolIfAsked puts the spool before a target that asks for it, unless the source
// has settled its rows already.
func (t *transfer) spoolIfAsked() {
	if !wantsSpool(t.target.Traits(), t.plan) {
		return
	}
	source, ok := t.source.(frame.SettledSource)
	matches := findsMatches(t.target.Traits(), t.plan) && slices.ContainsFunc(t.plan.Frames, func(f frame.Frame) bool { return len(f.Match) > 0 })
	// What such a target drops is gone for good, so even a settled source is read whole first.
	drops := t.plan.Mode == frame.Replace && !t.target.Traits().Atomic && !t.target.Traits().Positions
	switch {
	case ok && !matches && len(t.shapes) == 0 && source.Settled(t.scan) && (!drops || t.openSpool == nil):
		t.plan.Spooled = true
	case t.openSpool != nil:
		t.target = spooled{t.target, t.settings}
	}
}

func (t *transfer) hasSpool() bool {
	_, has := t.target.(spooled)
	return has
}

// spooled is a sink whose loads fill a spool, and whose Commit copies that to the target.
type spooled struct {
	target frame.Sink
	settings
}

// Traits claims Atomic, as nothing reaches the target before Commit, whose error says what stands.
func (s spooled) Traits() frame.Traits {
	traits := s.target.Traits()
	traits.Atomic, traits.Positions, traits.Merges, traits.Spool = true, false, true, nil
	return traits
}

func (s spooled) Fit(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	plan.Spooled = true
	return s.target.Fit(ctx, plan)
}

func (s spooled) Begin(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	if !s.resumable {
		plan.Memo = nil
	}
	spool, full, err := s.open(ctx, plan)
	if err != nil {
		return nil, err
	}
	l := &spooledLoad{sink: s, plan: plan, reject: reject, spool: spool, inSpool: map[string]string{}, inTarget: map[string]string{}}
	if full != nil {
		l.MendableLoad, l.full = filled{}, full
	} else if err := l.begin(ctx); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return l, nil
}

// spoolPlan is the load of an empty spool that settles all that the target's own rows have no say in.
func spoolPlan(target frame.Traits, plan frame.Plan) frame.Plan {
	own := plan
	own.Namespace, own.Mode, own.Frames = "", frame.Create, slices.Clone(plan.Frames)
	own.Indexes, own.KeepIDs = nil, false
	if findsMatches(target, plan) {
		own.Mode = frame.Append
	}
	if plan.Mode == frame.Update {
		own.OnMissing = frame.MissingSkip
	}
	for i, f := range own.Frames {
		if !plan.EndsWithin(f) {
			if f.Partial {
				f.Key = f.Identity()
			}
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
	// full is set once the spool has all rows.
	full  *delivery
	ended bool
	// The spool has its own rules for names. These give a frame's name on one side by that on the other.
	inSpool, inTarget map[string]string
}

func (l *spooledLoad) begin(ctx context.Context) error {
	plan, err := l.spool.Fit(ctx, spoolPlan(l.sink.Traits(), l.plan))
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
	if l.full == nil {
		if err := l.settle(ctx); err != nil {
			return frame.Outcome{}, err
		}
	}
	delivered, err := l.deliver(ctx)
	if err != nil {
		return frame.Outcome{}, err
	}
	counts := renameTally(l.full.Counts, l.full.Names)
	for name, c := range delivered.Counts {
		// What the spool wrote is what the target was given.
		c.Produced -= counts[name].Written
		c.Written -= counts[name].Written
		counts.Add(name, c)
	}
	return frame.Outcome{Counts: counts, Notes: slices.Concat(l.full.Notes, delivered.Notes)}, l.end(l.spool.Close)
}

func (l *spooledLoad) Abort(context.Context) error { return l.end(l.spool.Close) }

// Close keeps the spool of a load that can be resumed, and discards any other.
func (l *spooledLoad) Close() error {
	if l.plan.Memo == nil {
		return l.end(l.spool.Close)
	}
	return l.end(l.spool.Keep)
}

func (l *spooledLoad) end(closeSpool func() error) error {
	if l.ended {
		return nil
	}
	l.ended = true
	return errors.Join(l.MendableLoad.Close(), closeSpool())
}

func renameTally(tally frame.Tally, names map[string]string) frame.Tally {
	renamed := frame.Tally{}
	for name, counts := range tally {
		renamed[names[name]] = counts
	}
	return renamed
}
