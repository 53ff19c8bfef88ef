package filesrc

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/arrange"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

// rejectsFile is a file of the lines that [frame.Reject.Line] writes.
type rejectsFile struct {
	file file
	// shapes are the frames that rows were rejected from, and inputs the tables of a model that they were.
	shapes, inputs []frame.Frame
}

// readRejects gives nil unless the tables are one rejects file.
func (s *Files) readRejects(ctx context.Context, tables []table) (*rejectsFile, error) {
	if len(tables) != 1 || len(tables[0].files) != 1 || tables[0].files[0].Format != JSONL || tables[0].isExport() {
		return nil, nil
	}
	r := &rejectsFile{file: tables[0].files[0]}
	if _, _, err := s.sniff(ctx, &r.file, false); err != nil {
		return nil, err
	}
	var parser jsonrows.Record
	seen, rows := map[string]*frame.Frame{}, int64(0)
	for rec, err := range s.records(ctx, &r.file, mark{}) {
		var line jsonrows.Value
		if err == nil {
			line, err = parser.ParseObject(rec.raw)
		}
		if rows++; rows == 1 && slices.ContainsFunc([]string{"frame", "origin", "reason", "shape"},
			func(name string) bool { return !line.Member(name).Present() }) {
			return nil, nil
		}
		if shape := line.Member("shape").Raw(); err == nil && seen[shape] == nil {
			seen[shape], err = r.add(shape, line.Member("input").Present())
		}
		if err != nil {
			return nil, frame.Errorf(frame.ErrData, "%s is not in the format of a rejected row: %w", r.file.origin(0, rows), err)
		}
	}
	if rows == 0 {
		return nil, nil
	}
	r.file.Spans = []span{{Rows: rows}}
	return r, nil
}

// add takes note of a line's shape. Several transfers may have added to the file.
func (r *rejectsFile) add(text string, isInput bool) (*frame.Frame, error) {
	var shape []frame.Frame
	if err := json.Unmarshal([]byte(text), &shape); err != nil || len(shape) == 0 {
		return nil, errors.New(`it has no "shape"`)
	}
	if err := kit.Validate(shape); err != nil {
		return nil, err
	}
	known := &r.shapes
	if isInput {
		known = &r.inputs
	}
	for _, f := range shape {
		if at := slices.Index(frame.Names(*known), f.Name); at < 0 {
			*known = append(*known, f)
		} else if len(f.Columns) > len((*known)[at].Columns) {
			(*known)[at] = arrange.Widen(f, (*known)[at], kit.Naming{})
		} else {
			(*known)[at] = arrange.Widen((*known)[at], f, kit.Naming{})
		}
	}
	return &shape[len(shape)-1], nil
}

func (r *rejectsFile) readable(f frame.Frame, isInput bool) (_ frame.Frame, err error) {
	l := layout{Files: []file{r.file}, Rejects: true}
	if isInput {
		l.Asked = []string{"input"}
	}
	f.Spec, err = json.Marshal(l)
	return f, err
}

// frames describes the rows that can go straight to a target.
func (r *rejectsFile) frames(err error) ([]frame.Frame, error) {
	if err != nil {
		return nil, err
	}
	if len(r.shapes) == 0 {
		return nil, frame.Errorf(frame.ErrUsage, "%s has rows that were rejected on their way into a model: load them with the same --model", r.file.Shown)
	}
	frames := slices.Clone(r.shapes)
	slices.SortStableFunc(frames, func(a, b frame.Frame) int { return a.Kind.Stage() - b.Kind.Stage() })
	for i := 0; i < len(frames) && err == nil; i++ {
		frames[i], err = r.readable(frames[i], false)
	}
	if len(r.inputs) > 0 {
		frames[0] = frames[0].Note("%s also has lines that need --model, which this command leaves out. "+
			"Unless you have done so, load those with --model, as edges may need their vertices. Load each kind only once", r.file.Shown)
	}
	return frames, err
}

func (r *rejectsFile) input(name string) (frame.Frame, error) {
	f, ok := frame.Find(r.inputs, name)
	if !ok {
		return f, kit.Unknown("input in "+r.file.Shown, name, frame.Names(r.inputs))
	}
	if len(r.shapes) > 0 && name == r.inputs[0].Name {
		f = f.Note("%s also has lines that need no model, which this command leaves out. "+
			"Unless you have done so, load it once more, without --model. Load each kind only once", r.file.Shown)
	}
	return r.readable(f, true)
}

// RejectedInputs names the inputs of a model that a rejects file has rows of. For other files it is nil.
func (s *Files) RejectedInputs(ctx context.Context) ([]string, error) {
	tables, err := s.tables(ctx)
	if err != nil {
		return nil, err
	}
	r, err := s.readRejects(ctx, tables)
	if r == nil {
		return nil, err
	}
	if len(r.inputs) == 0 {
		return nil, frame.Errorf(frame.ErrUsage, "%s has vertices, edges or rows as the target was given them: load it without --model", r.file.Shown)
	}
	return frame.Names(r.inputs), nil
}

// rejectsDecoder reads the lines of the part's frame. A line's text, if it has one, stands in for a row that has no fields of its own.
func (r *partReader) rejectsDecoder(fields frame.Fields) decoder {
	var lines, texts jsonrows.Record
	isInput, whole := len(r.Asked) > 0, fields[0].Role == frame.Record
	r.Asked = nil
	fill, beside := r.memberFiller(fields, !whole), fields.Names()[1:]
	return func(rec *record, row *kit.Row) error {
		line, err := lines.ParseObject(rec.raw)
		if input := line.Member("input"); err != nil || input.Present() != isInput || isInput && input.Text() != r.frame.Name || !isInput &&
			line.Member("frame").Text() != r.frame.Name {
			return errNotOurs
		}
		object, text := line.Member("row"), line.Member("text")
		var names []string
		var values []any
		for name, member := range object.All() {
			if !whole || !slices.Contains(beside, name) {
				names, values = append(names, name), append(values, value.JSON(member.Raw()))
			}
		}
		document := string(value.AppendJSONObject(nil, names, values))
		if len(names) == 0 && text.Present() {
			document = text.Text()
		}
		if rec.raw = document; whole {
			for i, field := range fields[1:] {
				v, err := object.Member(field.Name).As(field.Variants[0].Type, spelling{}.format())
				if err != nil {
					return err
				}
				row.Set(i+1, kit.CellOf(v))
			}
			row.Set(0, kit.JSONCell(value.JSON(document)))
			return nil
		}
		if object, err = texts.ParseObject(document); err != nil {
			return errors.New(`it is still just text: write its fields in "row"`)
		}
		return fill(object, row)
	}
}
