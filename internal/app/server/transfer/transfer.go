package transfer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/server/jobs"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/proto/transferpb"
)

func (s *Service) Plan(ctx context.Context, r *transferpb.TransferRequest) (reply *transferpb.PlanResponse, err error) {
	err = s.run(ctx, jobs.Query, "plan "+s.route(r), func(ctx context.Context, _ *jobs.Job) (jobs.Outcome, error) {
		return jobs.Outcome{}, s.between(ctx, r, endpoint.Preview, func(p pair) error {
			if p.isStream() {
				return frame.Errorf(frame.ErrUsage, "topics that go through a model are read as a stream, which has no plan: preview the stream")
			}
			preview, err := connector.DryRun(ctx, p.source, p.target, p.options...)
			if err == nil {
				reply, err = recast[*transferpb.PlanResponse](preview)
			}
			return err
		})
	})
	return reply, err
}

func (s *Service) Transfer(r *transferpb.TransferRequest, stream grpc.ServerStreamingServer[transferpb.TransferEvent]) error {
	work := func(ctx context.Context, out events) (report connector.Report, err error) {
		err = s.between(ctx, r, endpoint.Write, func(p pair) error {
			// A caller that went away during the commit will ask again, and must not get its rows twice.
			callerIsThere := connector.Tell(func(connector.Report) error { return stream.Context().Err() })
			switch options := slices.Concat(p.options, out.options(r.GetOptions())); {
			case r.GetSchemaOnly():
				err = s.createSchemas(ctx, r, p.source, options)
			case p.isStream():
				report, err = p.catchUp(ctx, r, out)
			default:
				report, err = connector.Copy(ctx, p.source, p.target, append(options, callerIsThere)...)
			}
			return err
		})
		return report, err
	}
	return s.report(stream.Context(), jobs.Transfer, s.route(r), stream.Send, work)
}

func (s *Service) createSchemas(ctx context.Context, r *transferpb.TransferRequest, source frame.Source, options []connector.Option) error {
	if !s.isServed(r.GetTarget()) {
		return frame.Errorf(frame.ErrUsage, "a schema without its rows can only be created in the server's store")
	}
	schemas, err := connector.Describe(ctx, source, options...)
	if err != nil {
		return err
	}
	return connector.New(s.Store, source, options...).CreateXGTSchemas(ctx, schemas)
}

func (s *Service) route(r *transferpb.TransferRequest) string {
	return s.shown(r.GetSource()) + " to " + s.shown(r.GetTarget())
}

// pair is the two sides of a transfer, and the options of the request between them.
type pair struct {
	selected
	target  frame.Sink
	options []connector.Option
}

// between opens the two sides of a transfer for work.
func (s *Service) between(ctx context.Context, r *transferpb.TransferRequest, mode endpoint.Access, work func(pair) error) error {
	if !s.Trusted && r.GetSource() != "" && r.GetTarget() != "" {
		return frame.Errorf(frame.ErrUsage, "the source or the target must be the served store")
	}
	// A store cannot be open twice, so one that is on both sides is opened as the target.
	sourceMode, oneStore := endpoint.Read, s.Trusted && s.Opener.SameStore(r.GetSource(), r.GetTarget())
	if oneStore {
		sourceMode = mode
	}
	in, err := s.openSource(ctx, r.GetSource(), sourceMode, r.GetSelection(), r.GetOptions())
	if err != nil {
		return err
	}
	defer in.from.close()
	if _, notKafka := in.from.Kafka(); notKafka == nil && in.model != nil && !s.Trusted {
		return frame.Errorf(frame.ErrUsage, "a transfer from Kafka keeps no offsets, so each run would add the same edges again: create a stream")
	}
	to := in.from
	if !oneStore {
		if to, err = s.open(ctx, r.GetTarget(), mode); err != nil {
			return err
		}
		defer to.close()
	}
	target, err := to.Sink()
	if err != nil {
		return err
	}
	in.request.Plan.Namespace = cmp.Or(in.request.Plan.Namespace, to.Namespace)
	return work(pair{in, target, []connector.Option{connector.With(in.request), connector.Spool(s.Opener.Spool())}})
}

// report runs a copy as a job, and sends its events.
func (s *Service) report(ctx context.Context, kind jobs.Kind, description string, send func(*transferpb.TransferEvent) error,
	work func(context.Context, events) (connector.Report, error),
) error {
	var sending sync.Mutex
	inTurn := func(event *transferpb.TransferEvent) error {
		sending.Lock()
		defer sending.Unlock()
		return send(event)
	}
	var report *transferpb.Report
	err := s.run(ctx, kind, description, func(ctx context.Context, job *jobs.Job) (jobs.Outcome, error) {
		out := events(xgtwire.Until(ctx, inTurn))
		if err := out(&transferpb.TransferEvent{Event: &transferpb.TransferEvent_JobId{JobId: job.Status().ID}}); err != nil {
			return jobs.Outcome{}, err
		}
		done, err := work(ctx, out)
		if err == nil {
			report, err = recast[*transferpb.Report](done)
		}
		return jobs.Outcome{Rows: done.Total().Written + done.Total().Merged + done.Total().Changed}, err
	})
	if err != nil {
		return err
	}
	return inTurn(&transferpb.TransferEvent{Event: &transferpb.TransferEvent_Report{Report: report}})
}

// events sends a transfer's events.
type events func(*transferpb.TransferEvent) error

// options make a copy tell of its progress and its rejected rows.
func (send events) options(o *transferpb.Options) []connector.Option {
	return []connector.Option{connector.Progress(send.progress), connector.Rejects(send, o.GetMaxRejects())}
}

// Write sends the line of a rejected row.
func (send events) Write(line []byte) (int, error) {
	return len(line), send(&transferpb.TransferEvent{Event: &transferpb.TransferEvent_Reject{Reject: strings.TrimSuffix(string(line), "\n")}})
}

func (send events) progress(event connector.Event) {
	sent := &transferpb.TransferEvent{}
	switch event := event.(type) {
	case connector.Checking:
		sent.Event = &transferpb.TransferEvent_Phase{Phase: transferpb.Phase_PHASE_CHECKING}
	case connector.Committing:
		sent.Event = &transferpb.TransferEvent_Phase{Phase: transferpb.Phase_PHASE_COMMITTING}
	case connector.Planned:
		plan, _ := recast[*transferpb.Plan](event.Plan) // a plan is plain data
		sent.Event = &transferpb.TransferEvent_Planned{Planned: plan}
	case connector.Copied:
		sent.Event = &transferpb.TransferEvent_Copied{Copied: &transferpb.Rows{Frame: event.Frame, Rows: event.Rows}}
	case connector.Delivered:
		sent.Event = &transferpb.TransferEvent_Delivered{Delivered: &transferpb.Rows{Frame: event.Frame, Rows: event.Rows}}
	case connector.Retrying:
		sent.Event = &transferpb.TransferEvent_Retrying{Retrying: &transferpb.Retrying{Error: event.Err.Error(), Pause: durationpb.New(event.Pause)}}
	default:
		return
	}
	_ = send(sent) // which fails only once the transfer is cancelled
}
