package odbcsrc_test

import (
	"testing"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
)

func withOp(op frame.Op, name string, rows ...props) frametest.Data {
	data := frametest.Table(name, rows...)
	data.Op = op
	return data
}

func TestADeleteNeverCascadesIntoAnotherTable(t *testing.T) {
	const script = `CREATE TABLE staff (id INTEGER PRIMARY KEY, boss INTEGER, FOREIGN KEY (boss) REFERENCES staff (id) ON DELETE CASCADE);
		CREATE TABLE desks (id INTEGER PRIMARY KEY, owner INTEGER NOT NULL, FOREIGN KEY (owner) REFERENCES staff (id) ON DELETE CASCADE);
		INSERT INTO staff VALUES (1, NULL), (2, NULL), (3, 2), (4, NULL); INSERT INTO desks VALUES (1, 1), (2, 1)`
	upsert := frame.Plan{Mode: frame.Upsert}
	onEach(t, servers, func(t *testing.T, s server) {
		f := s.with(t, script)
		_, _, err := f.write(upsert, withOp(frame.Delete, "staff", props{"id": 1}))
		frametest.Fails(t, err, frame.ErrData, `table "desks" refers to them by owner, in 2 of its rows`)
		_, _, err = f.write(upsert, withOp(frame.Delete, "staff", props{"id": 2}))
		frametest.Fails(t, err, frame.ErrData, `table "staff" refers to them by boss, in 1 of its rows`)
		f.shows("SELECT COUNT(*), (SELECT COUNT(*) FROM desks) FROM staff", "4|2")

		// The load's own rows may be what refers to them, if it moves or deletes those.
		gone := withOp(frame.Delete, "desks", props{"id": 2, "owner": 0})
		gone.Rows[0][1] = nil
		counts := f.load(frame.Upsert,
			withOp(frame.Delete, "staff", props{"id": 1}, props{"id": 2}, props{"id": 3}),
			withOp(frame.Patch, "desks", props{"id": 1, "owner": 4}), gone)
		equal(t, counts["staff"], frame.Counts{Produced: 3, Deleted: 3})
		f.shows("SELECT staff.id, desks.id FROM staff LEFT JOIN desks ON owner = staff.id", "4|1")
	})
}

func TestANewRowMayTakeADeletedOnesUniqueValue(t *testing.T) {
	onEach(t, servers, func(t *testing.T, s server) {
		f := s.with(t, "CREATE TABLE s (id INTEGER PRIMARY KEY, badge INTEGER UNIQUE); INSERT INTO s VALUES (1, 7), (2, 8)")
		f.load(frame.Upsert,
			withOp(frame.Put, "s", props{"id": 3, "badge": 7}, props{"id": 2, "badge": 9}), withOp(frame.Delete, "s", props{"id": 1, "badge": 7}))
		f.shows("SELECT * FROM s ORDER BY id", "2|9;3|7")
	})
}
