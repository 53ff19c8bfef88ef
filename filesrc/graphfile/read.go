package graphfile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// partSpec is a part's Spec: the nodes or the edges of a span, in one version of the file.
type partSpec struct {
	span
	Edges   bool   `json:"edges,omitempty"`
	Version string `json:"version"`
}

// Split makes parts of the nodes, and parts of the edges. Each feeds all frames at once. A compressed file has one of each.
func (f *File) Split(ctx context.Context, scan frame.Scan) (parts []frame.Part, err error) {
	s, err := f.survey(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := s.chosenIn(scan)
	for i, c := range []census{s.nodes, s.edges} {
		stage, edges := -1, i == 1
		for _, c := range chosen {
			if c.ofEdges == edges {
				stage = max(stage, c.frame.Kind.Stage())
			}
		}
		for j := 0; j < len(c.spans) && stage >= 0; j++ {
			spec, _ := json.Marshal(partSpec{c.spans[j], edges, s.version}) // numbers always encode
			parts = append(parts, frame.Part{ID: fmt.Sprint([]string{nodesTable, edgesTable}[i], " ", j+1), Stage: stage, Spec: spec})
		}
	}
	return parts, err
}

// Read reads a part. A position is what is left of its span.
func (f *File) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	return kit.Stream(func(emit func(frame.Chunk) error) error {
		var spec partSpec
		err := json.Unmarshal(part.Spec, &spec)
		if err == nil && from != nil {
			err = json.Unmarshal(from, &spec.span)
		}
		if err != nil || spec.First > spec.Last {
			return err
		}
		r, err := f.newReader(ctx, scan, spec, emit)
		if err != nil {
			return err
		}
		defer r.release()
		err = r.within(ctx, spec.span, spec.Edges, func(e *element) error {
			if err := r.add(e); err != nil || r.rows < scan.BatchRows && r.bytes < scan.BatchBytes {
				return err
			}
			return cmp.Or(r.flush(span{e.after, e.number + 1, spec.Last}), ctx.Err())
		})
		if now, statErr := f.Version(ctx, scan); statErr == nil && now != spec.Version {
			return f.changed()
		} else if err = cmp.Or(err, statErr); err != nil || r.rows == 0 {
			return err
		}
		return r.flush(span{First: spec.Last + 1, Last: spec.Last})
	})
}

// reader sorts the elements of a part into frames.
type reader struct {
	*survey
	valuer
	takers map[*group][]*choice
	sample *sample
	emit   func(frame.Chunk) error

	receivers map[*choice]*receiver
	order     []*receiver
	rejects   []frame.Reject
	// rows and bytes are those since the last chunk.
	rows, bytes int
}

func (f *File) newReader(ctx context.Context, scan frame.Scan, spec partSpec, emit func(frame.Chunk) error) (*reader, error) {
	s, err := f.survey(ctx)
	if err != nil {
		return nil, err
	} else if s.version != spec.Version {
		return nil, f.changed()
	}
	chosen, err := s.chosenIn(scan)
	if err != nil {
		return nil, err
	}
	r := &reader{survey: s, takers: s.takers(chosen), emit: emit, receivers: map[*choice]*receiver{}}
	r.sample, err = s.sampleFor(ctx, scan, chosen)
	return r, err
}

func (r *reader) add(e *element) error {
	g := r.groupOf(e)
	if g == nil {
		return r.changed()
	}
	for _, c := range r.takers[g] {
		if !r.sample.has(c, e) {
			continue
		}
		to := r.receivers[c]
		if to == nil {
			to = newReceiver(r, c)
			r.receivers[c], r.order = to, append(r.order, to)
		}
		before := to.Bytes()
		if err := to.add(e, g); err != nil {
			origin := fmt.Sprintf("%s, %s", r.at(e.line), e)
			r.rejects = append(r.rejects, frame.Reject{Frame: c.frame.Name, Origin: origin, Reason: err.Error(), Row: to.rejected()})
			for _, d := range e.data {
				r.bytes += len(d.text)
			}
		}
		r.rows, r.bytes = r.rows+1, r.bytes+to.Bytes()-before
	}
	return nil
}

func (r *reader) flush(rest span) error {
	chunk := frame.Chunk{Rejects: r.rejects}
	chunk.Next, _ = json.Marshal(rest) // numbers always encode
	for _, to := range r.order {
		if lines := to.lines; len(lines) > 0 {
			origin := func(row int) string { return r.at(lines[row]) }
			chunk.Batches = append(chunk.Batches, frame.Batch{Frame: to.frame.Name, Rows: to.Batch(), Origin: origin})
			to.lines = make([]int64, 0, len(lines))
		}
	}
	defer chunk.Release()
	r.rejects, r.rows, r.bytes = nil, 0, 0
	return r.emit(chunk)
}

func (r *reader) release() {
	for _, to := range r.order {
		to.Release()
	}
}
