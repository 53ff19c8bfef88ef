package faults

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

// hangLimit is far more than any command here needs, with all its retries, on a busy machine.
const hangLimit = 4 * time.Minute

// run is one scenario at work.
type run struct {
	*testing.T
	scenario
	suite *suite
	ends  map[side]*end
	taps  map[side]*testserver.Tap
	temp  string
	// program, if it is set, runs in the place of this version of the command.
	program string

	// The command that the fault is for: its output, and its process once it has one.
	stdout, stderr output
	process        func() *os.Process
	ended          chan struct{}
	// meanwhile has what the fault has set going, and makeRoom undoes a full disk.
	meanwhile sync.WaitGroup
	makeRoom  func()
	// sawPart says that the target held neither the earlier graph nor the new one.
	sawPart bool
}

// output may be read while it is written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(piece []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(piece)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// result is how a command ended. The code of one that was killed is -1.
type result struct {
	code           int
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("exit code %d\n%.3000s%.3000s", r.code, r.stdout, r.stderr)
}

// newRun makes the target, and puts a tap before each server.
func (u *suite) newRun(t *testing.T, s scenario) *run {
	from := u.source(t, s.source)
	book(t, s)
	full := s.fault == fullDisk
	r := &run{T: t, scenario: s, suite: u, ends: map[side]*end{source: from}}
	if r.temp = newFolder(t, full && s.side == spool); s.target != nil {
		r.ends[target] = s.target.open(t, target, full && s.side == target)
		if s.command == "verify" {
			fill(t, r.ends[target].direct(), graphOf(copied...))
		} else {
			fill(t, r.ends[target].direct(), before(s.mode))
		}
	}
	r.startTaps()
	return r
}

func (r *run) startTaps() {
	r.taps = map[side]*testserver.Tap{}
	for role, e := range r.ends {
		if e.server == nil {
			continue
		}
		tap := testserver.StartTap(r.T, e.server.address)
		if r.taps[role] = tap; e.server.advertised != nil {
			tap.Swap(e.server.advertised(e.server.address), e.server.advertised(tap.Address))
		}
	}
}

func (r *run) end() *end            { return r.ends[r.side] }
func (r *run) tap() *testserver.Tap { return r.taps[r.side] }

func (r *run) tapped(role side) string {
	if tap := r.taps[role]; tap != nil {
		return r.ends[role].text(tap.Address)
	}
	return r.ends[role].direct()
}

// arguments are the job's. With the fault to come, they make the command give up soon.
func (r *run) arguments(faulty bool) []string {
	args := append([]string{r.command, r.tapped(source), "--temp-dir", r.temp}, r.ends[source].flags...)
	if faulty {
		args = append(args, "--stall-limit", stallLimit.String())
	}
	switch r.command {
	case "query":
		return append(append(args, r.source.query...), "--format", "jsonl")
	case "verify":
		return append(args, r.tapped(target))
	}
	if args = append(args, r.tapped(target), "--batch-size", "50"); r.streams() {
		args = append(args, "--stream", streamName)
	} else if args = append(args, "--mode", string(r.mode)); r.mode == frame.Upsert {
		args = append(args, "--key", "Person=name", "--key", "Street=name")
	}
	if faulty {
		args = append(args, "--retries", fmt.Sprint(r.retries))
	}
	return args
}

// execute runs the command to its end, and fails the test if there is none.
func (r *run) execute(stdout, stderr *output, started func(*exec.Cmd), args ...string) result {
	ctx, cancel := context.WithTimeout(r.Context(), hangLimit)
	defer cancel()
	cmd := command(ctx, args...)
	cmd.Stdout, cmd.Stderr, cmd.Path = stdout, stderr, cmp.Or(r.program, cmd.Path)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) } // which prints where it is stuck
	must(r.T, cmd.Start())
	started(cmd)
	_ = cmd.Wait() // the exit code tells
	if ctx.Err() != nil {
		r.Fatalf("%q hangs:\n%s", args, stderr)
	}
	ended := result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	r.Logf("%s\n%s", strings.Join(args, " "), ended)
	return ended
}

func (r *run) plainly(args ...string) result {
	return r.execute(&output{}, &output{}, func(*exec.Cmd) {}, args...)
}

// meter is a way to count a command's steps: messages to a server, its commits among them, or changes to files.
type meter struct {
	side    side
	commits bool
}

// planning reports whether a copy has yet to say what it will do.
func (r *run) planning() bool {
	return r.command == "copy" && !underWay.MatchString(r.stderr.String())
}

var underWay = regexp.MustCompile(`(?m)^(\S+Z )?(Copying|Reading) `)

// follow runs the job, and tells of each step until the command prints its result.
func (r *run) follow(args []string, step func(meter)) result {
	r.stdout, r.stderr, r.ended = output{}, output{}, make(chan struct{})
	var over atomic.Bool
	count := func(m meter) {
		if !over.Load() && r.stdout.String() == "" {
			step(m)
		}
	}
	for role, tap := range r.taps {
		commit := map[side]*kind{source: r.source, target: r.target}[role].commit
		tap.Listen(func(sent []byte) {
			if count(meter{role, false}); commit != nil && commit.Match(sent) {
				count(meter{role, true})
			}
		})
	}
	defer watchFolder(r.T, r.temp, func() { count(meter{spool, false}) })()
	if e := r.ends[target]; e != nil && e.server == nil {
		defer watchFolder(r.T, e.disk, func() { count(meter{target, false}) })()
	}
	process := make(chan *os.Process, 1)
	r.process = sync.OnceValue(func() *os.Process { return <-process })
	defer close(r.ended)
	defer over.Store(true)
	return r.execute(&r.stdout, &r.stderr, func(cmd *exec.Cmd) { process <- cmd.Process }, args...)
}

// course is the steps of a job that nothing disturbs, and how many of them are planning.
type course struct{ steps, planning map[meter]int }

func (r *run) rehearse() course {
	var mu sync.Mutex
	c := course{map[meter]int{}, map[meter]int{}}
	ended := r.follow(r.arguments(false), func(m meter) {
		mu.Lock()
		defer mu.Unlock()
		if c.steps[m]++; r.planning() {
			c.planning[m]++
		}
	})
	if ended.code != 0 {
		r.Fatal("the job fails with no fault")
	}
	return c
}

// disturb runs the job with its fault, and then puts right whatever that broke.
func (r *run) disturb(c course) (ended result, struck, early bool) {
	m := meter{r.side, r.fault.atCommit}
	first, last := c.planning[m], c.steps[m]
	if r.early && first > 0 || first == last {
		first, last = 0, first
	}
	var striking sync.Mutex
	left := first + 1 + int(r.at*float64(last-first))
	ended = r.follow(r.arguments(true), func(counted meter) {
		striking.Lock()
		defer striking.Unlock()
		if counted != m {
			return
		}
		if left--; left == 0 {
			struck, early = true, r.planning()
			r.fault.strike(r)
		}
	})
	striking.Lock()
	defer striking.Unlock()
	left = -1
	r.mend(struck)
	// These two may come too late to matter.
	switch r.fault {
	case kill:
		struck = ended.code == -1
	case fullDisk:
		struck = struck && ended.code != 0 && r.namesCause(ended)
	}
	return ended, struck, early
}

func (r *run) mend(struck bool) {
	r.meanwhile.Wait()
	for _, tap := range r.taps {
		tap.Reset()
	}
	if r.makeRoom != nil {
		r.makeRoom()
	}
	if struck && r.fault == fullDisk && r.fault.downs(r.scenario) {
		r.end().server.crash()
		r.end().server.restart(r.T)
	}
}
