package sqldb

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// The cursor table of a load or a feed has a row for each part, and one for its head.
// A part's ordinal sets its rows' places apart from those of other parts. The head's counts the parts.
const (
	cursorsTable = "cursors"
	headPart     = "head"
	// placeBits is the room in a place for the rows of one part.
	placeBits = 40
)

var cursorColumns = []string{"part", "ordinal", "claim", "chunks", "touched", "state"}

// partKey is short, whatever the part's name.
func partKey(part string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(part))) }

// cursorSQL fills a template with the cursor table, and then its columns in their order.
func (o ownTables) cursorSQL(template string) string {
	names := slices.Concat([]string{o.own(cursorsTable)}, o.qualified("", cursorColumns))
	return fmt.Sprintf(template, mapped(names, func(name string) any { return name })...)
}

// createCursors writes the statement that makes the cursor table, of some kind.
func (o ownTables) createCursors(kind string) string {
	d, integer, text := o.dialect, o.dialect.ColumnType(frame.Int.Type(), 0), frame.Text.Type()
	return o.createTable(kind, o.own(cursorsTable), cursorColumns,
		[]string{d.ColumnType(text, 4), integer, integer, integer, integer, d.ColumnType(text, 0)}, cursorColumns[:1])
}

func (o ownTables) insertCursor(s session, key string, ordinal int64, state string) error {
	return s.exec(o.cursorSQL("INSERT INTO %[1]s (%[2]s, %[3]s, %[4]s, %[5]s, %[6]s, %[7]s) VALUES (?, ?, 0, 0, ?, ?)"), key, ordinal, time.Now().Unix(),
		state)
}

// storeHead writes the head, in the place of any that is there.
func (o ownTables) storeHead(s session, state string) error {
	if err := s.exec(o.cursorSQL("DELETE FROM %[1]s WHERE %[2]s = ?"), headPart); err != nil {
		return err
	}
	return o.insertCursor(s, headPart, 0, state)
}

// readHead returns nil if the load does not exist. Touched is when it was last used.
func (o ownTables) readHead(s session, c *catalog) (stored *head, touched time.Time, err error) {
	if !slices.Contains(c.internal, o.prefix+cursorsTable) {
		return nil, touched, nil
	}
	state, err := s.one(o.cursorSQL("SELECT %[7]s FROM %[1]s WHERE %[2]s = ?"), headPart)
	if err != nil || state == "" {
		return nil, touched, err
	}
	seconds, err := s.number(o.cursorSQL("SELECT MAX(%[6]s) FROM %[1]s"))
	if err == nil {
		err = json.Unmarshal([]byte(state), &stored)
	}
	return stored, time.Unix(seconds, 0), err
}

func (o ownTables) touch(s session, seconds int64) error {
	return s.exec(o.cursorSQL("UPDATE %[1]s SET %[6]s = ?"), seconds)
}

// updateCursors counts the rows that it changes. A driver with no transactions may not tell, so there they are counted first.
func (o ownTables) updateCursors(s session, set string, values []any, where string, args ...any) (rows int64, err error) {
	update := o.cursorSQL("UPDATE %[1]s SET " + set + " WHERE " + where)
	if o.transactions {
		return s.conn.Exec(s.ctx, update, slices.Concat(values, args)...)
	}
	if rows, err = s.number(o.cursorSQL("SELECT COUNT(*) FROM %[1]s WHERE "+where), args...); err != nil || rows == 0 {
		return 0, err
	}
	return rows, s.exec(update, slices.Concat(values, args)...)
}

var errGone = frame.Errorf(frame.ErrConflict, "the load has been committed or discarded, or the database has crashed and lost it")

// lock takes the head for the rest of a transaction, and counts one more part there.
func (o ownTables) lock(s session) (parts int64, err error) {
	changed, err := o.updateCursors(s, "%[3]s = %[3]s + 1", nil, "%[2]s = ?", headPart)
	if err == nil && changed == 0 || errors.Is(classify(o.dialect, err), frame.ErrNotFound) {
		return 0, errGone
	} else if err != nil {
		return 0, err
	}
	return s.number(o.cursorSQL("SELECT %[3]s FROM %[1]s WHERE %[2]s = ?"), headPart)
}

func (o ownTables) claim(s session, part string) (frame.Cursor, error) {
	at, key := frame.Cursor{Part: part}, partKey(part)
	ordinal, err := o.lock(s)
	if err != nil {
		return at, err
	}
	// The claim goes up before the cursor is read, so a write that is under way either shows or fails.
	known, err := o.updateCursors(s, "%[4]s = %[4]s + 1", nil, "%[2]s = ?", key)
	if err != nil {
		return at, err
	}
	if known == 0 {
		state, _ := json.Marshal(at) // plain data always encodes
		return at, o.insertCursor(s, key, ordinal, string(state))
	}
	rows, err := s.rows(o.cursorSQL("SELECT %[4]s, %[7]s FROM %[1]s WHERE %[2]s = ?"), key)
	if err == nil {
		err = json.Unmarshal([]byte(rows[0][1]), &at)
	}
	if err == nil {
		at.Claim, err = strconv.ParseInt(rows[0][0], 10, 64)
	}
	return at, err
}

// moveCursor stores a part's next cursor, unless that does not follow the stored one.
func (o ownTables) moveCursor(s session, next frame.Cursor) error {
	return o.storeCursor(s, next, next.Chunks-1)
}

// storeCursor stores a part's cursor, if the stored one has its claim and has had that many chunks.
func (o ownTables) storeCursor(s session, at frame.Cursor, chunks int64) error {
	state, err := json.Marshal(at)
	if err != nil {
		return err
	}
	moved, err := o.updateCursors(s, "%[5]s = ?, %[6]s = ?, %[7]s = ?", []any{at.Chunks, time.Now().Unix(), string(state)},
		"%[2]s = ? AND %[4]s = ? AND %[5]s = ?", partKey(at.Part), at.Claim, chunks)
	if err == nil && moved == 0 || errors.Is(classify(o.dialect, err), frame.ErrNotFound) {
		return kit.TakenOver(at.Part)
	}
	return err
}

func (o ownTables) ordinal(s session, part string) (int64, error) {
	return s.number(o.cursorSQL("SELECT %[3]s FROM %[1]s WHERE %[2]s = ?"), partKey(part))
}

// tally fences off every writer, and adds up the counts of their cursors.
func (o ownTables) tally(s session) (frame.Tally, error) {
	if err := s.exec(o.cursorSQL("UPDATE %[1]s SET %[4]s = %[4]s + 1")); err != nil {
		return nil, err
	}
	rows, err := s.rows(o.cursorSQL("SELECT %[7]s FROM %[1]s WHERE %[2]s <> ?"), headPart)
	tally := frame.Tally{}
	for _, state := range rows.Column(0) {
		var at frame.Cursor
		if err := json.Unmarshal([]byte(state), &at); err != nil {
			return nil, err
		}
		for name, counts := range at.Counts {
			tally.Add(name, counts)
		}
	}
	return tally, err
}
