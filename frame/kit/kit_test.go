package kit_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
)

func Example() {
	people := frame.Frame{Name: "Person", Kind: frame.Table, Columns: kit.PropertyColumns("age", []frame.Type{frame.Int.Type(), frame.Text.Type()})}
	builder := kit.NewBuilder(memory.DefaultAllocator, people)
	defer builder.Release()
	fmt.Println(builder.Append([]any{int64(23)}), builder.Append([]any{"32"}), builder.Append([]any{1.5}))

	batch := builder.Batch()
	defer batch.Release()
	fmt.Println(people.ColumnNames(), batch.Column(0), batch.Column(1))
	// Output:
	// <nil> <nil> age: 1.5 is not of type int or text
	// [age_int age_text] [23 (null)] [(null) "32"]
}

func TestABadRowAddsNothing(t *testing.T) {
	f := frame.Frame{Columns: []frame.Column{
		{Name: "text", Type: frame.Text.Type()}, {Name: "at", Type: frame.DateTime.Type()}, {Name: "span", Type: frame.Duration.Type().List()},
	}}
	builder := kit.NewBuilder(memory.DefaultAllocator, f)
	defer builder.Release()
	for text, row := range map[string][]any{
		"not UTF-8":               {"\xff", nil, nil},
		"nanoseconds or the zone": {"a", value.DateTime{Time: time.Unix(0, 1).In(value.Offset(0))}, nil},
		"outside the years":       {"a", value.DateTime{Time: time.Date(300_000, 1, 1, 0, 0, 0, 0, value.Offset(0))}, nil},
		"is too long":             {"a", nil, []any{value.Duration{Seconds: 1e10}}},
		"not of type list":        {"a", nil, value.Duration{}},
	} {
		frametest.Fails(t, builder.Append(row), frame.ErrData, text)
	}
	if batch := builder.Batch(); batch.Column(0).Len() > 0 {
		t.Errorf("the batch has %v", batch)
	}
}

func TestDistinct(t *testing.T) {
	short := kit.Naming{IgnoreCase: true, MaxBytes: 6, Clean: func(name string) string { return strings.ReplaceAll(name, "__", "_") }}
	for wanted, want := range map[string]string{
		"Name name NAME":    "Name name_2 NAME_3",
		"a A A_2":           "a A_3 A_2",
		"a__b a_b":          "a_b_2 a_b",
		"longest1 longest2": "longes long_2",
		"żółć żółw":         "żół żó_2",
	} {
		if got := strings.Join(short.Distinct(strings.Fields(wanted)), " "); got != want {
			t.Errorf("%s: got %s, want %s", wanted, got, want)
		}
	}
}

func TestFramesKeepTheirNamesFromLoadToLoad(t *testing.T) {
	naming := kit.Naming{IgnoreCase: true}
	first := naming.Frames([]frame.Frame{{Name: "person"}, {Name: "Person"}}, nil)
	again := naming.Frames([]frame.Frame{{Name: "person"}}, first)
	if got := fmt.Sprint(frame.Names(first), frame.Names(again)); got != "[person_2 Person] [person_2]" {
		t.Errorf("got %s", got)
	}
}

func TestValidate(t *testing.T) {
	for text, spoil := range map[string]func(frametest.Graph){
		"vertices need a key":         func(g frametest.Graph) { g[0].Key = nil },
		"no vertices of that name":    func(g frametest.Graph) { g[2].Target.Frame = "Nobody" },
		"but the key":                 func(g frametest.Graph) { g[2].Columns[0].Type = frame.Text.Type() },
		"is not a type":               func(g frametest.Graph) { g[0].Columns[1].Type = frame.Decimal.Type() },
		"could complete":              func(g frametest.Graph) { g[0].Columns[1].Role = frame.Zone },
		"two labels, types or tables": func(g frametest.Graph) { g[1].Name = "Person" },
	} {
		graph := frametest.Movies()
		spoil(graph)
		frametest.Fails(t, kit.Validate(graph.Frames()), frame.ErrUsage, text)
	}
}

func TestAnEndKeepsTheWholeOfItsKey(t *testing.T) {
	key := kit.PropertyColumns("at", []frame.Type{frame.DateTime.Type()})
	note := kit.PropertyColumns("seen", []frame.Type{frame.DateTime.Type()})
	events := frame.Frame{Name: "Event", Kind: frame.Vertex, Key: []string{"at"}, Columns: slices.Concat(key, note)}
	next := frame.Frame{Name: "NEXT", Kind: frame.Edge, Source: frame.End{Frame: "Event"}, Target: frame.End{Frame: "Event"}}
	picks, err := kit.Select([]frame.Frame{events, next}, frame.Selection{Edges: []string{"NEXT"}, KeyOnlyEnds: true})
	if err != nil || len(key) < 2 || !reflect.DeepEqual(picks[0].Frame.Columns, key) {
		t.Errorf("got %+v and %v, want the columns %+v", picks, err, key)
	}
}
