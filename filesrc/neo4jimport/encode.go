package neo4jimport

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/neo4jfit"
)

// listSeparator is the unit separator, which text hardly ever holds. The importer has no way to escape one.
const listSeparator = '\x1f'

// risk adds, to what Neo4j cannot hold, what its CSV cannot say.
func risk(c frame.Column) (frame.Risk, bool) {
	if c.Role == frame.Zone {
		return frame.Risk{Kind: "offset", Reason: "has no form for an offset with seconds", Count: neo4jfit.Counter(hasSeconds)}, true
	}
	r, numeric := neo4jfit.Risk(c)
	if c.Role != frame.Value || c.Type.Depth == 0 && c.Type.Base != frame.Bytes {
		return r, numeric
	}
	changes := unsayable
	if numeric {
		changes = func(v any) bool { return unsayable(v) || neo4jfit.Inexact(v) }
	}
	return frame.Risk{
		Kind: "list", Count: neo4jfit.Counter(changes),
		Reason: `has no form for an empty list, empty bytes, [""], or an item that holds U+001F or that Neo4j cannot hold`,
	}, true
}

// hasSeconds reports whether a zone, or one in a list, is an offset such as -00:25:21. Neo4j 5 parses none.
func hasSeconds(zone any) bool {
	list, _ := zone.([]any)
	text, _ := zone.(string)
	return strings.Count(text, ":") == 2 || slices.ContainsFunc(list, hasSeconds)
}

// inMinutes is the same instant, at an offset of whole minutes.
func inMinutes(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.In(value.Offset(offset - offset%60))
}

func unsayable(v any) bool {
	if data, ok := v.([]byte); ok {
		return len(data) == 0
	}
	list, ok := v.([]any)
	return ok && (len(list) == 0 || len(list) == 1 && list[0] == "" || slices.ContainsFunc(list, func(item any) bool {
		text, _ := item.(string)
		return strings.ContainsRune(text, listSeparator)
	}))
}

// encoder writes the rows of one frame as CSV.
type encoder struct {
	neo4jfit.Shape
	dir      string
	hasEdges bool
	// ids has the places in All of the row's own key or of its ends' keys, and idColumns their headers.
	ids       [][]int
	idColumns []string
}

func newEncoder(plan frame.Plan, f frame.Frame, dir string) *encoder {
	e := &encoder{Shape: neo4jfit.ShapeOf(plan, f), dir: dir}
	e.hasEdges = slices.ContainsFunc(plan.Frames, func(edges frame.Frame) bool { return edges.Source.Frame == f.Name || edges.Target.Frame == f.Name })
	group := func(name string) string {
		return fmt.Sprintf("(%s_%d)", strings.TrimPrefix(dirOf(plan), "data-"), slices.Index(frame.Names(plan.Frames), name))
	}
	switch f.Kind {
	case frame.Vertex:
		e.ids, e.idColumns = [][]int{f.FieldsOf(f.Key)}, []string{":ID" + group(f.Name)}
	case frame.Edge:
		e.ids = [][]int{f.FieldsOf(f.Source.Columns), f.FieldsOf(f.Target.Columns)}
		e.idColumns = []string{":START_ID" + group(f.Source.Frame), ":END_ID" + group(f.Target.Frame)}
	}
	return e
}

// encode returns the rows' text by its header. A header gives each property one type, so
// the rows of a property that has several types go under several headers.
func (e *encoder) encode(batch frame.Batch, reject func(frame.Reject) error) (texts map[string][]byte, written stats, err error) {
	var line []byte
	kinds, byKinds := make([]byte, len(e.Stored)), map[string]*[]byte{}
	for at := range int(batch.Rows.NumRows()) {
		row, reason, err := e.Row(batch, at)
		if err == nil && reason == "" {
			reason = e.unwritable(row)
		}
		if err == nil && reason != "" {
			err = e.setAside(reject, batch, at, reason)
		}
		if err != nil {
			return nil, written, err
		} else if reason != "" {
			continue
		}
		line = e.appendRow(line[:0], row, kinds, &written)
		text := byKinds[string(kinds)]
		if text == nil {
			text = new([]byte)
			byKinds[string(kinds)] = text
		}
		*text = append(append(*text, line...), '\n')
		written.Rows, written.Longest = written.Rows+1, max(written.Longest, len(line))
		written.Multiline = written.Multiline || bytes.IndexByte(line, '\n') >= 0 || bytes.IndexByte(line, '\r') >= 0
	}
	texts = map[string][]byte{}
	for kinds, text := range byKinds {
		texts[e.header(kinds)] = *text
	}
	return texts, written, nil
}

func (e *encoder) unwritable(row neo4jfit.Row) string {
	if slices.ContainsFunc(row.Labels, func(label string) bool { return strings.ContainsRune(label, listSeparator) }) {
		return "a label holds U+001F, which the importer would split it at"
	}
	return ""
}

// setAside rejects a row. That cannot be done to a vertex whose edges have been checked already.
func (e *encoder) setAside(reject func(frame.Reject) error, batch frame.Batch, at int, reason string) error {
	r := e.Reject(batch, at, reason)
	if e.hasEdges {
		return frame.Errorf(frame.ErrData, "frame %q, %s: %s; fix it, or leave the property out with --exclude", r.Frame, r.Origin, r.Reason)
	}
	return reject(r)
}

// appendRow also sets the kind of each stored value.
func (e *encoder) appendRow(line []byte, row neo4jfit.Row, kinds []byte, written *stats) []byte {
	const inline = 24 // about the bytes that fit a property's own record
	for _, key := range e.ids {
		if id, ok := row.Values[key[0]].(int64); ok && len(key) == 1 {
			line, written.TextIDs = strconv.AppendInt(line, id, 10), written.TextIDs || id < 0 || id >= 1<<56
		} else {
			line, written.TextIDs = appendTextID(line, row.Values, key), true
		}
		line = append(line, ',')
	}
	if e.Kind == frame.Edge {
		line = appendQuoted(line, e.Type)
	} else if len(row.Labels) > 0 {
		line = appendQuoted(line, strings.Join(row.Labels, string(listSeparator)))
	}
	for i, place := range e.Stored {
		v, start := row.Values[place], len(line)
		if line = append(line, ','); v == nil || isEmpty(v) {
			kinds[i] = kindOfType(e.All[place].Variants[0].Type)
			continue
		}
		t, _ := frame.TypeOf(v)
		kinds[i], line = kindOfType(t), appendValue(line, v)
		if written.Values++; len(line)-start > inline {
			written.Spilled += int64(len(line) - start)
		}
	}
	return line
}

func isEmpty(v any) bool {
	data, isBytes := v.([]byte)
	list, isList := v.([]any)
	return isBytes && len(data) == 0 || isList && len(list) == 0
}

// appendTextID writes a short text key as it is, and any other key as its hash.
func appendTextID(line []byte, values []any, key []int) []byte {
	if text, _ := values[key[0]].(string); len(key) == 1 && text != "" && len(text) < 32 {
		return appendQuoted(line, text)
	}
	var exact []byte
	for _, place := range key {
		exact = value.AppendKey(exact, values[place])
	}
	return fmt.Appendf(line, "%.16x", sha256.Sum256(exact))
}

// typeNames are the importer's names for the types, by kind. A list's kind is listKind more.
var typeNames = []string{"string", "long", "double", "boolean", "byte[]", "date", "localtime", "time", "localdatetime", "datetime", "duration", "point"}

const listKind = 64

func kindOfType(t frame.Type) byte {
	var kind int
	switch t.Base {
	case frame.Text, frame.UUID, frame.JSON:
	case frame.Int, frame.Uint:
		kind = 1
	case frame.Float, frame.Float32, frame.Decimal:
		kind = 2
	case frame.Bool:
		kind = 3
	case frame.Bytes:
		return 4
	default:
		kind = slices.Index(typeNames, string(t.Base))
	}
	return byte(kind + listKind*min(t.Depth, 1))
}

func (e *encoder) header(kinds string) string {
	line := []byte(strings.Join(append(slices.Clone(e.idColumns), map[bool]string{true: ":TYPE", false: ":LABEL"}[e.Kind == frame.Edge]), ","))
	for i, place := range e.Stored {
		column := e.All[place].Name + ":" + typeNames[kinds[i]%listKind] + strings.Repeat("[]", int(kinds[i]/listKind))
		if line = append(line, ','); strings.ContainsAny(column, `,"`) {
			line = appendQuoted(line, column)
		} else {
			line = append(line, column...)
		}
	}
	return string(line) + "\n"
}

func appendQuoted(line []byte, text string) []byte {
	return append(append(append(line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

func appendValue(line []byte, v any) []byte {
	var items []string
	switch v := v.(type) {
	case int64:
		return strconv.AppendInt(line, v, 10)
	case string:
		return appendQuoted(line, v)
	case value.Point:
		items = []string{textOf(v)}
	case []byte:
		for _, b := range v {
			items = append(items, strconv.Itoa(int(int8(b)))) // Java's bytes have a sign
		}
	case []any:
		for _, item := range v {
			items = append(items, textOf(item))
		}
	default:
		return append(line, textOf(v)...)
	}
	return appendQuoted(line, strings.Join(items, string(listSeparator)))
}

func textOf(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case value.Point:
		text := fmt.Sprintf("{srid:%d,x:%s,y:%s", v.SRID, value.Text(v.X), value.Text(v.Y))
		if v.HasZ {
			text += ",z:" + value.Text(v.Z)
		}
		return text + "}"
	case value.Time:
		return value.Time{Time: inMinutes(v.Time)}.String()
	case value.DateTime:
		if _, offset := v.Zone(); offset%60 != 0 && hasSeconds(v.ZoneName()) {
			return value.DateTime{Time: inMinutes(v.Time)}.String()
		} else if offset%60 != 0 { // a city's time before there were zones
			return value.LocalDateTime(v).String() + "[" + v.ZoneName() + "]"
		}
	}
	return value.Text(v)
}
