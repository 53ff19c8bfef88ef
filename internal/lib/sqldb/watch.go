package sqldb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/sqldb/cell"
	"github.com/graphferry/graphferry/internal/lib/sqldb/dialect"
	"github.com/graphferry/graphferry/internal/lib/stall"
	"github.com/graphferry/graphferry/journal"
)

// watcher reads the rows that a log names as a copy would, and so with the same values.
type watcher struct {
	*DB
	journal.Watchlist
	tail Tail
	// tables has those of the list, and then any others whose changes cascade to them.
	tables []*Watched
	links  []cascadeLink
	// layout is what the tables' definitions are to stay, and checked when they last were.
	layout  string
	checked time.Time
}

func (db *DB) tail(name string) (Tail, error) {
	if driver, ok := db.driver.(LoggedDriver); ok {
		return driver.Tail(name, db.dialect), nil
	}
	return nil, frame.Errorf(frame.ErrUnsupported, "a database's log is read through a postgresql:// or mysql:// URL, and not through ODBC. "+
		"Any other database is kept current with --mode sync")
}

func (s session) query(sql string, args ...any) ([][]string, error) { return s.rows(sql, args...) }

// Unwatch removes what the watchers of a name have made on the server, and lists that.
func (db *DB) Unwatch(ctx context.Context, name string) (removed []string, err error) {
	tail, err := db.tail(name)
	if err != nil {
		return nil, err
	}
	err = stall.Outlast(ctx, func() error { // as the server takes a moment to notice that a watcher has ended
		return db.with(ctx, func(s session) error {
			removed, err = tail.Drop(s.query)
			return err
		})
	})
	return removed, err
}

// Held counts the bytes of log that the server keeps for the sake of a name.
func (db *DB) Held(ctx context.Context, name string) (bytes int64, err error) {
	tail, err := db.tail(name)
	if err != nil {
		return 0, err
	}
	err = db.with(ctx, func(s session) error {
		bytes, err = tail.Held(s.query)
		return err
	})
	return bytes, err
}

// Watch checks the server's settings and the login's rights, and changes nothing. The caller closes the watcher.
func (db *DB) Watch(ctx context.Context, list journal.Watchlist) (_ journal.Watcher, err error) {
	w := &watcher{DB: db, Watchlist: list}
	if w.tail, err = db.tail(list.Name); err != nil {
		return nil, err
	}
	return w, db.with(ctx, func(s session) error {
		if err := w.tail.CheckServer(s.query); err != nil {
			return err
		}
		c, err := s.catalog(list.Namespace)
		for i := 0; i < len(list.Tables) && err == nil; i++ {
			err = w.addListed(s, c, list.Tables[i])
		}
		if err != nil {
			return err
		}
		return w.link(s)
	})
}

// CannotFollow is the error for a table whose changes cannot be had.
func CannotFollow(table, reason string, args ...any) error {
	return frame.Errorf(frame.ErrUnsupported, "the changes to %q cannot be followed: %s", table, fmt.Sprintf(reason, args...))
}

func (w *watcher) addListed(s session, c *catalog, f frame.Frame) error {
	const remedy = "Leave it out, or use --mode sync alone, which compares all rows"
	if readingOf(f).Query != "" {
		return CannotFollow(f.Name, "it is a query, and the log records only changes to tables. %s", remedy)
	}
	t, err := s.findTable(c, f.Name)
	if err == nil {
		err = w.add(s, t)
	}
	switch _, numbered := f.Column(rowColumn); {
	case err != nil:
		return err
	case t.view:
		return CannotFollow(f.Name, "it is a view or a partition, and not a whole table. %s", remedy)
	case f.Inherits:
		return CannotFollow(f.Name, "it uses table inheritance, so its key may not be unique. %s", remedy)
	case numbered:
		return CannotFollow(f.Name, "the model reads %s, which changes with every row before it. Give the model the table's key", rowColumn)
	case len(w.tables[len(w.tables)-1].Key) == 0:
		return CannotFollow(f.Name, "it has no primary key, which the log needs to identify its rows. Give it one, or leave it out")
	}
	return nil
}

func (w *watcher) add(s session, t table) error {
	if err := s.describe(&t); err != nil {
		return err
	}
	watched := &Watched{Schema: t.schema, Name: t.name, Key: mapped(t.key, func(name string) dialect.Column { c, _ := t.column(name); return c })}
	if w.tables = append(w.tables, watched); len(t.key) == 0 || t.view {
		return nil
	}
	return w.tail.Describe(s.query, watched)
}

func (w *watcher) Check(ctx context.Context) (makes string, err error) {
	err = w.with(ctx, func(s session) error {
		makes, err = w.tail.CheckTables(s.query, w.tables)
		return err
	})
	return makes, err
}

func (w *watcher) readLayout(s session) (string, error) {
	layout, err := w.tail.Layout(s.query, w.tables)
	if w.checked = time.Now(); w.All && err == nil {
		var c *catalog
		if c, err = s.catalog(w.Namespace); err == nil {
			layout += fmt.Sprint(slices.Sorted(slices.Values(c.names())))
		}
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(layout))), err
}

func (w *watcher) checkLayout(s session) error {
	layout, err := w.readLayout(s)
	if err == nil && layout != w.layout {
		return journal.Stale("a table has been altered, rewritten or emptied")
	}
	return err
}

// look makes a moment of the transaction that work begins.
func (w *watcher) look(ctx context.Context, work func(s session, begin func() error) (position string, err error)) (journal.Moment, error) {
	conn, err := w.acquire(ctx)
	if err != nil {
		return journal.Moment{}, err
	}
	s, position := session{w.DB, ctx, conn}, ""
	failure := s.attempt(func(s session) error {
		position, err = work(s, func() error { return inOrder(conn.Begin, func() error { return s.script(w.dialect.Begin...) }) })
		if err != nil {
			return err
		}
		return s.demandAllRows()
	})
	end := sync.OnceFunc(func() {
		if failure == nil {
			failure = classify(w.dialect, conn.Rollback())
		}
		w.release(conn, failure)
	})
	if failure != nil {
		end()
		return journal.Moment{}, failure
	}
	read := func(ctx context.Context, table int, ids []string) iter.Seq2[frame.Chunk, error] {
		return kit.Stream(func(emit func(frame.Chunk) error) error {
			failure = cmp.Or(failure, session{w.DB, ctx, conn}.attempt(func(s session) error { return w.read(s, table, ids, emit) }))
			return inTable(w.Tables[table].Name, failure)
		})
	}
	return journal.Moment{Place: journal.Place{Position: position, Layout: w.layout}, Read: read, Close: end}, nil
}

// idColumn is a name that no table's column has.
const idColumn = "\x00id"

func (w *watcher) read(s session, table int, ids []string, emit func(frame.Chunk) error) error {
	f, t := w.Tables[table], w.tables[table]
	p := pass{session: s, reading: readingOf(f), frame: f, batchRows: w.BatchRows, batchBytes: w.BatchBytes, limits: w.limits}
	p.respell()
	id := p.take(w.dialect.Fetching(w.dialect.Declared("", w.dialect.ColumnTypes[frame.Text], false), t.id(), true))
	p.streaming, p.Columns = w.dialect.Streaming, append(p.Columns, cell.Column{At: id})
	p.frame.Columns = append(slices.Clip(f.Columns), frame.Column{Name: idColumn, Type: frame.Text.Type()})
	hand := func(chunk frame.Chunk) error {
		for _, reject := range chunk.Rejects {
			delete(reject.Row, idColumn)
		}
		return emit(chunk)
	}
	if ids == nil {
		return p.run(hand)
	}
	for some := range slices.Chunk(ids, w.tail.AtOnce()) {
		p.where, p.Order = clause{}, nil
		p.where.add(w.tail.Among(t, mapped(some, t.partsOf)))
		if err := p.run(hand); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) Restart(ctx context.Context) (journal.Moment, error) {
	return w.look(ctx, func(s session, begin func() error) (position string, err error) {
		if position, err = w.tail.Restart(ctx, s.query, w.tables, begin); err == nil {
			w.layout, err = w.readLayout(s)
		}
		return position, err
	})
}

func (w *watcher) Open(ctx context.Context, from journal.Place) error {
	w.layout = from.Layout
	return w.with(ctx, func(s session) error {
		if err := w.checkLayout(s); err != nil {
			return err
		}
		return w.tail.Open(ctx, s.query, w.tables, from.Position)
	})
}

func (w *watcher) Wait(ctx context.Context, longest time.Duration) error {
	return classify(w.dialect, w.tail.Wait(ctx, longest))
}

func (w *watcher) Next(ctx context.Context, find journal.Finder) (journal.Moment, error) {
	var sight Sight
	var changed [][]string
	moment, err := w.look(ctx, func(s session, begin func() error) (_ string, err error) {
		if time.Since(w.checked) >= time.Second {
			err = w.checkLayout(s)
		}
		if err == nil {
			sight, err = w.tail.Look(ctx, s.query, begin)
		}
		if err == nil {
			changed, err = w.spread(ctx, sight.Changes, find)
		}
		return sight.Position, err
	})
	moment.Changed, moment.Behind = changed, sight.Behind
	return moment, err
}

func (w *watcher) Confirm(at journal.Place) error {
	return classify(w.dialect, w.tail.Confirm(at.Position))
}

func (w *watcher) Close() { w.tail.Close() }

// NeedsSteps is the error for a server that is not set up for its log to be followed. With no steps it is nil.
func NeedsSteps(d *dialect.Dialect, steps []string) error {
	if len(steps) == 0 {
		return nil
	}
	return frame.Errorf(frame.ErrUnsupported, "%s is not set up for its changes to be followed. To set it up:\n  - %s\n"+
		"Or use --mode sync alone, which needs none of that", d.Title, strings.Join(steps, "\n  - "))
}
