package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/journal"
	"github.com/graphferry/graphferry/stream"
)

func (f *servedStreamFlags) drop(cmd *cobra.Command, args []string) (err error) {
	ctx, name := cmd.Context(), args[0]
	var db journal.Database
	if f.source != "" {
		from, err := f.open(ctx, f.source, endpoint.Read)
		if err != nil {
			return err
		}
		defer from.Close()
		if db, err = from.Database(); err != nil {
			return err
		}
	}
	var removed []string
	switch {
	case f.target != "":
		removed, err = f.dropInTarget(ctx, name, db)
	case db != nil:
		return f.dropSlot(ctx, name, db)
	default:
		err = f.dropOnServer(ctx, name)
	}
	if err != nil {
		return err
	}
	warning := ", and a new stream of the same messages would add their edges again"
	if db != nil {
		warning = ""
	}
	f.out.hold(map[string][]string{"dropped": append([]string{name}, removed...)})
	removed = append([]string{"the stream " + name}, removed...)
	f.log.say(fmt.Sprintf("Dropped %s. What it loaded stays%s.", english.WordSeries(removed, "and"), warning))
	return nil
}

// dropSlot is for a stream whose target is lost.
func (g *globals) dropSlot(ctx context.Context, name string, db journal.Database) error {
	if !strings.HasPrefix(name, stream.SlotPrefix) {
		return frame.Errorf(frame.ErrUsage, "add --target, with the target that the stream writes to. "+
			"If that is lost, give the name of its replication slot, which starts with %s", stream.SlotPrefix)
	}
	removed, err := db.Unwatch(ctx, name)
	if err != nil || removed == nil {
		return cmp.Or(err, frame.Errorf(frame.ErrNotFound, "%s has no replication slot named %s", db.Name(), name))
	}
	g.out.hold(map[string][]string{"dropped": removed})
	g.log.say("Dropped " + strings.Join(removed, " and ") + ".")
	return nil
}

func (f *servedStreamFlags) dropOnServer(ctx context.Context, name string) error {
	client, _, err := f.dialServer(ctx, f.server)
	if errors.Is(err, frame.ErrUnavailable) {
		return fmt.Errorf("%w\nIf graphferry copy ran the stream, and not a server, add that command's --target, and for a database its --source", err)
	} else if err != nil {
		return err
	}
	defer client.Close()
	return client.DropStream(ctx, name, f.Force)
}

func (f *servedStreamFlags) dropInTarget(ctx context.Context, name string, db journal.Database) ([]string, error) {
	opener, err := f.opener(ctx)
	if err != nil {
		return nil, err
	}
	to, err := opener.Open(ctx, f.target, endpoint.Write)
	if err != nil {
		return nil, err
	}
	defer to.Close()
	target, err := to.Sink()
	if err != nil {
		return nil, err
	}
	return stream.Remove(ctx, target, stream.Removal{
		Namespace: cmp.Or(f.Namespace, to.Namespace), Name: name, Source: db, Force: f.Force, Mirrors: opener.Mirrors(to, f.state),
	})
}
