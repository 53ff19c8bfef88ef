package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/kafkasrc"
)

const kafkaScheme, kafkaSecureScheme = "kafka://", "kafka+s://"

var kafkaKind = kind{
	secrets: []string{"KAFKA_PASSWORD", "KAFKA_TOKEN", "SCHEMA_REGISTRY_PASSWORD", "SCHEMA_REGISTRY_TOKEN"},
	written: "kafka://broker:9092",
	matches: func(text string) bool {
		return strings.HasPrefix(text, kafkaScheme) || strings.HasPrefix(text, kafkaSecureScheme)
	},
	open: func(ctx context.Context, o Opener, spec Spec, _ Access) (Endpoint, error) {
		config, err := o.kafkaConfig(spec)
		if err != nil {
			return Endpoint{}, err
		}
		cluster, err := withPrompt(o, config.Password, "KAFKA_PASSWORD", fmt.Sprintf("Password of %s at %s: ", config.User, config.Brokers[0]),
			func(password string) (*kafkasrc.Cluster, error) {
				config.Password = password
				return kafkasrc.Open(ctx, config)
			})
		if errors.Is(err, frame.ErrUnavailable) && !errors.Is(err, syscall.ECONNREFUSED) {
			err = fmt.Errorf("%w\nA broker that wants TLS is written with %s, and one that wants SASL needs a user", err, kafkaSecureScheme)
		}
		return Endpoint{Closer: cluster, Kind: "Kafka"}, err
	},
}

// Kafka is the endpoint as a cluster, if it is one.
func (e Endpoint) Kafka() (*kafkasrc.Cluster, error) {
	return as[*kafkasrc.Cluster](e, "be the source of a stream, as Kafka, PostgreSQL and MySQL can")
}

func (o Opener) kafkaConfig(spec Spec) (config kafkasrc.Config, err error) {
	if at := strings.Index(spec.Text, "registry=http"); at >= 0 && strings.Contains(spec.Text[at:], "@") {
		return config, frame.Errorf(frame.ErrUsage, "give the login of a schema registry in SCHEMA_REGISTRY_USERNAME and SCHEMA_REGISTRY_PASSWORD")
	}
	user, password, rest := cutLogin(strings.TrimPrefix(strings.TrimPrefix(spec.Text, kafkaScheme), kafkaSecureScheme))
	config = kafkasrc.Config{User: cmp.Or(user, spec.User, o.env("KAFKA_USERNAME")), Password: cmp.Or(password, spec.Password), Token: spec.Token}
	if config.Password == "" && config.Token == "" {
		config.Password, config.Token = o.env("KAFKA_PASSWORD"), o.env("KAFKA_TOKEN")
	}
	hosts, query, _ := strings.Cut(rest, "?")
	for host := range strings.SplitSeq(strings.TrimSuffix(hosts, "/"), ",") {
		u, err := url.Parse(kafkaScheme + host)
		if err != nil || u.Hostname() == "" || u.Path != "" {
			return config, frame.Errorf(frame.ErrUsage,
				"the URL is not of the form kafka://user@broker:9092,other:9092; topics are named by the model, or by --tables")
		}
		config.Brokers = append(config.Brokers, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "9092")))
	}
	options, err := url.ParseQuery(query)
	if err != nil {
		return config, frame.Errorf(frame.ErrUsage, "in the options of a Kafka URL, write %% and ; as %%25 and %%3B")
	}
	if options.Has("registry") {
		if config.Registry, err = o.registryOf(options); err != nil {
			return config, err
		}
	}
	config.TLS, err = tlsOf(spec.Text, kafkaSecureScheme, options)
	for _, name := range slices.Sorted(maps.Keys(options)) {
		err = cmp.Or(err, setKafkaOption(&config, name, options.Get(name)))
	}
	return config, err
}

// registryOf takes the options for a schema registry out of a URL's.
func (o Opener) registryOf(options url.Values) (r kafkasrc.Registry, err error) {
	r = kafkasrc.Registry{
		URL: options.Get("registry"), User: o.env("SCHEMA_REGISTRY_USERNAME"),
		Password: o.env("SCHEMA_REGISTRY_PASSWORD"), Token: o.env("SCHEMA_REGISTRY_TOKEN"),
	}
	if options.Del("registry"); r.URL == "" {
		return r, frame.Errorf(frame.ErrUsage, "the option registry is an address such as https://host:8081")
	}
	own := url.Values{}
	for _, name := range tlsOptions {
		if values, given := options["registry_"+name]; given {
			own[name] = values
			options.Del("registry_" + name)
		}
	}
	if len(own) > 0 && !strings.HasPrefix(r.URL, "https://") {
		return r, frame.Errorf(frame.ErrUsage, "the registry's certificates are for TLS: write it with https://")
	} else if len(own) > 0 {
		r.TLS, err = clientTLS(own)
	}
	return r, err
}

func setKafkaOption(config *kafkasrc.Config, name, text string) (err error) {
	switch name {
	case "sasl":
		config.Mechanism = text
	case "session_timeout":
		if config.SessionTimeout, err = time.ParseDuration(text); err != nil {
			return frame.Errorf(frame.ErrUsage, "the option session_timeout is a time such as 30s")
		}
	default:
		return frame.Errorf(frame.ErrUsage, "the options of a Kafka URL are ca, cert, key, server_name, sasl, session_timeout and registry, "+
			"and with that registry_ca, registry_cert, registry_key and registry_server_name")
	}
	return nil
}
