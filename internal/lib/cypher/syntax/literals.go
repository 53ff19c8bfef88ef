package syntax

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
)

func (a *atom) literal() any {
	switch {
	case a.Integer != "":
		return integer(a, a.Integer)
	case a.Float != "":
		f, err := strconv.ParseFloat(strings.ReplaceAll(a.Float, "_", ""), 64)
		if err != nil {
			ast.Refuse(a, ast.BadSyntax, "%s is too large for a float", a.Float)
		}
		return f
	case a.String != "":
		return unquote(a, a.String)
	case strings.EqualFold(a.Constant, "null"):
		return nil
	}
	if f, err := strconv.ParseFloat(a.Constant, 64); err == nil { // Inf, Infinity or NaN
		return f
	}
	return strings.EqualFold(a.Constant, "true")
}

var integerForm = regexp.MustCompile(`^-?(0|[1-9][\d_]*|0x[\da-fA-F_]+|0o[0-7_]+)$`)

func integer(at ast.Node, text string) int64 {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil || !integerForm.MatchString(text) {
		ast.Refuse(at, ast.BadSyntax, "%.40s is not a 64-bit integer", text)
	}
	return n
}

var (
	escape  = regexp.MustCompile(`(?s)(?:\\u[\da-fA-F]{4})+|\\.`)
	escapes = map[byte]string{'t': "\t", 'b': "\b", 'n': "\n", 'r': "\r", 'f': "\f", '\'': "'", '"': `"`, '\\': `\`}
)

func unquote(at ast.Node, quoted string) string {
	return escape.ReplaceAllStringFunc(quoted[1:len(quoted)-1], func(sequence string) string {
		if plain, ok := escapes[sequence[1]]; ok {
			return plain
		}
		if sequence == `\u` {
			ast.Refuse(at, ast.BadSyntax, `\u needs four hexadecimal digits`)
		}
		if sequence[1] != 'u' {
			return sequence // as in a regular expression's \d
		}
		return codeUnits(sequence)
	})
}

// codeUnits decodes a run of \uXXXX, which may hold surrogate pairs.
func codeUnits(run string) string {
	var units []uint16
	for _, hex := range strings.Split(run, `\u`)[1:] {
		unit, _ := strconv.ParseUint(hex, 16, 16) // escape matched four digits
		units = append(units, uint16(unit))
	}
	return string(utf16.Decode(units))
}

func unquoteName(text string) string {
	if !strings.HasPrefix(text, "`") {
		return text
	}
	return escape.ReplaceAllStringFunc(strings.ReplaceAll(text[1:len(text)-1], "``", "`"), func(sequence string) string {
		if len(sequence) < len(`\u0000`) {
			return sequence
		}
		return codeUnits(sequence)
	})
}
