package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/cluster"
	"github.com/graphferry/graphferry/internal/lib/durable"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

type attachFlags struct {
	*globals
	cluster clusterFlags
	rejects string
	cancel  bool
}

func attachCommand(g *globals) *cobra.Command {
	return (&attachFlags{globals: g}).command(&cobra.Command{
		Use:   "attach ID",
		Short: "Follow a copy that workers carry out, and print its report",
	})
}

func cancelCommand(g *globals) *cobra.Command {
	return (&attachFlags{globals: g, cancel: true}).command(&cobra.Command{
		Use:   "cancel ID",
		Short: "Stop a copy that workers carry out, and discard its unfinished work",
	})
}

func (f *attachFlags) command(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.RunE = arguments("ID"), func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args[0]) }
	f.cluster.register(cmd.Flags(), temporalUsage)
	cmd.Flags().StringVar(&f.rejects, "rejects", "", "the JSON Lines `file` that rejected rows are added to (default the copy's)")
	cmd.Annotations = commonFlags("temporal shared rejects")
	return cmd
}

func (f *attachFlags) run(ctx context.Context, id string) error {
	c, err := f.cluster.dial(ctx, f.globals, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer c.Close()
	if f.cancel {
		if err := c.Cancel(ctx, id); err != nil {
			return err
		}
	}
	switch err = f.follow(ctx, c, id); {
	case f.cancel && errors.Is(err, cluster.ErrCancelled):
		f.log.say(err.Error())
		return nil
	case f.cancel && err == nil:
		return frame.Errorf(frame.ErrConflict, "the copy was not cancelled, as it had finished")
	case errors.Is(err, connector.ErrResumable):
		return goOnWith{error: fmt.Errorf("%w\nTo go on from here, run the same copy with --resume", err)}
	}
	return err
}

// follow shows a copy as if it ran here.
func (f *attachFlags) follow(ctx context.Context, c *cluster.Cluster, id string) error {
	progress := f.startProgress()
	result, err := c.Follow(ctx, id, progress.handle, func(notice string) { progress.say("%s", notice) })
	if progress.stop(); ctx.Err() != nil {
		attach, cancel := f.cluster.command(f.globals, "attach", id), f.cluster.command(f.globals, "cancel", id)
		err = fmt.Errorf("%w, but the workers go on. To follow the copy again, or to stop it, run:\n  %s\n  %s", ctx.Err(), attach, cancel)
		return goOnWith{err, attach}
	}
	if errors.Is(err, connector.ErrResumable) && result.RejectsFile != "" { // and the run that finishes gathers them again
		f.log.warn("The rows rejected so far are in "+result.RejectsFile, "file", result.RejectsFile)
	} else if result.RejectsFile != "" {
		err = errors.Join(err, moveRejects(result.RejectsFile, f.rejectsFile(cmp.Or(f.rejects, result.Request.Rejects))))
	}
	switch {
	case err != nil:
		return err
	case result.Preview != nil:
		return printResult(f.out, *result.Preview, previewLines)
	}
	return f.printReport(*result.Report)
}

// moveRejects takes the rows out of the shared folder, so that a second attach does not add them again.
func moveRejects(path string, to rejectsFile) error {
	return durable.In(path, func(ctx context.Context, fsys filesys.FS) error {
		from, err := fsys.Open(ctx, path)
		if err != nil {
			return err
		}
		defer from.Close()
		_, err = io.Copy(to, from)
		if err := errors.Join(err, to.close()); err != nil {
			return fmt.Errorf("the rejected rows stay in %s: %w", path, err)
		}
		return fsys.Remove(ctx, path)
	})
}
