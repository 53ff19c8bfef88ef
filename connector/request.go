package connector

import (
	"io"
	"maps"

	"github.com/graphferry/graphferry/frame"
)

// Request is what options ask of a transfer, as plain data, for another process to carry out.
type Request struct {
	Selection frame.Selection
	// Plan has all but the frames.
	Plan                   frame.Plan
	Renames, ColumnRenames map[string]string
	// AsVertices has the key of each table that becomes vertices, and AsEdges the ends of each that becomes edges.
	AsVertices map[string][]string
	AsEdges    map[string][]frame.End
	Mappings   map[string]map[string]string
	AllowLoss  []string
	MaxRejects int64

	BatchSize, Parallel, MaxRate, Retries int
}

// RequestOf checks options, and returns what they ask for.
func RequestOf(options ...Option) (Request, error) {
	s, err := newSettings(options)
	r := Request{
		Selection: s.selection, Plan: s.plan, Renames: s.frameNames, ColumnRenames: s.columnNames,
		AsVertices: map[string][]string{}, AsEdges: map[string][]frame.End{}, Mappings: s.mappings, AllowLoss: s.allowedLosses, MaxRejects: s.maxRejects,
		BatchSize: s.batchRows, Parallel: s.parallel, MaxRate: s.maxRate, Retries: s.retries,
	}
	for table, shape := range s.shapes {
		if shape.kind == frame.Vertex {
			r.AsVertices[table] = shape.key
		} else {
			r.AsEdges[table] = shape.ends
		}
	}
	return r, err
}

// Options asks for the same again. Rejected rows go to rejects.
func (r Request) Options(rejects io.Writer) []Option {
	options := []Option{
		func(s *settings) {
			s.selection, s.plan = r.Selection, r.Plan
			maps.Copy(s.frameNames, r.Renames)
			maps.Copy(s.columnNames, r.ColumnRenames)
			maps.Copy(s.mappings, r.Mappings)
		},
		AllowLoss(r.AllowLoss...), Rejects(rejects, r.MaxRejects),
		BatchSize(r.BatchSize), Parallel(r.Parallel), MaxRate(r.MaxRate), Retries(r.Retries, DefaultPause),
	}
	for table, key := range r.AsVertices {
		options = append(options, AsVertices(table, key...))
	}
	for table, ends := range r.AsEdges {
		options = append(options, AsEdges(table, ends...))
	}
	return options
}
