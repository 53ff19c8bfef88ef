package transfer

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/xgtwire"
)

// encodeArrow writes a whole IPC stream.
func encodeArrow(schema *arrow.Schema, batches ...arrow.RecordBatch) ([]byte, error) {
	var out bytes.Buffer
	writer := ipc.NewWriter(&out, ipc.WithSchema(schema))
	err := errors.Join(xgtwire.Each(xgtwire.Of(batches...), writer.Write), writer.Close())
	return out.Bytes(), err
}

func openArrow(stream []byte) (*ipc.Reader, error) {
	reader, err := ipc.NewReader(bytes.NewReader(stream), ipc.WithBodySizeLimit(xgtwire.MaxMessage), ipc.WithMetadataSizeLimit(xgtwire.MaxMessage))
	if err != nil {
		return nil, frame.Errorf(frame.ErrUsage, "that is not an Arrow IPC stream: %w", err)
	}
	return reader, nil
}

// decodeArrow yields the batches of a whole IPC stream.
func decodeArrow(stream []byte) xgtwire.Batches {
	return kit.Stream(func(emit func(arrow.RecordBatch) error) error {
		reader, err := openArrow(stream)
		if err != nil {
			return err
		}
		defer reader.Release()
		return xgtwire.Each(xgtwire.Checked(reader), emit)
	})
}
