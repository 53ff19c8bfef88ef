// Package endpoint turns the text that users write for a database, store or file
// into its back end, so that a program takes the same URLs and paths as the command.
// It is the one package that knows all back ends.
//
// No error here repeats text that may hold a password.
package endpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
)

// kinds are tried in order.
var kinds = []kind{neo4jKind, xgtKind, kafkaKind, postgresKind, mySQLKind, odbcKind, importKind, apocKind, graphMLKind, storeKind, filesKind}

// kind is one sort of endpoint.
type kind struct {
	// written shows users how to write it.
	written string
	matches func(text string) bool
	// path tells where the path starts in the text of a kind that has one.
	path func(text string) int
	open func(ctx context.Context, o Opener, spec Spec, access Access) (Endpoint, error)
	// secrets are the variables that may also be read from files.
	secrets []string
}

// Access is what an endpoint is opened for.
type Access int

// The kinds of access.
const (
	Read Access = iota
	Write
	// Preview opens a target for a dry run: nothing is created or changed.
	Preview
	// Change is Write for a graph that must be there already: no store is created.
	Change
)

// Spec is an endpoint as written, with the login that a saved endpoint adds.
type Spec struct{ Text, User, Password, Token string }

// Opener opens endpoints. The zero value takes logins from the environment, and never asks for one.
type Opener struct {
	// Env looks a variable up. Nil is the process's environment.
	Env func(name string) (string, bool)
	// Prompt asks the user for a secret. It is nil where nobody can answer.
	Prompt func(question string) (string, error)
	// SavedFile is the YAML file that has the endpoints written as @name.
	SavedFile string
	// Saved, if it is not nil, has them instead. Their files of secrets are still found from the folder of SavedFile.
	Saved Saved
	// Memory, MaxSpill and TempDir are for stores. Zero values are the store's defaults.
	Memory, MaxSpill int64
	TempDir          string
	// LockWait is how long to wait for a store that another process has open. Zero is the default, and less is not at all.
	LockWait time.Duration
	// OnLocked is told when such a wait begins.
	OnLocked func(path, holder string)
}

func (o Opener) env(name string) string {
	text, _ := o.lookUp(name)
	return text
}

func (o Opener) lookUp(name string) (string, bool) {
	if o.Env == nil {
		return os.LookupEnv(name)
	} else if text, set := o.Env(name); set {
		return text, true
	}
	return "", false
}

// Endpoint is an open back end.
type Endpoint struct {
	io.Closer
	// Kind is what messages call it, such as "Neo4j".
	Kind string
	// Namespace is the one that the text names, if any.
	Namespace string
}

// Asker is a back end that runs queries.
type Asker interface {
	Ask(ctx context.Context, namespace string, query frame.Query) (frame.Answer, error)
}

// GraphAsker is a back end whose answers may hold whole nodes and relationships.
type GraphAsker interface {
	AskGraph(ctx context.Context, namespace string, query frame.Query) (frame.GraphAnswer, error)
}

// Source is the endpoint as somewhere to read from.
func (e Endpoint) Source() (frame.Source, error) {
	return as[frame.Source](e, "be read: it can only be a target")
}

// Sink is the endpoint as somewhere to write to.
func (e Endpoint) Sink() (frame.Sink, error) {
	return as[frame.Sink](e, "be written to: it can only be a source")
}

// Asker is the endpoint as something to query.
func (e Endpoint) Asker() (Asker, error) {
	return as[Asker](e, "be queried: copy the data to a .duckdb file, and query that")
}

// GraphAsker is the endpoint as something to query for a picture.
func (e Endpoint) GraphAsker() (GraphAsker, error) {
	return as[GraphAsker](e, "give the nodes and relationships for a picture: copy its graph to a .duckdb file, and query that")
}

func as[T any](e Endpoint, ability string) (T, error) {
	backend, ok := e.Closer.(T)
	if !ok {
		return backend, frame.Errorf(frame.ErrUnsupported, "%s cannot %s", e.Kind, ability)
	}
	return backend, nil
}

// Open is [Opener.Open] with the defaults.
func Open(ctx context.Context, text string, access Access) (Endpoint, error) {
	return Opener{}.Open(ctx, text, access)
}

// Copy is [Opener.Copy] with the defaults.
func Copy(ctx context.Context, source, target string, options ...connector.Option) (connector.Report, error) {
	return Opener{}.Copy(ctx, source, target, options...)
}

// Copy opens two endpoints, and does what graphferry copy does: it gives the transfer a spool, and the namespaces that the endpoints name.
func (o Opener) Copy(ctx context.Context, sourceText, targetText string, options ...connector.Option) (connector.Report, error) {
	from, to, err := o.OpenPair(ctx, sourceText, targetText, Write)
	if err != nil {
		return connector.Report{}, err
	}
	defer from.Close()
	defer to.Close()
	source, sourceErr := from.Source()
	target, targetErr := to.Sink()
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return connector.Report{}, err
	}
	own := []connector.Option{connector.Spool(o.Spool()), connector.SourceNamespace(from.Namespace), connector.Namespace(to.Namespace)}
	return connector.Copy(ctx, source, target, append(own, options...)...)
}

// Open opens an endpoint, which the caller closes.
func (o Opener) Open(ctx context.Context, text string, access Access) (Endpoint, error) {
	spec, k, err := o.resolve(text)
	if err == nil {
		o, err = o.WithSecrets(secretsOf(k, spec.Text)...)
	}
	if err != nil {
		return Endpoint{}, err
	}
	return k.open(ctx, o, spec, access)
}

// OpenPair opens a source, and then a target. The caller closes both.
func (o Opener) OpenPair(ctx context.Context, sourceText, targetText string, access Access) (source, target Endpoint, err error) {
	_, _, sourceErr := o.resolve(sourceText)
	_, _, targetErr := o.resolve(targetText)
	if err := errors.Join(wrap("the source", sourceErr), wrap("the target", targetErr)); err != nil {
		return source, target, err
	}
	if o.SameStore(sourceText, targetText) { // which cannot be open twice
		target, err = o.Open(ctx, targetText, access)
		return target, target, err
	}
	if source, err = o.Open(ctx, sourceText, Read); err != nil {
		return source, target, err
	}
	if target, err = o.Open(ctx, targetText, access); err != nil {
		return source, target, errors.Join(err, source.Close())
	}
	return source, target, nil
}

func wrap(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}

func (o Opener) resolve(text string) (spec Spec, k kind, err error) {
	spec = Spec{Text: text}
	var name string
	if strings.HasPrefix(text, "@") {
		name = text[1:]
		if spec, err = o.saved(name); err != nil {
			return spec, k, err
		}
	}
	for _, k := range kinds {
		if k.matches(spec.Text) {
			return spec, k, nil
		}
	}
	return spec, k, unknown(spec.Text, name)
}
