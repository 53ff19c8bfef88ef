package connector

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// Schemas is the frames that a transfer makes, and how to read their rows.
type Schemas struct {
	// Frames have the names that were asked for. A target may still have to change some.
	Frames []frame.Frame
	// Origin is a digest of the source and the selection.
	Origin string

	selection frame.Selection
	read      []frame.Frame // the same frames, as the source described them
	// keyOnly counts the last frames, which the source lacks: their vertices are made of edges' ends.
	keyOnly int
}

// Describe works out the frames that a copy from the source would make.
func Describe(ctx context.Context, source frame.Source, options ...Option) (Schemas, error) {
	s, err := newSettings(options)
	if err != nil {
		return Schemas{}, err
	}
	return s.describe(ctx, source)
}

func (s settings) describe(ctx context.Context, source frame.Source) (Schemas, error) {
	ctx = s.limited(ctx)
	mapped, err := s.selectShaped(ctx, source)
	if err != nil {
		return Schemas{}, err
	}
	schemas := Schemas{selection: s.Selection}
	if schemas.read, schemas.Frames, err = s.readFrames(ctx, source, mapped); err != nil {
		return Schemas{}, err
	}
	for i, f := range schemas.read {
		schemas.read[i].Unsized = f.Unsized || f.Rows == 0 && (f.View || s.Selection.Query.Text != "")
	}
	if schemas.Origin, err = s.origin(source); err != nil {
		return Schemas{}, err
	}
	for i := range schemas.read {
		schemas.read[i].Kind = schemas.Frames[i].Kind // so that edges are read after all vertices
		schemas.read[i].Loose = spelledAtEnds(schemas.read[i], schemas.Frames[i])
		schemas.Frames[i].Settled = schemas.Frames[i].Settled && len(s.shaped()) == 0
	}
	schemas.keyOnly = len(schemas.Frames) - len(schemas.read)
	if schemas.Frames, err = s.renameColumns(schemas.Frames); err != nil {
		return Schemas{}, err
	}
	if schemas.Frames, err = s.renameFrames(schemas.Frames); err != nil {
		return Schemas{}, err
	}
	for i := range schemas.Frames {
		schemas.Frames[i].Origin, schemas.Frames[i].Spec = schemas.Origin, nil
		schemas.Frames[i].Joint, schemas.Frames[i].Synced = false, frame.Scope{}
	}
	return schemas, nil
}

// origin leaves out what changes only the shape or size of the frames, so that a
// full copy replaces its own sample, and a new layout the old one.
func (s settings) origin(source frame.Source) (string, error) {
	sel := s.Selection
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	text, err := json.Marshal([]any{
		source.Name(), sel.Namespace, sorted(sel.Vertices), sorted(sel.Edges), sorted(sel.Tables), sel.Where, sel.Query.Text, s.Renames,
	})
	return fmt.Sprintf("%.16x", sha256.Sum256(text)), err
}

func (s settings) renameFrames(frames []frame.Frame) ([]frame.Frame, error) {
	names, known := maps.Clone(s.Renames), frame.Names(frames)
	renamed := func(name string) string { return cmp.Or(s.Renames[name], name) }
	for _, f := range frames {
		if f.Kind == frame.Edge && f.Name == kit.PairName(f.Source.Frame, f.Type, f.Target.Frame) {
			names[f.Name] = cmp.Or(names[f.Name], kit.PairName(renamed(f.Source.Frame), renamed(f.Type), renamed(f.Target.Frame)))
			known = append(known, f.Type)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Renames)) {
		if !slices.Contains(known, name) {
			return nil, kit.Unknown("label, type or table to rename", name, known)
		}
	}
	frames = kit.Rename(frames, names)
	seen := map[string]bool{}
	for _, name := range frame.Names(frames) {
		if seen[name] {
			return nil, frame.Errorf(frame.ErrUsage, "the renames give two labels, types or tables the name %q", name)
		}
		seen[name] = true
	}
	return frames, nil
}

func (s settings) renameColumns(frames []frame.Frame) ([]frame.Frame, error) {
	frames = slices.Clone(frames)
	var known []string
	for i, f := range frames {
		names := f.ColumnNames()
		for j, name := range names {
			known = append(known, name, f.Name+"."+name)
			names[j] = cmp.Or(s.ColumnRenames[f.Name+"."+name], s.ColumnRenames[name], name)
		}
		if !slices.Equal(names, kit.Naming{}.Distinct(names)) {
			return nil, frame.Errorf(frame.ErrUsage, "the renames give two columns of %q the same name", f.Name)
		}
		frames[i] = f.WithColumnNames(names)
	}
	for _, name := range slices.Sorted(maps.Keys(s.ColumnRenames)) {
		if !slices.Contains(known, name) {
			return nil, kit.Unknown("column to rename", name, known)
		}
	}
	return frames, nil
}
