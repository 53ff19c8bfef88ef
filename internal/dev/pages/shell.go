package pages

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// patience is how long a command may take, or a condition to come true, on a machine that has much else to do.
const patience = 3 * time.Minute

const markNotRun = "put <!-- not run: REASON --> before the block"

// tools are the other programs that a page may run. Every machine that runs the tests has them, and they install and fetch nothing.
var tools = strings.Fields(`awk cat chmod cp createdb cut diff grep gunzip gzip head ls mkdir mv paste psql rm sed seq sort sqlite3
	tail tar tee touch tr uniq wc zcat`)

// shell is the terminal that a page is typed into.
type shell struct {
	runner *interp.Runner
	screen *screen
}

// screen gathers what commands print.
type screen struct {
	mu   sync.Mutex
	text []byte
}

func (s *screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, text...)
	return len(text), nil
}

// take returns the whole lines that have not been taken yet, or with all, everything.
func (s *screen) take(all bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := string(s.text)
	if !all {
		text = text[:strings.LastIndex(text, "\n")+1]
	}
	s.text = s.text[len(text):]
	return text
}

func (m Manual) newShell(s *servers) (shell, error) {
	env := append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.folder, "TMPDIR=" + s.t.TempDir(), "LC_ALL=C.UTF-8", "CHECKOUT=" + m.Root,
		"GRAPHFERRY_LOG_FORMAT=plain", // as on a terminal, with no time before each message
	}, s.env...)
	execute := interp.DefaultExecHandler(patience)
	handler := func(ctx context.Context, args []string) error {
		switch standIn := s.standIn(args[0]); {
		case standIn != nil:
			if err := standIn(ctx, args[1:]); err != nil {
				return fmt.Errorf("the test's %s: %w", args[0], err)
			}
			return nil
		case args[0] == program:
			if cmd, err := m.parse(args[1:]); err == nil {
				args = append(args, s.redirect(cmd.Flags())...)
			}
		case !slices.Contains(tools, args[0]):
			return fmt.Errorf("the test does not run %s: %s", args[0], markNotRun)
		}
		return execute(ctx, args)
	}
	out := &screen{}
	runner, err := interp.New(interp.Dir(s.folder), interp.Env(expand.ListEnviron(env...)), interp.StdIO(nil, out, out),
		interp.Params("-o", "pipefail"), interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return handler }))
	return shell{runner, out}, err
}

// run runs statements up to the first that fails, and returns its exit code.
func (s shell) run(ctx context.Context, statements []*syntax.Stmt) (int, error) {
	for _, statement := range statements {
		var status interp.ExitStatus
		if err := s.runner.Run(ctx, statement); errors.As(err, &status) {
			return int(status), nil
		} else if err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// job is a command that goes on beside the shell.
type job struct {
	screen    *screen
	interrupt context.CancelFunc
	done      chan struct{}
	code      int
	err       error
}

func (s shell) start(statements []*syntax.Stmt) (*job, error) {
	ctx, interrupt := context.WithCancel(context.Background())
	j := &job{screen: &screen{}, interrupt: interrupt, done: make(chan struct{})}
	beside := shell{s.runner.Subshell(), j.screen}
	if err := interp.StdIO(nil, j.screen, j.screen)(beside.runner); err != nil {
		return nil, err
	}
	statements[len(statements)-1].Background = false
	go func() {
		defer close(j.done)
		if j.code, j.err = beside.run(ctx, statements); errors.Is(j.err, context.Canceled) { // it ended well when it was asked to
			j.err = nil
		}
	}()
	return j, nil
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// stop is Ctrl-C. It returns what the job has printed since it was last read.
func (j *job) stop() (output string, code int, err error) {
	j.interrupt()
	<-j.done
	return j.screen.take(true), j.code, j.err
}
