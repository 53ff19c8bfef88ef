package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/cypher/compile"
	"github.com/graphferry/graphferry/internal/lib/kept"
	"github.com/graphferry/graphferry/store/internal/duck"
)

func copyJob(sel frame.Selection) (j job, err error) {
	j = job{text: sel.Query.Text, params: sel.Query.Params, namespace: sel.Namespace, shape: compile.Copy, sample: sel.Sample}
	if err = j.parse(); err == nil && j.Into != nil {
		err = frame.Errorf(frame.ErrUsage, "%s", j.Into.Says("a query that is copied cannot have INTO: name its table with --rename result=NAME"))
	}
	return j, err
}

// cypherFrames runs a query only if its result is a graph, whose frames depend on its rows.
func (s *Store) cypherFrames(ctx context.Context, sel frame.Selection) (frames []frame.Frame, err error) {
	j, err := copyJob(sel)
	if err != nil {
		return nil, err
	}
	var described compiled
	err = s.read(ctx, func(conn *duck.Conn) error {
		described, err = s.compileCypher(ctx, conn, j, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	if described.Graph {
		ticket := kept.NewTicket()
		_, err = s.results.Get(ticket, func(into *kept.Result) error {
			frames, err = s.keepCypher(ctx, sel, into)
			return err
		})
		if err == nil {
			frames[0].Spec = ticket
		}
	} else {
		frames, err = kit.ResultTable(sel, described.Frame)
	}
	if err == nil {
		frames[0].Notes = append(frames[0].Notes, described.hints...)
	}
	return frames, err
}

// keepCypher runs a selection's query, and returns the frames that it has given rows.
func (s *Store) keepCypher(ctx context.Context, sel frame.Selection, into *kept.Result) ([]frame.Frame, error) {
	j, err := copyJob(sel)
	if err != nil {
		return nil, err
	}
	r, err := s.startCypher(ctx, j)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if r.Graph {
		frames, err := r.keepGraph(sel, into)
		return frames, inCypherTerms(r.explain(err))
	}
	_, err = keepAll(into, r.Frame, r.frameBatches())
	return []frame.Frame{r.Frame}, err
}

// keepGraph reads the nodes and relationships that the query has found from their frames.
func (r runningCypher) keepGraph(sel frame.Selection, into *kept.Result) (frames []frame.Frame, err error) {
	sel.Sample = 0 // which the query has taken
	picks, err := kit.Select(r.graph.frames, sel)
	if err != nil {
		return nil, err
	}
	found, err := duck.Column[int64](r.ctx, r.conn, "SELECT DISTINCT frame FROM "+r.Found+" WHERE frame IS NOT NULL")
	if err != nil {
		return nil, err
	}
	selected := newSelector(r.graph.table, sel, picks)
	for _, pick := range picks {
		f, index := pick.Frame, slices.Index(frame.Names(r.graph.frames), pick.Frame.Name)
		if !slices.Contains(found, int64(index)) {
			continue
		}
		f.Rows, err = r.keepRows(into, f, fmt.Sprintf("SELECT * EXCLUDE (rowid) FROM (%s) t WHERE %s IN (SELECT key FROM %s WHERE frame = %d)",
			selected.query(pick), r.Key(index), r.Found, index))
		if err != nil {
			return nil, err
		}
		frames = append(frames, f)
	}
	if frames != nil {
		return frames, nil
	}
	// With no node, there are only the query's columns to give, as from Neo4j.
	nulls := commas(slices.Repeat([]string{"NULL::VARCHAR"}, len(r.Frame.Columns)))
	r.Frame.Rows, err = r.keepRows(into, r.Frame, "SELECT "+nulls+" FROM (SELECT unnest(range(times)) FROM "+r.Found+" WHERE frame IS NULL)")
	return []frame.Frame{r.Frame}, err
}

func (r runningCypher) keepRows(into *kept.Result, f frame.Frame, sql string) (int64, error) {
	rows, err := r.conn.Query(r.ctx, sql)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	rows.Schema = f.Schema()
	return keepAll(into, f, rows.Batches())
}
