package transfer

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/proto/transferpb"
)

// opened is an endpoint, which the caller closes.
type opened struct {
	endpoint.Endpoint
	close func()
	// takesSQL says that the caller may send SQL even if it is a store.
	takesSQL bool
}

// isServed reports whether a caller means the served store, whose file must not be opened a second time.
func (s *Service) isServed(name string) bool {
	return name == "" || s.Trusted && s.Opener.SameStore(name, s.Store.Name())
}

// open opens an endpoint of the server's, or any for a trusted caller. With no name it gives the store.
func (s *Service) open(ctx context.Context, name string, mode endpoint.Access) (opened, error) {
	if s.isServed(name) {
		return opened{endpoint.Endpoint{Closer: s.Store, Kind: "the store"}, func() {}, s.Trusted}, nil
	}
	open := s.Opener.OpenNamed
	if s.Trusted {
		open = s.Opener.Open
	}
	e, err := open(ctx, name, mode)
	return opened{e, func() { _ = e.Close() }, s.Trusted}, err // what was written is committed by then
}

// refuseSQL keeps callers' SQL from any store, where it could read the server's files and settings.
func (o opened) refuseSQL(query *transferpb.Statement, conditions map[string]string) error {
	if sink, err := o.Sink(); err == nil && !o.takesSQL && sink.Traits().LocalSQL && (query.GetSql() || len(conditions) > 0) {
		return frame.Errorf(frame.ErrDenied, "the server does not accept SQL for a store, as a query or as a condition: select with a Cypher query")
	}
	return nil
}

// model finds one of the server's models, or loads the file that a trusted caller names. With no name it is nil.
func (s *Service) model(name string) (*model.Model, error) {
	switch named := s.Models[name]; {
	case named != nil || name == "":
		return named, nil
	case s.Trusted:
		loaded, err := model.Load(name)
		if errors.Is(err, os.ErrNotExist) {
			err = frame.Errorf(frame.ErrNotFound, "the model: %w", err)
		}
		return loaded, err
	}
	return nil, kit.Unknown("model on the server", name, slices.Collect(maps.Keys(s.Models)))
}

// shown is an endpoint as the history of jobs has it.
func (s *Service) shown(name string) string {
	switch text := endpoint.WithoutPassword(name); {
	case name == "":
		return "the store"
	case slices.Contains(s.Opener.Saved.Names(), name):
		return "@" + name
	case !s.Trusted:
		return "an unknown endpoint"
	case endpoint.HasSecret(text):
		return "an endpoint with a login"
	default:
		return text
	}
}

// Masked hides any password that an error repeats of a trusted caller's text, as of a URL that was given in the place of a model.
func (s *Service) Masked(err error) error {
	if !s.Trusted {
		return err
	}
	return maskedError{err}
}

type maskedError struct{ error }

func (e maskedError) Error() string { return endpoint.Masked(e.error.Error()) }
func (e maskedError) Unwrap() error { return e.error }
