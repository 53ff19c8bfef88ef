// Package merge checks the rows that a load has staged in a SQL engine, and moves them into their
// tables as the plan's mode says. The store and the SQL databases both publish through it, copies and streams alike.
//
// In its statements s is a staging table, f the same again for the first row that has a key, and t the frame's own table.
package merge

import (
	"cmp"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// Engine is the transaction that a publication runs in, and the steps that each engine takes in its own way.
type Engine interface {
	// Exec gives the number of rows that the statement changed, if the dialect [Dialect.Counts].
	Exec(statement string, args ...any) (int64, error)
	// Rows gives a small result as text, in which null is empty.
	Rows(query string) ([][]string, error)
	// Table is the SQL name of the table of a frame that is there.
	Table(name string) string
	// Labels is the SQL for a list of labels.
	Labels(labels []string) (sql string, args []any)
	// Collapse leaves one staged row for each identity of a [frame.Frame.Partial] frame, and reports whether it is so.
	Collapse(t *Target) (bool, error)
	// Reject hands over the staged rows that are [Publication.Marked].
	Reject(t *Target, reason Reason) error
	// Ready readies a frame's table for the staged rows, or takes the staging table for it.
	Ready(t *Target) (taken bool, err error)
	// ReadyStamps gives the SQL name of a frame's table of stamps, and the columns that it has.
	ReadyStamps(t *Target, stamps Stamps) (table string, columns []string, err error)
	// Referrers lists the foreign keys to a frame's table.
	Referrers(name string) ([]Referrer, error)
	// Explain says in an error which frame it is about, if it does not.
	Explain(name string, err error) error
}

// Reason says why a row is rejected. The row is nil if the engine cannot read it back.
type Reason func(row map[string]any) string

// Dialect is how an engine's SQL differs. In a template, %[1]s and so on stand for what its comment lists.
type Dialect struct {
	// Known is what messages call the place of the rows that are there.
	Known string
	Quote func(parts ...string) string
	// Place is the column that numbers staged rows in their order. OwnPlaces says that the engine fills it.
	Place     string
	OwnPlaces bool
	// Counts says that statements tell how many rows they have changed.
	Counts bool
	// Update sets columns from a join: the table, the other table with its alias, the condition and
	// the assignments. With none, each assignment is a subquery. QualifiedSet says that one names its table.
	Update       string
	QualifiedSet bool
	// Delete deletes by a join, where that is faster than by a subquery. It takes the first three of those.
	Delete string
	// Overriding lets an INSERT set an identity column.
	Overriding string
	// Exact turns a column into something that equals only the very same value.
	Exact string
	// Texts compares text of any length. Where it is set, no query unites the keys of several tables, as their types may clash.
	Texts Comparison
	// KeepsJoined says that Update cannot set a column that its condition has.
	KeepsJoined bool
	// Digest shortens text that is grouped or sorted, where the engine would go by its start alone.
	Digest string
	// Same, if the engine can join by it, is the condition that two values are equal or both null.
	Same string
	// Differs, if it is set, is the condition under which it is worth giving a column of some type a value.
	Differs func(of frame.Type, column, value string) string
	// Unite joins two lists of labels. Without it, the engine's Ready adds a known vertex's to the staged ones.
	Unite string
	// Among goes with Unite, and leaves of a list of labels those that are in another.
	Among string
	// Ordered turns a column into something that sorts as its values do, where it does not itself.
	Ordered map[frame.Base]string
}

// Publication is the work of one transaction on the rows that are staged.
type Publication struct {
	Engine
	Dialect
	Plan frame.Plan
	// Existing are the frames that are there, and Targets those that have rows staged, in the order in which to fill them.
	// A frame's Put comes before its other ops.
	Existing []frame.Frame
	Targets  []*Target
	// Marks is its own table of two integers, [PlaceColumn] and [OtherColumn]. Unmarked says that it is empty.
	Marks    string
	Unmarked bool
	// Tally starts as the cursors have it, and gains what becomes of the staged rows.
	Tally frame.Tally
	Notes []string
	// retired names the frames that a sync drops.
	retired []string
}

// Settle merges, rejects and skips staged rows until all that are left can be placed. It changes no frame's rows.
func (p *Publication) Settle() error {
	return InOrder(
		p.takeCounts,
		p.Each(p.collapse),
		p.Each(p.rejectBadKeys, frame.Vertex, frame.Table),
		p.Each(p.skipUnknown, frame.Vertex, frame.Table),
		func() error { return p.settleEnds(p.Targets) },
		p.renumber,
		p.Each(p.rejectBadKeys, frame.Edge),
		p.Each(p.skipUnknown, frame.Edge),
		p.Each(p.skipDuplicates),
	)
}

// Place moves the settled rows into their tables.
func (p *Publication) Place() error {
	return InOrder(p.deletes(false), p.Each(p.place), p.deletes(true), p.guardSync)
}

// Apply is Settle and Place for one write of a stream, whose targets have their Rows. It sets no
// row aside and makes none up. Vertices are in their tables before edges look for them, as only those have an index.
func (p *Publication) Apply() error {
	p.Plan.OnDuplicate, p.Plan.OnMissing = frame.DuplicateError, frame.MissingError
	settle := func(t *Target) error {
		sent := t.Rows
		if t.distinct, t.EndsFound = true, t.EndsFound || t.Op != frame.Put; sent == 0 {
			return nil
		}
		return InOrder(
			func() error { return p.countStaged(t) },
			func() error { return checkComplete(t.Loaded.Name, sent, t.Rows) },
			func() error { return p.settleEnds([]*Target{t}) },
			func() error { return p.rejectKnown(t) },
			func() error { return p.skipUnknown(t) },
		)
	}
	stage := func(kinds ...frame.Kind) func() error {
		return func() error {
			return InOrder(p.Each(settle, kinds...), p.deletes(false, kinds...), p.Each(p.place, kinds...))
		}
	}
	return InOrder(stage(frame.Vertex, frame.Table), stage(frame.Edge), p.deletes(true))
}

// Each makes a step of the work on each target of some kinds, or of all.
func (p *Publication) Each(work func(*Target) error, kinds ...frame.Kind) func() error {
	return func() error {
		for _, t := range p.Targets {
			if kinds != nil && !slices.Contains(kinds, t.Loaded.Kind) {
				continue
			}
			if err := work(t); err != nil {
				return p.Explain(t.Loaded.Name, err)
			}
		}
		return nil
	}
}

func (p *Publication) takeCounts() error {
	err := p.Each(p.countStaged)()
	staged, sent := p.Remaining(), kit.Remaining(p.Tally)
	for _, f := range p.Plan.Frames {
		err = cmp.Or(err, checkComplete(f.Name, sent[f.Name], staged[f.Name]))
	}
	return err
}

// Remaining counts each frame's staged rows.
func (p *Publication) Remaining() map[string]int64 {
	rows := map[string]int64{}
	for _, t := range p.Targets {
		rows[t.Loaded.Name] += t.Rows
	}
	return rows
}

// checkComplete is for drivers that skip or repeat rows of a parameter array.
func checkComplete(name string, sent, staged int64) error {
	if sent != staged {
		return frame.Errorf(frame.ErrData, "%d rows of %q were sent, but the database has %d", sent, name, staged)
	}
	return nil
}

func (p *Publication) countStaged(t *Target) (err error) {
	t.Rows, err = p.Count(t.Staged)
	return err
}

func (p *Publication) collapse(t *Target) (err error) {
	if !t.Loaded.Partial {
		return nil
	}
	before := t.Rows
	if t.distinct, err = p.Collapse(t); err != nil {
		return err
	} else if err := p.countStaged(t); err != nil {
		return err
	}
	t.distinct = t.distinct && !slices.ContainsFunc(t.Loaded.Columns, func(c frame.Column) bool { return c.Role == frame.ID }) // which may yet change
	p.Tally.Add(t.Loaded.Name, merged(before-t.Rows))
	return p.mergeMentions(t)
}

// InOrder takes steps until one fails.
func InOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
