package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/stall"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/model"
)

// longestPause is between two tries during an outage.
const longestPause = 5 * time.Second

// stream is one run. A reader maps each batch while a writer stores the one before.
type stream struct {
	Config
	log    journal.Log
	model  *model.Model
	target frame.Sink
	// inLog says that the target keeps no offsets, so the group's count.
	inLog bool
	// memo is the target's if the stream is known there.
	memo     memo
	known    bool
	consumer journal.Consumer
	// subscription is what the consumer was made with.
	subscription journal.Subscription

	reader
	writer
	teller
}

// Run reads the model's topics into the target, from the offsets that the target holds. Whether
// or not it fails, the report says what it did, and running it again loses and doubles nothing.
//
// If an input has "changes", it keeps the graph equal to the rows that the topics leave, and needs [Config.Mirrors] and [Config.Spool].
func Run(ctx context.Context, log journal.Log, m *model.Model, target frame.Sink, config Config) (Report, error) {
	s, err := newStream(log, m, target, config)
	var runner interface {
		run(context.Context) error
		report(time.Duration) Report
	} = s
	if err == nil && m.HasChanges() {
		runner, err = newKeeper(s)
	}
	if err != nil {
		return Report{}, err
	}
	if s.DeadLetters == nil && s.DeadLetterTopic == "" && s.rejectLimit() != 0 {
		return Report{}, frame.Errorf(frame.ErrUsage, "bad messages need somewhere to go: set Config.DeadLetters or Config.DeadLetterTopic")
	}
	started := time.Now()
	err = runner.run(ctx)
	s.close(ctx)
	if errors.Is(err, journal.ErrGap) {
		err = fmt.Errorf("%w\nTo go on with the messages that are there, add --accept-gap", err)
	}
	return runner.report(time.Since(started)), err
}

// WaitOut repeats work for as long as a server is away, and tells of each failure. It is for work
// that opens a stream's endpoints and then follows: [Run] waits only for those that are open.
func WaitOut(ctx context.Context, work func() error, tell func(outage error, pause time.Duration)) error {
	var last error
	err := patience(stall.ForEver, tell).Do(ctx, func(func()) error { last = work(); return last })
	if errors.Is(last, frame.ErrUnavailable) {
		return err
	}
	return last // which stands even if the context has ended, since that is how a stream stops
}

func patience(retries int, tell func(outage error, pause time.Duration)) stall.Retry {
	return stall.Retry{Retries: retries, First: connector.DefaultPause, Longest: longestPause, Tell: tell}
}

func newStream(log journal.Log, m *model.Model, target frame.Sink, config Config) (*stream, error) {
	s := &stream{Config: config, log: log, model: m.OfTopics(), target: target, writer: newWriter()}
	s.progress, s.measured.at = config.Progress, time.Now()
	switch {
	case m.HasChanges() && (!target.Traits().Live || len(target.Traits().Ops) == 0):
		return nil, frame.Errorf(frame.ErrUnsupported, "%s cannot change or delete single rows, so it cannot take a topic's changes: "+
			"stream them into a store, and copy from there", target.Traits().Name)
	case target.Traits().Live:
	case !slices.Contains(target.Traits().Modes, frame.Append):
		return nil, frame.Errorf(frame.ErrUnsupported, "a stream cannot add to %s", target.Traits().Name)
	case !config.AtLeastOnce:
		return nil, frame.Errorf(frame.ErrUnsupported, "%s cannot store offsets in the transaction of their messages, "+
			"so a failure could add edges twice: accept that with --at-least-once", target.Traits().Name)
	default:
		s.inLog = true
	}
	return s, config.Check(s.model.Tables())
}

// run starts again from the target's offsets after each outage, and each change of its share.
func (s *stream) run(ctx context.Context) error {
	return patience(s.retries(), s.noteOutage).Do(ctx, func(progressed func()) error {
		for {
			before := s.writes
			err := s.session(ctx)
			if s.writes > before {
				progressed()
			}
			if errors.Is(err, journal.ErrEnd) {
				return nil
			} else if ctx.Err() != nil || !errors.Is(err, journal.ErrReassigned) {
				return err
			}
		}
	})
}

func (s *stream) noteOutage(outage error, pause time.Duration) {
	s.retried, s.suspect = s.retried+1, true
	s.tellOutage(outage, pause)
}

// session claims this process's partitions, and copies them until something is in the way.
func (s *stream) session(ctx context.Context) error {
	if s.fenced {
		if err := s.rejoin(ctx); err != nil {
			return err
		}
	}
	if s.consumer == nil {
		if err := s.subscribe(ctx); err != nil {
			return err
		}
	}
	own, err := s.consumer.Partitions(ctx)
	if err == nil {
		err = s.claim(ctx, own)
	}
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	ready := make(chan mapped)
	var ended error
	group.Go(func() error {
		defer close(ready)
		ended = s.read(ctx, ready) // which must not cancel the write of the last batch
		return nil
	})
	group.Go(func() error {
		for batch := range ready {
			if err := s.store(ctx, batch); err != nil {
				return err
			}
		}
		return ended
	})
	return group.Wait()
}

// rejoin leaves a group that is not the stored one: processes that create a stream at the same moment each name their own.
func (s *stream) rejoin(ctx context.Context) error {
	if err := s.recall(ctx); err != nil {
		return err
	}
	if s.fenced = false; s.consumer != nil && s.subscription.Group != s.memo.Group {
		s.consumer.Close()
		s.consumer = nil
	}
	return nil
}

func (s *stream) subscribe(ctx context.Context) error {
	var err error
	if s.feed == nil {
		err = s.identify(ctx)
	}
	if err == nil && s.DeadLetterTopic != "" {
		_, err = s.log.Extents(ctx, s.DeadLetterTopic)
	}
	if err == nil {
		// The plan is stored at once, so that the start holds even if no message comes in this run.
		err = s.open(ctx, s.mapping)
	}
	if err != nil {
		return err
	}
	s.subscription = journal.Subscription{
		Topics: s.model.Tables(), Group: s.memo.Group, Follow: s.Follow, AcceptGap: s.AcceptGap,
		Shared: !s.inLog && !s.target.Traits().Exclusive,
	}
	s.consumer, err = s.log.Subscribe(ctx, s.subscription)
	return err
}

func (s *stream) close(ctx context.Context) {
	if s.consumer != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		s.mirror(ctx)
		s.consumer.Close()
	}
	s.closeFeed()
}

func (s *stream) report(elapsed time.Duration) Report {
	report := Report{Stream: s.status.Name, Messages: s.done[messagesTally], Report: connector.Report{
		Namespace: s.plan.Namespace, Mode: frame.Append, Notes: s.status.Notes, Losses: s.losses, Retries: s.retried, Seconds: elapsed.Seconds(),
	}}
	for _, f := range s.plan.Frames {
		report.Frames = append(report.Frames, connector.FrameReport{Name: f.Name, Kind: f.Kind, Counts: s.done[f.Name], Notes: f.Notes})
	}
	return report
}
