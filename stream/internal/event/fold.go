package event

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

// Cuts has the last truncation that each partition of a topic has had.
type Cuts map[int32]Cut

// Cut is where and when a table was truncated.
type Cut struct {
	Offset int64 `json:"offset"`
	At     int64 `json:"at"`
}

// Apply empties a row that came before a truncation. Between partitions, only the times tell.
func (c Cuts) Apply(r *Row) error {
	own, sameLog := c[r.Partition]
	var tied bool
	for partition, cut := range c {
		switch {
		case !r.IsRow():
			return nil
		case partition == r.Partition && r.Offset < cut.Offset, partition != r.Partition && r.At < cut.At:
			r.Text, r.Record, r.Layout, r.Aside, r.At = "", "", nil, false, cut.At
			return nil
		case partition != r.Partition && r.At == cut.At && (!sameLog || own.At < cut.At):
			tied = true
		}
	}
	if tied {
		return errors.New("it has the same time as a TRUNCATE in another partition, so their order is unknown")
	}
	return nil
}

const placeholder = "__debezium_unavailable_value"

// placeholders has the JSON that stands for an unchanged large value, for each type of column.
var placeholders = func() map[string]bool {
	const asUUIDs = `["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]`
	data := []byte(placeholder)
	all := map[string]bool{strings.ReplaceAll(fmt.Sprintf("%d", data), " ", ","): true, asUUIDs: true}
	pair := fmt.Sprintf("{%q:%[1]q}", placeholder)
	for _, text := range []string{placeholder, base64.StdEncoding.EncodeToString(data), hex.EncodeToString(data), pair} {
		quoted := string(value.AppendJSONString(nil, text))
		all[quoted], all["["+quoted+"]"], all[pair] = true, true, true
	}
	return all
}()

func unavailable(v jsonrows.Value) bool {
	return len(v.Raw()) > len(placeholder) && placeholders[v.Raw()]
}

func (t *Table) incomplete(text string) bool {
	if t.Changes == "" || len(text) < len(placeholder) {
		return false
	}
	root, _ := t.value.Parse(text) // which Read has checked
	for _, member := range root.All() {
		if unavailable(member) {
			return true
		}
	}
	return false
}

// Recall gives those of some rows that are stored. Unless it is to give them whole, it gives just their places and times.
type Recall func(ids []string, whole bool) ([]Row, error)

// Fold gives the rows that some events leave, each once. The events are in order within each partition.
func (t *Table) Fold(events []Event, recall Recall) ([]Row, error) {
	inTime(events)
	var whole, placed []string
	incomplete := make([]bool, len(events))
	for i, e := range events {
		if incomplete[i] = t.incomplete(e.Text); incomplete[i] || e.move != "" {
			whole = append(whole, e.ID, e.move)
		} else if t.Partitions > 1 && t.Changes != "" {
			placed = append(placed, e.ID)
		}
	}
	some, err := recall(placed, false)
	if err != nil {
		return nil, err
	}
	more, err := recall(whole, true)
	f := folding{rows: slices.Concat(some, more), places: map[string]int{}}
	for at, r := range f.rows {
		f.places[r.ID] = at
	}
	f.stored = len(f.rows)
	for i, e := range events {
		// A key moves to another partition when the topic gains some, and the older one may be read later.
		last, known := f.find(e.ID)
		if known && last.Partition != e.Partition && last.At > e.At {
			continue
		}
		if e.move != "" && e.Text == "" {
			former := Row{Message: e.Message, ID: e.move, At: e.At, Text: last.Text}
			former.Aside = !known || last.Aside
			f.set(former)
		} else if incomplete[i] {
			t.complete(&e, &f)
		}
		f.set(e.Row)
	}
	return f.rows[f.stored:], err
}

// inTime puts the events of several partitions in the order in which they were made, and keeps each partition's own.
func inTime(events []Event) {
	if !slices.ContainsFunc(events, func(e Event) bool { return e.move != "" }) {
		return
	}
	latest, turns := map[int32]int64{}, map[[2]int64]int64{}
	turn := func(e Event) [2]int64 { return [2]int64{int64(e.Partition), e.Offset} }
	for _, e := range events {
		if !e.Tombstone() { // whose time is not Debezium's
			latest[e.Partition] = max(latest[e.Partition], e.At+int64(min(len(e.Text), 1))) // of one time, a delete comes first
		}
		turns[turn(e)] = latest[e.Partition]
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(turns[turn(a)], turns[turn(b)]) })
}

// folding has the stored rows, and after them those that have changed.
type folding struct {
	rows   []Row
	stored int
	places map[string]int
}

func (f *folding) find(id string) (Row, bool) {
	if at, known := f.places[id]; known {
		return f.rows[at], true
	}
	return Row{}, false
}

func (f *folding) set(r Row) {
	if at, known := f.places[r.ID]; known && at >= f.stored {
		f.rows[at] = r
	} else {
		f.places[r.ID], f.rows = len(f.rows), append(f.rows, r)
	}
}

// complete gives an event the values that it has left out, from the row as it was. Any that are not to be had stay as they are.
func (t *Table) complete(e *Event, f *folding) {
	last, known := f.find(e.ID)
	if e.move != "" && last.Text == "" {
		last, known = f.find(e.move)
	}
	if known && last.Text == "" && !last.Aside && e.committed <= last.At {
		e.Text, e.Layout = "", nil // Debezium is repeating itself, and so will delete the row again
		return
	}
	before, _ := t.key.Parse(last.Text) // none has no members
	e.Text = t.filled(e.Text, func(name string, own jsonrows.Value) jsonrows.Value {
		if earlier := before.Member(name); earlier.Present() {
			return earlier
		}
		return own
	})
}

// Unseen is a row with nulls for the values that its event has left out.
func (t *Table) Unseen(r Row) Row {
	r.Text = t.filled(r.Text, func(string, jsonrows.Value) jsonrows.Value { return jsonrows.Value{} })
	return r
}

func (t *Table) filled(row string, fill func(name string, own jsonrows.Value) jsonrows.Value) string {
	root, _ := t.value.Parse(row) // which Read has checked
	t.buf = append(t.buf[:0], '{')
	for name, member := range root.All() {
		if len(t.buf) > 1 {
			t.buf = append(t.buf, ',')
		}
		if unavailable(member) {
			member = fill(name, member)
		}
		t.buf = append(append(value.AppendJSONString(t.buf, name), ':'), member.Raw()...)
	}
	return string(append(t.buf, '}'))
}
