package pages

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kgo"
	"mvdan.cc/sh/v3/interp"
)

// standIn does for the pages what a server's own tool would, as the tests' servers come without those. It prints nothing.
func (s *servers) standIn(name string) func(context.Context, []string) error {
	return map[string]func(context.Context, []string) error{
		"cypher-shell":              s.cypherShell,
		"kafka-topics.sh":           s.kafkaTopics,
		"kafka-console-producer.sh": s.kafkaProducer,
	}[name]
}

func readInput(ctx context.Context) (string, error) {
	input := interp.HandlerCtx(ctx).Stdin
	if file, isFile := input.(*os.File); input == nil || isFile && file == nil {
		return "", errors.New("it has no input")
	}
	text, err := io.ReadAll(input)
	return string(text), err
}

func (s *servers) cypherShell(ctx context.Context, args []string) (err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	file := flags.StringP("file", "f", "", "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	statements := flags.Arg(0)
	if *file != "" {
		var text []byte
		text, err = os.ReadFile(filepath.Join(interp.HandlerCtx(ctx).Dir, *file))
		statements = string(text)
	} else if statements == "" {
		statements, err = readInput(ctx)
	}
	for statement := range strings.SplitSeq(statements, ";\n") {
		if err == nil && strings.TrimSpace(statement) != "" {
			_, err = s.neo4j.Run(ctx, statement, nil)
		}
	}
	return err
}

// kafkaFlags parses the flags that both of Kafka's tools have, beside those in the set, and returns the topic.
func (s *servers) kafkaFlags(flags *pflag.FlagSet, args []string) (string, error) {
	broker, topic := flags.String("bootstrap-server", "", ""), flags.String("topic", "", "")
	if err := flags.Parse(args); err != nil {
		return "", err
	}
	if s.kafka == nil || *broker == "" || *topic == "" {
		return "", errors.New("it needs --bootstrap-server localhost:9092 and --topic")
	}
	return *topic, nil
}

func (s *servers) createTopic(ctx context.Context, topic string, partitions int) error {
	s.topics[topic] = partitions
	return s.kafka.CreateTopic(ctx, topic, partitions)
}

func (s *servers) kafkaTopics(ctx context.Context, args []string) error {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Bool("create", false, "")
	partitions := flags.Int("partitions", 1, "")
	topic, err := s.kafkaFlags(flags, args)
	if err != nil {
		return err
	}
	return s.createTopic(ctx, topic, *partitions)
}

// kafkaProducer sends each line to the first partition. Like a broker with the default settings, it creates a topic that is not there.
func (s *servers) kafkaProducer(ctx context.Context, args []string) error {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	properties := flags.StringToString("reader-property", nil, "")
	topic, err := s.kafkaFlags(flags, args)
	if err == nil && s.topics[topic] == 0 {
		err = s.createTopic(ctx, topic, 1)
	}
	input, inputErr := readInput(ctx)
	if err := errors.Join(err, inputErr); err != nil {
		return err
	}
	separator, given := (*properties)["key.separator"]
	if !given {
		separator = "\t"
	}
	var records []*kgo.Record
	for _, line := range splitLines(input) {
		record := &kgo.Record{Topic: topic, Value: []byte(line)}
		if key, value, _ := strings.Cut(line, separator); (*properties)["parse.key"] == "true" {
			record.Key, record.Value = []byte(key), []byte(value)
		}
		if marker, given := (*properties)["null.marker"]; given && string(record.Value) == marker {
			record.Value = nil
		}
		records = append(records, record)
	}
	return s.kafka.Client.ProduceSync(ctx, records...).FirstErr()
}
