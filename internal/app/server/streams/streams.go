// Package streams keeps a server's named streams: it stores their definitions, and runs those that are started.
package streams

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/kafkasrc"
	"github.com/graphferry/graphferry/model"
	"github.com/graphferry/graphferry/store"
	"github.com/graphferry/graphferry/stream"
)

// Max is the most streams that a server keeps.
const Max = 100

// Definition is what a stream is created with.
type Definition struct {
	// Source names one of the server's endpoints. Model names one of its models, or else is what messages call ModelText.
	Source    string        `json:"source"`
	Model     string        `json:"model"`
	ModelText string        `json:"model_text,omitempty"`
	Config    stream.Config `json:"config"`
}

// saved is what the store keeps of a stream.
type saved struct {
	Definition
	// Started says that it runs whenever the server does.
	Started   bool          `json:"started,omitempty"`
	Status    stream.Status `json:"status,omitzero"`
	LastError string        `json:"last_error,omitempty"`
}

// Host is what a server lends its streams.
type Host struct {
	Store  *store.Store
	Opener endpoint.Opener
	Models map[string]*model.Model
	Log    *slog.Logger
	// Trusted lets a source be written as for the command, and not only as the name of one of Opener's.
	Trusted bool
}

// Registry has a server's streams.
type Registry struct {
	Host
	// changing lets one call at a time change the streams, and mu guards what they hold.
	changing, mu sync.Mutex
	streams      map[string]*entry
}

// Open reads the store's streams, and runs none.
func Open(ctx context.Context, host Host) (*Registry, error) {
	r := &Registry{Host: host, streams: map[string]*entry{}}
	texts, err := host.Store.SavedStreams(ctx)
	for name, text := range texts {
		e := &entry{Registry: r}
		if err := json.Unmarshal([]byte(text), &e.saved); err != nil {
			return nil, fmt.Errorf("the definition of the stream %s is damaged: %w", name, err)
		}
		r.streams[name] = e
	}
	return r, err
}

// Resume runs the streams that were started when the server last ran.
func (r *Registry) Resume(ctx context.Context) {
	r.changing.Lock()
	defer r.changing.Unlock()
	for _, e := range r.streams {
		if e.Started {
			e.launch(ctx, false)
		}
	}
}

// Close ends the streams, and leaves them to be resumed.
func (r *Registry) Close() {
	r.changing.Lock()
	defer r.changing.Unlock()
	var all sync.WaitGroup
	for _, e := range r.streams {
		all.Go(e.halt)
	}
	all.Wait()
}

func (r *Registry) modelOf(d Definition) (*model.Model, error) {
	if d.Model == "" && d.ModelText == "" {
		return nil, nil
	} else if d.ModelText != "" {
		return model.Parse(d.Model, []byte(d.ModelText))
	} else if m := r.Models[d.Model]; m != nil {
		return m, nil
	}
	return nil, kit.Unknown("model on the server", d.Model, slices.Collect(maps.Keys(r.Models)))
}

// DryRun shows what a stream's next messages would become.
func (r *Registry) DryRun(ctx context.Context, d Definition, sample int) (preview stream.Preview, err error) {
	if d.Config.Name == "" {
		return preview, frame.Errorf(frame.ErrUsage, "a stream needs a name")
	}
	d.Config.Follow = true
	err = r.with(ctx, d, func(from source) error {
		if from.db != nil {
			preview, err = stream.CheckChanges(ctx, from.db, from.model, r.Store, d.Config)
		} else {
			preview, err = stream.DryRun(ctx, from.cluster, from.model, r.Store, d.Config, sample)
		}
		return err
	})
	return preview, err
}

// source is a stream's, which is Kafka or a database. Only the second can do without a model.
type source struct {
	cluster *kafkasrc.Cluster
	db      journal.Database
	model   *model.Model
}

// with opens a stream's source for work.
func (r *Registry) with(ctx context.Context, d Definition, work func(source) error) error {
	m, err := r.modelOf(d)
	if err != nil {
		return err
	}
	open := r.Opener.OpenNamed
	if r.Trusted && r.Opener.IsStore(d.Source) { // which may be the served one, and must not be opened again
		return frame.Errorf(frame.ErrUsage, "a store cannot be the source of a stream")
	} else if r.Trusted {
		open = r.Opener.Open
	}
	from, err := open(ctx, d.Source, endpoint.Read)
	if err != nil {
		return err
	}
	defer from.Close()
	if db, err := from.Database(); err == nil {
		return work(source{db: db, model: m})
	}
	cluster, err := from.Kafka()
	switch {
	case err != nil:
		return err
	case m == nil:
		return frame.Errorf(frame.ErrUsage, "a stream of Kafka needs --model, which names its topics")
	case d.Config.SourceNamespace != "" || d.Config.Tables != nil:
		return frame.Errorf(frame.ErrUsage, "--source-namespace and --tables are for a database: the model names a stream's topics")
	}
	return work(source{cluster: cluster, model: m})
}

func (r *Registry) mirrors() journal.OpenWorkspace {
	return r.Opener.Mirrors(endpoint.Endpoint{Closer: r.Store}, "")
}

// Create adds a stream that is stopped, once a dry run has passed. With replace it
// may take the place of one that has its name, and keeps that one's offsets and state.
func (r *Registry) Create(ctx context.Context, d Definition, replace bool) error {
	if r.Trusted && endpoint.HasSecret(d.Source) {
		return frame.Errorf(frame.ErrUsage, "a stream's source is stored, so it cannot have a password: put that in the environment, or write @name")
	}
	if _, err := r.DryRun(ctx, d, 1); err != nil {
		return err
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	e := &entry{Registry: r, saved: saved{Definition: d}}
	switch old := r.streams[d.Config.Name]; {
	case old != nil && !replace:
		return frame.Errorf(frame.ErrExists, "there is a stream named %s: add --replace to change it, and keep its offsets", d.Config.Name)
	case old != nil && cmp.Or(old.Config.Namespace, store.DefaultNamespace) != cmp.Or(d.Config.Namespace, store.DefaultNamespace):
		return frame.Errorf(frame.ErrUsage, "the stream %s has its offsets in another namespace: drop it first", d.Config.Name)
	case old != nil:
		old.halt()
		e.Started, e.Status = old.Started, old.Status
	case len(r.streams) >= Max:
		return frame.Errorf(frame.ErrExhausted, "a server keeps at most %d streams", Max)
	}
	if err := e.save(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	r.streams[d.Config.Name] = e
	if r.mu.Unlock(); e.Started {
		e.launch(ctx, false)
	}
	return nil
}

// find gives the named stream, or with no name all.
func (r *Registry) find(name string) (found []*entry, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	names := slices.Sorted(maps.Keys(r.streams))
	for _, known := range names {
		if name == "" || name == known {
			found = append(found, r.streams[known])
		}
	}
	if name != "" && found == nil {
		err = kit.Unknown("stream", name, names)
	}
	return found, err
}

// change applies a change to the named stream, or with no name to all.
func (r *Registry) change(name string, apply func(*entry) error) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	found, err := r.find(name)
	for _, e := range found {
		err = errors.Join(err, apply(e))
	}
	return err
}

// Start runs a stream, or with no name all. It waits a little for each to read or to fail.
func (r *Registry) Start(ctx context.Context, name string, acceptGap bool) error {
	var launched []*run
	err := r.change(name, func(e *entry) error {
		if e.active() {
			return nil
		}
		e.update(func() { e.Started = true })
		err := e.save(ctx)
		if err == nil {
			launched = append(launched, e.launch(ctx, acceptGap))
		}
		return err
	})
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, one := range launched {
		select {
		case <-one.heard:
		case <-ctx.Done():
		}
	}
	return err
}

// Stop ends a stream, or with no name all.
func (r *Registry) Stop(ctx context.Context, name string) error {
	return r.change(name, func(e *entry) error {
		e.halt()
		e.update(func() { e.Started = false })
		return e.save(ctx)
	})
}

// Drop ends a stream, and forgets it and its place. Its rows stay. With force, it goes even if its database is away.
func (r *Registry) Drop(ctx context.Context, name string, force bool) error {
	if name == "" {
		return frame.Errorf(frame.ErrUsage, "name the stream to drop")
	}
	return r.change(name, func(e *entry) error {
		e.halt()
		ctx, removal := context.WithoutCancel(ctx), stream.Removal{Namespace: e.Config.Namespace, Name: name, Force: true, Mirrors: r.mirrors()}
		if slot, err := stream.Slot(ctx, r.Store, removal.Namespace, name); err == nil && slot != "" {
			if err := e.unwatch(ctx, slot); err != nil && !force {
				e.update(func() { e.Started = false })
				return errors.Join(fmt.Errorf("%w\nThe stream is stopped, and its database keeps its log until it is dropped there. "+
					"If that is gone for good, add --force", err), e.save(ctx))
			}
		}
		// The definition goes first: without its offsets, it would read everything again at the next start.
		if err := r.Store.SaveStream(ctx, name, ""); err != nil {
			return err
		}
		e.update(func() { delete(r.streams, name) })
		if _, err := stream.Remove(ctx, r.Store, removal); !errors.Is(err, frame.ErrNotFound) { // it may never have started
			return err
		}
		return nil
	})
}

func (e *entry) unwatch(ctx context.Context, slot string) error {
	return e.with(ctx, e.Definition, func(from source) (err error) {
		if from.db != nil {
			_, err = from.db.Unwatch(ctx, slot)
		}
		return err
	})
}
