package connector

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// ChangedBy has a sync read of a SQL table only the keys, and the rows in which a column has changed since the last sync.
// That is a column such as updated_at, which grows whenever its row changes. The other rows come from a copy that a [Spool] keeps.
func ChangedBy(table, column string) Option {
	return func(s *settings) {
		s.ChangedBy = ownCopy(s.ChangedBy)
		s.ChangedBy[table] = column
	}
}

// IncrementalSource is a source that can leave out a table's older rows.
type IncrementalSource interface {
	frame.Source
	// Since returns one of its tables with just the rows in which a column is null, or is at least a value.
	Since(table frame.Frame, column string, from any) (frame.Frame, error)
}

// DerivedSource is a source that is made of another's rows, as that of a model is.
type DerivedSource interface {
	frame.Source
	// Over returns the same source, made of what wrap makes of those rows.
	Over(wrap func(rows frame.Source) frame.Source) frame.Source
}

// mirrored is a source whose tables that have a [ChangedBy] column are read from a mirror, which Split brings up to date.
// So all that follows sees every row, and a sync is the same as without it.
type mirrored struct {
	frame.Source
	t *transfer
	// described has the names of the frames so far.
	described map[string]bool
	// mirror is set once the transfer begins to read. Until then all rows come from the source.
	mirror *frame.Spool
	// rejects and notes are those of each table's last refresh.
	rejects map[string][]frame.Reject
	notes   map[string]string
}

// mirrorPart starts the ID of the one part of a mirrored table.
const mirrorPart = "mirror of "

// wrapSource puts the mirror beneath any model.
func (t *transfer) wrapSource() error {
	if len(t.ChangedBy) == 0 {
		return nil
	}
	t.mirrored = &mirrored{t: t, described: map[string]bool{}, rejects: map[string][]frame.Reject{}, notes: map[string]string{}}
	wrap := func(rows frame.Source) frame.Source {
		t.mirrored.Source = rows
		return t.mirrored
	}
	if derived, ok := t.source.(DerivedSource); ok {
		t.source = derived.Over(wrap)
	} else {
		t.source = wrap(t.source)
	}
	t.Resume, t.Resumable = false, false // the next run finds in the mirror what this one has read
	if _, ok := t.mirrored.Source.(IncrementalSource); !ok {
		return frame.Errorf(frame.ErrUnsupported, "--changed-by is for the tables of a SQL database: without it, a sync reads all rows")
	} else if t.openSpool == nil {
		return frame.Errorf(frame.ErrUsage, "ChangedBy needs a temporary store: add connector.Spool(store.Spool())")
	}
	return nil
}

func (m *mirrored) Frames(ctx context.Context, sel frame.Selection) ([]frame.Frame, error) {
	frames, err := m.Source.Frames(ctx, sel)
	for i := 0; i < len(frames) && err == nil && sel.Query.Text == ""; i++ {
		m.described[frames[i].Name] = true
		if column, wanted := m.t.ChangedBy[frames[i].Name]; wanted {
			err = checkChangedBy(frames[i], column, sel)
		}
	}
	return frames, err
}

func checkChangedBy(f frame.Frame, name string, sel frame.Selection) error {
	column, found := f.Column(name)
	grows := []frame.Base{frame.Int, frame.Uint, frame.Decimal, frame.Date, frame.LocalDateTime, frame.DateTime, frame.Text}
	switch {
	case !found:
		return kit.Unknown("column of "+f.Name, name, f.ColumnNames())
	case column.Type.Depth > 0 || !slices.Contains(grows, column.Type.Base):
		return frame.Errorf(frame.ErrUsage, "--changed-by needs a time or a number that grows, and %s.%s is %s", f.Name, name, column.Type)
	case len(tableKey(f)) == 0 || f.KeyedByID() || sel.Numbered:
		return frame.Errorf(frame.ErrUsage, "--changed-by needs a primary key, and table %q has none: leave that table out of --changed-by", f.Name)
	}
	return nil
}

// checkTables refuses to pass over a table that the selection does not have.
func (m *mirrored) checkTables() error {
	for _, name := range slices.Sorted(maps.Keys(m.t.ChangedBy)) {
		if !m.described[name] {
			return kit.Unknown("table for --changed-by", name, slices.Sorted(maps.Keys(m.described)))
		}
	}
	return nil
}

// open has later scans read the mirror, until it is closed.
func (m *mirrored) open(ctx context.Context, origin string) (closeMirror func(), err error) {
	mirror, err := m.t.openSpool(ctx, "mirror-"+digest(origin, m.t.traits.Address, m.t.Plan.Namespace))
	if err != nil {
		return nil, err
	}
	m.mirror = &mirror
	return func() { m.mirror, _ = nil, mirror.Close(true) }, nil // each refresh has committed
}

// direct is a scan without its mirrored tables.
func (m *mirrored) direct(scan frame.Scan) (_ frame.Scan, others []frame.Frame) {
	all := scan.Frames
	scan.Frames = nil
	for _, f := range all {
		if _, wanted := m.t.ChangedBy[f.Name]; wanted && m.mirror != nil && scan.Selection.Query.Text == "" {
			others = append(others, f)
		} else {
			scan.Frames = append(scan.Frames, f)
		}
	}
	return scan, others
}

func (m *mirrored) Split(ctx context.Context, scan frame.Scan) (parts []frame.Part, err error) {
	rest, tables := m.direct(scan)
	if len(rest.Frames) > 0 {
		parts, err = m.Source.Split(ctx, rest)
	}
	for i := 0; i < len(tables) && err == nil; i++ {
		parts = append(parts, frame.Part{ID: mirrorPart + tables[i].Name, Stage: tables[i].Kind.Stage()})
		err = m.refresh(ctx, scan, tables[i])
	}
	return parts, err
}

func (m *mirrored) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	name, isMirrored := strings.CutPrefix(part.ID, mirrorPart)
	if rest, _ := m.direct(scan); !isMirrored || part.Spec != nil {
		return m.Source.Read(ctx, rest, part, from)
	}
	return kit.Stream(func(emit func(frame.Chunk) error) (err error) {
		own := scan
		own.Selection = frame.Selection{Tables: []string{rowsOf(name)}, InKeyOrder: true} // where rows disagree, the order decides
		if own.Frames, err = m.mirror.Frames(ctx, own.Selection); err != nil {
			return err
		}
		if from == nil && m.rejects[name] != nil {
			if err := emit(frame.Chunk{Rejects: m.rejects[name], Next: frame.Position("0 ")}); err != nil {
				return err
			}
		}
		return readAll(ctx, m.mirror, own, from, func(chunk frame.Chunk) error {
			return emit(renameChunk(chunk, map[string]string{rowsOf(name): name}))
		})
	})
}

// readAll reads the parts of a scan as one. A position has the number of a part before that part's own.
func readAll(ctx context.Context, source frame.Source, scan frame.Scan, from frame.Position, emit func(frame.Chunk) error) error {
	parts, err := source.Split(ctx, scan)
	number, at, _ := strings.Cut(string(from), " ")
	first, _ := strconv.Atoi(number) // no position is zero
	if from = nil; at != "" {
		from = frame.Position(at)
	}
	for i := first; i < len(parts) && err == nil; i, from = i+1, nil {
		for chunk, err := range source.Read(ctx, scan, parts[i], from) {
			if chunk.Next = fmt.Appendf(nil, "%d %s", i, chunk.Next); err == nil {
				err = emit(chunk)
			}
			if err != nil {
				return err
			}
		}
	}
	return err
}
