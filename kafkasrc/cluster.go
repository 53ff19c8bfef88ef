package kafkasrc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/stall"
)

// Mechanisms lists the SASL mechanisms.
var Mechanisms = []string{"plain", "scram-sha-256", "scram-sha-512", "oauthbearer"}

const (
	// DefaultSessionTimeout is how long a group waits for a silent member.
	DefaultSessionTimeout = 10 * time.Second
	// patience is how long one request to the brokers may take.
	patience = 15 * time.Second
)

// Config says how to reach a cluster.
type Config struct {
	// Brokers are host:port of some of its brokers.
	Brokers []string
	// TLS is nil for brokers that do not encrypt.
	TLS *tls.Config
	// User and Password, or Token, are a SASL login.
	User, Password, Token string
	// Mechanism is one of [Mechanisms]. By default it is the first SCRAM that the broker takes.
	// Only over TLS is PLAIN tried too, and is a token sent.
	Mechanism      string
	SessionTimeout time.Duration
	// Registry has the schemas of messages in Avro.
	Registry Registry
}

// Cluster is a connection to Kafka. It is safe for concurrent use.
type Cluster struct {
	config  Config
	options []kgo.Opt
	client  *kgo.Client
	admin   *kadm.Client
	// registry is nil if there is none.
	registry *registry
}

// Open connects to a cluster. The caller closes it.
func Open(ctx context.Context, config Config) (c *Cluster, err error) {
	if len(config.Brokers) == 0 {
		return nil, frame.Errorf(frame.ErrUsage, "Kafka needs the address of a broker")
	}
	logins, err := config.logins()
	if err != nil {
		return nil, err
	}
	// A broker may offer a mechanism that this user has no password for, so each is tried by itself.
	for _, login := range logins {
		if c, err = open(ctx, config, login); !errors.Is(err, frame.ErrDenied) {
			break
		}
	}
	return c, err
}

func (c Config) logins() ([]sasl.Mechanism, error) {
	password := scram.Auth{User: c.User, Pass: c.Password}
	all := []sasl.Mechanism{
		plain.Auth{User: c.User, Pass: c.Password}.AsMechanism(), password.AsSha256Mechanism(), password.AsSha512Mechanism(),
		oauth.Auth{Token: c.Token}.AsMechanism(),
	}
	chosen := slices.Index(Mechanisms, strings.ToLower(c.Mechanism))
	switch {
	case c.Mechanism != "" && chosen < 0:
		return nil, frame.Errorf(frame.ErrUsage, "the SASL mechanism must be one of %s", strings.Join(Mechanisms, ", "))
	case c.Token != "" && c.Mechanism == "" && c.TLS == nil:
		return nil, frame.Errorf(frame.ErrUsage, "without TLS the network would see the token: use TLS, or ask for the mechanism oauthbearer")
	case c.Token != "" && c.Mechanism == "":
		return all[3:], nil
	case c.User == "" && c.Token == "" && c.Mechanism == "":
		return []sasl.Mechanism{nil}, nil
	case c.Password == "" && c.Token == "":
		return nil, frame.Errorf(frame.ErrDenied, "Kafka at %s: %w", c.Brokers[0], frame.ErrNoPassword)
	case chosen >= 0:
		return all[chosen : chosen+1], nil
	case c.TLS == nil: // PLAIN would show the password to the network
		return []sasl.Mechanism{all[2], all[1]}, nil
	}
	return []sasl.Mechanism{all[2], all[1], all[0]}, nil
}

func open(ctx context.Context, config Config, login sasl.Mechanism) (_ *Cluster, err error) {
	config.SessionTimeout = cmp.Or(config.SessionTimeout, DefaultSessionTimeout)
	c := &Cluster{config: config, options: []kgo.Opt{
		kgo.SeedBrokers(config.Brokers...), kgo.ClientID("graphferry"), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(time.Second), kgo.RetryTimeout(patience / 2),
	}}
	if config.Registry.URL != "" {
		if c.registry, err = config.Registry.open(); err != nil {
			return nil, err
		}
	}
	if config.TLS != nil {
		c.options = append(c.options, kgo.DialTLSConfig(config.TLS))
	}
	if login != nil {
		c.options = append(c.options, kgo.SASL(login))
	}
	if c.client, err = c.newClient(kgo.ProducerBatchMaxBytes(largestResponse/2), kgo.AllowIdempotentProduceCancellation()); err != nil {
		return nil, err
	}
	c.admin = kadm.NewClient(c.client)
	if err := c.ask(ctx, c.client.Ping); err != nil {
		c.client.Close()
		return nil, err
	}
	return c, nil
}

// largestResponse lets a message that is too large arrive, so that it can be set aside.
const largestResponse = 1 << 30

func (c *Cluster) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	sizes := []kgo.Opt{kgo.BrokerMaxReadBytes(largestResponse), kgo.BrokerMaxWriteBytes(largestResponse)}
	client, err := kgo.NewClient(slices.Concat(c.options, sizes, options)...)
	if err != nil {
		return nil, frame.Errorf(frame.ErrUsage, "Kafka: %w", err)
	}
	return client, nil
}

// Name is the cluster's first broker.
func (c *Cluster) Name() string { return "kafka://" + c.config.Brokers[0] }

// Close ends the connections. Consumers are closed first.
func (c *Cluster) Close() error {
	c.client.Close()
	return nil
}

// ask makes requests that are safe to repeat within the time limit, and explains their failure.
func (c *Cluster) ask(parent context.Context, requests func(context.Context) error) error {
	limit := stall.Brief(parent, patience)
	ctx, cancel := context.WithTimeout(parent, limit)
	defer cancel()
	for {
		err := requests(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("%w for %s", frame.ErrStalled, limit)
		}
		if refusal, _ := errors.AsType[*kerr.Error](err); !slices.Contains(moments, refusal) {
			return c.explain(parent, err)
		}
		select {
		case <-ctx.Done():
			return c.explain(parent, err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
