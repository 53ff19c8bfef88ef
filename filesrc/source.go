package filesrc

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// Frames describes the selected tables. It reads their text files whole, unless it is asked for an estimate.
func (s *Files) Frames(ctx context.Context, sel frame.Selection) ([]frame.Frame, error) {
	if sel.Query.Text != "" || len(sel.Where) > 0 || sel.Namespace != "" {
		return nil, frame.Errorf(frame.ErrUnsupported,
			"files have no queries, conditions or namespaces: use a model's \"where\", or copy them to a store first")
	}
	catalog, err := s.describe(ctx, sel)
	if err != nil {
		return nil, err
	}
	picks, err := kit.Select(catalog, sel)
	if err != nil {
		return nil, err
	}
	var frames []frame.Frame
	for _, pick := range picks {
		if pick.EndsOnly || len(pick.AnyLabel)+len(pick.NoLabel)+len(pick.Hidden) > 0 || sel.Sample > 0 && pick.Frame.Kind == frame.Edge {
			return nil, frame.Errorf(frame.ErrUnsupported,
				"only some of the rows of %q are selected, but a graph's files can only be read whole: copy them to a store first", pick.Frame.Name)
		}
		frames = append(frames, pick.Frame)
	}
	return frames, nil
}

// describe lists every frame. Those of tables that are not selected have just their names.
func (s *Files) describe(ctx context.Context, sel frame.Selection) ([]frame.Frame, error) {
	tables, err := s.tables(ctx)
	if err != nil {
		return nil, err
	}
	if rejects, err := s.readRejects(ctx, tables); rejects != nil || err != nil {
		return rejects.frames(err)
	}
	if tables, err = s.asSelected(tables, sel); err != nil {
		return nil, err
	}
	frames := make([]frame.Frame, len(tables))
	var selected []*table
	for i, t := range tables {
		if frames[i] = (frame.Frame{Name: t.name, Kind: frame.Table}); t.written != nil {
			frames[i] = *t.written
		}
		if isSelected(sel, frames[i]) {
			selected = append(selected, &tables[i])
		}
	}
	if err := s.vet(ctx, sel.Estimate, selected...); err != nil {
		return nil, err
	}
	notes := takeNotes(selected)
	var described []frame.Frame
	for i, t := range tables {
		if f := frames[i]; len(t.files) > 0 && isSelected(sel, f) {
			v := &survey{Files: s, table: t, Request: frame.Request{Only: countShown(tables) == 1, Sample: sel.Sample, Estimate: sel.Estimate}}
			v.unread = func(column string) bool { return sel.ExcludesProperty(column, t.name) }
			if t.written == nil {
				v.Expected, err = sel.Expect.Of(ctx, f)
			}
			if err == nil {
				f, err = v.run(ctx)
			}
			if err != nil {
				return nil, err
			}
			f.Notes, notes = slices.Concat(notes, f.Notes), nil
			described = append(described, f)
		} else if len(t.files) > 0 {
			described = append(described, f)
		}
	}
	return described, nil
}

func isSelected(sel frame.Selection, f frame.Frame) bool {
	named := sel.All() || slices.ContainsFunc(slices.Concat(sel.Tables, sel.Vertices, sel.Edges), f.AnswersTo)
	return f.Kind == frame.Vertex && len(sel.Edges) > 0 || named && !sel.Excludes(f.Name)
}

// takeNotes takes those that no one table's frame is the place for: on the whole source, and on tables that have no file left.
func takeNotes(tables []*table) []string {
	var gone table
	for _, t := range tables {
		if gone.omissions, t.omissions = t.omissions, nil; len(t.files) == 0 {
			gone.repeats = append(gone.repeats, t.repeats...)
		}
	}
	return gone.notes()
}

// Records describes one table for a model.
func (s *Files) Records(ctx context.Context, request frame.Request) (frame.Frame, error) {
	tables, err := s.tables(ctx)
	if err != nil {
		return frame.Frame{}, err
	}
	if rejects, err := s.readRejects(ctx, tables); err != nil {
		return frame.Frame{}, err
	} else if rejects != nil {
		return rejects.input(request.Table)
	}
	t, err := s.find(ctx, tables, request)
	if err == nil {
		err = s.vet(ctx, request.Estimate, &t)
	}
	if err != nil {
		return frame.Frame{}, err
	}
	read := map[string]bool{}
	for name := range request.Columns {
		read[fold(name)] = true
	}
	v := &survey{Files: s, table: t, Request: request, whole: true}
	v.unread = func(column string) bool { return request.Columns != nil && !read[fold(column)] }
	f, err := v.run(ctx)
	if t.written != nil {
		f.Kind, f.Source, f.Target = frame.Table, frame.End{}, frame.End{}
	}
	return f, err
}

func (s *Files) find(ctx context.Context, tables []table, request frame.Request) (table, error) {
	info, err := s.fsys.Stat(ctx, s.path)
	if filesys.Failed(s.fsys, err) {
		return table{}, err
	}
	isFolder := err == nil && info.IsDir()
	matched := request.Files != "" && isFolder
	if matched {
		if !filepath.IsLocal(request.Files) {
			return table{}, frame.Errorf(frame.ErrUnsupported, "\"files\" must be a pattern within the folder that is read")
		}
		if tables, err = s.matching(ctx, s.path, s.config.Path, filepath.ToSlash(filepath.Clean(request.Files))); err != nil {
			return table{}, err
		}
	}
	var names []string
	for _, answers := range []func(table) bool{
		func(t table) bool { return t.name == request.Table },
		func(t table) bool {
			return strings.EqualFold(t.name, request.Table) || strings.EqualFold(t.stem, request.Table)
		},
		func(t table) bool {
			return !t.hidden && countShown(tables) == 1 &&
				(matched || request.Only && (!isFolder || filesys.IsArchive(s.path) || t.name == path.Base(s.path)))
		},
	} {
		if at := slices.IndexFunc(tables, answers); at >= 0 {
			if matched {
				tables[at].name = request.Table
			}
			return tables[at], nil
		}
	}
	for _, t := range tables {
		names = append(names, t.name)
		for _, f := range t.files { // one part of several
			if _, own, _ := FormatOf(filepath.Base(f.Path)); own == request.Table && (!isWorkbook(f) || t.stem == stemOf(own) || t.name == stemOf(own)) {
				return table{name: own, files: []file{f}}, nil
			}
		}
	}
	return table{}, kit.Unknown("table in "+s.shown(), request.Table, names)
}

// Version changes with the names, sizes and times or tags of the scan's files, and with how they are read.
// Unfinished loads have it stored, so the text that it digests stays as it is.
func (s *Files) Version(_ context.Context, scan frame.Scan) (string, error) {
	digest := sha256.New()
	for _, f := range scan.Frames {
		var l layout
		if err := json.Unmarshal(f.Spec, &l); err != nil {
			return "", err
		}
		spellings := map[string]string{}
		for name, own := range l.Spellings {
			spellings[name] = fmt.Sprintf("{%v %v}", own.Comma, own.Dates)
		}
		for _, one := range l.Files {
			d := one.Dialect
			dialect := fmt.Sprintf("{%v %v %v %v %v %v %v %v %v}",
				d.LineEnd, d.Document, d.Delimiter, d.Header, d.Padded, d.AllQuoted, d.Exact, d.Ragged, d.Nulls)
			fmt.Fprintln(digest, one.Path+one.Tag+one.Sheet.Name, one.Size, one.Modified, dialect, spellings, s.config.Encoding)
		}
	}
	return fmt.Sprintf("%.16x", digest.Sum(nil)), nil
}
