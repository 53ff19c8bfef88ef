package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/arrange"
	"github.com/graphferry/graphferry/internal/lib/merge"
	"github.com/graphferry/graphferry/store/internal/duck"
)

// Traits says that the store has every mode and holds every value.
func (s *Store) Traits() frame.Traits {
	return frame.Traits{
		Name: "the store", Address: s.Name(), Modes: frame.Modes, Ops: merge.Ops,
		Atomic: true, Positions: true, Live: true, Exclusive: true, LocalSQL: true, OwnIDs: true,
		Indexes: true, Merges: frame.MergesAnyOrder,
	}
}

// Fit names a plan's frames as the store will, and refuses a plan that its frames rule out.
func (s *Store) Fit(ctx context.Context, plan frame.Plan) (frame.Plan, error) {
	plan.Namespace = cmp.Or(plan.Namespace, DefaultNamespace)
	err := s.read(ctx, func(conn *duck.Conn) error {
		c, err := s.catalog(ctx, conn, plan.Namespace)
		if err != nil {
			return err
		}
		if plan.Indexes, err = kit.ResolveIndexes(plan.Indexes, plan.Frames); err != nil {
			return err
		}
		if plan.Frames, err = arrange.Named(plan, naming, c.frames); err != nil {
			return err
		}
		change, err := s.arrange(ctx, conn, plan, c)
		if plan.Notes = slices.Concat(plan.Notes, change.Notes); err != nil {
			return err
		}
		plan.Removals, err = change.Removals(plan, c.frames, func(old frame.Frame) (int64, error) {
			return duck.One[int64](ctx, conn, "SELECT count(*) FROM "+s.table(plan.Namespace, old.Name))
		})
		return err
	})
	return plan, err
}

// arrange works out a plan's change, or refuses it. It runs when the plan is
// fitted, and again when it is published, as other loads may have come between.
func (s *Store) arrange(ctx context.Context, conn *duck.Conn, plan frame.Plan, c catalog) (arrange.Change, error) {
	if err := kit.CheckPlan(plan, s.Traits(), c.frames...); err != nil {
		return arrange.Change{}, err
	}
	if err := cmp.Or(c.checkIDs(plan), s.checkNewNamespace(ctx, conn, plan.Namespace)); err != nil {
		return arrange.Change{}, err
	}
	foreign, err := s.foreignTables(ctx, conn, plan.Namespace)
	if err != nil {
		return arrange.Change{}, err
	}
	for _, f := range plan.Frames {
		if slices.ContainsFunc(foreign, func(name string) bool { return naming.Fold(name) == naming.Fold(f.Name) }) {
			return arrange.Change{}, frame.Errorf(frame.ErrExists,
				"the store has a table %q that graphferry did not make: use --rename or --namespace", f.Name)
		}
	}
	change, err := arrange.Of(plan, s.Traits(), c.frames)
	if err != nil {
		return change, err
	}
	return change, s.checkColumns(ctx, conn, c, change)
}

// checkIDs refuses to find vertices by ids that a later load may have given to others.
func (c catalog) checkIDs(plan frame.Plan) error {
	for _, f := range plan.Frames {
		var r reading
		if plan.ByOwnID(f) && (json.Unmarshal(f.Spec, &r) != nil || r.Revision != c.revisions[f.Name]) {
			return frame.Errorf(frame.ErrConflict, "%q has changed since it was read, so its ids may be those of other vertices: read it again", f.Name)
		}
	}
	return nil
}

// checkColumns refuses to load a frame that another client has given columns, which the load would drop.
func (s *Store) checkColumns(ctx context.Context, conn *duck.Conn, c catalog, change arrange.Change) error {
	const query = "SELECT table_name, column_count FROM duckdb_tables() WHERE database_name = $1 AND schema_name = $2"
	tables, err := conn.Values(ctx, query, s.database, c.namespace)
	for _, table := range tables {
		name := table[0].(string)
		if _, kept := change.Kept[name]; !kept && !slices.Contains(change.Dropped, name) {
			continue
		}
		if f, _ := frame.Find(c.frames, name); table[1].(int64) > int64(len(f.Columns)) {
			return frame.Errorf(frame.ErrConflict, "the store's table %q has columns that graphferry did not make, and a load would lose them: "+
				"move them to a table of your own", name)
		}
	}
	return err
}
