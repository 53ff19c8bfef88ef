package mirror

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/sqltext"
	"github.com/graphferry/graphferry/journal"
)

// identity is the hash of what a vertex, an edge or a table's row is known by. Parallel edges share one.
type identity [2]int64

// owner is a row of one of the tables.
type owner struct{ table, row int64 }

// mention is what one row says of one element of the graph. A bare one only names a vertex.
// It has neither content nor owner, so that those of any number of rows are stored as one, with their count.
type mention struct {
	identity
	content int64
	owner
	// ends has half the identity of each end that an edge refers to.
	ends [2]int64
}

func (m mention) bare() bool { return m.content == 0 }

// counted is a mention that is there so many times, or with less than zero is taken back.
type counted struct {
	mention
	count int64
}

func (c counted) takenBack() bool { return c.count < 0 }

const mentionFields = "element, rest, content, input, owner, source, target"

var mentionColumns = integers("element", "rest", "content", "input", "owner", "source", "target", "count", "step")

// outline is what a mirror needs to know of a frame.
type outline struct {
	frame.Frame
	mentions string
	// single says that the frame has one row for each identity.
	single bool
	// owned says that one row alone can mention each identity. Its mentions are then listed only if references need them.
	owned, listed bool
	// identity and rest are the places of its columns. Tags tells each of the rest from the others, wherever it stands.
	identity, rest []int
	tags           []uint64
	// vertices has the frame of each end, and refers marks those that an edge does not make.
	vertices [2]*outline
	refers   [2]bool
}

func (m *Mirror) newOutline(f frame.Frame) *outline {
	o := &outline{Frame: f, mentions: "mentions_" + digest(f.Name), single: f.Partial || f.Kind != frame.Edge}
	names := f.ColumnNames()
	o.identity = sqltext.Mapped(f.Identity(), func(name string) int { return slices.Index(names, name) })
	var of frame.Type
	for i, c := range f.Columns {
		if !c.Role.Companion() {
			of = c.Type
		}
		if !slices.Contains(o.identity, i) {
			o.rest, o.tags = append(o.rest, i), append(o.tags, xxh3.HashString(fmt.Sprint(c.PropertyName(), " ", c.Role, " ", of)))
		}
	}
	if table, owned := m.rules.Owner(f.Name); owned {
		o.owned = m.tables[table].hasPlainKey()
	}
	o.listed = !o.owned
	for i, end := range f.Ends() {
		o.vertices[i] = m.outlineOf(end.Frame)
		if o.refers[i] = m.rules.Refers(f.Name)[i] && !o.vertices[i].Mentioned; o.refers[i] {
			o.listed, o.vertices[i].listed = true, true
		}
	}
	return o
}

func (m *Mirror) outlineOf(name string) *outline {
	return m.frames[slices.IndexFunc(m.frames, func(o *outline) bool { return o.Name == name })]
}

func (o *outline) compaction() string {
	const statement = "CREATE OR REPLACE TABLE %s AS SELECT %s, sum(count)::BIGINT AS count, 0::BIGINT AS step FROM %[1]s GROUP BY %[2]s HAVING %s"
	return fmt.Sprintf(statement, o.mentions, mentionFields, "sum(count) > 0")
}

// piece is what a batch of a table's rows makes in one frame.
type piece struct {
	*outline
	rows       arrow.RecordBatch
	identities []identity
	owners     []owner
	// known has the columns of the identity, and then those of each end.
	known [3][]arrow.Array
	key   []byte
}

// place is a row of a piece.
type place struct {
	*piece
	at int
}

// derive maps a chunk of a table's rows, which have their IDs.
func (m *Mirror) derive(t table, chunk frame.Chunk) (pieces []*piece, graph frame.Chunk, err error) {
	var ids *array.String
	if len(chunk.Batches) > 0 {
		ids = idsOf(chunk.Batches[0].Rows)
	}
	graph, from, err := m.rules.Trace(withoutIDs(t, chunk))
	for i, batch := range graph.Batches {
		p := &piece{outline: m.outlineOf(batch.Frame), rows: batch.Rows, identities: make([]identity, len(from[i]))}
		p.known[0] = sqltext.Mapped(p.identity, batch.Rows.Column)
		for side, end := range p.Ends() {
			p.known[1+side] = p.ColumnsOf(batch.Rows, end.Columns)
		}
		p.owners = sqltext.Mapped(from[i], func(row int32) owner { return owner{int64(t.place), hashOf(ids.Value(int(row)))} })
		for row := range p.identities {
			p.identities[row] = p.hash(p.known[0], row)
		}
		pieces = append(pieces, p)
	}
	return pieces, graph, err
}

func withoutIDs(t table, chunk frame.Chunk) frame.Chunk {
	rows := frame.Chunk{Rejects: slices.Clone(chunk.Rejects)}
	for i := range rows.Rejects {
		rows.Rejects[i].Frame = t.Name
	}
	for _, batch := range chunk.Batches {
		batch.Frame, batch.Rows = t.Name, array.NewRecordBatch(t.Schema(), batch.Rows.Columns()[:len(t.Columns)], batch.Rows.NumRows())
		if batch.Origin == nil && len(t.Key) > 0 {
			batch.Origin = describer(t, batch.Rows)
		}
		rows.Batches = append(rows.Batches, batch)
	}
	return rows
}

func (p *piece) hash(columns []arrow.Array, row int) identity {
	p.key = value.AppendIdentity(p.key[:0], columns, row)
	sum := xxh3.Hash128(p.key)
	return identity{int64(sum.Hi), int64(sum.Lo)}
}

// end is half the identity of an edge's end.
func (p place) end(side int) int64 { return p.hash(p.known[1+side], p.at)[0] }

// content adds a row's values to a hash, which stays as it is if the row only names a vertex.
func (p *piece) content(row int, sum int64) int64 {
	p.key = binary.LittleEndian.AppendUint64(p.key[:0], uint64(sum))
	describes := !p.Partial || p.Kind != frame.Vertex
	for i, at := range p.rest {
		if column := p.rows.Column(at); column.IsValid(row) {
			p.key = appendValue(binary.LittleEndian.AppendUint64(p.key, p.tags[i]), column, row)
			describes = describes || p.Columns[at].Role != frame.Labels || len(value.At(column, row).([]any)) > 1
		}
	}
	if !describes {
		return sum
	}
	return int64(xxh3.Hash(p.key) | 1)
}

// appendValue takes a timestamp as it is, which its key would spell out.
func appendValue(key []byte, column arrow.Array, row int) []byte {
	if times, ok := column.(*array.Timestamp); ok {
		return binary.LittleEndian.AppendUint64(key, uint64(times.Value(row)))
	}
	return value.AppendKeyAt(key, column, row)
}

// eachMention visits the piece's mentions, each with the first row that makes it.
func (p *piece) eachMention(visit func(counted, place)) {
	var said []counted
	var firsts []int
	places := map[identity]int{}
	for row, id := range p.identities {
		at, again := 0, false
		if len(said) > 0 {
			at, again = places[id]
		}
		if !again {
			one := counted{mention: mention{identity: id}}
			for side, refers := range p.refers {
				if refers {
					one.ends[side] = place{p, row}.end(side)
				}
			}
			at, said, firsts = len(said), append(said, one), append(firsts, row)
		}
		said[at].content, said[at].count = p.content(row, said[at].content), said[at].count+1
		if row+1 < len(p.owners) && p.owners[row+1] == p.owners[row] { // a row's items come together
			places[id] = at
			continue
		}
		for i, one := range said {
			if !one.bare() {
				one.owner = p.owners[row]
			}
			if visit(one, place{p, firsts[i]}); len(places) > 0 {
				delete(places, one.identity)
			}
		}
		said, firsts = said[:0], firsts[:0]
	}
}

func (o *outline) store(tx journal.Transaction, step int64, all []counted) error {
	if len(all) == 0 || !o.listed {
		return nil
	}
	columns := make([][]int64, len(mentionColumns))
	for i := range columns {
		columns[i] = make([]int64, len(all))
	}
	for row, c := range all {
		for i, n := range [...]int64{c.identity[0], c.identity[1], c.content, c.table, c.row, c.ends[0], c.ends[1], c.count, step} {
			columns[i][row] = n
		}
	}
	schema := frame.Frame{Columns: mentionColumns}.Schema()
	return tx.Append(o.mentions, array.NewRecordBatch(schema, sqltext.Mapped(columns, integerArray), int64(len(all))))
}

// standing visits the mentions that have not been taken back, of those that have any of some values in a column.
func (m *Mirror) standing(ctx context.Context, o *outline, column string, values []int64, visit func(counted)) error {
	if len(values) == 0 {
		return nil
	}
	const query = "SELECT %s, sum(count)::BIGINT FROM %s WHERE %s IN " + givenIntegers + " GROUP BY %[1]s HAVING sum(count) > 0"
	return m.each(ctx, mentionColumns[:len(mentionColumns)-1], func(batch arrow.RecordBatch) error {
		c := sqltext.Mapped(batch.Columns(), func(column arrow.Array) []int64 { return column.(*array.Int64).Int64Values() })
		for i := range c[0] {
			visit(counted{mention{identity{c[0][i], c[1][i]}, c[2][i], owner{c[3][i], c[4][i]}, [2]int64{c[5][i], c[6][i]}}, c[7][i]})
		}
		return nil
	}, fmt.Sprintf(query, mentionFields, o.mentions, column), listOf(values))
}
