package model

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
)

// The most rows of an input that are explained, and steps of a row. Types are those of the first MaxExplainedRows rows.
const (
	MaxExplainedRows = 1000
	maxSteps         = 200
)

// Explanation is what a model's rules do with some rows.
type Explanation struct {
	File   string   `json:"file"`
	Lines  []string `json:"lines"`
	Events []Event  `json:"events"`
}

// Event is one row, with a step for each thing that a rule does with it.
type Event struct {
	Origin string `json:"origin"`
	// Record is the row as JSON.
	Record string `json:"record"`
	Steps  []Step `json:"steps"`
}

// Step is one rule at work on a row, or on one item of its lists.
type Step struct {
	Rule string `json:"rule"`
	// Line is where the rule starts in the model file.
	Line int `json:"line"`
	// Fields are the names and values of those that it read.
	Fields [][2]string `json:"fields"`
	Result string      `json:"result"`
	// Vertices has the vertex that it gave, or the two ends of its edge, which is of the Type.
	Vertices []Vertex `json:"vertices"`
	Type     string   `json:"type,omitempty"`
	// Merged says that an earlier step gave the same vertex or edge.
	Merged bool `json:"merged,omitempty"`
}

// Vertex is a vertex by its label and the values of its key.
type Vertex struct {
	Label string `json:"label"`
	Key   string `json:"key"`
}

// Explain follows the first rows of each input through the rules. It writes nothing.
func (m *Model) Explain(ctx context.Context, source frame.Source, sel frame.Selection, rows int) (Explanation, error) {
	if rows < 1 || rows > MaxExplainedRows {
		return Explanation{}, frame.Errorf(frame.ErrUsage, "explain takes 1 to %d rows of each input", MaxExplainedRows)
	}
	sel.Sample = MaxExplainedRows
	b, err := m.Source(source).bind(ctx, sel)
	if err != nil {
		return Explanation{}, err
	}
	e, seen := Explanation{File: m.name, Lines: m.lines}, map[string]bool{}
	for i, in := range b.inputs {
		end := len(e.Events) + rows
		for batch, err := range kit.Batches(ctx, source, b.scanOf(i, frame.Scan{BatchRows: rows, BatchBytes: surveyBytes, Parallel: 1})) {
			if err != nil {
				return e, err
			}
			p := b.newPass(in, batch)
			for row := 0; row < int(batch.Rows.NumRows()) && len(e.Events) < end; row++ {
				e.Events = append(e.Events, p.explain(row, seen))
			}
			if p.release(); len(e.Events) == end {
				break
			}
		}
	}
	return e, nil
}

func (p *pass) explain(row int, seen map[string]bool) Event {
	whole, steps, more := p.whole(row), []Step(nil), 0
	var indented bytes.Buffer
	if json.Indent(&indented, value.AppendJSON(nil, whole.Row), "", "  ") != nil || whole.Text != "" {
		indented = *bytes.NewBufferString(whole.Text)
	}
	var identities []string
	p.trace = func(r *boundRule, it item, result outcome, to *route) {
		if len(steps) == maxSteps {
			more++
			return
		}
		step, identity := p.step(r, it, result, to)
		steps, identities = append(steps, step), append(identities, identity)
	}
	own := Step{Rule: "input " + p.in.input.table, Line: p.in.at.line}
	switch taken := p.row(int32(row)); {
	case p.failure != nil:
		own.Result = "the row is rejected: " + p.failure.Error()
		steps = []Step{own}
	case !taken:
		own.Result = "the row is left out, as it does not meet " + p.in.where.text
		steps = []Step{own}
	default:
		for i, identity := range identities {
			if steps[i].Merged = identity != "" && seen[identity]; steps[i].Merged {
				steps[i].Result = "merges into" + strings.TrimPrefix(steps[i].Result, "creates")
			}
			seen[identity] = true
		}
		if own.Result = fmt.Sprintf("%d more steps are not shown", more); more > 0 {
			steps = append(steps, own)
		}
	}
	return Event{whole.Origin, indented.String(), steps}
}

// step describes what a rule did. The identity is empty for what does not merge.
func (p *pass) step(r *boundRule, it item, result outcome, to *route) (s Step, identity string) {
	s = Step{Rule: "vertex " + r.name, Line: r.at.line}
	if r.isEdge() {
		s.Rule = fmt.Sprintf("edge from %s to %s", r.from.name, r.to.name)
	}
	if result == noItems {
		s.Result = "gives nothing, as " + strings.Join(r.lists(), " or ") + " has no items"
		return s, ""
	}
	read := func(u use) string { return value.Brief(p.vectors[u.field].value(u.lists, it)) }
	var conditions []string
	var uses []use
	for _, f := range r.filters {
		for _, t := range f.condition.tests() {
			uses = append(uses, f.tests[t].field)
		}
		conditions = append(conditions, f.text)
	}
	if r.typeField != nil && result != filtered {
		uses = append(uses, r.typeUse)
	}
	if result != filtered {
		uses = append(uses, r.all...)
	}
	for _, u := range uses {
		if field := [2]string{p.in.fields[u.field].name, read(u)}; field[0] != "" && !slices.Contains(s.Fields, field) {
			s.Fields = append(s.Fields, field)
		}
	}
	switch result {
	case filtered:
		s.Result = "gives nothing, as it does not meet " + strings.Join(conditions, " and ")
	case nullKey:
		s.Result = "is skipped, as a key is null"
	default:
		identity = p.describe(&s, r, to, it)
	}
	return s, identity
}

// describe fills in the vertex or edge that a rule made.
func (p *pass) describe(s *Step, r *boundRule, to *route, it item) (identity string) {
	whole := func(u use) any { return p.vectors[u.field].value(u.lists, it) }
	var properties []string
	for _, property := range slices.Concat(r.key, r.properties) {
		if v := whole(r.values[property.name]); v != nil {
			properties = append(properties, property.name+": "+value.Brief(v))
		}
	}
	braces, ends, keys := "", []*rule{r.rule}, make([]string, len(r.keys))
	if properties != nil {
		braces = " {" + strings.Join(properties, ", ") + "}"
	}
	if r.isEdge() {
		ends = []*rule{r.from, r.to}
	}
	for i, u := range r.keys {
		keys[i] = value.Text(whole(u))
	}
	if r.merge && !r.reference {
		identity = fmt.Sprintf("%d %q", to.frame, keys)
	}
	for _, end := range ends {
		s.Vertices, keys = append(s.Vertices, Vertex{end.labels[0], strings.Join(keys[:len(end.key)], ", ")}), keys[len(end.key):]
	}
	switch s.Type = p.frames[to.frame].Type; {
	case r.isEdge():
		s.Result = fmt.Sprintf("creates (%s)-[:%s%s]->(%s)", s.Vertices[0].Key, s.Type, braces, s.Vertices[1].Key)
	case r.reference:
		s.Result = fmt.Sprintf("refers to (:%s%s), which other rows must describe", r.labels[0], braces)
	default:
		s.Result = fmt.Sprintf("creates (:%s%s)", strings.Join(r.labels, ":"), braces)
	}
	return identity
}

// Text is the explanation for a terminal.
func (e Explanation) Text() string {
	var lines []string
	for _, event := range e.Events {
		record := bytes.NewBuffer(nil)
		if json.Compact(record, []byte(event.Record)) != nil {
			record = bytes.NewBufferString(event.Record)
		}
		lines = append(lines, "", event.Origin, "  "+record.String())
		for i, step := range event.Steps {
			lines = append(lines, fmt.Sprintf("  %d. %s (line %d)", i+1, step.Rule, step.Line))
			for _, field := range step.Fields {
				lines = append(lines, "       reads "+field[0]+" = "+field[1])
			}
			lines = append(lines, "       "+step.Result)
		}
	}
	if lines == nil {
		return "The inputs have no rows."
	}
	return strings.Join(lines[1:], "\n")
}

// PageMark is in every page that [Explanation.WriteHTML] writes.
const PageMark = `<meta name="generator" content="graphferry model explain">`

//go:embed explain.html
var page string

// WriteHTML writes one page that needs no other file and no network.
func (e Explanation) WriteHTML(w io.Writer) error {
	t, err := template.New("").Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, e)
}
