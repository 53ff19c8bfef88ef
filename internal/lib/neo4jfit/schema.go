package neo4jfit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

var escapes = strings.NewReplacer("`", "``", `\`, `\u005C`)

// Name quotes a label, type or property. Cypher reads \u escapes before it sees backticks.
func Name(text string) string { return "`" + escapes.Replace(text) + "`" }

// CreateIndex is the statement that creates an index or constraint unless it is there. The name may be empty.
func CreateIndex(index frame.Index, name string) string {
	if name != "" {
		name = Name(name) + " "
	}
	properties := make([]string, len(index.Properties))
	for i, property := range index.Properties {
		properties[i] = "x." + Name(property)
	}
	list, pattern := strings.Join(properties, ", "), "(x:"+Name(index.On)+")"
	if index.Edge {
		pattern = "()-[x:" + Name(index.On) + "]-()"
	}
	switch {
	case index.On == "" && index.Edge:
		return "CREATE LOOKUP INDEX " + name + "IF NOT EXISTS FOR ()-[x]-() ON EACH type(x)"
	case index.On == "":
		return "CREATE LOOKUP INDEX " + name + "IF NOT EXISTS FOR (x) ON EACH labels(x)"
	case index.Unique:
		return fmt.Sprintf("CREATE CONSTRAINT %sIF NOT EXISTS FOR %s REQUIRE (%s) IS UNIQUE", name, pattern, list)
	}
	return fmt.Sprintf("CREATE INDEX %sIF NOT EXISTS FOR %s ON (%s)", name, pattern, list)
}

// Fit returns a plan whose frames have their labels and types, or refuses one that no Neo4j could hold.
func Fit(plan frame.Plan) (_ frame.Plan, err error) {
	if plan.Namespace != "" {
		return plan, frame.Errorf(frame.ErrUsage, "Neo4j has no namespaces: name a database in the target")
	}
	plan.Frames = slices.Clone(plan.Frames)
	var copies []string
	for i, f := range plan.Frames {
		if plan.Frames[i] = f.AsGraph(); f.Copies && f.Kind == frame.Vertex {
			copies = append(copies, f.Name)
		}
		for _, name := range slices.Concat(plan.Frames[i].Tags(), f.Properties()) {
			if !isLabel(name) {
				return plan, frame.Errorf(frame.ErrUnsupported, "%q has a label, type or property named %q, which Neo4j does not allow", f.Name, name)
			}
		}
		if plan.KeepIDs && f.KeyedByID() && slices.Contains(f.Properties(), f.Key[0]) {
			return plan, frame.Errorf(frame.ErrUsage, "%q has a property %q already: give its id another name with --rename-column", f.Name, f.Key[0])
		}
	}
	if len(copies) > 1 && plan.Mode != frame.Update {
		return plan, frame.Errorf(frame.ErrUnsupported, "%s were made with --frame-per-label, "+
			"so a node may be in several and would be written twice: copy without that flag", kit.Some(copies))
	}
	plan.Indexes, err = kit.ResolveIndexes(plan.Indexes, plan.Frames)
	return plan, err
}

// Row is one row of a frame, as Neo4j is to hold it.
type Row struct {
	// Values has one entry a field.
	Values []any
	// Labels are a node's.
	Labels []string
}

// Shape says which of a frame's fields hold what.
type Shape struct {
	frame.Frame
	All frame.Fields
	// Stored lists the places in All of the fields that become properties.
	Stored []int
	labels int
}

// ShapeOf works out the shape of one of a fitted plan's frames.
func ShapeOf(plan frame.Plan, f frame.Frame) Shape {
	s := Shape{Frame: f, All: f.Fields(), labels: -1}
	for i, field := range s.All {
		switch {
		case field.Role == frame.Value, field.Role == frame.ID && f.Kind != frame.Edge && plan.KeepIDs:
			s.Stored = append(s.Stored, i)
		case field.Role == frame.Labels:
			s.labels = i
		}
	}
	return s
}

// Row reads a row of a batch. If Neo4j cannot hold it, there is a reason, and the values at fault are null.
func (s Shape) Row(batch frame.Batch, at int) (row Row, reason string, err error) {
	if row.Values, err = s.All.Row(batch.Rows, at); err != nil {
		return row, "", err
	}
	if row.Labels = s.Common; s.labels >= 0 && row.Values[s.labels] != nil {
		row.Labels = nil
		for _, item := range row.Values[s.labels].([]any) {
			label, _ := item.(string)
			if row.Labels = append(row.Labels, label); !isLabel(label) {
				reason = fmt.Sprintf("%q cannot be a label", label)
			}
		}
	}
	for i, v := range row.Values {
		if row.Values[i], err = Property(v); err != nil {
			row.Values[i], reason = nil, cmp.Or(reason, s.All[i].Name+": "+err.Error())
		}
	}
	return row, reason, nil
}

func isLabel(text string) bool { return text != "" && !strings.ContainsRune(text, 0) }

// Places finds properties in All. One that the frame lacks is at -1.
func (s Shape) Places(properties []string) (places []int) {
	for _, property := range properties {
		places = append(places, slices.IndexFunc(s.All, func(f frame.Field) bool { return f.Role == frame.Value && f.Name == property }))
	}
	return places
}
