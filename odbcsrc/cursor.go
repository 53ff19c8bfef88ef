package odbcsrc

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/graphferry/graphferry/frame"
)

// A load's cursor table has a row for each part, and one for its head. A part's ordinal
// sets its rows' places apart from those of other parts. The head's counts the parts.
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
func (l *load) cursorSQL(template string) string {
	names := slices.Concat([]string{l.own(cursorsTable)}, l.qualified("", cursorColumns))
	return fmt.Sprintf(template, mapped(names, func(name string) any { return name })...)
}

func (l *load) insertCursor(s session, key string, ordinal int64, state string) error {
	return s.exec(l.cursorSQL("INSERT INTO %[1]s (%[2]s, %[3]s, %[4]s, %[5]s, %[6]s, %[7]s) VALUES (?, ?, 0, 0, ?, ?)"), key, ordinal, time.Now().Unix(), state)
}

// readHead returns nil if the load does not exist. Touched is when it was last used.
func (l *load) readHead(s session, c *catalog) (stored *head, touched time.Time, err error) {
	if !slices.Contains(c.internal, l.prefix+cursorsTable) {
		return nil, touched, nil
	}
	state, err := s.one(l.cursorSQL("SELECT %[7]s FROM %[1]s WHERE %[2]s = ?"), headPart)
	if err != nil || state == "" {
		return nil, touched, err
	}
	seconds, err := s.number(l.cursorSQL("SELECT MAX(%[6]s) FROM %[1]s"))
	if err == nil {
		err = json.Unmarshal([]byte(state), &stored)
	}
	return stored, time.Unix(seconds, 0), err
}

func (l *load) touch(s session, seconds int64) error {
	return s.exec(l.cursorSQL("UPDATE %[1]s SET %[6]s = ?"), seconds)
}

var errGone = frame.Errorf(frame.ErrConflict, "the load has been published or discarded, or the database has crashed and lost it")

// lock takes the head for the rest of a transaction, and counts one more part there.
func (l *load) lock(s session) (parts int64, err error) {
	changed, err := s.conn.Exec(s.ctx, l.cursorSQL("UPDATE %[1]s SET %[3]s = %[3]s + 1 WHERE %[2]s = ?"), headPart)
	if err == nil && changed == 0 || errors.Is(classify(l.dialect, err), frame.ErrNotFound) {
		return 0, errGone
	} else if err != nil {
		return 0, err
	}
	return s.number(l.cursorSQL("SELECT %[3]s FROM %[1]s WHERE %[2]s = ?"), headPart)
}

func (l *load) Claim(ctx context.Context, part frame.Part) (claimed frame.Cursor, err error) {
	err = l.write(ctx, func(s session) error {
		return s.transact(func() error {
			claimed, err = l.claim(s, part.ID)
			return err
		}, s.conn.Commit)
	})
	return claimed, err
}

func (l *load) claim(s session, part string) (frame.Cursor, error) {
	at, key := frame.Cursor{Part: part}, partKey(part)
	ordinal, err := l.lock(s)
	if err != nil {
		return at, err
	}
	// The claim goes up before the cursor is read, so a write that is under way either shows or fails.
	known, err := s.conn.Exec(s.ctx, l.cursorSQL("UPDATE %[1]s SET %[4]s = %[4]s + 1 WHERE %[2]s = ?"), key)
	if err != nil {
		return at, err
	}
	if known == 0 {
		state, _ := json.Marshal(at) // plain data always encodes
		return at, l.insertCursor(s, key, ordinal, string(state))
	}
	rows, err := s.rows(l.cursorSQL("SELECT %[4]s, %[7]s FROM %[1]s WHERE %[2]s = ?"), key)
	if err == nil {
		err = json.Unmarshal([]byte(rows[0][1]), &at)
	}
	if err == nil {
		at.Claim, err = strconv.ParseInt(rows[0][0], 10, 64)
	}
	return at, err
}

// moveCursor stores a part's next cursor, unless the stored one is no longer from. It returns the part's ordinal.
func (l *load) moveCursor(s session, from, to frame.Cursor) (ordinal int64, err error) {
	state, err := json.Marshal(to)
	if err != nil {
		return 0, err
	}
	key := partKey(from.Part)
	moved, err := s.conn.Exec(s.ctx, l.cursorSQL("UPDATE %[1]s SET %[5]s = ?, %[6]s = ?, %[7]s = ? WHERE %[2]s = ? AND %[4]s = ? AND %[5]s = ?"),
		to.Chunks, time.Now().Unix(), string(state), key, from.Claim, from.Chunks)
	if err == nil && moved == 0 || errors.Is(classify(l.dialect, err), frame.ErrNotFound) {
		return 0, frame.Errorf(frame.ErrConflict, "part %s was taken over by another writer, or its load has ended", from.Part)
	} else if err != nil {
		return 0, err
	}
	return s.number(l.cursorSQL("SELECT %[3]s FROM %[1]s WHERE %[2]s = ?"), key)
}

// tally fences off every writer, and adds up the counts of their cursors.
func (l *load) tally(s session) (frame.Tally, error) {
	if err := s.exec(l.cursorSQL("UPDATE %[1]s SET %[4]s = %[4]s + 1")); err != nil {
		return nil, err
	}
	rows, err := s.rows(l.cursorSQL("SELECT %[7]s FROM %[1]s WHERE %[2]s <> ?"), headPart)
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
