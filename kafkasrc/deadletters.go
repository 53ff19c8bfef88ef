package kafkasrc

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// DeadLetter is a message that was set aside.
type DeadLetter struct {
	Message
	Reason string
}

// SendDeadLetters writes messages to a topic as they were, with further headers: graphferry.reason,
// graphferry.topic, graphferry.partition, graphferry.offset and graphferry.time. It returns those that are too large for the topic.
func (c *Cluster) SendDeadLetters(ctx context.Context, topic string, letters []DeadLetter) (tooLarge []DeadLetter, err error) {
	records := make([]*kgo.Record, len(letters))
	for i, letter := range letters {
		header := func(name string, v any) kgo.RecordHeader {
			return kgo.RecordHeader{Key: "graphferry." + name, Value: fmt.Append(nil, v)}
		}
		// The record's own time is now, so that retention does not delete an old message at once.
		records[i] = &kgo.Record{Topic: topic, Key: letter.Key, Value: letter.Value, Headers: append(slices.Clip(letter.Headers), header("reason", letter.Reason),
			header("topic", letter.Topic), header("partition", letter.Partition), header("offset", letter.Offset), header("time", letter.Timestamp.UnixMilli()))}
	}
	// The broker limits the size of a batch, by default to 1 MB, which a larger message has to itself.
	for len(records) > 0 {
		count, bytes := 1, len(records[0].Value)
		for ; count < min(len(records), 200) && bytes+len(records[count].Value) < 256<<10; count++ {
			bytes += len(records[count].Value)
		}
		err := c.ask(ctx, func(ctx context.Context) error { return c.client.ProduceSync(ctx, records[:count]...).FirstErr() })
		if errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) {
			tooLarge = append(tooLarge, letters[:count]...)
		} else if err != nil {
			return nil, fmt.Errorf("sending dead letters to topic %s: %w", topic, err)
		}
		records, letters = records[count:], letters[count:]
	}
	return tooLarge, nil
}
