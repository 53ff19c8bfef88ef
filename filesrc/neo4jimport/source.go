package neo4jimport

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// Frames describes the selected frames, with exact counts. It reads every file once.
func (f *Folder) Frames(ctx context.Context, sel frame.Selection) (frames []frame.Frame, err error) {
	unsupported := frame.Errorf(frame.ErrUnsupported,
		"only whole labels, relationship types and properties can be selected from an import folder: for anything finer, copy it to a store first")
	if sel.Namespace != "" || sel.Query.Text != "" || len(sel.Where) > 0 || sel.Sample > 0 {
		return nil, unsupported
	}
	s, err := f.survey(ctx)
	if err != nil {
		return nil, err
	}
	var catalog []frame.Frame
	for _, sh := range s.order {
		catalog = append(catalog, sh.frame)
	}
	picks, err := kit.Select(catalog, sel)
	for _, pick := range picks {
		if pick.NoLabel != nil || len(pick.Hidden) > 0 || pick.EndsOnly {
			return nil, unsupported
		}
		if pick.Frame.Spec, err = json.Marshal(pick.AnyLabel); err != nil {
			return nil, err
		}
		frames = append(frames, pick.Frame)
	}
	if len(frames) > 0 {
		frames[0].Notes = slices.Concat(s.notes, frames[0].Notes)
	}
	return frames, err
}

// Version is a digest of the files' names, sizes, and times or tags.
func (f *Folder) Version(ctx context.Context, _ frame.Scan) (string, error) {
	c, err := f.discover(ctx)
	if err != nil {
		return "", err
	}
	return f.versionOf(ctx, c.inputs)
}

// fileSpec is a part's Spec: the places of an input and of one of its files, in one version of the folder.
type fileSpec struct {
	Input   int    `json:"input"`
	File    int    `json:"file"`
	Version string `json:"version"`
}

// Split makes a part of each file that has selected rows.
func (f *Folder) Split(ctx context.Context, scan frame.Scan) (parts []frame.Part, err error) {
	s, err := f.survey(ctx)
	if err != nil {
		return nil, err
	}
	selected, wanted := frame.Names(scan.Frames), map[*input]bool{}
	for _, sh := range s.order {
		for _, in := range sh.inputs {
			wanted[in] = wanted[in] || slices.Contains(selected, sh.frame.Name)
		}
	}
	for i, in := range s.inputs {
		for j := 0; j < len(in.files) && wanted[in]; j++ {
			spec, err := json.Marshal(fileSpec{i, j, s.version})
			if err != nil {
				return nil, err
			}
			id := fmt.Sprint(i, " ", j, " ", path.Base(in.files[j]))
			parts = append(parts, frame.Part{ID: id, Stage: in.homeOf(nil).stage(), Spec: spec})
		}
	}
	return parts, nil
}

// surveyOf returns the survey that a part was cut from.
func (f *Folder) surveyOf(ctx context.Context, spec fileSpec) (s *survey, err error) {
	f.mu.Lock()
	s = f.surveyed
	f.mu.Unlock()
	if s == nil || s.version != spec.Version {
		s, err = f.survey(ctx)
	}
	if err == nil && s.version != spec.Version {
		err = filesys.Changed(f.Dir)
	}
	return s, err
}

// Read reads a file. A position counts its rows.
func (f *Folder) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	return kit.Stream(func(emit func(frame.Chunk) error) error {
		var spec fileSpec
		if err := json.Unmarshal(part.Spec, &spec); err != nil {
			return err
		}
		s, err := f.surveyOf(ctx, spec)
		if err != nil {
			return err
		}
		r := &reader{Folder: f, in: s.inputs[spec.Input], survey: s, scan: scan, into: map[home]*receiver{}, skipped: map[string]int64{}, emit: emit}
		defer r.release()
		skip, _ := strconv.Atoi(string(from)) // no position is zero
		err = f.rowsOf(ctx, r.in, spec.File, func(at row) error {
			if r.rows++; r.rows <= skip {
				return nil
			}
			if r.add(at); r.held >= scan.BatchRows || r.bytes >= scan.BatchBytes {
				return r.flush()
			}
			return nil
		})
		if err != nil || r.held == 0 {
			return err
		}
		return r.flush()
	})
}

// reader sorts the rows of one file into frames.
type reader struct {
	*Folder
	in     *input
	survey *survey
	scan   frame.Scan
	emit   func(frame.Chunk) error

	into    map[home]*receiver // nil for a frame that is not selected
	rejects []frame.Reject
	skipped map[string]int64
	// rows counts those of the file, and held and bytes those since the last chunk.
	rows, held, bytes int
}

// receiver builds the batches of one frame.
type receiver struct {
	*kit.Builder
	name     string
	fields   frame.Fields
	anyLabel []string
	// columns read each field from the cell at its place, which is -1 for a field that the input lacks.
	columns []column
	places  []int
	labels  int
}

func (r *reader) receiverOf(h home) *receiver {
	if known, ok := r.into[h]; ok || r.survey.shares[h] == nil {
		return known
	}
	f, selected := frame.Find(r.scan.Frames, r.survey.shares[h].frame.Name)
	if r.into[h] = nil; !selected {
		return nil
	}
	to := &receiver{Builder: kit.NewBuilder(r.Allocator, f), name: f.Name, fields: f.Fields(), labels: -1}
	_ = json.Unmarshal(f.Spec, &to.anyLabel) // which Frames wrote
	for i, field := range to.fields {
		place := slices.IndexFunc(r.in.columns, func(c column) bool { return c.name == field.Name })
		c := r.in.columns[max(place, 0)]
		if field.Role == frame.Labels {
			to.labels, place = i, -1
		} else if field.Role != frame.Value { // the id, or the ends: they are the first fields
			kinds := map[bool][]string{false: {idColumn}, true: {startColumn, endColumn}}[h.edges]
			place, c = r.in.place(kinds[i]), column{name: field.Name, holds: field.Variants[0].Type}
		}
		to.columns, to.places = append(to.columns, c), append(to.places, place)
	}
	r.into[h] = to
	return to
}

func (r *reader) add(at row) {
	cells := at.Cells
	tags := r.in.tagsOf(cells)
	to := r.receiverOf(r.in.homeOf(tags))
	wanted := func(tag string) bool { return slices.Contains(to.anyLabel, tag) }
	if to == nil || to.anyLabel != nil && !slices.ContainsFunc(append(tags, to.name), wanted) {
		return
	}
	r.held, r.bytes = r.held+1, r.bytes+len(at.Raw)
	if r.survey.isSkipped(r.in, at) {
		r.skipped[to.name]++
		return
	}
	values, err := to.parse(r.in, at, tags)
	if err == nil {
		err = to.Append(values)
	}
	if err != nil {
		whole := kit.RowMap(to.fields, values)
		for i := len(r.in.columns); i < len(cells); i++ {
			whole[fmt.Sprint("column ", i+1)] = cells[i]
		}
		r.rejects = append(r.rejects, frame.Reject{Frame: to.name, Origin: at.origin(), Reason: err.Error(), Row: whole})
	}
}

// parse gives a cell's text in the place of a value that it cannot read, so that a rejected row can be mended.
func (to *receiver) parse(in *input, at row, tags []string) (values []any, failure error) {
	cells := at.Cells
	if !in.skipsExtra && slices.ContainsFunc(cells[min(len(cells), len(in.columns)):], func(cell string) bool { return cell != "" }) {
		failure = errors.New("it has more columns than its header, and the import has no --ignore-extra-columns")
	}
	values = make([]any, len(to.places))
	for i, place := range to.places {
		if place < 0 || place >= len(cells) {
			continue
		}
		var err error
		if values[i], err = to.columns[i].parse(cells[place], at.Quoted[place], in.dialect); err != nil {
			values[i], failure = cells[place], cmp.Or(failure, fmt.Errorf("%s: %w", to.columns[i].name, err))
		}
	}
	if to.labels >= 0 {
		labels := make([]any, len(tags))
		for i, tag := range tags {
			labels[i] = tag
		}
		values[to.labels] = labels
	}
	return values, failure
}

func (r *reader) flush() error {
	chunk := frame.Chunk{Rejects: r.rejects, Skipped: r.skipped, Next: strconv.AppendInt(nil, int64(r.rows), 10)}
	for _, to := range r.into {
		if to != nil && to.Rows() > 0 {
			chunk.Batches = append(chunk.Batches, frame.Batch{Frame: to.name, Rows: to.Batch()})
		}
	}
	defer chunk.Release()
	r.rejects, r.skipped, r.held, r.bytes = nil, map[string]int64{}, 0, 0
	return r.emit(chunk)
}

func (r *reader) release() {
	for _, to := range r.into {
		if to != nil {
			to.Release()
		}
	}
}
