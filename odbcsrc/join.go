package odbcsrc

import (
	"context"
	"fmt"

	"github.com/graphferry/graphferry/frame"
)

// Sharing says that the database merges a model's rows, in the transaction that publishes them.
func (db *DB) Sharing() frame.Sharing { return frame.Sharing{Merges: true} }

// checkShared refuses what the database could not settle by itself.
func (db *DB) checkShared(plan frame.Plan) error {
	refuse := func(format string, args ...any) error {
		return frame.Errorf(frame.ErrUnsupported, "several machines cannot make this load: %s. Copy on one machine", fmt.Sprintf(format, args...))
	}
	if !db.transactions {
		return refuse("%s has no transactions, so a batch could be written twice", db.dialect.Title)
	}
	for _, f := range plan.Frames {
		if _, vary := f.LabelsColumn(); f.Partial && vary {
			return refuse("the model gives the vertices of %q different labels, which %s cannot merge", f.Name, db.dialect.Title)
		}
		if err := db.checkLatest(f); err != nil {
			return refuse("%s", err)
		}
	}
	return nil
}

// Join attaches to an unfinished load, beside other processes.
func (db *DB) Join(ctx context.Context, plan frame.Plan, reject func(frame.Reject) error) (frame.Load, error) {
	l := db.newLoad(plan)
	l.reject = reject
	err := l.write(ctx, func(s session) error {
		c, err := s.catalog(plan.Namespace)
		if err != nil {
			return err
		}
		stored, _, err := l.readHead(s, c)
		switch {
		case err != nil:
			return err
		case stored == nil:
			return errGone
		case stored.Receipt != nil:
			return nil
		}
		p, err := s.arrange(l.plan, c)
		if err != nil {
			return err
		}
		l.targets = p.targets
		return l.checkStaged(*stored, l.targets)
	})
	if err != nil {
		return nil, err
	}
	return joinedLoad{l}, nil
}

type joinedLoad struct{ *load }

// Close does not mark the load as abandoned.
func (l joinedLoad) Close() error {
	l.ended.Store(true)
	return nil
}
