package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/joho/godotenv"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/store"
)

const stallLimitFlag, logFormatVariable = "stall-limit", "GRAPHFERRY_LOG_FORMAT"

// globals are the flags of every command, and the ways in which a run tells of itself.
type globals struct {
	envFile, endpoints, tempDir string
	memory, maxSpill            byteSize
	lockWait                    lockWait
	verbose                     bool

	command string
	out     *printer
	log     *logbook
	tally   *tally
	metrics *copyMetrics
	// signal is the name of the one that has arrived, if any.
	signal   atomic.Pointer[string]
	ended    sync.Once
	exitCode int
}

func newGlobals() *globals {
	g := &globals{log: newLogbook(), tally: &tally{}}
	g.out, g.metrics = &printer{log: g.log}, &copyMetrics{tally: g.tally, log: g.log, started: time.Now()}
	return g
}

func (g *globals) logFormat() choice[logFormat] {
	return choice[logFormat]{&g.log.format, []logFormat{textLog, plainLog, jsonLog}}
}

func (g *globals) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.BoolVar(&g.out.json, "json", false, "print one JSON object, whether the command succeeds, fails or is interrupted")
	flags.Var(g.logFormat(), "log-format",
		"the `format` of standard error, also from $"+logFormatVariable+": text, which has timestamps unless on a terminal; plain, with none; or json")
	g.logFormat().complete(root, "log-format")
	flags.BoolVarP(&g.verbose, "verbose", "v", false, "say more on standard error")
	flags.StringVar(&g.envFile, "env-file", "", "read logins from a `file` of NAME=value lines, such as Aura's credentials file")
	flags.StringVar(&g.endpoints, "endpoints", "",
		"the YAML `file` that defines each @name (default $GRAPHFERRY_ENDPOINTS, or graphferry/endpoints.yaml in your config folder)")
	flags.Var(&g.lockWait, "lock-wait", "wait this `time` for a .duckdb file that another process has open: 10m, 0 or forever (default 3s)")
	flags.Duration(stallLimitFlag, frame.DefaultStallLimit,
		"take a connection for lost once its server has neither answered nor been seen at work for this `time`; 0 is no limit")
	flags.Var(&g.memory, "memory",
		"the most memory for a .duckdb file, which uses the disk for the rest (default 512MiB), or for analyze (default 4GiB)")
	flags.Var(&g.maxSpill, "max-spill",
		"end a query that needs more temporary disk space than this (default 4GiB, or 4 times the size of the .duckdb file)")
	flags.StringVar(&g.tempDir, "temp-dir", "", "the `folder` for temporary data (default beside the .duckdb file, or the system's)")
}

// begin takes up the flags, once they are parsed. The limit on stalls goes in the command's context, which takes it to every back end.
func (g *globals) begin(cmd *cobra.Command, args []string) error {
	g.command = commandName(cmd)
	g.out.aside = writesToPipe(cmd, args)
	if err := g.logFormatFromEnv(cmd.Flags().Changed("log-format")); err != nil {
		return err
	}
	limit, err := cmd.Flags().GetDuration(stallLimitFlag)
	if limit != 0 && limit < time.Second {
		return frame.Errorf(frame.ErrUsage, "--%s is at least 1s, or 0 for no limit", stallLimitFlag)
	}
	cmd.SetContext(frame.WithStallLimit(cmd.Context(), limit))
	return err
}

func writesToPipe(cmd *cobra.Command, args []string) bool {
	return cmd.Name() == "copy" && len(args) > 1 && endpoint.Opener{}.IsPipe(args[1])
}

func (g *globals) logFormatFromEnv(flagged bool) (err error) {
	switch text := os.Getenv(logFormatVariable); {
	case g.command == "embed": // whose errors the Python package reads
		g.log.format = plainLog
	case text != "" && !flagged:
		if err = g.logFormat().Set(text); err != nil {
			err = frame.Errorf(frame.ErrUsage, "%s cannot be %q: %w", logFormatVariable, text, err)
		}
	}
	return err
}

// salvage finds how a run is to tell of itself in a command line that is wrong, where parsing may have stopped before those flags.
func (g *globals) salvage(cmd *cobra.Command, args []string) {
	lenient := pflag.NewFlagSet("", pflag.ContinueOnError)
	lenient.ParseErrorsAllowlist.UnknownFlags = true
	lenient.SetOutput(io.Discard)
	cmd.InitDefaultHelpFlag()
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		lenient.StringP(flag.Name, flag.Shorthand, "", "")
		lenient.Lookup(flag.Name).NoOptDefVal = flag.NoOptDefVal
	})
	_ = lenient.Parse(args) // and what it has found before an error stands
	for _, name := range []string{"json", "log-format", "metrics-file", "dry-run"} {
		if lenient.Changed(name) {
			_ = cmd.Flags().Set(name, lenient.Lookup(name).Value.String()) // the first error is the one to tell
		}
	}
	_ = g.logFormatFromEnv(lenient.Changed("log-format"))
	g.out.aside = writesToPipe(cmd, lenient.Args()[min(1, lenient.NArg()):])
}

func (g *globals) opener(ctx context.Context) (endpoint.Opener, error) {
	fromFile, err := g.readEnvFile()
	o := endpoint.Opener{SavedFile: g.endpoints, Memory: int64(g.memory), MaxSpill: int64(g.maxSpill), TempDir: g.tempDir}
	o.Env = func(name string) (string, bool) {
		if text, ok := fromFile[name]; ok {
			return text, true
		}
		return os.LookupEnv(name)
	}
	if o.SavedFile == "" {
		o.SavedFile = cmp.Or(os.Getenv("GRAPHFERRY_ENDPOINTS"), inConfigDir("endpoints.yaml"))
	}
	if o.LockWait = time.Duration(g.lockWait); o.LockWait > 0 {
		o.OnLocked = g.sayLocked
	}
	if isTerminal(os.Stdin) {
		o.Prompt = func(question string) (string, error) { return askSecret(ctx, question) }
	}
	return o, err
}

func (g *globals) sayLocked(path, holder string) {
	limit := ""
	if wait := time.Duration(g.lockWait); wait != store.Forever {
		limit = fmt.Sprint(" up to ", wait)
	}
	g.log.say(fmt.Sprintf("Waiting%s for %s, which is locked by %s", limit, path, holder), "store", path)
}

func inConfigDir(name string) string {
	configDir, _ := os.UserConfigDir()
	return filepath.Join(configDir, "graphferry", name)
}

// serviceLog is for the commands that run until they are stopped.
func (g *globals) serviceLog() *slog.Logger {
	if g.verbose {
		return g.log.structured(slog.LevelInfo)
	}
	return g.log.structured(slog.LevelWarn)
}

func (g *globals) readEnvFile() (map[string]string, error) {
	if g.envFile == "" {
		return nil, nil
	}
	text, err := endpoint.ReadText(g.envFile)
	if err != nil {
		return nil, fmt.Errorf("the file of --env-file cannot be read: %w", err)
	}
	variables, err := godotenv.UnmarshalBytes(text)
	if err != nil { // whose text would show the file's
		return nil, frame.Errorf(frame.ErrUsage, "%s has a line that is not NAME=value: look for a missing = or a quote that is not closed", g.envFile)
	}
	return variables, nil
}
