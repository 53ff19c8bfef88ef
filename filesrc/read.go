package filesrc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// partReader reads one span of one file.
type partReader struct {
	*Files
	layout
	ctx   context.Context
	scan  frame.Scan
	emit  func(frame.Chunk) error
	frame frame.Frame
	file  *file
	at    mark
	end   int64 // the file's rows up to the span's end
}

// send emits a chunk that ends at the reader's mark, and releases it.
func (r *partReader) send(chunk frame.Chunk) (err error) {
	defer chunk.Release()
	if chunk.Next, err = json.Marshal(r.at); err != nil {
		return err
	}
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return r.emit(chunk)
}

// added gives the values of a field that the rows lack, by the row's number in its file, or else nil.
func (r *partReader) added(field frame.Field) func(row int64) (kit.Cell, error) {
	if !slices.Contains(r.Added, field.Name) {
		return nil
	}
	at := slices.IndexFunc(r.file.Partition, func(pair [2]string) bool { return r.file.key(pair[0]) == r.file.key(field.Name) })
	var constant any
	var err error
	switch {
	case at >= 0 && r.file.Partition[at][1] != "":
		constant, err = jsonrows.Parse(r.file.Partition[at][1], field.Variants[0].Type, r.format(field.Name))
	case field.Name == fileColumn:
		constant = r.file.Shown
	case field.Name == rowColumn:
		return func(row int64) (kit.Cell, error) { return kit.IntCell(r.file.Before + row), nil }
	}
	return func(int64) (kit.Cell, error) { return kit.CellOf(constant), err }
}

// errNotOurs marks a record that belongs to another frame.
var errNotOurs = errors.New("the record is of another frame")

func (r *partReader) readText() error {
	shape := r.frame
	if r.Exact {
		shape = cellsOf(shape)
	}
	fields, builder := shape.Fields(), kit.NewBuilder(r.config.Allocator, shape)
	defer builder.Release()
	decode := r.decoder(fields)
	var row kit.Row
	var chunk frame.Chunk
	var places [][2]int64
	rejectBytes := 0
	for rec, err := range r.records(r.ctx, r.file, r.at) {
		if err != nil {
			return err
		}
		if row, err = row[:0], rec.problem; err == nil {
			err = decode(rec, &row)
		}
		if err == nil {
			err = builder.AppendRow(row)
		}
		if r.at = rec.next; err == nil {
			places = append(places, [2]int64{rec.line, r.at.Rows})
		} else if !errors.Is(err, errNotOurs) {
			chunk.Rejects, rejectBytes = append(chunk.Rejects, r.reject(rec, fields, row, err)), rejectBytes+len(rec.raw)
		}
		if r.at.Rows < r.end && builder.Rows()+len(chunk.Rejects) < r.scan.BatchRows && builder.Bytes()+rejectBytes < r.scan.BatchBytes {
			continue
		}
		if own := places; len(own) > 0 {
			origin := func(i int) string { return r.file.origin(own[i][0], own[i][1]) }
			chunk.Batches = []frame.Batch{{Frame: r.frame.Name, Rows: builder.Batch(), Origin: origin}}
		}
		if err := r.send(chunk); err != nil || r.at.Rows == r.end {
			return err
		}
		chunk, places, rejectBytes = frame.Chunk{}, make([][2]int64, 0, len(places)), 0
	}
	return frame.Errorf(frame.ErrConflict, "%s has become shorter while it was being read: run the transfer again", r.file.Shown)
}

// misfit is the error for a record that was read into fields, of which one is wrong.
type misfit struct{ error }

func (m misfit) Unwrap() error { return m.error }

func (r *partReader) reject(rec *record, fields frame.Fields, row kit.Row, err error) frame.Reject {
	reject := frame.Reject{Frame: r.frame.Name, Origin: r.file.origin(rec.line, rec.next.Rows), Reason: err.Error(), Row: map[string]any{}}
	if errors.Is(err, scalar.ErrAmbiguous) {
		reject.Reason += ": write " + r.option("dates=dmy") + " or dates=mdy"
	} else if errors.Is(err, scalar.ErrNoKey) {
		reject.Reason += ": to make the keys text, load all the files into a new target, with the option type.COLUMN=text"
	}
	if !errors.As(err, new(misfit)) {
		if reject.Text = strings.Clone(rec.raw); !utf8.ValidString(rec.raw) {
			reject.Reason = r.notText("it").Error()
		}
		return r.withoutExcluded(reject)
	}
	for _, entry := range row {
		field := fields[entry.Field]
		name := field.Name
		if r.Exact {
			name = cmp.Or(r.frame.Columns[field.Variants[0].Column].Property, name)
		}
		reject.Row[name] = value.JSON(value.AppendJSON(nil, entry.Value()))
	}
	return reject
}

// withoutExcluded keeps the text of a row that could not be read into fields out of its reject, if any column is
// left out of the transfer: there is no telling which part of the text is that column's.
func (r *partReader) withoutExcluded(reject frame.Reject) frame.Reject {
	if !slices.ContainsFunc(r.scan.Selection.Exclude, func(name string) bool {
		return slices.ContainsFunc(append(r.frame.Tags(), r.frame.Name, "*"), func(owner string) bool { return strings.HasPrefix(name, owner+".") })
	}) {
		return reject
	}
	if r.file.Format.family() == JSONL { // whose reasons quote the text
		reject.Reason = "it is not a valid JSON object"
	}
	reject.Text = "(not shown, as it may hold a column that is left out)"
	return reject
}
