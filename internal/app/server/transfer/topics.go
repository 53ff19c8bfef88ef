package transfer

import (
	"context"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/proto/transferpb"
	"github.com/graphferry/graphferry/stream"
)

// The fields of a request that go with a stream.
var (
	topicSelection = strings.Fields("model tables")
	topicOptions   = strings.Fields("namespace mode max_rejects allow_loss batch_size batch_bytes max_rate retries resumable resume")
)

// isStream holds for Kafka through a model into a target that can be added to. A plain copy would add the same edges each time.
func (p pair) isStream() bool {
	_, notKafka := p.from.Kafka()
	return notKafka == nil && p.model != nil && slices.Contains(p.target.Traits().Modes, frame.Append)
}

// catchUp reads a model's topics to their present end, from the offsets that the target holds, as the command's copy does.
func (p pair) catchUp(ctx context.Context, m *transferpb.TransferRequest, deadLetters io.Writer) (connector.Report, error) {
	r, selection := p.request, proto.CloneOf(m.GetSelection())
	if r.Selection.Query.Text == "" && len(r.Selection.Query.Params) == 0 {
		selection.Query = nil
	}
	unfit := slices.Concat(fieldsBeside(selection, topicSelection), fieldsBeside(m.GetOptions(), topicOptions))
	if mode := m.GetOptions().GetMode(); mode != "" && mode != string(frame.Append) {
		unfit = append(unfit, "mode")
	}
	if len(unfit) > 0 {
		return connector.Report{}, frame.Errorf(frame.ErrUsage, "%s cannot be used with a stream, which adds what its model makes of each message",
			unfit[0])
	}
	cluster, err := p.from.Kafka()
	if err == nil && len(r.Selection.Tables) > 0 {
		p.model, err = p.model.Only(r.Selection.Tables...)
	}
	if err != nil {
		return connector.Report{}, err
	}
	report, err := stream.Run(ctx, cluster, p.model, p.target, stream.Config{
		Namespace: r.Plan.Namespace, AllowLoss: r.AllowLoss, MaxRejects: &r.MaxRejects, DeadLetters: deadLetters,
		BatchSize: r.BatchSize, BatchBytes: r.BatchBytes, MaxRate: r.MaxRate, Retries: &r.Retries,
	})
	return report.Report, err
}

// fieldsBeside lists the fields that a message has set, other than some.
func fieldsBeside(message proto.Message, known []string) (others []string) {
	message.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if name := string(field.Name()); !slices.Contains(known, name) {
			others = append(others, name)
		}
		return true
	})
	slices.Sort(others)
	return others
}
