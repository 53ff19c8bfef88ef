package schemas

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

var errNotAvro = errors.New("it is not valid Avro for its schema")

// Decode makes plain JSON of one value in Avro's binary encoding. It makes no Go value on the way, and so rounds none.
func (s *Schema) Decode(data []byte) ([]byte, error) {
	d := &decoder{data: data, out: make([]byte, 0, 4*len(data))}
	if d.value(s.root, 0); len(d.data) > 0 {
		d.fail(errNotAvro)
	}
	return d.out, d.err
}

// decoder reads zeros once it has failed.
type decoder struct {
	data, out []byte
	err       error
}

func (d *decoder) fail(err error) {
	if d.data = nil; d.err == nil {
		d.err = err
	}
}

func (d *decoder) long() int64 {
	n, size := binary.Varint(d.data)
	if size <= 0 {
		d.fail(errNotAvro)
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) take(size int64) (taken []byte) {
	if size < 0 || size > int64(len(d.data)) {
		d.fail(errNotAvro)
		return make([]byte, 16)
	}
	taken, d.data = d.data[:size], d.data[size:]
	return taken
}

func (d *decoder) text() string {
	text := d.take(d.long())
	if !utf8.Valid(text) {
		d.fail(errors.New("it has text that is not UTF-8"))
	}
	return string(text)
}

// choice reads the number of one of so many things.
func (d *decoder) choice(among int) (int, bool) {
	at := d.long()
	if at < 0 || at >= int64(among) {
		d.fail(errNotAvro)
	}
	return int(at), d.err == nil
}

func (d *decoder) value(n *node, depth int) {
	if depth > jsonrows.MaxNesting || len(d.out) > jsonrows.MaxBytes {
		d.fail(fmt.Errorf("as JSON it is larger than %d MiB, or nested deeper than %d", jsonrows.MaxBytes>>20, jsonrows.MaxNesting))
	}
	if d.err != nil {
		return
	}
	switch n.kind {
	case "null":
		d.out = append(d.out, "null"...)
	case "boolean":
		d.out = strconv.AppendBool(d.out, d.take(1)[0] != 0)
	case "int", "long":
		if number := d.long(); n.isTime() {
			d.out = n.AppendTime(d.out, number)
		} else {
			d.out = strconv.AppendInt(d.out, number, 10)
		}
	case "float":
		d.out = value.AppendFloat(d.out, float64(math.Float32frombits(binary.LittleEndian.Uint32(d.take(4)))), 32)
	case "double":
		d.out = value.AppendFloat(d.out, math.Float64frombits(binary.LittleEndian.Uint64(d.take(8))), 64)
	case "string":
		d.out = n.appendText(d.out, d.text())
	case "bytes":
		d.bytes(n, d.take(d.long()))
	case "fixed":
		d.bytes(n, d.take(int64(n.size)))
	case "enum":
		if at, ok := d.choice(len(n.symbols)); ok {
			d.out = value.AppendJSONString(d.out, n.symbols[at])
		}
	case "union":
		if at, ok := d.choice(len(n.items)); ok {
			d.value(n.items[at], depth)
		}
	case "record":
		d.record(n, depth)
	default:
		d.items(n, depth)
	}
}

func (d *decoder) bytes(n *node, data []byte) {
	switch {
	case n.decimal:
		d.decimal(n, data, int64(n.scale))
	case n.AnyScale:
		within := &decoder{data: data}
		unscaled := within.take(within.long())
		if d.decimal(n, unscaled, within.long()); within.err != nil {
			d.fail(within.err)
		}
	case n.Type.Base == frame.UUID:
		d.out = value.AppendJSONString(d.out, uuid.UUID(data).String())
	case n.Type.Base == frame.Duration:
		part := func(at int) int64 { return int64(binary.LittleEndian.Uint32(data[4*at:])) }
		length := value.Duration{Months: part(0), Days: part(1), Seconds: part(2) / 1000, Nanos: int(part(2) % 1000 * 1e6)}
		d.out = value.AppendJSONString(d.out, length.String())
	default:
		d.out = append(base64.StdEncoding.AppendEncode(append(d.out, '"'), data), '"')
	}
}

func (d *decoder) decimal(n *node, unscaled []byte, scale int64) {
	var ok bool
	if d.out, ok = n.appendDecimal(d.out, unscaled, int(scale)); !ok {
		d.fail(errors.New("it has a decimal with no digits, or far too many"))
	}
}

func (d *decoder) record(n *node, depth int) {
	if n.AnyScale {
		scale := d.long()
		d.decimal(n, d.take(d.long()), scale)
		return
	}
	d.out = append(d.out, '{')
	for i, f := range n.fields {
		if i > 0 {
			d.out = append(d.out, ',')
		}
		d.out = append(value.AppendJSONString(d.out, f.name), ':')
		d.value(f.of, depth+1)
	}
	d.out = append(d.out, '}')
}

// items reads a list or a map, which comes in blocks.
func (d *decoder) items(n *node, depth int) {
	brackets := "[]"
	if n.kind == "map" {
		brackets = "{}"
	}
	d.out = append(d.out, brackets[0])
	start := len(d.out)
	for count := d.long(); count != 0; count = d.long() {
		if count < 0 { // which says that the block's size follows
			count, _ = -count, d.long()
		}
		for ; count > 0 && d.err == nil; count-- {
			if len(d.out) > start {
				d.out = append(d.out, ',')
			}
			if n.kind == "map" {
				d.out = append(value.AppendJSONString(d.out, d.text()), ':')
			}
			d.value(n.items[0], depth+1)
		}
	}
	d.out = append(d.out, brackets[1])
}
