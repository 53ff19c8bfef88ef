package sqldb

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/arrange"
)

// findFilled notes which columns of a target's table the database fills.
func (s session) findFilled(t *target) error {
	if t.table == nil {
		return nil
	}
	rows, err := s.about(s.dialect.Filled, *t.table)
	t.sequences = map[string]string{}
	for _, row := range rows {
		if t.sequences[row[0]] = row[2]; row[1] == "computed" {
			t.Computed = append(t.Computed, row[0])
		} else if row[1] == "fixed" {
			t.Fixed = append(t.Fixed, row[0])
		} else if row[1] == "counted" {
			t.counted = append(t.counted, row[0])
		}
	}
	return err
}

// identityInsert gives the statements that must stand around an insert which has values for an identity column, if any must.
func (db *DB) identityInsert(t *target) (before, after string) {
	if db.dialect.IdentityInsert == "" || len(t.Fixed) == 0 || !slices.Contains(t.Result.ColumnNames(), t.Fixed[0]) {
		return "", ""
	}
	return fmt.Sprintf(db.dialect.IdentityInsert, t.Table, "ON"), fmt.Sprintf(db.dialect.IdentityInsert, t.Table, "OFF")
}

// noteCounted tells of the columns that a load fills past their counters.
func (p *placement) noteCounted(t *target) {
	for _, name := range t.counted {
		if _, loaded := t.Loaded.Column(name); loaded && t.Mode != frame.Update {
			p.note("the counter of column %q in table %q stays as it is: restart it past the loaded values, or later rows may get the same",
				name, t.table.name)
		}
	}
}

// advanceSequences moves the sequences of a table past the staged values, so that the next row to take one is no duplicate.
func (p *publication) advanceSequences(t *target) error {
	for i, at := range arrange.Positions(t.Result, t.Loaded) {
		if at < 0 || t.Rows == 0 || t.Mode == frame.Update && slices.Contains(t.Identity, at) {
			continue
		}
		name, stored := t.Result.Columns[at].Name, t.staged[i].stored
		if t.sequences[name] == "" || stored.Depth > 0 || stored.Base != frame.Int && stored.Base != frame.Uint && stored.Base != frame.Decimal {
			continue
		}
		q := sequence{p.session, t.sequences[name], p.dialect.Quote(t.staged[i].name), t.Staged}
		if err := q.advance(p.dialect.Quote(name), t.Table); err != nil {
			return fmt.Errorf("moving the sequence %s past column %q: %w", q.name, name, err)
		}
	}
	return nil
}

// sequence is one that is to pass the values in a column of a staging table.
type sequence struct {
	session
	name, column, staged string
}

func (q sequence) advance(column, table string) error {
	if q.dialect.Advance == "" {
		return q.advanceInPostgres(column, table)
	}
	ends, err := q.rows(fmt.Sprintf("SELECT FLOOR(MIN(%s)), FLOOR(MAX(%[1]s)) FROM %s", q.column, q.staged))
	for i := 0; err == nil && i < 2 && ends.First() != ""; i++ { // whichever way it counts
		_, err = q.rows(fmt.Sprintf(q.dialect.Advance, q.name, ends[0][i]))
	}
	return err
}

// mostSteps is how far a sequence is moved by drawing its values, which takes about a minute.
const mostSteps = 100_000_000

// advanceInPostgres uses what privileges the login has. It takes the table's own column, too.
func (q sequence) advanceInPostgres(column, table string) error {
	const step, last, maySelect, mayUse, maySet = 0, 1, 2, 3, 4
	rows, err := q.rows(fmt.Sprintf(`SELECT seqincrement,
			(SELECT trunc(CASE WHEN seqincrement > 0 THEN max(%s) ELSE min(%[1]s) END::numeric) FROM %s WHERE %[1]s BETWEEN seqmin AND seqmax),
			has_sequence_privilege(seqrelid, 'SELECT')::int, has_sequence_privilege(seqrelid, 'USAGE, UPDATE')::int,
			has_sequence_privilege(seqrelid, 'UPDATE')::int
		FROM pg_sequence WHERE seqrelid = CAST(? AS text)::regclass`, q.column, q.staged), q.name)
	if err != nil || rows[0][last] == "" {
		return err
	}
	about, next := rows[0], ""
	switch {
	case about[maySelect] == "1":
		next, err = q.one(fmt.Sprintf("SELECT last_value::numeric + is_called::int * %s FROM %s", about[step], q.name))
	case about[mayUse] == "1":
		next, err = q.one("SELECT nextval(CAST(? AS text))::numeric + "+about[step], q.name)
	default: // then the table's own values are all there is to go by
		next, err = q.one(fmt.Sprintf("SELECT CASE WHEN %s > 0 THEN max(%s) ELSE min(%[2]s) END::numeric + %[1]s FROM %[3]s", about[step], column, table))
	}
	if err != nil {
		return err
	}
	steps, to := stepsPast(cmp.Or(next, about[last]), about[last], about[step])
	switch {
	case steps.Sign() <= 0:
		return nil
	case about[maySet] == "1":
		return q.exec("SELECT setval(CAST(? AS text), "+to.String()+")", q.name)
	case about[mayUse] == "1" && steps.Cmp(big.NewInt(mostSteps)) <= 0:
		return q.exec("SELECT count(nextval(s)) FROM CAST(CAST(? AS text) AS regclass) s, (SELECT generate_series(1, "+steps.String()+")) n", q.name)
	}
	return frame.Errorf(frame.ErrDenied, "this login is not allowed to, and later rows would get the same values: grant it UPDATE on the sequence")
}

// stepsPast counts the values that a sequence must give up to and with one, and gives the last of them.
func stepsPast(next, value, step string) (steps, last *big.Int) {
	number := func(text string) *big.Int {
		whole, _, _ := strings.Cut(text, ".")
		n, _ := new(big.Int).SetString(whole, 10)
		return cmp.Or(n, new(big.Int))
	}
	from, by := number(next), number(step)
	distance := new(big.Int).Sub(number(value), from)
	if distance.Sign() == -by.Sign() {
		return new(big.Int), from
	}
	steps = distance.Quo(distance, by)
	last = new(big.Int).Mul(steps, by)
	return steps.Add(steps, big.NewInt(1)), last.Add(last, from)
}
