package journal

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
	"github.com/graphferry/graphferry/internal/lib/schemas"
)

// MaxMessageBytes is the size of the largest message that is read. A larger one is set aside.
const MaxMessageBytes = 16 << 20

// Message is one message of a topic.
type Message struct {
	Topic     string
	Partition int32
	Offset    int64
	// Time is zero if the log keeps none.
	Time       time.Time
	Key, Value []byte
	Headers    []Header
	// Decoded is set if the log has read the message through a schema registry.
	Decoded *Decoded
}

// Decoded is a message as plain JSON.
type Decoded struct {
	// Key is nil unless it has a schema too.
	Key, Value []byte
	// Schema is the value's, if that is in Avro.
	Schema *schemas.Schema
	// Err says why the value cannot be read.
	Err error
}

// Schema is that of the message's value, or nil.
func (m Message) Schema() *schemas.Schema {
	if m.Decoded == nil {
		return nil
	}
	return m.Decoded.Schema
}

// KeyText is the key itself, or if it has a schema its JSON, and of a string just the text.
func (m Message) KeyText() string {
	if m.Decoded == nil || m.Decoded.Key == nil {
		return string(m.Key)
	} else if v, err := new(jsonrows.Record).Parse(string(m.Decoded.Key)); err == nil {
		return v.Text()
	}
	return string(m.Decoded.Key)
}

// Header is a named value that goes with a message.
type Header struct {
	Key   string
	Value []byte
}

// DeadLetter is a message that was set aside.
type DeadLetter struct {
	Message
	Reason string
}

// In is the message's partition.
func (m Message) In() Partition { return Partition{m.Topic, m.Partition} }

// Origin says which message this is.
func (m Message) Origin() string {
	return fmt.Sprintf("topic %s, partition %d, offset %d", m.Topic, m.Partition, m.Offset)
}

// Tombstone reports whether the message has no value, which marks its key as deleted.
func (m Message) Tombstone() bool { return m.Value == nil }

// Document is the message's value as text, or why it cannot be JSON.
func (m Message) Document() (string, error) {
	switch {
	case m.Tombstone():
		return "", errors.New("it is a tombstone: to have those delete rows, give the input \"changes: keyed\"")
	case len(m.Value) > MaxMessageBytes:
		return "", fmt.Errorf("it is larger than %d MiB", MaxMessageBytes>>20)
	case m.Decoded != nil:
		return string(m.Decoded.Value), m.Decoded.Err
	case len(m.Value) > 0 && m.Value[0] == 0:
		return "", errors.New("it starts with a zero byte, as messages that use a schema registry do: " +
			"name the registry in the URL, as in ?registry=https://host:8081")
	case !utf8.Valid(m.Value):
		return "", errors.New("it is not UTF-8")
	}
	return string(bytes.TrimPrefix(m.Value, []byte("\uFEFF"))), nil
}

// The columns that tell of a message. Only a reject has the last two.
const (
	keyColumn       = "$key"
	timeColumn      = "$time"
	topicColumn     = "$topic"
	partitionColumn = "$partition"
	offsetColumn    = "$offset"
	headersColumn   = "$headers"
	bytesColumn     = "$bytes"
)

var (
	recordColumn = frame.Column{Name: "$record", Type: frame.JSON.Type(), Role: frame.Record}
	factColumns  = []frame.Column{
		{Name: keyColumn, Type: frame.Text.Type()}, {Name: timeColumn, Type: frame.DateTime.Type()}, {Name: topicColumn, Type: frame.Text.Type()},
		{Name: partitionColumn, Type: frame.Int.Type()}, {Name: offsetColumn, Type: frame.Int.Type()},
	}
)

// FactColumns lists the columns that tell of a message: $key, $time, $topic, $partition and $offset.
func FactColumns() []frame.Column { return slices.Clone(factColumns) }

// IsFact reports whether a name is that of one of them.
func IsFact(name string) bool {
	return slices.ContainsFunc(factColumns, func(c frame.Column) bool { return c.Name == name })
}

// Table is the table of a topic's documents, with those of [FactColumns] that are asked for.
func Table(request frame.Request) frame.Frame {
	table := frame.Frame{Name: request.Table, Kind: frame.Table, Columns: []frame.Column{recordColumn}}
	for _, column := range factColumns {
		as, asked := request.Columns[column.Name]
		if column.Name == keyColumn && as == frame.Bytes.Type() {
			column.Type = as
		}
		if asked || request.Columns == nil {
			table.Columns = append(table.Columns, column)
		}
	}
	return table
}

// fact gives one of the columns that tell of a message, and reports whether the field is one.
func (m Message) fact(field frame.Field) (any, bool) {
	switch field.Name {
	case keyColumn:
		if m.Key == nil {
			return nil, true
		} else if field.Variants[0].Type.Base == frame.Bytes {
			return m.Key, true
		}
		return m.KeyText(), true
	case timeColumn:
		if m.Time.IsZero() {
			return nil, true
		}
		return value.DateTime{Time: m.Time.In(value.Offset(0))}, true
	case topicColumn:
		return m.Topic, true
	case partitionColumn:
		return int64(m.Partition), true
	case offsetColumn:
		return m.Offset, true
	}
	return nil, false
}

// Rows turns the messages of the table's topic into its rows. The caller releases the chunk.
func Rows(table frame.Frame, messages []Message) frame.Chunk {
	builder, fields := kit.NewBuilder(memory.DefaultAllocator, table), table.Fields()
	defer builder.Release()
	var chunk frame.Chunk
	var taken []Message
	var parser jsonrows.Record
	row := make([]any, len(fields))
	for _, m := range messages {
		if m.Topic != table.Name {
			continue
		}
		err := m.fill(row, fields, &parser)
		if err == nil {
			err = builder.Append(row)
		}
		if err != nil {
			chunk.Rejects = append(chunk.Rejects, m.Reject(table, err.Error()))
		} else {
			taken = append(taken, m)
		}
	}
	if len(taken) > 0 {
		chunk.Batches = []frame.Batch{{Frame: table.Name, Rows: builder.Batch(), Origin: func(row int) string { return taken[row].Origin() }}}
	}
	return chunk
}

// fill gives a table either the whole document, or a field for each of its members.
func (m Message) fill(row []any, fields frame.Fields, parser *jsonrows.Record) error {
	text, err := m.Document()
	var root jsonrows.Value
	if err == nil && fields[0].Role != frame.Record {
		root, err = parser.ParseObject(text)
	}
	for name := range root.All() {
		if at := slices.IndexFunc(fields, func(f frame.Field) bool { return f.Name == name }); at < len(factColumns) {
			return fmt.Errorf("its field %q has no column", name)
		}
	}
	for i := 0; i < len(fields) && err == nil; i++ {
		var isFact bool
		if row[i], isFact = m.fact(fields[i]); fields[i].Role == frame.Record {
			row[i] = value.JSON(text)
		} else if !isFact {
			row[i], err = valueOf(root.Member(fields[i].Name), fields[i].Types())
		}
	}
	return err
}

// valueOf reads a value. The types hold all that were surveyed, unless there is one that the target or a key has decided.
func valueOf(v jsonrows.Value, types []frame.Type) (any, error) {
	converted, err := v.Among(types, scalar.Evident)
	if err != nil && len(types) == 1 {
		return v.As(types[0], scalar.Format{Strict: scalar.Evident})
	}
	return converted, err
}

// Reject sets the whole message aside, as a row of the table that can be mended and loaded again.
func (m Message) Reject(table frame.Frame, reason string) frame.Reject {
	whole := Table(frame.Request{Table: table.Name})
	r := frame.Reject{Frame: table.Name, Origin: m.Origin(), Reason: reason, Row: map[string]any{}}
	if key, _ := table.Column(keyColumn); key.Type.Base == frame.Bytes || !utf8.ValidString(m.KeyText()) {
		whole.Columns[1].Type = frame.Bytes.Type()
	}
	for _, field := range whole.Fields() {
		if v, _ := m.fact(field); v != nil {
			r.Row[field.Name] = v
		}
	}
	add := func(name string, t frame.Type, v any) {
		whole.Columns, r.Row[name] = append(whole.Columns, frame.Column{Name: name, Type: t}), v
	}
	var headers []any
	for _, header := range m.Headers {
		headers = append(headers, []any{[]byte(header.Key), header.Value})
	}
	if headers != nil {
		add(headersColumn, frame.Bytes.Type().List().List(), headers)
	}
	switch {
	case m.Decoded != nil && !m.Tombstone():
		if add(bytesColumn, frame.Bytes.Type(), m.Value); m.Decoded.Err == nil && utf8.Valid(m.Decoded.Value) {
			r.Text = string(m.Decoded.Value)
		}
	case utf8.Valid(m.Value):
		r.Text = string(m.Value)
	default:
		add(bytesColumn, frame.Bytes.Type(), m.Value)
	}
	if table.Columns[0].Role == frame.Record {
		r.Input = &whole
	}
	return r
}
