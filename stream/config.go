package stream

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/stall"
	"github.com/graphferry/graphferry/journal"
)

// The defaults and limits of a stream.
const (
	DefaultBatchWait = 100 * time.Millisecond
	MaxBatchWait     = time.Hour
	// FewBad is how many bad messages a batch may always have. With more, they must be at most half of it.
	FewBad = 20
	// DefaultChanges is the size of a batch of a database's changed rows, where the target stages its loads.
	DefaultChanges = 100_000
)

// Config says how a stream runs. The zero value reads to the topics' present end, and stops at a bad message.
type Config struct {
	// Name tells the stream from others in the target. By default it comes from the topics.
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Follow goes on until the context ends, and waits out every outage.
	Follow bool `json:"follow,omitempty"`
	// Start is for the topics that the stream has not read before.
	Start journal.Start `json:"start,omitzero"`
	// Group is the consumer group. By default the first run names one, which later runs keep.
	Group string `json:"group,omitempty"`
	// AtLeastOnce accepts a target that is not [frame.Traits.Live], where a failure can double edges.
	AtLeastOnce bool `json:"at_least_once,omitempty"`
	// AcceptGap goes on even if messages that were not read are gone from Kafka.
	AcceptGap bool `json:"accept_gap,omitempty"`

	// A batch closes at BatchSize messages, at BatchBytes, or BatchWait after its first message.
	BatchSize  int           `json:"batch_size,omitempty"`
	BatchBytes int           `json:"batch_bytes,omitempty"`
	BatchWait  time.Duration `json:"batch_wait,omitempty"`
	// MaxRate caps the messages read in a second.
	MaxRate int `json:"max_rate,omitempty"`
	// Retries is how often a stream that does not follow is tried again without progress. Nil is [connector.DefaultRetries].
	Retries *int `json:"retries,omitempty"`

	AllowLoss []string `json:"allow_loss,omitempty"`

	// Bad messages go to DeadLetterTopic, or without one or if too large for it to DeadLetters, as the lines
	// of a rejects file. If that has a method Sync, it is called before their offsets are stored.
	DeadLetterTopic string    `json:"dead_letter_topic,omitempty"`
	DeadLetters     io.Writer `json:"-"`
	// MaxRejects is how many a run sets aside, or [connector.Unlimited]. Nil allows none, but
	// to a stream that follows or has a DeadLetterTopic, any number unless most of a batch is bad.
	MaxRejects *int64 `json:"max_rejects,omitempty"`

	// SourceNamespace, Tables and Exclude select the tables of a database, as for a copy.
	SourceNamespace string   `json:"source_namespace,omitempty"`
	Tables          []string `json:"tables,omitempty"`
	Exclude         []string `json:"exclude,omitempty"`
	// A stream of changes keeps the rows that it has read in a mirror, for which it needs Mirrors, such as store.Mirrors.
	// Whenever it compares all rows, that is a sync, with this Spool, MaxDeletes and Force.
	Mirrors    journal.OpenWorkspace `json:"-"`
	Spool      frame.OpenSpool       `json:"-"`
	MaxDeletes frame.DeleteLimit     `json:"max_deletes,omitempty"`
	Force      bool                  `json:"force,omitempty"`

	// Progress is told how the stream stands, after each batch and about every second. It should return quickly.
	Progress func(Status) `json:"-"`
}

// validName is what a stream's name must look like, as it becomes part of a group's.
var validName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,99}$`)

// Check refuses settings that make no sense for a stream of some topics.
func (c Config) Check(topics []string) error {
	switch {
	case c.Name != "" && !validName.MatchString(c.Name):
		return frame.Errorf(frame.ErrUsage, "a stream's name can have up to 100 letters, digits, dots, dashes and underscores")
	case c.BatchSize < 0 || c.BatchSize > connector.MaxBatchSize:
		return frame.Errorf(frame.ErrUsage, "the batch size must be 1 to %d", connector.MaxBatchSize)
	case c.BatchWait < 0 || c.BatchWait > MaxBatchWait:
		return frame.Errorf(frame.ErrUsage, "--batch-wait must be 0 to %s", MaxBatchWait)
	case c.BatchBytes < 0 || c.MaxRate < 0 || c.Retries != nil && *c.Retries < 0 || c.MaxRejects != nil && *c.MaxRejects < connector.Unlimited:
		return frame.Errorf(frame.ErrUsage, "--batch-bytes, --max-rate, --retries and --max-rejects cannot be negative")
	case slices.Contains(topics, c.DeadLetterTopic):
		return frame.Errorf(frame.ErrUsage, "the stream would read its own dead letters from topic %s", c.DeadLetterTopic)
	}
	_, err := kit.MostDeletes(c.MaxDeletes, 0)
	return err
}

func (c Config) retries() int {
	if c.Follow {
		return stall.ForEver
	}
	return *cmp.Or(c.Retries, new(connector.DefaultRetries))
}

func (c Config) limits() journal.Limits {
	limits := journal.Limits{
		Messages: cmp.Or(c.BatchSize, connector.DefaultBatchSize), Bytes: cmp.Or(c.BatchBytes, connector.DefaultBatchBytes), Wait: cmp.Or(c.BatchWait,
			DefaultBatchWait),
	}
	if c.MaxRate > 0 {
		limits.Messages = min(limits.Messages, max(1, c.MaxRate/10)) // small steps keep the rate even
	}
	return limits
}

// Status is how a running stream stands.
type Status struct {
	Name  string `json:"name"`
	Group string `json:"group"`
	// Partitions counts this process's share. Lag counts their offsets that are not yet in the target.
	Partitions int   `json:"partitions"`
	Lag        int64 `json:"lag"`
	// Messages accounts for those of that share since the stream began, in all runs: each is written or rejected.
	Messages frame.Counts `json:"messages"`
	// Loading says that all rows of a database are being read and compared, and Loaded counts those read so far.
	// Its messages are its changed rows.
	Loading bool  `json:"loading,omitempty"`
	Loaded  int64 `json:"loaded,omitempty"`
	// Rate is the messages a second, of late.
	Rate float64 `json:"rate"`
	// Outage is what the stream is waiting out, and Pause when it tries again.
	Outage error         `json:"-"`
	Pause  time.Duration `json:"-"`
	// LastReject is where this run's last bad message was, and what was wrong with it.
	LastReject string `json:"last_reject,omitempty"`
	// Notes are all that this run has had to tell.
	Notes []string `json:"notes,omitempty"`
}

// Report is what one run did. Its frames count no rejects: a bad message gives no rows.
type Report struct {
	connector.Report
	Stream   string       `json:"stream"`
	Messages frame.Counts `json:"messages"`
}
