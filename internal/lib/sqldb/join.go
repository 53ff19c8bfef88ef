package sqldb

import (
	"fmt"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// checkShared refuses what the database could not settle by itself.
func (db *DB) checkShared(plan frame.Plan) error {
	refuse := func(format string, args ...any) error {
		return frame.Errorf(frame.ErrUnsupported, "this load cannot run on several machines: %s. Copy on one machine", fmt.Sprintf(format, args...))
	}
	if !db.transactions {
		return refuse("%s has no transactions, so a batch could be written twice", db.dialect.Title)
	}
	for _, f := range plan.Frames {
		if _, vary := f.LabelsColumn(); f.Partial && vary {
			return refuse("the model gives the vertices of %q different labels, which %s cannot merge", f.Name, db.dialect.Title)
		}
		large := func(c frame.Column) bool { return keyColumns(f, c) == 0 && db.isLargeObject(c.Type) }
		if f.Partial && (db.dialect.NoWindows || slices.ContainsFunc(f.Columns, large)) {
			return refuse("%s cannot merge the rows that the model gives for one key of %q", db.dialect.Title, f.Name)
		}
		if err := db.checkLatest(f); err != nil {
			return refuse("%s", err)
		}
	}
	return nil
}
