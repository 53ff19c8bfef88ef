package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/journal"
)

// Removal says which stream to remove, and where it keeps things beside its target.
type Removal struct {
	Namespace, Name string
	// Source is the database that it follows. Without it, a stream that has made anything there stays, unless it is forced.
	Source  journal.Database
	Force   bool
	Mirrors journal.OpenWorkspace
}

// Drop forgets a stream of Kafka and its offsets. Its rows stay, and a process that still runs it fails.
func Drop(ctx context.Context, target frame.Sink, namespace, name string) error {
	_, err := Remove(ctx, target, Removal{Namespace: namespace, Name: name})
	return err
}

// Remove is [Drop] for any stream. It lists what it has removed from the source.
func Remove(ctx context.Context, target frame.Sink, r Removal) (removed []string, err error) {
	found, m, err := findStream(ctx, target, r.Namespace, r.Name)
	if err == nil && m.Followed != nil {
		removed, err = r.unwatch(ctx, *m.Followed)
	}
	if err == nil && m.Mirror != "" && r.Mirrors != nil {
		var space journal.Workspace
		if space, err = r.Mirrors(ctx, m.Mirror); err == nil {
			err = space.Close(false)
		}
	}
	if err != nil {
		return removed, err
	}
	found.Attach = true
	load, err := target.Begin(ctx, found, refuse)
	if err != nil {
		return removed, err
	}
	return removed, load.Abort(ctx)
}

func findStream(ctx context.Context, target frame.Sink, namespace, name string) (plan frame.Plan, m memo, err error) {
	if traits := target.Traits(); !traits.Live {
		return plan, m, frame.Errorf(frame.ErrUnsupported, "%s keeps no record of streams: their offsets are in Kafka's consumer group", traits.Name)
	}
	streams, err := streamsIn(ctx, target, namespace)
	var names []string
	for _, found := range streams {
		names = append(names, found.ID)
	}
	at := slices.Index(names, name)
	if at < 0 {
		return plan, m, cmp.Or(err, kit.Unknown("stream", name, names))
	}
	_ = json.Unmarshal(streams[at].Memo, &m) // one that cannot be read is dropped all the same
	return streams[at].Plan, m, nil
}

func (r Removal) unwatch(ctx context.Context, own followed) ([]string, error) {
	switch {
	case r.Source != nil && (r.Source.Name() == own.Database || r.Force):
		return r.Source.Unwatch(ctx, own.Slot)
	case r.Force || own.Makes == "":
		return nil, nil
	}
	return nil, frame.Errorf(frame.ErrConflict, "the stream %s has made %s in %s, which would keep that database's log forever. "+
		"Give that database as --source. If it is gone, add --force", r.Name, own.Makes, own.Database)
}

// Slot names what a stream has made in the database that it follows. It is empty if that is nothing.
func Slot(ctx context.Context, target frame.Sink, namespace, name string) (string, error) {
	_, m, err := findStream(ctx, target, namespace, name)
	if err != nil || m.Followed == nil || m.Followed.Makes == "" {
		return "", err
	}
	return m.Followed.Slot, nil
}
