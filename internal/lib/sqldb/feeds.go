package sqldb

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// checkFeedable refuses a stream that could not store its rows and their positions together.
func (s session) checkFeedable(p *placement) error {
	d := s.dialect
	for _, t := range p.targets {
		if t.Loaded.KeyedByID() {
			return frame.Errorf(frame.ErrUsage, "a stream needs a key to match the rows of %q", t.Loaded.Name)
		}
		if t.table == nil || d.CannotUndo == "" {
			continue
		}
		if cannot, err := s.number(d.CannotUndo, t.table.schema, t.table.name); err != nil {
			return err
		} else if cannot == 1 {
			return frame.Errorf(frame.ErrUnsupported,
				"table %q cannot take a stream, as its engine cannot roll back: change that to InnoDB", t.table.name)
		}
	}
	return nil
}

// feeds lists the streams that have positions in a schema.
func (s session) feeds(c *catalog) (streams []frame.Pending, err error) {
	for _, tables := range s.tablesOfAll(feedPrefix, c) {
		stored, _, err := tables.readHead(s, c)
		if err := s.unlessOutOfReach(err); err != nil {
			return nil, err
		} else if stored != nil {
			streams = append(streams, frame.Pending{Plan: stored.Plan})
		}
	}
	slices.SortFunc(streams, func(a, b frame.Pending) int { return strings.Compare(a.ID, b.ID) })
	return streams, nil
}

// openFeed makes the tables, columns and indexes that a stream's plan needs, and stores the plan.
func (db *DB) openFeed(ctx context.Context, plan frame.Plan) (frame.Load, error) {
	state, err := json.Marshal(head{Plan: plan})
	if err != nil {
		return nil, err
	}
	f := &feed{plan: plan}
	defer db.alone()()
	err = db.with(ctx, func(s session) error {
		c, err := s.catalog(plan.Namespace)
		if err != nil {
			return err
		}
		f.plan.Namespace, f.ownTables = c.schema, db.tablesFor(feedPrefix, c.schema, plan.ID)
		if plan.Attach {
			return f.attach(s, c)
		} else if _, err := s.arrange(f.plan, c); err != nil {
			return err // before anything is made
		}
		return s.inTurn(c.schema, f.makeTables, func(s session) error { return f.record(s, string(state)) })
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// attach finds a stream that is there. One whose tables have since changed can only be aborted.
func (f *feed) attach(s session, c *catalog) error {
	if stored, _, err := f.readHead(s, c); stored == nil {
		return cmp.Or(err, errGone)
	}
	f.unfit = f.arrange(s)
	return nil
}

func (f *feed) makeTables(s session) error {
	if err := f.arrange(s); err != nil {
		return err
	}
	p, internal := f.publication(s), f.placement.catalog.internal
	makeOwn := func() (err error) {
		if !slices.Contains(internal, f.prefix+cursorsTable) {
			err = s.exec(f.createCursors(""))
		}
		if err != nil || f.dialect.Temporary != "" || slices.Contains(internal, f.staging.prefix+marksTable) {
			return err
		} else if err := f.staging.dropTables(s, internal); err != nil { // what an earlier try made
			return err
		}
		return f.staging.makeStaging(s, "")
	}
	return inOrder(
		p.makeCatalog,
		func() error { return p.recordFrames(func(t *target) bool { return t.table == nil }) }, // first, or they would pass for plain tables
		p.makeTables,
		p.each(p.indexIdentity),
		makeOwn,
	)
}

// record stores the frames as they now are, and the feed's head.
func (f *feed) record(s session, state string) error {
	p := f.publication(s)
	return inOrder(
		p.each(func(t *target) error { return p.spellOutOldLabels(&t.Target) }),
		func() error { return p.recordFrames(func(t *target) bool { return t.table != nil }) },
		func() error { return f.storeHead(s, state) },
	)
}
