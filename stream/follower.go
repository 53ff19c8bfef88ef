package stream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/stream/internal/mirror"
)

// followed is the part of a memo that a stream of a database has.
type followed struct {
	// Database is its name. Source is what the graph's source was called at first, and gives the frames their origin.
	Database string `json:"database"`
	Source   string `json:"source"`
	// Slot is the name of what the stream Makes on the server.
	Slot  string `json:"slot"`
	Makes string `json:"makes,omitempty"`
	// Recipe is a digest of the model and the selection that the memo's shape is of.
	Recipe string `json:"recipe"`
	synced
}

// follower is one run of a stream of a database's changes.
type follower struct {
	Config
	teller
	db     journal.Database
	model  *model.Model
	target frame.Sink

	memo  memo
	known bool
	space journal.Workspace

	// Of the session in hand:
	rules   mirror.Rules
	mirror  *mirror.Mirror
	watcher journal.Watcher
	follow

	// Of this run:
	done    frame.Tally
	rows    frame.Counts
	report  connector.Report
	retried int
}

// Changes keeps a graph equal to the tables of a database, or to what a model makes of them if one is given.
//
// The first run reads all rows. Later ones read those that the log names, up to its present end or with
// [Config.Follow] for good. Whenever the log cannot tell, all rows are compared again, and the report has a note of that.
// Whether or not it fails, the report says what it did, and running it again loses and doubles nothing.
func Changes(ctx context.Context, db journal.Database, m *model.Model, target frame.Sink, config Config) (Report, error) {
	f, err := newFollower(db, m, target, config)
	if err == nil && (f.Mirrors == nil || f.Spool == nil) {
		err = errNoRoom
	} else if err == nil && f.DeadLetters == nil && f.rejectLimit() != 0 {
		err = frame.Errorf(frame.ErrUsage, "rejected rows need somewhere to go: set Config.DeadLetters")
	}
	if err != nil {
		return Report{}, err
	}
	started := time.Now()
	tell := func(outage error, pause time.Duration) { f.retried++; f.tellOutage(outage, pause) }
	err = patience(f.retries(), tell).Do(ctx, func(progressed func()) error { return f.run(ctx, progressed) })
	if f.space != nil {
		err = errors.Join(err, f.space.Close(f.known))
	}
	return f.summary(time.Since(started)), err
}

func newFollower(db journal.Database, m *model.Model, target frame.Sink, config Config) (f *follower, err error) {
	f = &follower{Config: config, db: db, model: m, target: target, done: frame.Tally{}}
	f.progress, f.measured.at, f.MaxRejects = config.Progress, time.Now(), cmp.Or(config.MaxRejects, new(int64))
	traits := target.Traits()
	if f.BatchSize == 0 && traits.Atomic {
		f.BatchSize = DefaultChanges
	}
	switch f.BatchSize = cmp.Or(f.BatchSize, connector.DefaultBatchSize); {
	case !traits.Live || len(traits.Ops) == 0:
		err = frame.Errorf(frame.ErrUnsupported, "%s cannot change or delete single rows, so it cannot follow changes: use --mode replace", traits.Name)
	case config.Group != "" || config.DeadLetterTopic != "" || config.Start != journal.Start{} || config.MaxRate != 0:
		err = frame.Errorf(frame.ErrUsage, "--from, --group, --dead-letter-topic and --max-rate are for Kafka, and not for a database's changes")
	case m != nil && len(config.Exclude) > 0:
		err = frame.Errorf(frame.ErrUsage, "a model selects its own columns: leave out --exclude")
	case m != nil && len(config.Tables) > 0:
		f.model, err = m.Only(config.Tables...)
	}
	return f, cmp.Or(err, config.Check(nil))
}

// run has sessions until the log is read, or something is in the way.
func (f *follower) run(ctx context.Context, progressed func()) (err error) {
	if err = f.identify(ctx); err == nil && f.space == nil {
		f.space, err = f.Mirrors(ctx, f.memo.Mirror)
	}
	for more := true; more && err == nil; {
		switch err = f.resume(ctx, progressed); {
		case errors.Is(err, frame.ErrTooLarge) && f.BatchSize > 1:
			f.BatchSize, err = (min(f.BatchSize, f.tried)+1)/2, nil
		case errors.Is(err, journal.ErrStale):
			f.endSession()
			err, more = f.reload(ctx, err), f.Follow
		default:
			more = false
		}
		f.endSession()
	}
	return err
}

func (f *follower) endSession() {
	if f.watcher != nil {
		f.watcher.Close()
	}
	if f.load != nil {
		_ = f.load.Close() // all that it wrote is committed
	}
	f.watcher, f.load = nil, nil
}

func (f *follower) sourceName() string {
	if f.model == nil {
		return f.db.Name()
	}
	return f.model.Source(f.db).Name()
}

func (f *follower) selection() frame.Selection {
	return frame.Selection{Namespace: f.SourceNamespace, Tables: f.Tables, Exclude: f.Exclude}
}

func (f *follower) recipe() string {
	recipe := fmt.Sprintf("%q", []any{f.SourceNamespace, f.Tables, f.Exclude})
	if f.model != nil {
		recipe += f.model.Digest()
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(recipe)))
}

// identify finds the stream in the target, or makes up a new one. It changes nothing.
func (f *follower) identify(ctx context.Context) error {
	memos, err := memosIn(ctx, f.target, f.Namespace)
	if err != nil {
		return err
	}
	source, name := f.sourceName(), f.Name
	for known, m := range memos {
		if m.Followed != nil && m.Followed.Source == source && (name == "" || f.Name == "" && known < name) {
			name = known
		}
	}
	if name == "" {
		name, _, _ = strings.Cut(f.db.Name(), "?")
		name = name[strings.LastIndex(name, "/")+1:]
		if _, taken := memos[name]; taken || !validName.MatchString(name) {
			name = fmt.Sprintf("changes-%.4x", sha256.Sum256([]byte(source)))
		}
	}
	m, known := memos[name]
	switch {
	case !known && f.known:
		return frame.Errorf(frame.ErrNotFound, "the stream %s was dropped from %s", name, f.target.Traits().Name)
	case !known:
		m = memo{Format: memoFormat, Followed: &followed{Database: f.db.Name(), Source: source, Slot: f.slotName(name)}}
		m.Mirror = m.Followed.Slot
	case m.Followed == nil:
		return frame.Errorf(frame.ErrConflict, "the stream %s reads Kafka: give --stream another name", name)
	case m.Followed.Database != f.db.Name() && !f.Force:
		return frame.Errorf(frame.ErrConflict, "the stream %s follows %s. If that database has only moved, add --force once", name, m.Followed.Database)
	}
	f.memo, f.known, f.status.Name = m, known, name
	return nil
}

// SlotPrefix starts the names of what streams make in a database.
const SlotPrefix = "graphferry_"

// slotName is the same for the same command on the same machine, so that one whose target is lost takes up what it left on the server.
func (f *follower) slotName(stream string) string {
	host, _ := os.Hostname() // without one, the address has to do
	traits := f.target.Traits()
	if !traits.Exclusive && !loopback.MatchString(traits.Address) {
		host = ""
	}
	seed := fmt.Appendf(nil, "%q", []string{host, traits.Address, f.Namespace, f.db.Name(), stream})
	return fmt.Sprintf("%s%.8x", SlotPrefix, sha256.Sum256(seed))
}

// describe works out the shape of the rows as they are now.
func (f *follower) describe(ctx context.Context) (model.Shape, error) {
	if f.model == nil {
		tables, err := f.db.Frames(ctx, f.selection())
		return model.Shape{Tables: tables}, err
	}
	sel := frame.Selection{Namespace: f.SourceNamespace, Expect: connector.Expect(f.target, f.Namespace)}
	mapping, err := f.model.Source(f.db).Mapping(ctx, sel)
	if err != nil {
		return model.Shape{}, err
	}
	return mapping.Shape(), nil
}

// watch takes up a shape.
func (f *follower) watch(ctx context.Context, shape model.Shape) (err error) {
	if f.rules = mirror.AsTheyAre(shape.Tables); f.model != nil {
		if f.rules, err = f.model.Mapping(shape); err != nil {
			return err
		}
	}
	limits := f.mirrorLimits()
	f.mirror = mirror.New(f.space, f.rules, f.memo.Followed.Shared, limits)
	f.watcher, err = f.db.Watch(ctx, journal.Watchlist{
		Name: f.memo.Followed.Slot, Namespace: f.SourceNamespace, Tables: f.rules.Tables(), All: f.model == nil && len(f.Tables) == 0,
		BatchRows: limits.BatchRows, BatchBytes: limits.BatchBytes,
	})
	return err
}

// fit is the stream's plan, with some frames under the names that they have in the target.
func (f *follower) fit(ctx context.Context, frames []frame.Frame) (plan frame.Plan, err error) {
	plan = keptPlan(frame.Plan{ID: f.status.Name, Namespace: f.Namespace, Origin: f.memo.Followed.Origin}, frames)
	if plan, err = f.target.Fit(ctx, plan); err == nil {
		plan.Memo, err = json.Marshal(f.memo)
	}
	return plan, err
}

// CheckChanges refuses what [Changes] would for the server's settings, the login's rights or the tables. It changes nothing.
func CheckChanges(ctx context.Context, db journal.Database, m *model.Model, target frame.Sink, config Config) (preview Preview, err error) {
	f, err := newFollower(db, m, target, config)
	if err == nil {
		err = f.identify(ctx)
	}
	if err != nil {
		return preview, err
	}
	defer f.endSession()
	_, makes, err := f.check(ctx)
	if errors.Is(err, frame.ErrUnavailable) && f.known && f.watcher != nil { // as the stream is running
		err = nil
	}
	if err != nil {
		return preview, err
	}
	preview.Stream = f.status.Name
	preview.Plan, err = f.fit(ctx, f.rules.Frames())
	if preview.Plan.Memo = nil; makes != "" && !f.known {
		preview.Plan.Notes = append(preview.Plan.Notes, "the stream would make "+makes)
	}
	return preview, err
}

// check watches the tables as they are now, if they can be followed.
func (f *follower) check(ctx context.Context) (shape model.Shape, makes string, err error) {
	if shape, err = f.describe(ctx); err == nil {
		err = f.watch(ctx, shape)
	}
	if err == nil {
		makes, err = f.watcher.Check(ctx)
	}
	return shape, makes, err
}

func (f *follower) summary(elapsed time.Duration) Report {
	r := f.report
	r.Namespace, r.Mode, r.Retries, r.Seconds, r.Notes = f.plan.Namespace, frame.Sync, f.retried, elapsed.Seconds(), f.status.Notes
	r.Changes = changesOf(f.plan.Frames, f.done)
	for _, one := range f.plan.Frames {
		r.Frames = append(r.Frames, connector.FrameReport{Name: one.Name, Kind: one.Kind, Counts: f.done[one.Name]})
	}
	r.Notes = withWaiting(r.Notes, f.at.Waiting)
	return Report{Report: r, Stream: f.status.Name, Messages: f.rows}
}
