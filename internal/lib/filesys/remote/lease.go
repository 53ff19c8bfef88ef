package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// A lock is an object that is written only if there is none, and that its holder writes anew several times in each term.
// One that has stayed the same for a whole term is taken over. Each process counts on its own clock, so those need not agree.
var leaseTerm = 20 * time.Second

const folderLock = ".graphferry-lock"

type lease struct {
	spot
	holder string

	mu sync.Mutex
	// tag is that of the object as it was last written, and is empty until the lease is held.
	tag     string
	writes  int
	renewed time.Time
}

func (b *bucket) Lock(ctx context.Context, name string, work func() error) error {
	if strings.HasSuffix(name, "/") {
		name = filesys.Join(name, folderLock)
	}
	s, err := b.spot(name)
	if err != nil {
		return err
	}
	l := &lease{spot: s, holder: b.id + "-" + rand.Text()}
	b.leases.Store(l.holder, l)
	defer b.leases.Delete(l.holder)
	if err := b.acquire(ctx, l); err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx) // as work may go on after that
	defer l.release(lasting)
	defer l.keepRenewing(lasting)()
	return work()
}

func (b *bucket) acquire(ctx context.Context, l *lease) error {
	var seen string
	var since time.Time
	for when, pause := absent, 10*time.Millisecond; ; pause = min(2*pause, time.Second/4) {
		if when != whatever {
			// A write that is cancelled may still arrive, and leave a lock that nobody releases.
			if err := l.take(context.WithoutCancel(ctx), when); !errors.Is(err, errStale) {
				return err
			}
		}
		holder, tag, err := l.holderNow(ctx)
		if tag != seen {
			seen, since = tag, time.Now()
		}
		_, isHeld := b.leases.Load(holder)
		switch when = whatever; {
		case errors.Is(err, fs.ErrNotExist):
			when = absent
		case err != nil:
			return err
		case time.Since(since) >= leaseTerm, strings.HasPrefix(holder, b.id) && !isHeld: // the second could not be released
			when = condition(tag)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (l *lease) holderNow(ctx context.Context) (holder, tag string, err error) {
	text, tag, err := l.read(ctx)
	holder, _, _ = strings.Cut(string(text), " ")
	return holder, tag, err
}

// take is not under the mutex while it waits for the server, so that it keeps no other lock's work waiting.
func (l *lease) take(ctx context.Context, when condition) error {
	started := time.Now()
	tag, err := l.write(ctx, when)
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.tag, l.renewed = tag, started
	}
	return err
}

// write fails with errStale if the object is another's, or is gone.
func (l *lease) write(ctx context.Context, when condition) (tag string, err error) {
	l.writes++ // as S3's tag changes only with the content
	text := fmt.Appendln(nil, l.holder, l.writes)
	tag, err = try(ctx, l.name, func() (string, error) { return l.put(ctx, l.key, text, when) })
	if !errors.Is(err, errStale) && !errors.Is(err, fs.ErrNotExist) {
		return tag, err
	}
	// An earlier write may have arrived, though its answer did not.
	switch now, tag, err := l.read(ctx); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case string(now) == string(text):
		return tag, nil
	case strings.HasPrefix(string(now), l.holder) && condition(tag) != when:
		return l.write(ctx, condition(tag))
	}
	return "", errStale
}

// confirm renews a lease that is older than some time. It fails if that is no longer held.
func (l *lease) confirm(ctx context.Context, age time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if slept := now.Round(0).Sub(l.renewed); l.tag == "" || max(now.Sub(l.renewed), slept) < age { // only the wall clock counts a machine's sleep
		return nil
	}
	tag, err := l.write(ctx, condition(l.tag))
	if errors.Is(err, errStale) {
		return frame.Errorf(frame.ErrUnavailable, "the lock %s has gone to another process, as this one was silent for %s", l.name, leaseTerm)
	} else if err == nil {
		l.tag, l.renewed = tag, now
	}
	return err
}

// confirmLeases leaves a write half a term to arrive in.
func (b *bucket) confirmLeases(ctx context.Context) error {
	for _, l := range b.leases.Range {
		if err := l.(*lease).confirm(ctx, leaseTerm/2); err != nil {
			return err
		}
	}
	return nil
}

func (l *lease) keepRenewing(ctx context.Context) (stop func()) {
	stopped, ticker := make(chan struct{}), time.NewTicker(leaseTerm/5)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				_ = l.confirm(ctx, 0) // the next change finds out
			}
		}
	})
	return func() {
		ticker.Stop()
		close(stopped)
		renewing.Wait()
	}
}

// release leaves a lock that it cannot remove to run out.
func (l *lease) release(ctx context.Context) {
	_ = do(ctx, l.name, func() error {
		if err := l.confirm(ctx, leaseTerm/2); err != nil {
			return errStale
		}
		err := l.remove(ctx, l.key)
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.renewed = (time.Time{}); err == nil { // if it was removed all the same, the next try must not remove another's
			l.tag = ""
		}
		return err
	})
}
