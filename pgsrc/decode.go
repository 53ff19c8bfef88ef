package pgsrc

import (
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/graphferry/graphferry/internal/lib/sqldb"
	"github.com/graphferry/graphferry/journal"
)

// mark is a transaction, and where the log goes on after it.
type mark struct {
	xid uint32
	end pglogrepl.LSN
}

// decoder takes the keys of changed rows from the messages of pgoutput.
type decoder struct {
	sqldb.Backlog[mark]
	tables []*sqldb.Watched
	// relations has, for each of the log's tables, the watched ones that it is.
	relations map[uint32][]relation
}

type relation struct {
	table int
	// key has the places of the key's columns in a row.
	key []int
}

func newDecoder(tables []*sqldb.Watched) decoder {
	return decoder{tables: tables, relations: map[uint32][]relation{}}
}

// decode gives the end of a transaction that the message commits.
func (d *decoder) decode(data []byte) (end pglogrepl.LSN, err error) {
	message, err := pglogrepl.Parse(data)
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		d.Begin(mark{xid: m.Xid})
	case *pglogrepl.CommitMessage:
		d.End().end, end = m.TransactionEndLSN, m.TransactionEndLSN
	case *pglogrepl.RelationMessage:
		err = d.learn(m)
	case *pglogrepl.InsertMessage:
		err = d.add(m.RelationID, sqldb.Inserted, nil, m.Tuple)
	case *pglogrepl.UpdateMessage:
		err = d.add(m.RelationID, sqldb.Updated, m.OldTuple, m.NewTuple)
	case *pglogrepl.DeleteMessage:
		err = d.add(m.RelationID, sqldb.Removed, nil, m.OldTuple)
	case *pglogrepl.TruncateMessage:
		err = journal.Stale("a table has been emptied")
	}
	return end, err
}

func (d *decoder) learn(m *pglogrepl.RelationMessage) error {
	var found []relation
	for i, t := range d.tables {
		if t.Schema != m.Namespace || t.Name != m.RelationName {
			continue
		}
		r := relation{table: i}
		for _, c := range t.Key {
			r.key = append(r.key, slices.IndexFunc(m.Columns, func(other *pglogrepl.RelationMessageColumn) bool { return other.Name == c.Name }))
		}
		if slices.Contains(r.key, -1) {
			return journal.Stale("the primary key of %q has changed", t.Name)
		}
		found = append(found, r)
	}
	d.relations[m.RelationID] = found
	return nil
}

func (d *decoder) add(id uint32, kind sqldb.ChangeKind, old, row *pglogrepl.TupleData) error {
	if len(d.relations[id]) == 0 {
		return journal.Stale("a table has been renamed")
	}
	for _, r := range d.relations[id] {
		now, ok := r.id(row, old)
		var before *string
		if old != nil && ok {
			before = new(string)
			*before, ok = r.id(old, nil)
		}
		if !ok {
			return journal.Stale("the log lacks the key of a row of %q", d.tables[r.table].Name)
		}
		d.Add(r.table, kind, now, before)
	}
	return nil
}

// id takes from the old row a long value that an update has left out, as it has not changed.
func (r relation) id(row, old *pglogrepl.TupleData) (id string, ok bool) {
	parts := make([]string, len(r.key))
	for i, place := range r.key {
		column := row.Columns[place]
		if column.DataType == pglogrepl.TupleDataTypeToast && old != nil {
			column = old.Columns[place]
		}
		if parts[i] = string(column.Data); column.DataType != pglogrepl.TupleDataTypeText {
			return "", false
		}
	}
	return sqldb.ID(parts), true
}
