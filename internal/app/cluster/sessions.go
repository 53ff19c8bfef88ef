package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/model"
)

// idleLimit is how long a worker keeps the endpoints of a run that neither ends nor gives it work.
const idleLimit = 15 * time.Minute

// sessions keeps a run's endpoints open from one step to the next. Besides time, that
// saves what a source holds for all its parts, such as PostgreSQL's snapshot.
type sessions struct {
	shared string
	opener endpoint.Opener
	log    *slog.Logger

	mu   sync.Mutex
	open map[string]*session
}

type session struct {
	// The mutex of sessions guards these.
	users int
	used  time.Time

	opening  sync.Mutex
	transfer *connector.Shared
	from, to endpoint.Endpoint
}

// use does work on a run's transfer.
func (all *sessions) use(ctx context.Context, run string, work func(*connector.Shared) error) error {
	s := all.count(run, 1)
	defer all.count(run, -1)
	if err := all.connect(ctx, s, run); err != nil {
		return err
	}
	return work(s.transfer)
}

func (all *sessions) count(run string, users int) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open[run] == nil {
		all.open[run] = &session{}
	}
	s := all.open[run]
	s.users, s.used = s.users+users, time.Now()
	return s
}

func (all *sessions) connect(ctx context.Context, s *session, run string) error {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.transfer != nil {
		return nil
	}
	f := folderOf(all.shared, run)
	r, err := f.request()
	if err != nil {
		return err
	}
	if all.opener.IsStore(r.Target) {
		return frame.Errorf(frame.ErrUnsupported,
			"only one process at a time can write to a store: run graphferry serve on it and copy to its xgt:// address, or copy without --temporal")
	}
	access := endpoint.Write
	if r.DryRun {
		access = endpoint.Preview
	}
	if s.from, s.to, err = all.opener.OpenPair(ctx, r.Source, r.Target, access); err != nil {
		return err
	}
	if s.transfer, err = all.transfer(s, f, r); err != nil {
		s.transfer = nil
		return errors.Join(err, s.from.Close(), s.to.Close())
	}
	return nil
}

func (all *sessions) transfer(s *session, f folder, r Request) (*connector.Shared, error) {
	source, sourceErr := s.from.Source()
	target, targetErr := s.to.Sink()
	options, err := r.options(s.from, s.to)
	if err := errors.Join(sourceErr, targetErr, err); err != nil {
		return nil, err
	}
	if r.ModelFile != "" {
		m, err := model.Parse(r.ModelFile, []byte(r.Model))
		if err != nil {
			return nil, err
		}
		source = m.Source(source)
	}
	return connector.NewShared(f.transfer(r), source, target, append(options,
		connector.Spool(all.opener.Spool()),
		connector.Progress(func(event connector.Event) {
			if again, is := event.(connector.Retrying); is {
				all.log.Warn("trying again", "copy", r.ID(), "error", again.Err)
			}
		}))...)
}

// sweep closes the sessions that no step uses, if their runs have ended or they were last used before a time.
func (all *sessions) sweep(before time.Time) {
	var idle []*session
	all.mu.Lock()
	for run, s := range all.open {
		if s.users == 0 && (s.used.Before(before) || folderOf(all.shared, run).ended()) {
			idle = append(idle, s)
			delete(all.open, run)
		}
	}
	all.mu.Unlock()
	for _, s := range idle {
		if s.transfer != nil {
			_, _ = s.from.Close(), s.to.Close() // no step is left to tell
		}
	}
}
