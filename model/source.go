package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// The batches that a survey reads, and the rows that it reads for an estimate.
const (
	surveyRows  = 10_000
	surveyBytes = 4 << 20
)

// Source is the graph that a model makes of another source's rows. Its parts hold
// vertices and edges alike, and its vertices are not yet merged: a target that
// lacks [frame.Traits.Merges] needs a spool.
type Source struct {
	model *Model
	rows  frame.Source

	// The last scan's binding, which all its parts share.
	mu    sync.Mutex
	spec  []byte
	bound *binding
}

// Source applies the model to a source of tables.
func (m *Model) Source(rows frame.Source) *Source { return &Source{model: m, rows: rows} }

// Over returns the source of the same model, for what wrap makes of its rows.
func (s *Source) Over(wrap func(rows frame.Source) frame.Source) frame.Source {
	return s.model.Source(wrap(s.rows))
}

// reading is the Spec of the first frame: all that any process needs to read any part.
type reading struct {
	Inputs     []string          `json:"inputs"`
	Selections []frame.Selection `json:"selections"`
	Shape      Shape             `json:"shape"`
}

type binding struct {
	reading
	*Mapping
}

// Name has the model's file too, so that a replace retires no frame of another model of the same rows.
func (s *Source) Name() string {
	path, _ := filepath.Abs(s.model.name) // without a working folder, the rows' name is left
	return s.rows.Name() + " through " + path
}

// Frames checks the model against its rows, and describes the graph. It reads the
// rows if it must, to find the types of fields in JSON. The selection may name
// some of the model's inputs as its tables, and ask for a sample of each.
func (s *Source) Frames(ctx context.Context, sel frame.Selection) ([]frame.Frame, error) {
	b, err := s.bind(ctx, sel)
	if err != nil {
		return nil, err
	}
	frames := b.Frames()
	for _, in := range b.inputs {
		add := func(f *frame.Frame, rows int64) {
			f.Rows, f.Unsized = f.Rows+rows, f.Unsized || in.table.Rows == 0 && (in.sql != "" || in.table.View)
		}
		for _, r := range in.rules {
			// As an estimate, a list has one item, and a field gives each type as often.
			for _, to := range r.routes {
				add(&frames[to.frame], in.table.Rows/int64(len(r.routes)))
			}
			if len(r.routes) == 0 && r.fallback != nil && !r.reference {
				add(&frames[r.fallback.frame], in.table.Rows)
			}
		}
		frames[0].Notes = append(slices.Clip(frames[0].Notes), in.table.Notes...)
	}
	frames[0].Spec, err = json.Marshal(b.reading)
	return frames, err
}

func (s *Source) bind(ctx context.Context, sel frame.Selection) (_ *binding, err error) {
	m, rest := s.model, sel
	rest.Namespace, rest.Tables, rest.Sample, rest.Estimate, rest.VisibleOnly = "", nil, 0, false, false
	if rest.Query.Text == "" {
		rest.Query = frame.Query{}
	}
	if text, _ := json.Marshal(rest); string(text) != "{}" { // a selection always encodes
		return nil, frame.Errorf(frame.ErrUsage,
			"a model decides what is read, so only --tables, which picks its inputs, and --sample can be used with it: "+
				"to select rows, give its inputs \"sql\" or \"where\"")
	}
	if err := m.checkParams(sel.Query.Params); err != nil {
		return nil, err
	}
	rejected, err := s.rejectedInputs(ctx)
	if err != nil {
		return nil, err
	}
	if len(sel.Tables) == 0 {
		sel.Tables = rejected
	}
	if len(sel.Tables) > 0 {
		if m, err = m.Only(sel.Tables...); err != nil {
			return nil, err
		}
	}
	if m, err = m.Expecting(ctx, sel.Expect); err != nil {
		return nil, err
	}
	b := &binding{reading: reading{Inputs: m.Tables(), Selections: make([]frame.Selection, len(m.inputs))}}
	tables := make([]frame.Frame, len(m.inputs))
	describe := func(wanted func(input int) bool) (err error) {
		wrong := mistakes{file: m.name}
		for i, in := range m.inputs {
			if !wanted(i) {
				continue
			}
			own := frame.Selection{Namespace: sel.Namespace, Sample: sel.Sample, Estimate: sel.Estimate, VisibleOnly: sel.VisibleOnly}
			if in.sql != "" {
				own.Query.Params = paramsOf(in.sql, sel.Query.Params)
			}
			tables[i], err = s.table(ctx, in, m.expected.columns(in), &own, rejected != nil)
			if errors.Is(err, frame.ErrNotFound) || errors.Is(err, frame.ErrUnsupported) {
				wrong.add(in.at, "%s", err)
			} else if err != nil {
				return fmt.Errorf("input %q: %w", in.table, err)
			}
			own.Estimate = false
			b.Selections[i] = own
		}
		if err = wrong.err(); err == nil {
			b.reading.Shape, err = s.survey(ctx, m, tables, b.Selections, sel)
		}
		return err
	}
	if err := describe(func(int) bool { return true }); err != nil {
		return nil, err
	}
	if _, loose := s.rows.(frame.RecordSource); loose {
		if changed := m.spellMixedKeys(b.reading.Shape); len(changed) > 0 {
			err = describe(func(input int) bool { return changed[input] })
		}
	}
	if err == nil {
		b.Mapping, err = m.Mapping(b.reading.Shape)
	}
	return b, err
}

// rejectedInputs names the inputs that a rejects file has rows of, whatever they first came from. For other sources it is nil.
func (s *Source) rejectedInputs(ctx context.Context) ([]string, error) {
	if rejects, ok := s.rows.(interface {
		RejectedInputs(context.Context) ([]string, error)
	}); ok {
		return rejects.RejectedInputs(ctx)
	}
	return nil, nil
}

// table describes an input's rows, and completes the selection that reads them.
func (s *Source) table(ctx context.Context, in *input, expected frame.Expectations, sel *frame.Selection, rejected bool) (frame.Frame, error) {
	records, loose := s.rows.(frame.RecordSource)
	switch {
	case in.sql != "" && !rejected:
		sel.Query.Language, sel.Query.Text = frame.SQL, in.sql
	case loose:
		return records.Records(ctx, frame.Request{
			Table: in.table, Files: in.files, Topic: in.topic, Changes: in.changes != "", Only: len(s.model.inputs) == 1,
			Columns: in.columns(expected), Expected: expected, Sample: sel.Sample, Estimate: sel.Estimate,
		})
	case in.files != "":
		return frame.Frame{}, frame.Errorf(frame.ErrUnsupported, "\"files\" needs a folder to read from")
	default:
		sel.Tables, sel.Beside = []string{in.table}, s.model.Tables()
		sel.Numbered = slices.ContainsFunc(in.refs(), func(r *ref) bool { return r.column() == "$row" })
	}
	frames, err := s.rows.Frames(ctx, *sel)
	if err == nil && len(frames) != 1 {
		err = frame.Errorf(frame.ErrUnsupported, "%q is not one table", in.table)
	}
	if err != nil {
		return frame.Frame{}, err
	}
	return s.model.withSpellings(in, frames[0]), nil
}

// columns names the columns that the input may read. Where the model has its own way to read one, it wants the text.
func (in *input) columns(expected frame.Expectations) map[string]frame.Type {
	columns := map[string]frame.Type{}
	for _, r := range in.refs() {
		for length, name := range columnNames(r.path) {
			t := r.as
			earlier := columns[name]
			if length+1 < len(r.path) || r.split != "" || r.format != (scalar.Format{}) || t.Base != "" && earlier.Base != "" && earlier != t {
				t = frame.Text.Type()
			}
			if t != frame.Text.Type() && expected.Of(name).Key { // another ref has it as a key, which this one's type might round
				t = frame.Type{}
			}
			columns[name] = cmp.Or(t, earlier)
		}
	}
	return columns
}

func (s *Source) survey(ctx context.Context, m *Model, tables []frame.Frame, selections []frame.Selection, sel frame.Selection) (Shape, error) {
	survey, err := m.Survey(tables)
	if err != nil {
		return Shape{}, err
	}
	group, ctx := errgroup.WithContext(ctx)
	var partial atomic.Bool
	slots := make(chan struct{}, min(runtime.GOMAXPROCS(0), 8))
	for i := range tables {
		if !survey.Wants(i) {
			continue
		}
		group.Go(func() error {
			rows, scan := int64(0), frame.Scan{Selection: selections[i], Frames: tables[i : i+1], BatchRows: surveyRows, BatchBytes: surveyBytes, Parallel: 1}
			for batch, err := range kit.Batches(ctx, s.rows, scan) {
				if err != nil {
					return err
				}
				slots <- struct{}{}
				batch.Rows.Retain()
				group.Go(func() error {
					survey.Add(i, batch)
					batch.Rows.Release()
					<-slots
					return nil
				})
				if rows += batch.Rows.NumRows(); sel.Estimate && rows >= surveyRows || sel.Sample > 0 && rows >= int64(sel.Sample) {
					partial.Store(true)
					break
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Shape{}, err
	}
	return survey.Shape(!partial.Load())
}

// Mapping binds the model to its rows, as Frames does. The tables of its shape can be read from the rows' source.
func (s *Source) Mapping(ctx context.Context, sel frame.Selection) (*Mapping, error) {
	b, err := s.bind(ctx, sel)
	if err != nil {
		return nil, err
	}
	return b.Mapping, nil
}

// binding finds the mapping that a scan's frames were made with.
func (s *Source) binding(scan frame.Scan) (*binding, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(scan.Frames) == 0 {
		return nil, frame.Errorf(frame.ErrUsage, "the scan is not of a model")
	}
	if s.bound != nil && bytes.Equal(s.spec, scan.Frames[0].Spec) {
		return s.bound, nil
	}
	b := &binding{}
	if err := json.Unmarshal(scan.Frames[0].Spec, &b.reading); err != nil {
		return nil, err
	}
	m, err := s.model.Only(b.Inputs...)
	if err == nil {
		b.Mapping, err = m.Mapping(b.reading.Shape)
	}
	if err != nil {
		return nil, err
	}
	s.spec, s.bound = scan.Frames[0].Spec, b
	return b, nil
}

// scanOf is the scan of one input's rows.
func (b *binding) scanOf(input int, scan frame.Scan) frame.Scan {
	params := scan.Selection.Query.Params // whose types JSON has not kept in the binding
	scan.Selection, scan.Frames = b.Selections[input], b.reading.Shape.Tables[input:input+1]
	scan.Selection.Query.Params = paramsOf(scan.Selection.Query.Text, params)
	return scan
}

// Version changes with the model's text and with the rows. There is none if their source has none.
func (s *Source) Version(ctx context.Context, scan frame.Scan) (string, error) {
	b, err := s.binding(scan)
	versions := []string{s.model.digest}
	versioned, ok := s.rows.(frame.VersionedSource)
	if !ok {
		return "", err
	}
	for i := 0; err == nil && i < len(b.inputs); i++ {
		var own string
		if own, err = versioned.Version(ctx, b.scanOf(i, scan)); own == "" {
			return "", err
		}
		versions = append(versions, own)
	}
	return strings.Join(versions, " "), err
}
