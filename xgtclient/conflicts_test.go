package xgtclient_test

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/frametest"
	"github.com/graphferry/graphferry/internal/app/server"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
	"github.com/graphferry/graphferry/proto/xgtpb"
)

var errConflict = xgtwire.Errorf(xgtpb.ErrorCodeEnum_TRANSACTION_ERROR, "another transaction was in the way")

// busy makes every other call of each kind meet a conflict, which graphferry's own server never has.
type busy struct {
	mu    sync.Mutex
	calls map[string]int
}

func (b *busy) conflicts(method string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls[path.Base(method)]++
	return b.calls[path.Base(method)]%2 == 1
}

func (b *busy) call(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	reply, err := any(&xgtpb.GetFramesMetadataResponse{}), errConflict
	if _, creates := request.(*xgtpb.CreateFrameRequest); !creates || !b.conflicts(info.FullMethod) {
		reply, err = handle(ctx, request)
	}
	if waited, is := reply.(*xgtpb.WaitJobsResponse); is && b.conflicts(info.FullMethod) {
		waited.JobStatus[0].Status = xgtpb.JobStatusEnum_ROLLBACK
	}
	return reply, err
}

func (b *busy) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if path.Base(info.FullMethod) == "Handshake" || !b.conflicts(info.FullMethod) {
		return handle(service, stream)
	}
	// An upload is taken to its last row first, but not committed.
	for data := new(flight.FlightData); info.IsClientStream && string(data.GetAppMetadata()) != xgtwire.EndMarker; {
		if err := stream.RecvMsg(data); err != nil {
			return err
		}
	}
	return errConflict
}

func TestWhatIsRolledBackIsTriedAgain(t *testing.T) {
	b := &busy{calls: map[string]int{}}
	client := connect(t, func(c *server.Config) {
		c.Options = append(c.Options, grpc.ChainUnaryInterceptor(b.call), grpc.ChainStreamInterceptor(b.stream))
	})
	copyInto(t, client, frametest.Movies())
	holds(t, client, frametest.Movies())
	job, err := client.RunJob(t.Context(), "RETURN 1", nil)
	if must(t, err); job.Rows != 1 {
		t.Errorf("the job has %d rows", job.Rows)
	}
	for _, method := range []string{"CreateFrame", "DoPut", "DoGet", "WaitJobs"} {
		if b.calls[method] < 2 {
			t.Errorf("%s met no conflict", method)
		}
	}
}

func TestAFrameThatAnEarlierAttemptCreatesLateIsTheLoadsOwn(t *testing.T) {
	var attempts atomic.Int32
	late := func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		if create, is := request.(*xgtpb.CreateFrameRequest); is && strings.HasSuffix(create.GetName(), "__Person") {
			if attempts.Add(1) == 1 {
				return nil, xgtwire.Errorf(xgtpb.ErrorCodeEnum_CONNECTION_ERROR, "the connection was cut")
			} else if _, err := handle(ctx, request); err != nil { // as the first attempt lands only now
				return nil, err
			}
		}
		return handle(ctx, request)
	}
	client := connect(t, func(c *server.Config) { c.Options = append(c.Options, grpc.ChainUnaryInterceptor(late)) })
	copyInto(t, client, frametest.Movies(), connector.Namespace("films"))
	if people, err := client.Count(t.Context(), "films", "Person"); err != nil || people == 0 || attempts.Load() != 2 {
		t.Errorf("got %d people after %d attempts, and %v", people, attempts.Load(), err)
	}
}

func TestAUserWithNoNamespaceRunsQueriesInNone(t *testing.T) {
	var chosen atomic.Value
	// graphferry's own server lists a namespace for each user, and xGT does not.
	without := func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		reply, err := handle(ctx, request)
		if listed, is := reply.(*xgtpb.GetNamespacesResponse); is {
			listed.NamespaceName = slices.DeleteFunc(listed.NamespaceName, func(name string) bool { return name != "films" })
		} else if choice, is := request.(*xgtpb.SetDefaultNamespaceRequest); is {
			chosen.Store(choice.GetDefaultNamespace())
		}
		return reply, err
	}
	client := connect(t, func(c *server.Config) { c.Options = append(c.Options, grpc.ChainUnaryInterceptor(without)) })
	copyInto(t, client, frametest.Movies(), connector.Namespace("films"))
	query := frame.Query{Language: frame.Cypher, Text: "MATCH (p:films__Person) RETURN count(*) > 0"}
	answer, err := client.Ask(t.Context(), "", query)
	must(t, err)
	var rows []any
	for row, err := range answer.Rows {
		must(t, err)
		rows = append(rows, row...)
	}
	if !slices.Equal(rows, []any{true}) || chosen.Load() != "" {
		t.Errorf("got %v, in the namespace %q", rows, chosen.Load())
	}
	_, err = client.Ask(t.Context(), "flims", query)
	frametest.Fails(t, err, frame.ErrNotFound, "films")
}
