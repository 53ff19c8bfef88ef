package sqldb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/sqldb/cell"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
)

// Read reads a part. Only the rows of a table with a key have positions.
func (db *DB) Read(ctx context.Context, scan frame.Scan, part frame.Part, from frame.Position) iter.Seq2[frame.Chunk, error] {
	return kit.Stream(func(emit func(frame.Chunk) error) (err error) {
		var at span
		if err := json.Unmarshal(part.Spec, &at); err != nil {
			return err
		}
		f := scan.Frames[at.Frame]
		p := pass{frame: f, batchRows: scan.BatchRows, batchBytes: scan.BatchBytes, limits: db.limits, streaming: db.dialect.Streaming}
		if err := p.prepare(scan.Selection.Query, at, from); err != nil {
			return err
		}
		err = db.inSnapshot(ctx, at.Snapshot, p.needsSpool(), func(s session) error {
			p.session = s
			if p.respell(); p.needsSpool() {
				return p.runSpooled(emit)
			} else if scan.Selection.VisibleOnly {
				return p.run(emit)
			}
			return inOrder(s.demandAllRows, func() error { return p.run(emit) })
		})
		if errors.Is(err, frame.ErrDenied) && strings.Contains(err.Error(), "row-level security") { // as in a function that a query calls
			err = hidingRows(err)
		}
		switch {
		case !fromDriver(err) && !errors.Is(err, ErrOtherColumns):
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
	if p.Since != nil {
		p.where.add(p.Since.condition())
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

// needsSpool reports whether the driver would hold all the rows at once, for want of a key to page by.
func (p *pass) needsSpool() bool {
	return p.streaming == dialect.ByKey && len(p.Order) == 0 && (p.Limit == 0 || p.Query != "")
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
		columns, err := p.resultColumns(spool)
		if err != nil {
			return err
		}
		// The table's own column comes first.
		list := p.qualified("", table{columns: columns}.columnNames())
		sources := slices.Concat([]cell.Source{{Wire: cell.Int64, Bytes: 8}}, p.Sources)
		p.reading = reading{
			selection: selection{list, sources, slices.Clone(p.Columns)},
			From:      spool, Order: []orderKey{{Column: key, Integer: true}}, Limit: p.Limit,
		}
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
			to = min(block.Rows, from+p.batchRows-converter.Rows())
			if all := block.Bytes(from, to); bytes+all < p.batchBytes {
				bytes += all
			} else {
				for to = from; bytes < p.batchBytes; to++ {
					bytes += block.Bytes(to, to+1)
				}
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
		return kit.DescribeRow(p.frame, row)
	}
	if first := p.frame.Fields()[0].Name; len(p.Order) > 0 && !p.spooled {
		return fmt.Sprintf("a row with %s=%s, number %d of the range being read", first, value.Brief(row[first]), place+1)
	}
	return fmt.Sprint("row ", place+1)
}
