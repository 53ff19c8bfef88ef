package odbcsrc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/odbcsrc/internal/cell"
	"github.com/graphferry/graphferry/odbcsrc/internal/dialect"
	"github.com/graphferry/graphferry/odbcsrc/internal/odbc"
)

// reading is a frame's Spec: how to get its rows.
type reading struct {
	selection
	// Query is run as it is. Without one, the rows are those of From that meet Where.
	Query string   `json:"query,omitempty"`
	From  string   `json:"from,omitempty"`
	Where []string `json:"where,omitempty"`
	// Order is a key that the rows come in the order of. A position is its values in a row.
	Order []orderKey `json:"order,omitempty"`
	Limit int        `json:"limit,omitempty"`
}

type orderKey struct {
	Column string `json:"column"`
	// At is the key's place in the select list.
	At      int  `json:"at"`
	Integer bool `json:"integer,omitempty"`
}

// compare writes an integer into the SQL, since SQLite's driver streams no query that has parameters.
func (k orderKey) compare(operator, text string) (condition string, args []any) {
	if n, ok := new(big.Int).SetString(text, 10); ok && k.Integer {
		return k.Column + " " + operator + " " + n.String(), nil
	}
	return k.Column + " " + operator + " ?", []any{text}
}

// clause is conditions, with the arguments for their parameters.
type clause struct {
	conditions []string
	args       []any
}

func (c *clause) add(condition string, args []any) {
	c.conditions, c.args = append(slices.Clip(c.conditions), condition), slices.Concat(c.args, args)
}

// statement selects a list from the rows that meet further conditions, and come after a key if one is given.
func (r reading) statement(list []string, where clause, after []string) (query string, args []any) {
	if r.Query != "" {
		return r.Query, where.args
	}
	if after != nil {
		// The first column by itself lets every database seek in the index.
		where.add(r.Order[0].compare(">=", after[0]))
		var later, equal clause
		for i, key := range r.Order {
			beyond := equal
			beyond.add(key.compare(">", after[i]))
			later.add("("+and(beyond.conditions)+")", beyond.args)
			equal.add(key.compare("=", after[i]))
		}
		where.add(or(later.conditions), later.args)
	}
	query = "SELECT " + commas(list) + " FROM " + r.From
	if conditions := slices.Concat(r.Where, where.conditions); len(conditions) > 0 {
		query += " WHERE " + and(conditions)
	}
	if len(r.Order) > 0 {
		query += " ORDER BY " + commas(mapped(r.Order, func(k orderKey) string { return k.Column }))
	}
	return query, where.args
}

// keyAt is the key in a row of a block, or nil if there is none.
func (r reading) keyAt(block *odbc.Block, row int) (key []string) {
	for _, k := range r.Order {
		reader := cell.Reader{Source: r.Sources[k.At]}
		text, _, _ := reader.Read(&block.Buffers[k.At], row)
		key = append(key, string(text))
	}
	return key
}

// Read reads a part. Only the rows of a table with a key have positions.
func (db *DB) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	return frame.Stream(func(emit func(frame.Chunk) error) (err error) {
		var at span
		if err := json.Unmarshal(part.Spec, &at); err != nil {
			return err
		}
		f := scan.Frames[at.Frame]
		p := pass{frame: f, batchRows: scan.BatchRows, batchBytes: scan.BatchBytes, limits: db.limits, streaming: db.dialect.Streaming}
		if err := p.prepare(scan.Selection.Query, at, from); err != nil {
			return err
		}
		done := db.use(at.Snapshot)
		defer func() { done(err == nil) }()
		err = db.with(ctx, func(s session) error {
			if p.session = s; p.streaming == dialect.ByKey && len(p.Order) == 0 && (p.Limit == 0 || p.Query != "") {
				return p.runSpooled(emit)
			}
			return s.inSnapshot(at.Snapshot, func() error { return p.run(emit) })
		})
		var said *odbc.Error
		switch {
		case !errors.As(err, &said):
			return err
		case scan.Selection.Query.Text != "":
			return fmt.Errorf("the query: %w", err)
		}
		return fmt.Errorf("reading table %q: %w", f.Name, err)
	})
}

// pass is one reading of some rows.
type pass struct {
	session
	reading
	frame                 frame.Frame
	where                 clause
	after                 []string
	streaming             dialect.Streaming
	batchRows, batchBytes int
	limits                cell.Limits
	// spooled says that the rows' key is a temporary table's, which no position may hold.
	spooled bool
}

func (p *pass) prepare(query frame.Query, at span, from frame.Position) (err error) {
	if err := json.Unmarshal(p.frame.Spec, &p.reading); err != nil {
		return err
	}
	if p.where.args, err = arguments(query); err != nil {
		return err
	}
	if at.From != nil {
		p.where.add(p.Order[0].compare(">=", *at.From))
	}
	if at.To != nil {
		p.where.add(p.Order[0].compare("<", *at.To))
	}
	if from != nil && (json.Unmarshal(from, &p.after) != nil || len(p.after) != len(p.Order)) {
		return frame.Errorf(frame.ErrConflict, "the key of %q has changed since its reading began", p.frame.Name)
	}
	return nil
}

// runSpooled has the server keep the rows in a temporary table, and pages through that.
// Where the user may make none, it is up to the driver to stream.
func (p *pass) runSpooled(emit func(frame.Chunk) error) error {
	d, key := p.dialect, "graphferry_place"
	spool, plain := d.Quote(loadPrefix+"spool"), *p
	query, args := p.statement(pairs("%s AS %s", p.Expressions, stagedNames(len(p.Expressions))), p.where, nil)
	err := p.transact(func() error {
		if err := p.exec(d.Spool[0]); err != nil {
			return err
		}
		if err := p.exec(fmt.Sprintf(d.Spool[1], spool, key, query), args...); err != nil {
			return err
		}
		columns, err := p.resultColumns("SELECT * FROM " + spool + " WHERE 1 = 0")
		if err != nil {
			return err
		}
		// The table's own column comes first.
		list := p.qualified("", table{columns: columns}.columnNames())
		p.reading = reading{selection: selection{list, slices.Concat([]cell.Source{{Wire: odbc.Int64, Bytes: 8}}, p.Sources), slices.Clone(p.Columns)},
			From: spool, Order: []orderKey{{Column: key, Integer: true}}, Limit: p.Limit}
		for i := range p.Columns {
			p.Columns[i].At++
		}
		p.where, p.spooled = clause{}, true
		if err := p.run(emit); err != nil {
			return err
		}
		return p.exec("DROP TEMPORARY TABLE " + spool)
	}, p.conn.Rollback)
	if p.spooled || p.ctx.Err() != nil || errors.Is(classify(d, err), frame.ErrUnavailable) {
		return err
	}
	return p.session.reading(func() error { return plain.run(emit) })
}

// run converts each block while the next is fetched, and emits chunks.
func (p *pass) run(emit func(frame.Chunk) error) error {
	converter := cell.NewConverter(p.mem, p.frame, p.Sources, p.Columns, p.limits)
	defer converter.Release()
	emitted, bytes := 0, 0
	var last []string
	flush := func() error {
		chunk, err := converter.Chunk(func(row int, values map[string]any) string { return p.origin(emitted+row, values) })
		if err != nil {
			return err
		}
		defer chunk.Release()
		if emitted, bytes = emitted+chunk.Rows(), 0; last != nil && !p.spooled {
			chunk.Next, _ = json.Marshal(last) // text always encodes
		}
		return emit(chunk)
	}
	for block, err := range p.blocks() {
		if err != nil {
			return err
		}
		for from, to := 0, 0; from < block.Rows; from = to {
			for ; to < block.Rows && converter.Rows()+to-from < p.batchRows && bytes < p.batchBytes; to++ {
				bytes += block.RowBytes(to)
			}
			converter.Add(block, from, to)
			if last = p.keyAt(block, to-1); converter.Rows() < p.batchRows && bytes < p.batchBytes {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if converter.Rows() == 0 {
		return nil
	}
	return flush()
}

// origin names a row by its key, or else by its place.
func (p *pass) origin(place int, row map[string]any) string {
	if len(p.frame.Key) > 0 {
		return p.frame.Describe(row)
	}
	if first := p.frame.Fields()[0].Name; len(p.Order) > 0 && !p.spooled {
		return fmt.Sprintf("a row with %s=%s, number %d of its part", first, value.Brief(row[first]), place+1)
	}
	return fmt.Sprint("row ", place+1)
}
