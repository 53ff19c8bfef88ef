package kafkasrc

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/schemas"
	"github.com/graphferry/graphferry/internal/lib/stall"
	"github.com/graphferry/graphferry/journal"
)

// Registry says how to reach a schema registry that has Confluent's interface.
type Registry struct {
	// URL has no login in it. Without one there is no registry.
	URL string
	// TLS is nil for the system's authorities.
	TLS *tls.Config
	// User and Password, or Token, are sent only over HTTPS or to this machine.
	User, Password, Token string
}

// registry keeps the schemas that it has fetched, as an ID never gets another.
type registry struct {
	client *sr.Client
	name   string
	mu     sync.Mutex
	known  map[int]written
}

// written says how the messages with some ID are: in Avro, or with no schema in JSON, unless they cannot be read.
type written struct {
	schema  *schemas.Schema
	refusal error
}

const (
	// headerBytes are a zero and the schema's ID.
	headerBytes = 5
	// mostSchemas are kept at once, and mostReferences followed from one.
	mostSchemas, mostReferences = 10_000, 1000
)

func (r Registry) open() (*registry, error) {
	u, err := url.Parse(r.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return nil, frame.Errorf(frame.ErrUsage,
			"write the schema registry as https://host:8081, and put its login in SCHEMA_REGISTRY_USERNAME and SCHEMA_REGISTRY_PASSWORD")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = r.TLS
	options := []sr.ClientOpt{sr.URLs(r.URL), sr.UserAgent("graphferry"), sr.HTTPClient(&http.Client{Transport: transport})}
	switch local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback(); {
	case r.Password+r.Token != "" && u.Scheme != "https" && !local:
		return nil, frame.Errorf(frame.ErrUsage, "without TLS the network would see the login of the schema registry: write it with https://")
	case r.Token != "":
		options = append(options, sr.BearerToken(r.Token))
	case r.Password != "":
		options = append(options, sr.BasicAuth(r.User, r.Password))
	}
	transport.DisableKeepAlives = true // as it is seldom asked, and nothing is then left to close
	client, err := sr.NewClient(options...)
	return &registry{client: client, name: "the schema registry at " + u.Host, known: map[int]written{}}, err
}

func schemaID(data []byte) (int, bool) {
	if len(data) < headerBytes || data[0] != 0 {
		return 0, false
	}
	return int(binary.BigEndian.Uint32(data[1:])), true
}

// decode reads the messages that name a schema. It fails only if the registry does.
func (r *registry) decode(ctx context.Context, messages []journal.Message) error {
	if r == nil {
		return nil
	}
	met := map[int]written{} // which also has those that the registry lacks, as it may have them later
	read := func(data []byte) (text []byte, w written, err error) {
		id, _ := schemaID(data)
		w, known := met[id]
		if !known {
			w, err = r.find(ctx, id)
			met[id] = w
		}
		if text = data[headerBytes:]; w.schema != nil {
			text, w.refusal = w.schema.Decode(text)
		}
		return text, w, err
	}
	for i, m := range messages {
		_, named := schemaID(m.Value)
		if !named && !m.Tombstone() || len(m.Value) > journal.MaxMessageBytes {
			continue
		}
		decoded := &journal.Decoded{}
		if messages[i].Decoded = decoded; named {
			text, w, err := read(m.Value)
			if decoded.Value, decoded.Schema, decoded.Err = text, w.schema, w.refusal; err != nil {
				return err
			}
		}
		if id, named := schemaID(m.Key); named && id != 0 { // a key may as well be a number of eight bytes
			if text, w, err := read(m.Key); err != nil {
				return err
			} else if w.refusal == nil {
				decoded.Key = text
			}
		}
	}
	return nil
}

func (r *registry) find(parent context.Context, id int) (written, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w, known := r.known[id]; known {
		return w, nil
	}
	ctx, cancel := context.WithTimeout(parent, stall.Brief(parent, patience))
	defer cancel()
	var texts []string
	schema, err := r.client.SchemaByID(ctx, id)
	if err == nil && schema.Type == sr.TypeAvro {
		err = r.gather(ctx, schema, map[sr.SchemaReference]bool{}, &texts)
	}
	var w written
	switch answer, _ := errors.AsType[*sr.ResponseError](err); {
	case answer != nil && answer.ErrorCode/100 == http.StatusNotFound:
		return written{refusal: fmt.Errorf("%s lacks its schema, number %d, or one that this refers to", r.name, id)}, nil
	case err != nil:
		return w, r.explain(parent, answer, err)
	case schema.Type == sr.TypeProtobuf:
		w.refusal = errors.New("it is in Protobuf, and only Avro and JSON are read")
	case schema.Type == sr.TypeAvro:
		if w.schema, err = schemas.ParseAvro(texts...); err != nil {
			w.refusal = fmt.Errorf("its schema, number %d, is not Avro: %w", id, err)
		}
	}
	if len(r.known) >= mostSchemas {
		clear(r.known)
	}
	r.known[id] = w
	return w, nil
}

// gather lists a schema after those that it refers to.
func (r *registry) gather(ctx context.Context, schema sr.Schema, seen map[sr.SchemaReference]bool, texts *[]string) error {
	for _, reference := range schema.References {
		if reference.Name = ""; seen[reference] || len(seen) >= mostReferences {
			continue
		}
		seen[reference] = true
		other, err := r.client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), reference.Subject, reference.Version)
		if err == nil {
			err = r.gather(ctx, other.Schema, seen, texts)
		}
		if err != nil {
			return err
		}
	}
	*texts = append(*texts, schema.Schema)
	return nil
}

func (r *registry) explain(ctx context.Context, answer *sr.ResponseError, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case is[*tls.CertificateVerificationError](err):
		return frame.Errorf(frame.ErrDenied, "%s has a certificate that is not trusted, so name its authority with registry_ca=FILE: %w", r.name, err)
	case answer == nil:
		return frame.Errorf(frame.ErrUnavailable, "%s does not answer: %w", r.name, err)
	case answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden:
		return frame.Errorf(frame.ErrDenied, "%s refuses the login: set SCHEMA_REGISTRY_USERNAME and SCHEMA_REGISTRY_PASSWORD, "+
			"or SCHEMA_REGISTRY_TOKEN", r.name)
	case answer.StatusCode >= http.StatusInternalServerError || answer.StatusCode == http.StatusTooManyRequests:
		return frame.Errorf(frame.ErrUnavailable, "%s answers with the status %d", r.name, answer.StatusCode)
	}
	return frame.Errorf(frame.ErrUsage, "%s answers with the status %d: see whether that is its address", r.name, answer.StatusCode)
}
