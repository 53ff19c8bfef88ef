package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/cypher/ast"
)

var accepted = []string{
	"EXPLAIN MATCH p = (a) ((x)-[r]->(y) WHERE x.a < y.a){1,3} (b)-[s WHERE s.w > 1]->+(), ((c)-->(d) WHERE c.a) ORDER BY a.x LIMIT 1 " +
		"CALL a.b(1, {c: - -2}) YIELD node AS n, score WHERE score > Inf RETURN p",
	"match(a:foo) return a",
	"MATCH p = (a:A:B {x: 1})<-[r:R|S*1..3 {y: $y}]-(), (b WHERE b.x > 1)--(c)-->+(d) WHERE NOT (a)-[:R]->(b) " +
		"AND a:A|B RETURN *, 1 AS `a b` ORDER BY a.x DESC SKIP 1 LIMIT 2;",
	"OPTIONAL MATCH p = shortestPath((a)-[*]-(b)) WITH DISTINCT p WHERE p IS NOT NULL UNWIND nodes(p) " +
		"AS n RETURN n{.a, .*, b: 1, p} UNION ALL RETURN count(*) INTO t",
	"RETURN [x IN [1, 2] WHERE x:A | x.y], [(a)-->(b) WHERE b:B | b], [p = (a)--() | p], reduce(s = 0, " +
		"x IN l | s + x), any(x IN l WHERE x), [], {}, l[1..], l[..2], l[0]",
	"MATCH (a) CALL { WITH a RETURN 1 AS x UNION RETURN 2 AS x } CALL (a, x) { RETURN 1 AS y } CALL (*) { RETURN 1 AS z } RETURN *",
	"RETURN CASE x WHEN 1, 2 THEN 'a' ELSE \"b\" END, CASE WHEN true THEN 1 END, EXISTS { (a)--() }, COUNT { MATCH " +
		"(a) RETURN a }, date.truncate('day', d), count(DISTINCT x), rand() // note",
}

func TestAccepts(t *testing.T) {
	for _, query := range accepted {
		if _, err := Parse(query); err != nil {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func prefixForm(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Call:
		return "(" + e.Name + " " + strings.Join(trees(e.Args, prefixForm), " ") + ")"
	case *ast.Variable:
		return e.Name
	case *ast.Literal:
		return fmt.Sprintf("%#v", e.Value)
	}
	return fmt.Sprintf("%T", e)
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"1 + 2 * 3 ^ 4 - 5":             "(- (+ 1 (* 2 (^ 3 4))) 5)",
		"a OR b XOR c AND NOT d = e":    "(OR a (XOR b (AND c (NOT (= d e)))))",
		"a < b <= c":                    "(AND (< a b) (<= b c))",
		"a + 1 IN b = c starts with d":  "(= (IN (+ a 1) b) (STARTS WITH c d))",
		"(a)-(b)":                       "(- a b)",
		"(a)--(b)":                      "*ast.Subquery",
		"a<-1":                          "(< a -1)",
		"-9223372036854775808":          "-9223372036854775808",
		"0x1F + 1_000 + .5e1":           "(+ (+ 31 1000) 5)",
		`'\u00e9\uD83D\uDE00\n\\u\d\''`: `"é😀\n\\u\\d'"`,
		"`a``b` is not null":            "(IS NOT NULL a`b)",
	} {
		parsed, err := Parse("RETURN " + text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if got := prefixForm(parsed.Query.Branches[0][0].(*ast.Projection).Items[0].Expr); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for query, want := range map[string]string{
		"":                                     "line 1, column 1: unexpected end of the query",
		"MATCH (n)\n  RETRUN n":                `line 2, column 3: unexpected "RETRUN" after ")"`,
		"MATCH (n) RETURN n.":                  `line 1, column 20: unexpected end of the query after "."`,
		"MATCH (n) WHERE n.x = RETURN n":       `line 1, column 23: unexpected "RETURN" after "="`,
		"MATCH (n RETURN n":                    `line 1, column 7: "(" is never closed`,
		"RETURN 'é', 'a":                       "line 1, column 13: the quote ' is never closed",
		"RETURN 1; RETURN 2":                   `line 1, column 11: unexpected "RETURN" after ";"`,
		"RETURN 9223372036854775808":           "line 1, column 8: 9223372036854775808 is not a 64-bit integer",
		"MATCH (n) set n.x = 1":                "line 1, column 11: SET is not supported: queries only read",
		"RETURN EXISTS { CREATE (n) }":         "line 1, column 17: CREATE is not supported",
		"MATCH (a)(b) RETURN a":                "line 1, column 10: two nodes need a relationship",
		"MATCH ((a)-[*]->(b))+ RETURN a":       "line 1, column 7: a quantified path pattern repeats a path of fixed length",
		"MATCH (use) WHERE use RETRUN 1":       `line 1, column 23: unexpected "RETRUN"`,
		"MATCH ((a)-->(b)){3,1} RETURN a":      "line 1, column 18: a quantifier must have its smaller count first",
		"RETURN any(1)":                        `line 1, column 12: unexpected "1"`,
		"RETURN " + strings.Repeat("(", 99):    "line 1, column 72: the query nests more than 64 deep",
		"RETURN 1" + strings.Repeat("+1", 200): "line 1, column 8: more than 128 operators in a row",
		strings.Repeat(" ", MaxBytes+1):        "line 1, column 1: the query is longer than 256 KiB",
		"RETURN " + strings.Repeat("(1 < ", 40) + "2" + strings.Repeat(" < 3)", 40): "compared several times",
	} {
		if _, err := Parse(query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", query, err, want)
		}
	}
}

func TestValidCypherIsNoMistake(t *testing.T) {
	for query, want := range map[string]string{
		"RETURN 1 IS :: INTEGER":                              "type",
		"RETURN 1 :: INTEGER":                                 "type",
		"RETURN [] IS NOT TYPED LIST<INTEGER>":                "type",
		"RETURN 'a' IS NOT NFC NORMALIZED":                    "IS NORMALIZED",
		"RETURN normalize('a', NFD)":                          "normalize()",
		"RETURN CASE 2 WHEN > 1 THEN 1 END":                   "after WHEN",
		"RETURN CASE 2 WHEN 1, IS NULL THEN 1 END":            "after WHEN",
		"RETURN CASE 'a' WHEN STARTS WITH 'a' THEN 1 END":     "after WHEN",
		"RETURN trim(BOTH 'x' FROM 'xax')":                    "trim(",
		"RETURN trim(LEADING FROM ' a')":                      "trim(",
		"RETURN trim(FROM ' a')":                              "trim(",
		"MATCH (n IS A) RETURN n":                             "IS with a label",
		"MATCH (IS A) RETURN 1":                               "IS with a label",
		"MATCH (n) WHERE n IS A|B RETURN n":                   "IS with a label",
		"MATCH (n:$('A')) RETURN n":                           "computed",
		"MATCH ()-[:$any(['A'])]->() RETURN 1":                "computed",
		"CALL { RETURN 1 AS y } IN 2 CONCURRENT TRANSACTIONS": "IN TRANSACTIONS",
		"MATCH (n) OPTIONAL CALL { RETURN 1 AS y } RETURN y":  "OPTIONAL CALL",
		"RETURN ALL 1":                                        "ALL",
		"MATCH (n) RETURN count(ALL n)":                       "ALL",
		"MATCH p = SHORTEST 1 (a)-->+(b) RETURN p":            "selector SHORTEST",
		"MATCH ANY (a)-->+(b) RETURN b":                       "selector ANY",
		"MATCH REPEATABLE ELEMENTS (a)-->(b) RETURN b":        "match mode",
		"MATCH (a:A) USING SCAN a:A RETURN a":                 "USING",
		"PROFILE RETURN 1":                                    "PROFILE",
		"STOP DATABASE d":                                     "STOP DATABASE",
		"WITH 1 AS where RETURN where AS x":                   "backticks",
		"MATCH (a)\u2010\u2010>(b) RETURN a":                  "dash",
	} {
		if _, err := Parse(query); !errors.Is(err, frame.ErrUnsupported) || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "not supported") {
			t.Errorf("%s: got %v, want that %s is not supported", query, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, query := range accepted {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		parsed, err := Parse(query)
		if err != nil {
			if refusal, ok := errors.AsType[*ast.Error](err); !ok || refusal.Line < 1 || refusal.Column < 1 {
				t.Fatalf("an error with no place: %v", err)
			}
			return
		}
		ast.Walk(parsed.Query, func(node ast.Node) bool {
			if span := node.At(); span.Start > span.End || span.End > len(query) {
				t.Fatalf("%T has the span %v", node, span)
			}
			return true
		})
	})
}
