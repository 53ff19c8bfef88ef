package workbook

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// heldStringBytes is how much of a workbook's shared texts stays in memory.
var heldStringBytes = 64 << 20

// sharedStrings are the texts that cells refer to by number. Each ends where the next starts.
type sharedStrings struct {
	text []byte
	ends []uint32
	// Those that did not fit are in farText. FarStarts has eight bytes for each, and eight more for the end.
	farText, farStarts *io.SectionReader
}

func (all *sharedStrings) read(s *scanner, keep Keep) error {
	var one string
	next := func() bool {
		for s.child(1) {
			if s.Name == "si" {
				one = s.richText()
				return true
			}
		}
		return false
	}
	for next() {
		if len(all.text)+len(one)+4*len(all.ends) > heldStringBytes {
			return cmp.Or(all.keepRest(keep, &one, next), s.finish())
		}
		all.text = append(all.text, one...)
		all.ends = append(all.ends, uint32(len(all.text)))
	}
	return s.finish()
}

// keepRest stores the text in hand, and all that next puts in its place.
func (all *sharedStrings) keepRest(keep Keep, one *string, next func() bool) (err error) {
	all.farStarts, err = keep(func(forStarts io.Writer) (err error) {
		all.farText, err = keep(func(forText io.Writer) error {
			starts, text := bufio.NewWriterSize(forStarts, bufferBytes), bufio.NewWriterSize(forText, bufferBytes)
			_, err := starts.Write(make([]byte, 8))
			for end, more := uint64(0), true; more && err == nil; more = next() {
				end += uint64(len(*one))
				if _, err = text.WriteString(*one); err == nil {
					_, err = starts.Write(binary.LittleEndian.AppendUint64(starts.AvailableBuffer(), end))
				}
			}
			return cmp.Or(err, starts.Flush(), text.Flush())
		})
		return err
	})
	if err != nil {
		return failure{err}
	}
	return nil
}

var errNoString = errors.New("a cell refers to a text that the workbook lacks")

func (all *sharedStrings) append(to []byte, number int) ([]byte, error) {
	far := int64(number - len(all.ends))
	switch {
	case number < 0 || far >= 0 && (all.farStarts == nil || 8*far+16 > all.farStarts.Size()):
		return to, errNoString
	case far < 0 && number == 0:
		return append(to, all.text[:all.ends[0]]...), nil
	case far < 0:
		return append(to, all.text[all.ends[number-1]:all.ends[number]]...), nil
	}
	bounds := make([]byte, 16)
	_, err := io.ReadFull(io.NewSectionReader(all.farStarts, 8*far, 16), bounds)
	if err == nil {
		start := int64(binary.LittleEndian.Uint64(bounds))
		size := int(int64(binary.LittleEndian.Uint64(bounds[8:])) - start)
		to = slices.Grow(to, size)[:len(to)+size]
		_, err = io.ReadFull(io.NewSectionReader(all.farText, start, int64(size)), to[len(to)-size:])
	}
	if err != nil {
		return to, failure{err}
	}
	return to, nil
}

// richText is the text of the element in hand, which may be in runs of several fonts.
// It leaves out the phonetic runs, which Japanese Excel keeps for sorting.
func (s *scanner) richText() (text string) {
	var runs strings.Builder
	add := func() {
		if text == "" {
			text = s.cellText()
			return
		} else if runs.Len() == 0 {
			runs.WriteString(text)
		}
		if runs.WriteString(s.cellText()); runs.Len() > maxCellBytes {
			s.fail(errLong)
		}
		text = runs.String()
	}
	for depth := s.depth; s.child(depth); {
		switch s.Name {
		case "t":
			add()
		case "r":
			s.each("t", add)
		}
	}
	return text
}

func (s *scanner) cellText() string {
	text := s.text()
	if !utf8.ValidString(text) {
		s.fail(errors.New("it has text that is not UTF-8"))
	}
	return unescape(text)
}

const escapeBytes = len("_x000D_")

// escapeAt reads an escape, by which a workbook has the characters that XML cannot. It does not look at the last byte.
func escapeAt(text string) (unit rune, is bool) {
	if len(text) < escapeBytes || !strings.HasPrefix(text, "_x") {
		return 0, false
	}
	n, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(n), err == nil
}

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	next := func() (rune, bool) {
		unit, is := escapeAt(text)
		return unit, is && text[escapeBytes-1] == '_'
	}
	var plain []byte
	for text != "" {
		r, is := next()
		if !is {
			plain, text = append(plain, text[0]), text[1:]
			continue
		}
		text = text[escapeBytes:]
		if second, is := next(); is && utf16.DecodeRune(r, second) != utf8.RuneError {
			r, text = utf16.DecodeRune(r, second), text[escapeBytes:]
		}
		plain = utf8.AppendRune(plain, r)
	}
	return string(plain)
}
