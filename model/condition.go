package model

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

const maxConditionBytes = 10_000

// condition is a "where". As in SQL, a comparison with null is neither true nor false.
type condition struct {
	Any []struct {
		All []*term `parser:"@@ ('AND' @@)*"`
	} `parser:"@@ ('OR' @@)*"`
	text string
}

type term struct {
	Not   *term      `parser:"  'NOT' @@"`
	Group *condition `parser:"| '(' @@ ')'"`
	Test  *test      `parser:"| @@"`
}

type test struct {
	Field    string    `parser:"@Field"`
	Null     bool      `parser:"( 'IS' ( @'NULL'"`
	NotNull  bool      `parser:"       | @'NOT' 'NULL' )"`
	Operator string    `parser:"| ( @Operator | @'CONTAINS' | @('STARTS' | 'ENDS') 'WITH' )"`
	Operand  *literal  `parser:"  ( @@"`
	Other    string    `parser:"  | @Field )"`
	NotIn    bool      `parser:"| @'NOT'? 'IN'"`
	In       []literal `parser:"  '(' @@ (',' @@)* ')' )?"`

	field, other *ref
}

type literal struct {
	Quoted *string `parser:"  @Text"`
	Bare   string  `parser:"| @Number | @'TRUE' | @'FALSE'"`
}

func (l literal) text() string {
	if l.Quoted == nil {
		return l.Bare
	}
	quote := (*l.Quoted)[:1]
	return strings.ReplaceAll((*l.Quoted)[1:len(*l.Quoted)-1], quote+quote, quote)
}

var conditionParser = sync.OnceValue(func() *participle.Parser[condition] {
	const name = "(?:[\\pL_$][\\pL\\pN_$]*|(?:`[^`]*`)+)(?:\\[\\])*"
	return participle.MustBuild[condition](participle.Elide("Space"), participle.CaseInsensitive("Field"), participle.UseLookahead(0),
		participle.Lexer(lexer.MustSimple([]lexer.SimpleRule{
			{Name: "Space", Pattern: `[\s\p{Zs}]+`},
			{Name: "Text", Pattern: `(?:'[^']*')+|(?:"[^"]*")+`},
			{Name: "Number", Pattern: `-?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3})?`},
			{Name: "Field", Pattern: name + `(?:\.` + name + `)*`},
			{Name: "Operator", Pattern: `<=|>=|<>|!=|==|[<>=]`},
			{Name: "Mark", Pattern: `[(),]`},
		})))
})

func (p *modelParser) condition(n *node) *condition {
	text := p.text(n)
	if text == "" {
		return nil
	}
	if len(text) > maxConditionBytes {
		p.add(n.at, "a condition can have at most %d bytes", maxConditionBytes)
		return nil
	}
	c, err := conditionParser().ParseString("", text)
	if syntax := participle.Error(nil); errors.As(err, &syntax) {
		problem := "it ends too soon"
		if rest := text[min(syntax.Position().Offset, len(text)):]; rest != "" {
			problem = "it goes wrong at " + value.Brief(rest)
		}
		p.add(n.at, "this is not a valid condition: %s. Write one such as: kind = 'email' AND size > 100", problem)
	}
	if err != nil {
		return nil
	}
	c.text = text
	field := func(text string) *ref {
		path, err := jsonrows.ParsePath(text)
		if err != nil {
			p.add(n.at, "%s", err)
		}
		return &ref{at: n.at, text: text, path: path}
	}
	for _, t := range c.tests() {
		if t.field = field(t.Field); strings.EqualFold(t.Other, "null") {
			p.add(n.at, "nothing equals null: write IS NULL or IS NOT NULL")
		} else if t.Other != "" {
			t.other = field(t.Other)
		}
	}
	return c
}

func (c *condition) tests() (tests []*test) {
	if c == nil {
		return nil
	}
	for _, either := range c.Any {
		for _, t := range either.All {
			for t.Not != nil {
				t = t.Not
			}
			if tests = append(tests, t.Group.tests()...); t.Test != nil {
				tests = append(tests, t.Test)
			}
		}
	}
	return tests
}

func (c *condition) refs() (refs []*ref) {
	for _, t := range c.tests() {
		if refs = append(refs, t.field); t.other != nil {
			refs = append(refs, t.other)
		}
	}
	return refs
}

// truth is ordered so that AND is the least of two, and OR the greatest.
type truth int

const (
	no truth = iota - 1
	unknown
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// holds works the condition out from the truth of its tests.
func (c *condition) holds(try func(*test) truth) truth {
	result := no
	for _, either := range c.Any {
		all := yes
		for i := 0; i < len(either.All) && all != no; i++ {
			all = min(all, either.All[i].holds(try))
		}
		if result = max(result, all); result == yes {
			break
		}
	}
	return result
}

func (t *term) holds(try func(*test) truth) truth {
	switch {
	case t.Not != nil:
		return -t.Not.holds(try)
	case t.Group != nil:
		return t.Group.holds(try)
	}
	return try(t.Test)
}

// literals lists what the field is compared with. A field alone is compared with true.
func (t *test) literals() []literal {
	switch {
	case t.Operand != nil:
		return []literal{*t.Operand}
	case t.In != nil || t.Null || t.NotNull || t.Other != "":
		return t.In
	}
	return []literal{{Bare: "true"}}
}

var textTests = map[string]func(text, part string) bool{"CONTAINS": strings.Contains, "STARTS": strings.HasPrefix, "ENDS": strings.HasSuffix}

// holds tests a value against the operands, and is true if any of them passes.
func (t *test) holds(v any, operands []any) truth {
	switch {
	case t.Null || t.NotNull:
		return truthOf(t.Null == (v == nil))
	case v == nil || slices.ContainsFunc(operands, func(operand any) bool { return operand == nil }):
		return unknown
	}
	passes := slices.ContainsFunc(operands, func(operand any) bool {
		if matches, ok := textTests[strings.ToUpper(t.Operator)]; ok {
			return matches(value.Text(v), value.Text(operand))
		}
		order, ordered := compare(v, operand)
		switch t.Operator {
		case "", "=", "==", "!=", "<>":
			return ordered && order == 0
		case "<", "<=":
			return ordered && order < len(t.Operator)-1
		}
		return ordered && -order < len(t.Operator)-1
	})
	return truthOf(passes != (t.NotIn || t.Operator == "!=" || t.Operator == "<>"))
}

// isOfSpelling reports whether the test takes a number for text, as version = '1.10' does.
func (t *test) isOfSpelling() bool {
	return textTests[strings.ToUpper(t.Operator)] != nil || !t.orders() && slices.ContainsFunc(t.literals(), func(l literal) bool {
		_, err := scalar.ReadNumber(l.text())
		return l.Quoted != nil && err == nil
	})
}

func (t *test) orders() bool { return strings.ContainsAny(t.Operator, "<>") && t.Operator != "<>" }
