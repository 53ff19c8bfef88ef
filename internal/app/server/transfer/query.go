package transfer

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/app/server/jobs"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/proto/transferpb"
	"github.com/graphferry/graphferry/store"
)

// messageBytes is about the size of a message of rows. With its last row, most fit the 4 MiB that gRPC's clients take by default.
const messageBytes = 2 << 20

// Query streams its rows as they are computed, so the server keeps none.
func (s *Service) Query(r *transferpb.QueryRequest, stream grpc.ServerStreamingServer[transferpb.QueryResponse]) error {
	query, err := givenQuery(r.GetQuery())
	if err != nil {
		return err
	}
	return s.run(stream.Context(), jobs.Query, query.Text, func(ctx context.Context, job *jobs.Job) (jobs.Outcome, error) {
		from, err := s.open(ctx, r.GetEndpoint(), endpoint.Read)
		if err != nil {
			return jobs.Outcome{}, err
		}
		defer from.close()
		if err := from.refuseSQL(r.GetQuery(), nil); err != nil {
			return jobs.Outcome{}, err
		}
		a := &answerer{
			from: from, namespace: cmp.Or(r.GetNamespace(), from.Namespace), query: query, job: job.Status().ID, send: xgtwire.Until(ctx, stream.Send),
		}
		switch aStore, isStore := from.Closer.(*store.Store); {
		case r.GetJson():
			err = a.asJSON(ctx)
		case isStore && query.Language == frame.SQL:
			err = aStore.RunSQL(ctx, a.namespace, query, func(schema *arrow.Schema, batches xgtwire.Batches) error {
				return a.asArrow(schema, nil, batches)
			})
		case isStore:
			err = a.fromStore(ctx, aStore)
		default:
			err = a.fromSource(ctx)
		}
		return jobs.Outcome{Rows: a.rows}, err
	})
}

// givenQuery is the query of a call that cannot do without one.
func givenQuery(statement *transferpb.Statement) (frame.Query, error) {
	query, err := queryOf(statement)
	if err == nil && query.Text == "" {
		err = frame.Errorf(frame.ErrUsage, "the query is empty")
	}
	return query, err
}

// answerer sends the answer to one query.
type answerer struct {
	from      opened
	namespace string
	query     frame.Query
	job       uint64
	send      func(*transferpb.QueryResponse) error
	rows      int64
}

func (a *answerer) asJSON(ctx context.Context) error {
	asker, err := a.from.Asker()
	if err != nil {
		return err
	}
	answer, err := asker.Ask(ctx, a.namespace, a.query)
	if err != nil {
		return err
	}
	return a.sendJSON(answer)
}

func (a *answerer) sendJSON(answer frame.Answer) error {
	defer answer.Close()
	message, size := &transferpb.QueryResponse{JobId: a.job, Columns: answer.Columns, Hints: answer.Hints}, 0
	for row, err := range answer.Rows {
		if err != nil {
			return err
		}
		text := string(value.AppendJSON(nil, row))
		if message.JsonRows, size, a.rows = append(message.JsonRows, text), size+len(text), a.rows+1; size >= messageBytes {
			if err := a.send(message); err != nil {
				return err
			}
			message, size = &transferpb.QueryResponse{}, 0
		}
	}
	return a.send(message)
}

func (a *answerer) fromStore(ctx context.Context, s *store.Store) error {
	job, err := s.RunJob(ctx, a.query.Text, a.query.Params, store.InNamespace(a.namespace))
	if err != nil {
		return err
	}
	defer job.Close()
	if job.Into == nil {
		return a.asArrow(job.Frame.Schema(), job.Hints, job.Batches)
	}
	f, row := job.Into.Summary()
	builder := kit.NewBuilder(memory.DefaultAllocator, f)
	defer builder.Release()
	err = builder.Append(row)
	summary := builder.Batch()
	defer summary.Release()
	return errors.Join(err, a.asArrow(f.Schema(), job.Hints, xgtwire.Of(summary)))
}

func (a *answerer) fromSource(ctx context.Context) error {
	source, err := a.from.Source()
	if err != nil {
		return err
	}
	sel := frame.Selection{Namespace: a.namespace, Query: a.query, VisibleOnly: true} // a hint tells of what is hidden
	scan := frame.Scan{Selection: sel, BatchRows: connector.DefaultBatchSize, BatchBytes: messageBytes, Parallel: 1}
	if scan.Frames, err = source.Frames(ctx, scan.Selection); err != nil || len(scan.Frames) != 1 {
		return cmp.Or(err, frame.Errorf(frame.ErrUnsupported, "the query returns a graph, not a table: return properties, or transfer its result"))
	}
	parts, err := source.Split(ctx, scan)
	if err != nil {
		return err
	}
	return a.asArrow(scan.Frames[0].Schema(), scan.Frames[0].Notes, kit.Stream(func(emit func(arrow.RecordBatch) error) error {
		for _, part := range parts {
			for chunk, err := range source.Read(ctx, scan, part, nil) {
				if len(chunk.Rejects) > 0 {
					err = frame.Errorf(frame.ErrData, "%s: %s", chunk.Rejects[0].Origin, chunk.Rejects[0].Reason)
				}
				for i := 0; err == nil && i < len(chunk.Batches); i++ {
					err = emit(chunk.Batches[i].Rows)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	}))
}

func (a *answerer) asArrow(schema *arrow.Schema, hints []string, batches xgtwire.Batches) error {
	var columns []string
	for _, field := range schema.Fields() {
		columns = append(columns, field.Name)
	}
	empty, err := encodeArrow(schema)
	if err == nil {
		err = a.send(&transferpb.QueryResponse{JobId: a.job, Columns: columns, Hints: hints, Arrow: empty})
	}
	if err != nil {
		return err
	}
	return xgtwire.Each(kit.Rebatch(xgtwire.Projected(batches, schema, nil), xgtwire.BatchRows, messageBytes), func(batch arrow.RecordBatch) error {
		encoded, err := encodeArrow(schema, batch)
		if a.rows += batch.NumRows(); err != nil {
			return err
		}
		return a.send(&transferpb.QueryResponse{Arrow: encoded})
	})
}
