package xgtservice

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/protobuf/proto"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/app/server/jobs"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

// DoPut adds rows to a frame in one transaction, which commits at the end marker
// or when the client closes its side. A stream that is cut off leaves no rows.
func (s *Service) DoPut(stream flight.FlightService_DoPutServer) error {
	ctx := stream.Context()
	messages := &interruptible{ctx, stream}
	reader, err := flight.NewRecordReader(messages)
	if err != nil {
		return err
	}
	defer reader.Release()
	u := &upload{Service: s}
	if u.Upload, err = xgtwire.ParseUpload(reader.LatestFlightDescriptor().GetPath()); err != nil {
		return err
	}
	if u.into, err = s.find(ctx, xgtwire.FullName(u.Namespace, u.Frame)); err != nil {
		return err
	}
	spec := jobs.Spec{User: sessionOf(ctx).user, Namespace: u.into.namespace, Kind: jobs.Upload, Description: "insert into " + u.into.Name}
	ended := s.jobs.Run(ctx, spec, func(ctx context.Context, job *jobs.Job) (jobs.Outcome, error) {
		if messages.ctx = ctx; u.Progressive {
			if err := sendStatus(stream, job.Status()); err != nil {
				return jobs.Outcome{}, err
			}
		}
		return u.run(ctx, reader.Schema(), xgtwire.Checked(untilMarker{reader}))
	})
	if ended.Err != nil {
		return ended.Err
	}
	return sendStatus(stream, ended)
}

func sendStatus(stream flight.FlightService_DoPutServer, status jobs.Status) error {
	encoded, err := proto.Marshal(jobStatus(status))
	if err != nil {
		return err
	}
	return stream.Send(&flight.PutResult{AppMetadata: encoded})
}

// interruptible lets a job be cancelled while its client sends nothing.
type interruptible struct {
	ctx    context.Context
	stream flight.DataStreamReader
}

func (i *interruptible) Recv() (*flight.FlightData, error) {
	return xgtwire.Await(i.ctx, i.stream.Recv)
}

// untilMarker ends at the marker, after which the client waits with the stream open.
type untilMarker struct{ *flight.Reader }

func (r untilMarker) Next() bool {
	return r.Reader.Next() && (string(r.LatestAppMetadata()) != xgtwire.EndMarker || r.RecordBatch().NumRows() > 0)
}

// upload is one DoPut.
type upload struct {
	*Service
	xgtwire.Upload
	into    served
	outcome jobs.Outcome
	lines   int64 // rows that have come so far
}

func (u *upload) run(ctx context.Context, schema *arrow.Schema, batches xgtwire.Batches) (jobs.Outcome, error) {
	f := u.into.stored.Frame
	if slices.ContainsFunc(f.Columns, func(c frame.Column) bool { return c.Role == frame.ID }) {
		return u.outcome, frame.Errorf(frame.ErrUnsupported,
			"%s uses the ids of the transfer that made it, so rows cannot be inserted: add to it with the transfer service, or drop it",
			u.into.Name)
	}
	if u.RowFilter != "" {
		filtered, err := u.filterUpload(ctx, u.RowFilter, schema, batches)
		if err != nil {
			return u.outcome, err
		}
		defer filtered.Close()
		schema, batches = filtered.Frame.Schema(), filtered.Batches
	}
	sources, err := u.sources(schema)
	if err != nil {
		return u.outcome, err
	}
	plan := frame.Plan{
		ID: rand.Text(), Namespace: u.into.namespace, Mode: frame.Append, Origin: origin, Frames: []frame.Frame{f},
		OnDuplicate: u.OnDuplicate, OnMissing: cmp.Or(u.OnMissing, frame.MissingCreate),
	}
	stored, err := u.load(ctx, plan, u.rejectStaged, func(load frame.Load) error {
		return u.fill(ctx, load, kit.Rebatch(u.coerced(batches, sources), xgtwire.BatchRows, 4*xgtwire.BatchBytes))
	})
	u.outcome.Rows = stored.Counts[f.Name].Written
	return u.outcome, err
}

func (u *upload) fill(ctx context.Context, load frame.Load, batches xgtwire.Batches) error {
	name := u.into.stored.Name
	at, err := load.Claim(ctx, name)
	if err != nil {
		return err
	}
	err = xgtwire.Each(batches, func(batch arrow.RecordBatch) (err error) {
		chunk := frame.Chunk{Batches: []frame.Batch{{Frame: name, Rows: batch}}}
		at, err = load.Write(ctx, []frame.Cursor{at[0].After(chunk)}, chunk.Batches)
		return err
	})
	if err != nil {
		return err
	}
	// To append would bring back a frame that was dropped meanwhile.
	now, err := u.find(ctx, xgtwire.FullName(u.into.namespace, u.into.Name))
	if err == nil && !reflect.DeepEqual(now.stored.Frame, u.into.stored.Frame) {
		err = frame.Errorf(frame.ErrConflict, "%s was replaced during the upload", u.into.Name)
	}
	return err
}

// sources gives, for each of the frame's columns, the uploaded one that fills it, or -1.
func (u *upload) sources(schema *arrow.Schema) ([]int, error) {
	names, uploaded := u.into.ColumnNames(), make([]string, schema.NumFields())
	for i, field := range schema.Fields() {
		uploaded[i] = field.Name
	}
	if !u.Maps() && len(uploaded) != len(names) {
		return nil, xgtwire.Errorf(xgtpb.ErrorCodeEnum_IO_ERROR, "%s has %d columns, but the rows have %d", u.into.Name, len(names), len(uploaded))
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(u.ByName)), slices.Sorted(maps.Keys(u.ByIndex))) {
		if !slices.Contains(names, name) {
			return nil, kit.Unknown("column of "+u.into.Name, name, names)
		}
	}
	sources := make([]int, len(names))
	for i, name := range names {
		byName, named := u.ByName[name]
		byIndex, indexed := u.ByIndex[name]
		switch {
		case !u.Maps():
			sources[i] = i
		case named && !slices.Contains(uploaded, byName):
			return nil, kit.Unknown("uploaded column", byName, uploaded)
		case named:
			sources[i] = slices.Index(uploaded, byName)
		case indexed && byIndex >= int64(len(uploaded)):
			return nil, frame.Errorf(frame.ErrUsage, "the mapping names column %d, but the rows have %d", byIndex, len(uploaded))
		case indexed:
			sources[i] = int(byIndex)
		default:
			sources[i] = -1
		}
	}
	return sources, nil
}

// coerced gives the rows the frame's types, and sets aside those that have a value which cannot take its own.
func (u *upload) coerced(batches xgtwire.Batches, sources []int) xgtwire.Batches {
	mem, schema := memory.DefaultAllocator, u.into.Schema()
	return kit.Stream(func(emit func(arrow.RecordBatch) error) error {
		return xgtwire.Each(batches, func(batch arrow.RecordBatch) error {
			faults := map[int][]fault{}
			converted := xgtwire.Assemble(schema, batch.NumRows(), func(i int) arrow.Array {
				column := u.into.Columns[i]
				if sources[i] < 0 {
					return array.MakeArrayOfNull(mem, column.Type.Arrow(), int(batch.NumRows()))
				}
				return xgtwire.Convert(mem, batch.Column(sources[i]), column, func(row int, err error) {
					faults[row] = append(faults[row], fault{column.Name, err})
				})
			})
			defer converted.Release()
			defer func() { u.lines += batch.NumRows() }()
			return xgtwire.Each(xgtwire.Kept(xgtwire.Of(converted), func(_ arrow.RecordBatch, row int) (bool, error) {
				if faults[row] == nil {
					return true, nil
				}
				return false, u.rejectFaulty(batch, row, faults[row])
			}), emit)
		})
	})
}

// fault is a value that cannot take its column's type.
type fault struct {
	column string
	cause  error
}

// rejectFaulty gives a row's first fault. Like xGT, it gives both where both ends of an edge have one.
func (u *upload) rejectFaulty(batch arrow.RecordBatch, row int, faults []fault) error {
	ends := slices.Concat(u.into.Source.Columns, u.into.Target.Columns)
	told := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !slices.Contains(ends, f.column) })
	if len(told) < 2 {
		told = faults[:1]
	}
	values, _ := value.RowAt(batch, row)
	for _, f := range told {
		bad := xgtwire.IngestError{Reason: "column " + f.column + ": " + f.cause.Error(), Line: u.lines + int64(row), Row: xgtwire.RowText(values)}
		if err := u.reject(bad); err != nil {
			return err
		}
	}
	return nil
}

// rejectStaged takes a row with a bad key or end from the store, which does not know its line.
func (u *upload) rejectStaged(r frame.Reject) error {
	names := kit.Naming{}.Distinct(u.into.stored.Fields().Names())
	values := make([]any, len(names))
	for i, name := range names {
		values[i] = r.Row[name]
	}
	reason := strings.TrimSuffix(r.Reason, kit.DuplicateAdvice) // which is for the command line
	return u.reject(xgtwire.IngestError{Reason: reason, Line: -1, Row: xgtwire.RowText(values)})
}

func (u *upload) reject(bad xgtwire.IngestError) error {
	if !u.SuppressErrors {
		return xgtwire.Errorf(xgtpb.ErrorCodeEnum_IO_ERROR, "nothing was inserted into %s, for the row %.200s: %s", u.into.Name, bad.Row, bad.Reason)
	}
	if u.outcome.Rejected++; len(u.outcome.Rejects) < xgtwire.MaxIngestErrors {
		bad.Row = xgtwire.Abridged(bad.Row)
		u.outcome.Rejects = append(u.outcome.Rejects, bad.String())
	}
	return nil
}
