package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

type dropFlags struct {
	*globals
	namespace string
	dryRun    bool
}

// dropper is an engine: the store, or xGT.
type dropper interface {
	frame.Source
	Count(ctx context.Context, namespace, name string) (int64, error)
	DropFrames(ctx context.Context, namespace string, names ...string) error
}

func dropCommand(g *globals) *cobra.Command {
	f := &dropFlags{globals: g}
	cmd := &cobra.Command{
		Use:         "drop TARGET NAME...",
		Short:       "Delete labels, relationship types or tables from a .duckdb file or xGT",
		Annotations: commonFlags("dry-run namespace"),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("drop takes TARGET and at least one NAME, as graphferry inspect lists them")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args[0], args[1:]) },
	}
	cmd.Flags().StringVar(&f.namespace, "namespace", "", "the `name` of the graph within the .duckdb file or xGT")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be deleted, and delete nothing")
	return cmd
}

func (f *dropFlags) run(ctx context.Context, text string, names []string) error {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	result := dropped{DryRun: f.dryRun}
	// It is read first, since opening it to write would create a store that is not there.
	err := f.withEngine(ctx, text, endpoint.Read, func(engine dropper, namespace string) (err error) {
		result.Frames, err = f.check(ctx, engine, namespace, names)
		return err
	})
	if err == nil && !f.dryRun {
		err = f.withEngine(ctx, text, endpoint.Write, func(engine dropper, namespace string) error {
			return engine.DropFrames(ctx, namespace, names...)
		})
	}
	if err != nil {
		return err
	}
	return printResult(f.out, result, dropLines)
}

type dropped struct {
	Frames []droppedFrame `json:"frames"`
	DryRun bool           `json:"dry_run"`
}

type droppedFrame struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

func dropLines(d dropped) (texts []string) {
	verb := "Dropped"
	if d.DryRun {
		verb = "Would drop"
	}
	for _, f := range d.Frames {
		texts = append(texts, fmt.Sprintf("%s %s, with %s.", verb, printable(f.Name), quantity(f.Rows, "row", "")))
	}
	return texts
}

func (f *dropFlags) withEngine(ctx context.Context, text string, access endpoint.Access, use func(engine dropper, namespace string) error) error {
	opened, err := f.open(ctx, text, access)
	if err != nil {
		return err
	}
	engine, ok := opened.Closer.(dropper)
	if ok {
		err = use(engine, cmp.Or(f.namespace, opened.Namespace))
	} else {
		err = frame.Errorf(frame.ErrUnsupported, "drop deletes from a .duckdb file or from xGT, and not from %s: use its own tools there", opened.Kind)
	}
	return errors.Join(err, opened.Close())
}

// check refuses what cannot be dropped, and counts the rest.
func (f *dropFlags) check(ctx context.Context, engine dropper, namespace string, names []string) (going []droppedFrame, err error) {
	frames, err := engine.Frames(ctx, frame.Selection{Namespace: namespace, Estimate: true})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if _, found := frame.Find(frames, name); !found {
			return nil, kit.Unknown("frame", name, frame.Names(frames))
		}
		for _, edges := range frames {
			if (edges.Source.Frame == name || edges.Target.Frame == name) && !slices.Contains(names, edges.Name) {
				return nil, frame.Errorf(frame.ErrConflict,
					"nothing was dropped: %s cannot go while the edges of %s end in it. To drop those too, add %[2]s to the command", name, edges.Name)
			}
		}
		rows, err := engine.Count(ctx, namespace, name)
		if err != nil {
			return nil, err
		}
		going = append(going, droppedFrame{name, rows})
	}
	return going, nil
}
