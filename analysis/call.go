package analysis

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
)

// Yields describes what [Algorithm.Call] gives each vertex. It does not depend on the arguments, so degrees and distances are floats.
func (a Algorithm) Yields() []frame.Column {
	return Request{Algorithms: []Algorithm{a}, sumsAreFloats: true}.Columns()
}

// Call runs the algorithm as a procedure of Cypher, whose one argument is a map of settings. It yields
// batches of each vertex frame's key columns and then [Algorithm.Yields]. Memory is as in a [Request].
func (a Algorithm) Call(ctx context.Context, source frame.Source, args []any, memory int64, yield func(string, arrow.RecordBatch) error) error {
	r := Request{Algorithms: []Algorithm{a}, Memory: memory, sumsAreFloats: true}
	for i, arg := range args {
		settings, isMap := arg.(map[string]any)
		if i > 0 || !isMap {
			return frame.Errorf(frame.ErrUsage, "its argument must be one map, such as {edges: 'KNOWS'}")
		}
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			if err := r.set(name, settings[name]); err != nil {
				return err
			}
		}
	}
	result, err := Run(ctx, source, r)
	if err != nil {
		return err
	}
	defer result.Close()
	for batch := range result.Batches() {
		if err := yield(batch.Frame, batch.Rows); err != nil {
			return err
		}
	}
	return nil
}

// set takes one of a procedure's settings. There is none for conditions, which on a server would be a caller's SQL.
func (r *Request) set(name string, v any) error {
	texts := func(into *[]string) (string, bool) {
		for _, item := range listed(v) {
			text, _ := item.(string)
			*into = append(*into, text)
		}
		return "a name or a list of names", len(*into) > 0 && !slices.Contains(*into, "")
	}
	text := func(into *string) (string, bool) {
		*into, _ = v.(string)
		return "text", *into != ""
	}
	whole, isWhole := v.(int64)
	number := func(into *float64) (string, bool) {
		if *into, _ = v.(float64); isWhole {
			*into = float64(whole)
		}
		return "a number above 0", *into > 0
	}
	settings := map[string]func() (wanted string, ok bool){
		"vertices":   func() (string, bool) { return texts(&r.Selection.Vertices) },
		"edges":      func() (string, bool) { return texts(&r.Selection.Edges) },
		"exclude":    func() (string, bool) { return texts(&r.Selection.Exclude) },
		"direction":  func() (string, bool) { return text((*string)(&r.Direction)) },
		"weight":     func() (string, bool) { return text(&r.Weight) },
		"damping":    func() (string, bool) { return number(&r.Damping) },
		"resolution": func() (string, bool) { return number(&r.Resolution) },
		"samples":    func() (string, bool) { r.Samples = int(whole); return "an integer above 0", whole > 0 },
		"seed":       func() (string, bool) { r.Seed = uint64(whole); return "an integer", isWhole },
		"from": func() (string, bool) {
			return "a key, a map of one property such as {code: 'AUS'}, or a list of those", r.addStarts("", v)
		},
	}
	read, known := settings[name]
	if !known {
		return frame.Errorf(frame.ErrUsage, "%v", kit.Unknown("setting", name, slices.Collect(maps.Keys(settings))))
	} else if wanted, ok := read(); !ok {
		return frame.Errorf(frame.ErrUsage, "%s must be %s, not %s", name, wanted, value.Brief(v))
	}
	return nil
}

func listed(v any) []any {
	if list, isList := v.([]any); isList {
		return list
	}
	return []any{v}
}

func (r *Request) addStarts(property string, v any) (ok bool) {
	for _, item := range listed(v) {
		byProperty, isMap := item.(map[string]any)
		if item == nil || isMap && (len(byProperty) != 1 || property != "") {
			return false
		} else if !isMap {
			r.From = append(r.From, Start{Property: property, Value: value.Text(item)})
		}
		for name, values := range byProperty {
			if !r.addStarts(name, values) {
				return false
			}
		}
	}
	return len(listed(v)) > 0
}
