package graphfile

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

// An id that graphferry writes is the frame's name, a colon, and the parts of the key with commas between them.
// So an edge tells the keys of its ends, and no reader has to remember them. A file with one frame of nodes has only the keys.
const (
	frameSeparator = ":"
	keySeparator   = ","
)

// idForm says how ids spell the values of some columns.
type idForm struct {
	columns []string
	prefix  string
	// escaped says that graphferry wrote them.
	escaped bool
}

func (f idForm) into(columns []string) idForm {
	f.columns = columns
	return f
}

// parse reads one part of a key. An edge's end has no place for its zone or its nanoseconds.
func (f idForm) parse(text string, t frame.Type, isEnd bool) (kit.Cell, error) {
	if f.escaped {
		text = unescape(text)
	}
	if t == textType {
		return kit.TextCell(text), nil
	} else if cell, ok := integerOf(text); ok && t == intType {
		return cell, nil
	}
	var cell kit.Cell
	var err error
	if f.escaped {
		cell, _, err = parseDeclared(text, t)
	} else {
		cell, err = new(valuer).as(&datum{attribute: &attribute{declaration: declaration{form: guessed}}, text: text}, conversion{t, scalar.AsKey})
	}
	switch v := cell.Value(); {
	case err == nil && v == nil:
		err = scalar.Misfit(text, t)
	case err != nil || !isEnd:
	case t == frame.DateTime.Type():
		cell = kit.DateTimeCell(value.Ticks(v))
	case t == frame.LocalDateTime.Type():
		cell = kit.LocalDateTimeCell(value.Ticks(v))
	}
	return cell, err
}

// emptyText stands for text that has no characters, as an id must have some.
const emptyText = "%"

// appendEscaped writes a separator, and what XML cannot hold, as a URL would.
func appendEscaped(buf []byte, text, separator string) []byte {
	if text == "" {
		return append(buf, emptyText...)
	} else if strings.IndexByte(text, '%') < 0 && (separator == "" || !strings.Contains(text, separator)) && xmlscan.Holds(text) {
		return append(buf, text...)
	}
	for _, c := range text {
		if c != '%' && string(c) != separator && !xmlscan.Forbidden(c) {
			buf = utf8.AppendRune(buf, c)
			continue
		}
		for _, b := range []byte(string(c)) {
			buf = fmt.Appendf(buf, "%%%02X", b)
		}
	}
	return buf
}

func escape(text, separator string) string { return string(appendEscaped(nil, text, separator)) }

// unescape leaves text as it is that others have written with a percent sign.
func unescape(text string) string {
	if text == emptyText {
		return ""
	} else if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// separatorOf is what has to be escaped in the parts of a key.
func separatorOf[Column any](key []Column) string {
	if len(key) > 1 {
		return keySeparator
	}
	return ""
}
