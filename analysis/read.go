package analysis

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/analysis/internal/graph"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// reader reads a graph: its vertices, and then its edges as pairs of their numbers.
type reader struct {
	Request
	scope
	source frame.Source
	parts  []frame.Part
	sets   vertexSets
	lists  []graph.Edges

	mu   sync.Mutex
	read size
	// late counts the edges of vertices that a live source has gained since those were read.
	late int64
}

func (r *reader) readAll(ctx context.Context) (err error) {
	if r.parts, err = r.source.Split(ctx, r.scan); err != nil {
		return err
	}
	if err := r.readVertices(ctx); err != nil {
		return err
	}
	byPart := make([][]graph.Edges, len(r.parts))
	err = r.eachBatch(ctx, r.edges, func(part int, f frame.Frame, rows arrow.RecordBatch) error {
		edges, err := r.edgesIn(f, rows)
		if byPart[part] = append(byPart[part], edges); err != nil {
			return err
		}
		return r.grow(size{edges: int64(len(edges.Sources))})
	})
	for _, s := range r.sets {
		s.find = nil
	}
	if r.lists = slices.Concat(byPart...); err == nil && r.read.edges == 0 {
		return r.errEmpty(true)
	}
	return err
}

func (r *reader) grow(by size) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.read = size{r.read.vertices + by.vertices, r.read.edges + by.edges, r.read.keyBytes + by.keyBytes}
	return r.checkFits(r.read, false)
}

// eachBatch visits the batches of some frames, which are all of one kind. Several parts are read at once.
func (r *reader) eachBatch(ctx context.Context, frames []frame.Frame, visit func(part int, f frame.Frame, rows arrow.RecordBatch) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.scan.Parallel)
	take := func(part int, chunk frame.Chunk) error {
		for _, reject := range chunk.Rejects {
			if _, wanted := frame.Find(frames, reject.Frame); wanted {
				return frame.Errorf(frame.ErrData, "%s: %s: %s", reject.Frame, reject.Origin, reject.Reason)
			}
		}
		for _, batch := range chunk.Batches {
			if f, wanted := frame.Find(frames, batch.Frame); wanted && batch.Rows.NumRows() > 0 {
				if err := visit(part, f, batch.Rows); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	}
	for i, part := range r.parts {
		if part.Stage != frames[0].Kind.Stage() {
			continue
		}
		group.Go(func() error {
			for chunk, err := range r.source.Read(ctx, r.scan, part, nil) {
				if err == nil {
					err = take(i, chunk)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (r *reader) readVertices(ctx context.Context) error {
	for _, f := range r.vertices {
		r.sets = append(r.sets, &vertexSet{frame: f, fields: f.Fields()})
	}
	slices.SortFunc(r.sets, func(a, b *vertexSet) int { return strings.Compare(a.frame.Name, b.frame.Name) })
	err := r.eachBatch(ctx, r.vertices, func(_ int, f frame.Frame, rows arrow.RecordBatch) error {
		if r.takesAll(f) {
			rows.Retain()
		} else if rows = withLabels(f, rows, r.among); rows == nil {
			return nil
		}
		r.mu.Lock()
		r.sets.named(f.Name).add(rows)
		r.mu.Unlock()
		return r.grow(size{vertices: rows.NumRows(), keyBytes: kit.SizeOf(rows)})
	})
	for i, first := 0, 0; err == nil && i < len(r.sets); i++ {
		err, first = r.sets[i].number(ctx, uint32(first)), first+r.sets[i].count()
	}
	if err != nil {
		return err
	} else if r.read.vertices == 0 {
		return r.errEmpty(false)
	}
	return r.sets.checkNoCopies()
}

func (r *reader) edgesIn(f frame.Frame, rows arrow.RecordBatch) (edges graph.Edges, err error) {
	edges.Sources, edges.Targets = r.ends(f, f.Source, rows), r.ends(f, f.Target, rows)
	var scale *scale
	if r.Weight != "" {
		scale, edges.Weights = r.newScale(f, rows), make([]float64, rows.NumRows())
	}
	kept := 0
	for at, source := range edges.Sources {
		if source == graph.None || edges.Targets[at] == graph.None {
			if err := r.leaveOut(f, place{rows, at}); err != nil {
				return edges, err
			}
			continue
		}
		if scale != nil {
			if edges.Weights[kept], err = scale.weigh(at); err != nil {
				return edges, err
			}
		}
		edges.Sources[kept], edges.Targets[kept], kept = source, edges.Targets[at], kept+1
	}
	if kept < len(edges.Sources) {
		edges.Sources, edges.Targets = slices.Clone(edges.Sources[:kept]), slices.Clone(edges.Targets[:kept])
		edges.Weights = slices.Clone(edges.Weights[:min(kept, len(edges.Weights))])
	}
	return edges, nil
}

// ends gives the vertex at one end of each edge.
func (r *reader) ends(f frame.Frame, end frame.End, rows arrow.RecordBatch) []uint32 {
	columns, numbers := f.ColumnsOf(rows, end.Columns), make([]uint32, rows.NumRows())
	r.sets.named(end.Frame).find(columns, numbers)
	for _, column := range columns {
		for at := 0; hasNulls(column) && at < len(numbers); at++ {
			if column.IsNull(at) {
				numbers[at] = graph.None
			}
		}
	}
	return numbers
}

// leaveOut accounts for an edge that lacks an end.
func (r *reader) leaveOut(f frame.Frame, p place) error {
	if !r.takesAll(r.sets.named(f.Source.Frame).frame) || !r.takesAll(r.sets.named(f.Target.Frame).frame) {
		return nil
	} else if _, live := r.source.(frame.LiveSource); !live {
		return frame.Errorf(frame.ErrData, "an edge of %s has a source or target vertex that does not exist: see %s", f.Name, describe(f, p))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.late++
	return nil
}
