package event

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/schemas"
	"github.com/graphferry/graphferry/journal"
)

// An ID is that of a row, or of the values that a row has had under its former key.
const rowPrefix, movePrefix = "k", "m"

// IsRow reports whether the table has the row now.
func (r Row) IsRow() bool { return r.Text != "" && strings.HasPrefix(r.ID, rowPrefix) }

// keyID is the same whatever the version of the key's schema. It is empty for no key.
func (t *Table) keyID(m journal.Message) (string, error) {
	text := m.Key
	if m.Decoded != nil && m.Decoded.Key != nil {
		text = m.Decoded.Key
	} else if len(text) > 0 && text[0] == 0 {
		return "", errors.New("its key needs a schema: name the schema registry in the URL, as in ?registry=https://host:8081")
	}
	key, err := t.key.Parse(string(text))
	if err == nil && schemas.Wrapped(key) {
		key = key.Member("payload")
	}
	switch {
	case m.Key == nil || err == nil && key.Kind() == jsonrows.Null:
		return "", nil
	case err != nil: // as a converter to text writes it
		return bytesID(m.Key), nil //nolint:nilerr // it is a key all the same
	case key.Kind() != jsonrows.Object:
		return string(appendSortable([]byte(rowPrefix), key.Kind() == jsonrows.Number, key.Text())), nil
	}
	id := []byte(rowPrefix)
	for _, part := range key.All() {
		id = appendSortable(id, part.Kind() == jsonrows.Number, part.Text())
	}
	return string(id), nil
}

// bytesID tells keys apart as Kafka's compaction does.
func bytesID(key []byte) string {
	_, notInteger := strconv.ParseInt(string(key), 10, 64)
	return string(appendSortable([]byte(rowPrefix), notInteger == nil, string(key)))
}

// appendSortable appends one part of a key, so that numbers sort by size and text by its bytes.
func appendSortable(id []byte, number bool, text string) []byte {
	if number {
		size, _ := strconv.ParseFloat(text, 64) // one that is too large is infinite
		bits := math.Float64bits(size)
		if bits ^= 1 << 63; math.Signbit(size) {
			bits = ^math.Float64bits(size)
		}
		exact, _ := strconv.ParseInt(text, 10, 64) // which orders the integers that are one float
		if id = fmt.Appendf(id, "%016x", bits); math.Abs(size) >= 1<<53 {
			id = fmt.Appendf(id, "%016x", uint64(exact)^1<<63)
		}
	}
	for _, c := range []byte(text) {
		switch {
		case c <= '!':
			id = fmt.Appendf(id, "!%02x", c)
		case c >= '~':
			id = fmt.Appendf(id, "~%02x", c)
		default:
			id = append(id, c)
		}
	}
	return append(id, ' ')
}
