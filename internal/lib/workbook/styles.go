package workbook

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/xuri/nfp"
)

// format is what a number format says that a number is. Nil says that it is just a number.
type format struct {
	kind Kind
	// pattern is that of a [Code]: its text, with a zero byte for each of its digits.
	pattern string
	digits  int
}

// builtIn gives the formats that a workbook knows by number alone. Those past 26 differ from one language to the next.
func builtIn(id int) *format {
	switch {
	case id == 22 || id == 77:
		return &format{kind: DateTime}
	case id == 46 || id == 79:
		return &format{kind: Elapsed}
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return &format{kind: Time}
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 74, id == 81:
		return &format{kind: Date}
	}
	return nil
}

// style is what a cell's look says of its value.
type style struct {
	*format
	// forText says that someone has kept its text from being taken for a number, by the format Text or by an apostrophe.
	forText bool
}

// textFormat is the number of the format Text.
const textFormat = 49

func readStyles(a archive, part string) ([]style, error) {
	var ids []int
	var styles []style
	byID, forText, counted := map[int]*format{}, map[int]bool{textFormat: true}, 0
	id := func(s *scanner) int {
		if counted++; counted > maxStyles {
			s.fail(refusal(fmt.Sprintf("it has more than %d styles", maxStyles)))
		}
		n, _ := strconv.Atoi(s.attribute("numFmtId")) // with none, it is General
		return n
	}
	err := a.scanWhole(part, func(s *scanner) {
		switch s.Name {
		case "numFmts":
			s.each("numFmt", func() {
				id, code := id(s), s.attribute("formatCode")
				byID[id], forText[id] = parseFormat(code), code == "@"
			})
		case "cellXfs":
			add := func() {
				ids, styles = append(ids, id(s)), append(styles, style{forText: isTrue(s.attribute("quotePrefix"))})
			}
			for s.child(2) {
				switch s.Name {
				case "xf":
					add()
				case "AlternateContent": // as Hancom Office writes some
					s.each("Fallback", func() { s.each("xf", add) })
				}
			}
		}
	})
	for i, id := range ids {
		if _, known := byID[id]; !known {
			byID[id] = builtIn(id)
		}
		styles[i] = style{byID[id], styles[i].forText || forText[id]}
	}
	return styles, err
}

// parseFormat goes by the first section, which is that of positive numbers.
func parseFormat(code string) (f *format) {
	const longest = 1024 // and Excel takes 255
	if len(code) > longest {
		return nil
	}
	defer func() { _ = recover() }() // nfp may panic on a code that is none, which then says nothing
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return nil
	}
	if kind := temporalKind(sections[0].Items); kind != Number {
		return &format{kind: kind}
	}
	return codeFormat(sections[0].Items)
}

func temporalKind(tokens []nfp.Token) Kind {
	var letters []byte
	for _, t := range tokens {
		switch t.TType {
		case nfp.TokenTypeElapsedDateTimes:
			return Elapsed
		case nfp.TokenTypeDateTimes:
			if strings.Contains(t.TValue, "/") { // AM/PM
				t.TValue = "h"
			}
			letters = append(letters, strings.ToLower(t.TValue)...)
		case nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeGeneral:
			if !bytes.ContainsRune(letters, 's') { // the letters are those of a unit, unless these are a second's fractions
				return Number
			}
		}
	}
	switch day, clock := bytes.ContainsAny(letters, "yd"), bytes.ContainsAny(letters, "hs"); {
	case day && clock:
		return DateTime
	case clock:
		return Time
	case day || bytes.ContainsRune(letters, 'm'):
		return Date
	}
	return Number
}

// codeFormat finds one that pads whole numbers with zeros, such as 00000 or "INV-"000-000.
func codeFormat(tokens []nfp.Token) *format {
	f := &format{kind: Code}
	var pattern strings.Builder
	for _, t := range tokens {
		switch t.TType {
		case nfp.TokenTypeZeroPlaceHolder:
			if strings.Trim(t.TValue, "0") != "" {
				return nil
			}
			pattern.WriteString(strings.Repeat("\x00", len(t.TValue)))
			f.digits += len(t.TValue)
		case nfp.TokenTypeLiteral:
			pattern.WriteString(t.TValue)
		case nfp.TokenTypeColor, nfp.TokenTypeAlignment:
		default:
			return nil
		}
	}
	f.pattern = strings.TrimSpace(pattern.String())
	if f.digits < 2 || strings.Count(f.pattern, "\x00") != f.digits || !strings.HasSuffix(f.pattern, "\x00") {
		return nil
	}
	return f
}

// appendCode fills the pattern from the right. Its first digit takes any that are left over.
func (f *format) appendCode(to []byte, digits string) []byte {
	digits = strings.Repeat("0", max(f.digits-len(digits), 0)) + digits
	next := len(digits) - f.digits + 1
	for _, c := range []byte(f.pattern) {
		if c != 0 {
			to = append(to, c)
		} else {
			to, digits, next = append(to, digits[:next]...), digits[next:], 1
		}
	}
	return to
}
