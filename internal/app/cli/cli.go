// Package cli is the graphferry command: one file a subcommand, and what they print.
//
// Results go to standard output, through a [printer]; progress, hints and errors to standard error, through a [logbook].
package cli

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/frame"
)

// ballast counts as heap, and is never touched. The heap is a few batches, so the collector would otherwise run all the time.
const ballast = 64 << 20

// Main runs the command line in os.Args, and returns its exit code.
func Main() int {
	// Neo4j's driver builds local dates and times in this zone, and would move those in an hour that it skips.
	time.Local = time.UTC
	defer runtime.KeepAlive(make([]byte, ballast))

	g := newGlobals()
	ctx, stop := g.untilSignalled()
	defer stop()
	return g.end(g.execute(ctx, os.Args[1:]))
}

func (g *globals) execute(ctx context.Context, args []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("this is a fault in graphferry; please report it with what follows: %v\n%s", cause, debug.Stack())
		}
	}()
	root, started := g.root(), false
	root.SetArgs(args)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) { // whose flags are those of the line being completed
		defer func() { g.out.json, g.metrics.path = false, "" }()
	} else {
		root.SetOut(g.out)
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		started = true
		return g.begin(cmd, args)
	}
	cmd, err := root.ExecuteContextC(ctx)
	if g.command = commandName(cmd); started {
		return err
	} else if err == nil {
		if asked, _ := cmd.Flags().GetBool("version"); asked && g.out.json {
			g.out.hold(map[string]string{"version": versionText()})
		}
		return nil
	}
	g.salvage(cmd, args)
	return frame.Errorf(frame.ErrUsage, "%s\nRun '%s --help' for its usage", strings.TrimSpace(err.Error()), cmd.CommandPath())
}

// NewRoot returns the command with all its subcommands and help topics.
func NewRoot() *cobra.Command { return newGlobals().root() }

func (g *globals) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "graphferry",
		Short:         "Move graphs between databases and an analytics engine, exactly and fast",
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	g.register(root)
	root.SetFlagErrorFunc(suggestFlag)
	addCommands(root, "Move data", copyCommand(g), verifyCommand(g), modelCommand(g), dropCommand(g))
	addCommands(root, "Look at a graph", inspectCommand(g), queryCommand(g), analyzeCommand(g), translateCommand(g), sampleCommand(g))
	addCommands(root, "Run a server", serveCommand(g), streamCommand(g), embedCommand(g))
	addCommands(root, "Copy on many machines", workerCommand(g), attachCommand(g), cancelCommand(g))
	addHelp(root)
	return root
}

// commandName is a command's path without the program, such as "model draft".
func commandName(cmd *cobra.Command) string {
	return strings.TrimSpace(strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()))
}

// arguments wants exactly the named arguments.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == len(names) {
			return nil
		}
		advice := ""
		if len(args) > len(names) {
			advice = ". Put quotes around one that has a space or a * in it. To read several files, name their folder"
		}
		return fmt.Errorf("%s takes %s, and got %s%s", commandName(cmd), strings.Join(names, " and "), english.Plural(len(args), "argument", ""), advice)
	}
}

// parentCommand only holds others. By itself it prints its help.
func parentCommand(name, short string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
}
