package neo4jsrc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/neo4jfit"
)

// Traits says that Neo4j has every mode, and stores each chunk with its cursor. Of whole loads, it can roll only a replace back.
func (db *DB) Traits() frame.Traits {
	return frame.Traits{
		Name: "Neo4j", Address: db.Name(), Modes: frame.Modes, Ops: []frame.Op{frame.Patch, frame.Delete},
		Swaps: true, Positions: true, Live: true, Graph: true, OwnIDs: true,
		Checks: frame.ChecksAsWritten, Merges: frame.MergesInOrder, Risk: neo4jfit.Risk, Screens: db.screens,
	}
}

func (db *DB) screens(ctx context.Context, plan frame.Plan) ([]frame.Screen, error) {
	plan, err := neo4jfit.Fit(plan)
	if err != nil {
		return nil, err
	}
	present, err := db.indexes(ctx)
	indexes := indexesOver(plan, present)
	return each(plan.Frames, func(f frame.Frame) frame.Screen { return neo4jfit.ShapeOf(plan, f).Screen(indexes) }), err
}

// Fit gives each frame its labels or type, and where it has no key that of a uniqueness constraint.
func (db *DB) Fit(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	plan, err := neo4jfit.Fit(plan)
	if err := errors.Join(err, checkShared(plan), checkNames(plan)); err != nil {
		return plan, err
	}
	if plan.Mode == frame.Update {
		err = db.checkUpdatable(ctx, plan)
	}
	holdsMore := db.holdsMore
	if plan.Mode == frame.Sync {
		holdsMore = db.isOthers
	}
	if err == nil {
		plan.Frames, err = kit.Mention(plan, func(f frame.Frame) (bool, error) { return holdsMore(ctx, plan, f) })
	}
	if err == nil {
		err = db.adoptKeys(ctx, plan)
	}
	if err != nil {
		return plan, err
	}
	present, err := db.indexes(ctx)
	if err != nil {
		return plan, err
	}
	outside, err := outsideEnds(plan, present)
	if err == nil {
		err = kit.CheckPlan(plan, db.Traits(), outside...)
	}
	switch {
	case err != nil:
	case plan.Live:
		_, err = feedLayout(plan, present)
	case plan.Mode == frame.Create:
		err = db.checkAllNew(ctx, plan)
	case plan.Mode == frame.Replace:
		return db.fitReplace(ctx, plan, present)
	case plan.Mode == frame.Sync:
		return db.fitSync(ctx, plan)
	}
	return plan, err
}

func checkNames(plan frame.Plan) error {
	for _, f := range plan.Frames {
		if at := slices.IndexFunc(f.Tags(), hides); at >= 0 {
			return frame.Errorf(frame.ErrUnsupported, "the name %s is reserved for graphferry's own use in Neo4j: choose another",
				f.Tags()[at])
		}
	}
	return nil
}

// adoptKeys sets the Match of the frames that meet nodes in Neo4j, and refuses to merge nodes that cannot be looked up.
func (db *DB) adoptKeys(ctx context.Context, plan frame.Plan) error {
	meets := func(f frame.Frame) bool { return plan.ModeOf(f).Keeps() }
	if !slices.ContainsFunc(plan.Frames, meets) {
		return nil
	}
	keys, err := db.uniqueKeys(ctx)
	for i := range plan.Frames {
		f := &plan.Frames[i]
		if !meets(*f) || plan.ByOwnID(*f) {
			continue
		}
		for _, label := range f.Common {
			lacks := func(property string) bool { return !slices.Contains(f.Properties(), property) }
			if key := keys.labels[label]; len(f.KnownBy()) == 0 && key != nil && !slices.ContainsFunc(key, lacks) {
				f.Match = key
			}
		}
		if own := f.KnownBy(); plan.Mode != frame.Update && len(f.Match) > 0 && !slices.Equal(own, f.Match) {
			return frame.Errorf(frame.ErrUnsupported, "%q has the key %q, and only --mode update can match it on %q: use --key %s=%s",
				f.Name, own, f.Match, f.Name, strings.Join(own, ","))
		}
		if f.Kind != frame.Edge && (plan.Mode.Merges() || f.Mentioned || len(plan.Ops) > 0) && len(f.Common) == 0 {
			return frame.Errorf(frame.ErrUnsupported, "%s finds nodes by a label, and those of %q have none in common: copy one label at a time",
				plan.Mode, f.Name)
		}
	}
	return err
}

func (db *DB) checkUpdatable(ctx context.Context, plan frame.Plan) error {
	c, err := db.census(ctx)
	if err != nil {
		return err
	}
	for _, f := range plan.Frames {
		label, _ := f.KeyIndex()
		if _, known := c.labels[label.On]; f.Kind == frame.Edge || known || label.On == "" {
			continue
		}
		err := kit.Unknown("label to update", label.On, c.known().Vertices)
		if f.Kind == frame.Table {
			err = fmt.Errorf("%w; say which nodes the table is about with --rename %s=LABEL", err, f.Name)
		}
		return err
	}
	return nil
}

func (db *DB) checkAllNew(ctx context.Context, plan frame.Plan) error {
	c, err := db.census(ctx)
	if err != nil {
		return err
	}
	var known []string
	for _, f := range plan.Frames {
		for _, label := range f.Labels {
			if c.labels[label] > 0 {
				known = append(known, "label "+label)
			}
		}
		if c.types[f.Type] > 0 {
			known = append(known, "type "+f.Type)
		}
		if f.Kind != frame.Edge && len(f.Labels) == 0 {
			found, err := db.first(ctx, "MATCH (x) WHERE "+onlyMarkers("x")+" RETURN 1 LIMIT 1", params{"markers": append([]string{}, f.Riders...)})
			if err != nil {
				return err
			} else if found != nil {
				known = append(known, "nodes with no label")
			}
		}
	}
	if known == nil {
		return nil
	}
	plans, err := db.Unfinished(ctx, "")
	return errors.Join(frame.Errorf(frame.ErrExists, "Neo4j already has %s: %s", kit.Some(known), adviceForKnown(plan, plans, c)), err)
}

// adviceForKnown names replace only where that would delete nothing but the rows of the same copy.
func adviceForKnown(plan frame.Plan, others []frame.Pending, c census) string {
	at := slices.IndexFunc(others, func(other frame.Pending) bool { return other.Origin == plan.Origin && other.Mode == plan.Mode })
	if at < 0 {
		return "to add to them or change them, use --mode append, upsert or update"
	}
	written := map[string]int64{}
	for _, f := range others[at].Frames {
		for _, tag := range f.Tags() {
			written[tag] += others[at].Counts[f.Name].Written
		}
	}
	hasMore := func(f frame.Frame) bool {
		return len(f.Tags()) == 0 || slices.ContainsFunc(f.Labels, func(label string) bool { return c.labels[label] > written[label] })
	}
	advice := "this copy was begun before, so add --resume to go on with it"
	if !slices.ContainsFunc(plan.Frames, hasMore) {
		advice += ", or --mode replace to start afresh"
	}
	return advice
}
