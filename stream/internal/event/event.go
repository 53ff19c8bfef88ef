// Package event reads a topic's messages as changes to the rows of a table, and makes of each row the record that a model maps.
package event

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/schemas"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/model"
)

// Row is the last word on one key.
type Row struct {
	// Message is the one that has said it. That of a stored row has just the row as its value.
	journal.Message
	// ID sorts as the key does.
	ID string
	// At is when the message was made, in nanoseconds.
	At int64
	// Text is the whole row as plain JSON. It is empty once the row is gone.
	Text   string
	Layout *Layout
	// Record is what the model reads of it, if that has been worked out and fits. Aside says that it was set aside.
	Record string
	Aside  bool
}

// Event is what one message says.
type Event struct {
	Row
	Truncates bool
	// Snapshot says that more of one is to come.
	Snapshot bool
	// committed is when the database made the change. Move links the delete and the create that a change of key is made of.
	committed int64
	move      string
}

// Table reads the messages of one topic. It is for one goroutine.
type Table struct {
	model.Topic
	// Partitions counts the topic's.
	Partitions int

	value, key jsonrows.Record
	buf        []byte
	wrappers   map[string]*schemas.Schema
	ofSchema   map[*schemas.Schema]*Layout
	layouts    map[string]*Layout
}

// NewTable is for an input of a model.
func NewTable(topic model.Topic) *Table {
	t := &Table{Topic: topic, wrappers: map[string]*schemas.Schema{}, ofSchema: map[*schemas.Schema]*Layout{}, layouts: map[string]*Layout{}}
	t.Columns = slices.DeleteFunc(t.Columns, func(c model.Column) bool { return journal.IsFact(c.Name) })
	return t
}

// Read fails for a bad message. If even so the event has an ID, it is that of a row which is no longer known.
func (t *Table) Read(m journal.Message) (e Event, err error) {
	e.Message, e.At = m, max(0, m.Time.UnixMilli())*int64(time.Millisecond)
	switch t.Changes {
	case model.Debezium:
		e.ID, err = t.keyID(m)
	case model.Keyed:
		if e.ID = bytesID(m.Key); m.Key == nil {
			return Event{}, errors.New("it has no key, which \"changes: keyed\" needs")
		}
	default:
		e.ID = fmt.Sprintf("%s%08x%016x", rowPrefix, m.Partition, m.Offset)
	}
	if err == nil && (!m.Tombstone() || t.Changes == "") {
		err = t.readValue(&e)
	}
	if e.Aside = err != nil; e.Aside {
		e.Text = ""
	}
	return e, err
}

func (t *Table) readValue(e *Event) error {
	text, err := e.Document()
	if err != nil {
		return err
	}
	root, err := t.value.ParseObject(text)
	schema, wrapped := e.Schema(), err == nil && t.Changes != "" && schemas.Wrapped(root)
	if wrapped {
		schema, err = t.wrapper(root.Member("schema"))
		root = root.Member("payload")
	}
	if err != nil || wrapped && root.Kind() == jsonrows.Null { // which is how an old converter writes a tombstone
		return err
	}
	if t.Changes == model.Debezium {
		if root, err = e.readEnvelope(root); err != nil || !root.Present() {
			return err
		}
	}
	if e.Text, e.Layout = root.Raw(), t.layoutOf(schema); wrapped && schema != nil {
		t.buf, err = schema.Plain(t.buf[:0], root, t.Changes == model.Debezium)
		e.Text = string(t.buf)
	}
	return err
}

// mostLayouts are remembered at once.
const mostLayouts = 1000

func (t *Table) wrapper(v jsonrows.Value) (schema *schemas.Schema, err error) {
	if schema = t.wrappers[v.Raw()]; schema != nil || v.Kind() == jsonrows.Null {
		return schema, nil
	}
	if schema, err = schemas.ParseConnect(v.Raw()); len(t.wrappers) >= mostLayouts {
		clear(t.wrappers)
	}
	t.wrappers[v.Raw()] = schema
	return schema, err
}

// readEnvelope gives the row that one of Debezium's events leaves, if any.
func (e *Event) readEnvelope(root jsonrows.Value) (after jsonrows.Value, err error) {
	source, op := root.Member("source"), root.Member("op")
	e.At, e.committed = cmp.Or(nanosOf(root), e.At), nanosOf(source)
	e.Snapshot = slices.Contains([]string{"true", "first", "first_in_data_collection"}, source.Member("snapshot").Text())
	if slices.ContainsFunc(e.Headers, func(h journal.Header) bool { return h.Key == "__debezium.newkey" || h.Key == "__debezium.oldkey" }) {
		e.move = fmt.Sprintf("%s%x", movePrefix, xxh3.HashString128(source.Raw()).Bytes())
	}
	switch kind := op.Text(); {
	case !op.Present():
		err = errors.New(`it has no "op", so it is not a Debezium event. For events that a transform has flattened, write "changes: keyed"`)
	case kind == "t":
		e.Truncates = true
	case !slices.Contains([]string{"r", "c", "u", "d"}, kind):
		err = fmt.Errorf("its op is %s, and not r, c, u, d or t", op)
	case e.ID == "":
		err = errors.New("it has no key: give the table a primary key, or name its key in Debezium's message.key.columns")
	case kind != "d":
		if after = root.Member("after"); after.Kind() != jsonrows.Object {
			err = fmt.Errorf(`its "after" is %s, and not a row`, after)
		}
	}
	return after, err
}

func nanosOf(v jsonrows.Value) int64 {
	for _, unit := range []struct {
		name  string
		nanos int64
	}{{"ts_ns", 1}, {"ts_us", 1e3}, {"ts_ms", 1e6}} {
		if n, err := strconv.ParseInt(v.Member(unit.name).Raw(), 10, 64); err == nil {
			return n * unit.nanos
		}
	}
	return 0
}
