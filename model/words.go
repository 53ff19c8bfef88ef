package model

import (
	"regexp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

var (
	preposition = regexp.MustCompile(`_(TO|BY|VIA|IN|OF|AT|FROM|FOR|ON|WITH)$`)
	word        = regexp.MustCompile(`\p{Lu}*[\p{Ll}\p{Lo}\pM\pN]+|\p{Lu}+`)
	idSuffix    = regexp.MustCompile(`(?:[_ ](?i:id)|I[dD])$`)
	plural      = regexp.MustCompile(`(?i)(?:(ss|x|ch|sh|us)es|([^sui])s)$`)
	plainYAML   = regexp.MustCompile(`^[\pL_$][\pL\pN_$.]*$`)
)

func words(name, separator string, spell func(string) string) string {
	found := word.FindAllString(name, -1)
	for i := range found {
		found[i] = spell(found[i])
	}
	if len(found) == 0 {
		return name
	}
	return strings.Join(found, separator)
}

// labelOf makes OrderLine of order_lines.
func labelOf(table string) string {
	if stem, ok := strings.CutSuffix(table, "ies"); ok && len(stem) > 3 {
		table = stem + "y"
	} else if strings.EqualFold(table, "people") {
		return "Person"
	}
	return words(plural.ReplaceAllString(table, "$1$2"), "", func(w string) string {
		letters := []rune(strings.ToLower(w))
		return strings.ToUpper(string(letters[0])) + string(letters[1:])
	})
}

// roleOf is what a foreign key's other row is to its own.
func roleOf(r frame.Reference, label string) string {
	if len(r.Columns) > 1 || strings.EqualFold(r.Columns[0], "id") {
		return label
	}
	return idSuffix.ReplaceAllString(r.Columns[0], "")
}

// squeeze is the same for names that differ only in letter case and punctuation.
func squeeze(name string) string { return words(name, "", strings.ToLower) }

func squeezed(names []string, wanted string) (string, bool) {
	if at := slices.IndexFunc(names, func(name string) bool { return squeeze(name) == wanted }); at >= 0 {
		return names[at], true
	}
	return "", false
}

// quoted is text as YAML reads it back, within braces too.
func quoted(text string) string {
	if plainYAML.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return string(value.AppendJSON(nil, text))
}

func pathOf(column string) string { return jsonrows.Path{{Name: column}}.String() }

func isLineBreak(r rune) bool { return r < ' ' || r == '\u0085' || r == '\u2028' || r == '\u2029' }
