package cluster

import (
	"cmp"
	"context"
	"io"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/durable"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// End records how a run has ended, and reports whether that was well.
func (s *steps) End(ctx context.Context, e ending) (well bool, err error) {
	f := folderOf(s.sessions.shared, e.Run)
	err = s.guard(ctx, e.Run, "ending", nil, func() error {
		r, err := f.request()
		if err != nil {
			return err
		}
		o, recorded, err := durable.Read[outcome](f.outcomeFile())
		if err == nil && !recorded {
			o, err = s.outcome(ctx, f, r, e)
			if err = cmp.Or(err, gatherRejects(f, r), ctx.Err()); err == nil {
				err = durable.Share(f.outcomeFile(), o)
			}
		}
		if well = o.Failure == nil; err != nil || o.Failure.Is(connector.ErrResumable) {
			return err
		}
		return connector.ForgetParts(f.transfer(r))
	})
	return well, err
}

func (s *steps) outcome(ctx context.Context, f folder, r Request, e ending) (o outcome, err error) {
	switch report, committed, err := connector.SharedReport(f.transfer(r)); {
	case committed: // even if the copy was cancelled meanwhile
		report.Retries = e.Done.Retries
		return outcome{Report: &report}, err
	case err != nil || e.Phase == finished:
		return o, cmp.Or(err, frame.Errorf(frame.ErrUnavailable, "the shared folder does not show the report of the commit"))
	}
	if whole, found, _ := durable.Read[*failure](f.failureFile(e.Step)); found {
		e.Cause = whole
	}
	if e.Cause != nil && e.Phase == preparing && r.Resumes == "" {
		return outcome{Failure: e.Cause}, nil
	}
	err = s.sessions.use(ctx, e.Run, func(t *connector.Shared) (err error) {
		if e.Cause == nil {
			o.Preview = new(connector.Preview)
			*o.Preview, err = t.DryRun(ctx)
		} else {
			o.Failure = failureOf(t.Leave(ctx, e.Cause, !e.Cause.Is(ErrCancelled)))
		}
		return err
	})
	if err != nil && e.Cause != nil {
		err = frame.Errorf(connector.ErrResumable, "%w\nNothing was cleaned up: %s", e.Cause, err.Error())
	}
	if err != nil {
		o = outcome{Failure: failureOf(err)}
	}
	return o, nil
}

// gatherRejects leaves a file if there are any.
func gatherRejects(f folder, r Request) error {
	if r.Rejects == "" {
		return nil
	}
	return durable.In(string(f), func(ctx context.Context, fsys filesys.FS) error {
		size, err := fsys.Extend(ctx, f.rejectsFile(), 0, durable.SharedFile, func(w io.Writer) error {
			return connector.SharedRejects(f.transfer(r), w)
		})
		if err == nil && size == 0 {
			return fsys.Remove(ctx, f.rejectsFile())
		}
		return err
	})
}
