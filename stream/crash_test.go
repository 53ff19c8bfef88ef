package stream_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

// process is the command, running.
type process struct {
	*exec.Cmd
	mu     sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func start(t *testing.T, dir string, args ...string) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &process{Cmd: exec.CommandContext(t.Context(), self, args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = dir, append(os.Environ(), asCommand+"=1"), p, p
	must(t, p.Start())
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			t.Logf("%q said:\n%.3000s", args, p.said())
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // unless it has ended
	_ = p.Wait()
}

func (p *process) awaits(t *testing.T, text string, times int) {
	t.Helper()
	await(t, text, func() bool { return strings.Count(p.said(), text) >= times })
}

func (p *process) ends(t *testing.T, code int, says ...string) string {
	t.Helper()
	if _ = p.Wait(); p.ProcessState.ExitCode() != code {
		t.Fatalf("%q ended with %d, want %d", p.Args[1:], p.ProcessState.ExitCode(), code)
	}
	contains(t, p.said(), says...)
	return p.said()
}

// trial is a topic that fills while processes read it.
type trial struct {
	*rig
	dir, source, target string
	random              *rand.Rand
	sent                int
}

const (
	trialPartitions = 4
	badEvery        = 50
)

func newTrial(t *testing.T, target func(*testing.T) string) *trial {
	r := newRig(t, trialPartitions, calls)
	c := &trial{rig: r, dir: t.TempDir(), source: r.broker.URL() + "?session_timeout=6s", target: target(t),
		random: rand.New(rand.NewPCG(9, uint64(len(t.Name()))))}
	must(t, os.WriteFile(filepath.Join(c.dir, "model.yaml"), []byte(calls), 0o600))
	return c
}

func (c *trial) produce(count int) {
	for partition := range trialPartitions {
		messages := callsFrom(c.sent, count/trialPartitions)
		for i := 0; i < len(messages); i += badEvery {
			messages[i] = "bad " + messages[i]
		}
		c.send("calls", partition, messages...)
		c.sent += len(messages)
	}
}

func (c *trial) copy(flags ...string) *process {
	return start(c.T, c.dir, append([]string{"copy", c.source, c.target, "--model", "model.yaml", "--rejects", "dead.jsonl"}, flags...)...)
}

// follower takes small steps, so that a kill is likely to fall within a write.
func (c *trial) follower() *process {
	return c.copy("--follow", "--batch-size", "20", "--max-rate", "1000")
}

// pause picks the moment of a fault. No check depends on its length.
func (c *trial) pause() { time.Sleep(time.Duration(100+c.random.IntN(400)) * time.Millisecond) }

// check reads what is left, and then every good message must be one edge, and every bad one a dead letter.
func (c *trial) check() {
	if last := c.copy("--max-rejects", "unlimited"); last.Wait() != nil && last.ProcessState.ExitCode() != 3 {
		c.Fatal("the last copy failed")
	}
	var good []string
	for n := range c.sent {
		if n%badEvery != 0 {
			good = append(good, call(n))
		}
	}
	must(c, os.WriteFile(filepath.Join(c.dir, "calls.jsonl"), []byte(strings.Join(good, "\n")), 0o600))
	start(c.T, c.dir, "verify", "calls.jsonl", c.target, "--model", "model.yaml").ends(c.T, 0, "The same: 101 vertices")
	letters, err := os.ReadFile(filepath.Join(c.dir, "dead.jsonl"))
	must(c, err)
	origins := map[string]bool{}
	for _, origin := range regexp.MustCompile(`partition \d+, offset \d+`).FindAllString(string(letters), -1) {
		origins[origin] = true
	}
	if len(origins) != c.sent/badEvery {
		c.Errorf("got %d dead letters, want %d", len(origins), c.sent/badEvery)
	}
}

func inStore(*testing.T) string      { return "graph.duckdb" }
func inNeo4j(t *testing.T) string    { return testserver.EmptyNeo4j(t, testserver.Neo4j5).URL() }
func inPostgres(t *testing.T) string { return "odbc:" + testserver.EmptyPostgres(t).ConnectionString }

func TestTheStoreSurvivesKillsAndABrokerRestart(t *testing.T) {
	c := newTrial(t, inStore)
	for range 8 {
		c.produce(600)
		p := c.follower()
		p.awaits(t, "Reading 4 partitions", 1)
		c.pause()
		p.kill()
	}
	c.produce(1000)
	p := c.follower()
	p.awaits(t, "Reading 4 partitions", 1)
	c.broker.Kill()
	p.awaits(t, "Trying again", 1)
	must(t, c.broker.Restart(t.Context()))
	c.produce(200)
	p.awaits(t, "Reading 4 partitions", 2)
	must(t, p.Process.Signal(os.Interrupt))
	if _ = p.Wait(); p.ProcessState.ExitCode() != 0 && p.ProcessState.ExitCode() != 3 {
		t.Errorf("Ctrl-C ended it with %d", p.ProcessState.ExitCode())
	}
	c.check()
}

func TestAGroupSurvivesKillsRebalancesAndABrokerRestart(t *testing.T) {
	for name, target := range map[string]func(*testing.T) string{"Neo4j": inNeo4j, "PostgreSQL": inPostgres} {
		t.Run(name, func(t *testing.T) {
			c := newTrial(t, target)
			c.produce(2000)
			first := c.follower()
			first.awaits(t, "Reading 4 partitions", 1)
			for round := 1; round <= 2; round++ {
				second := c.follower()
				second.awaits(t, "Reading 2 partitions", 1)
				c.produce(2000)
				c.pause()
				first.kill()
				second.awaits(t, "Reading 4 partitions", 1)
				first = second
			}

			// One that is paused loses its share, and wakes with a batch in hand.
			sleeper := c.follower()
			sleeper.awaits(t, "Reading 2 partitions", 1)
			c.produce(2000)
			c.pause()
			must(t, sleeper.Process.Signal(syscall.SIGSTOP))
			group := regexp.MustCompile(`graphferry-calls-\w+`).FindString(first.said())
			await(t, "the group to go on without it", func() bool { // if it holds a lock, the other waits for it
				described, _ := kadm.NewClient(c.broker.Client).DescribeGroups(t.Context(), group)
				return described[group].State == "Stable" && len(described[group].Members) == 1
			})
			must(t, sleeper.Process.Signal(syscall.SIGCONT))

			if c.produce(1000); name == "Neo4j" {
				c.broker.Kill()
				first.awaits(t, "Trying again", 1)
				must(t, c.broker.Restart(t.Context()))
				c.produce(200)
			}
			await(t, "no lag in the group", func() bool { lag, err := c.cluster.Lag(t.Context(), group, "calls"); return lag == 0 && err == nil })
			for _, p := range []*process{first, sleeper} {
				must(t, p.Process.Signal(syscall.SIGTERM))
				_ = p.Wait()
				contains(t, p.said(), "messages in ")
			}
			c.check()
		})
	}
}

func TestAnOutageOfTheTargetSetsNothingAside(t *testing.T) {
	var proxy *testserver.Proxy
	c := newTrial(t, func(t *testing.T) string {
		proxy = testserver.StartProxy(t, testserver.EmptyNeo4j(t, testserver.Neo4j5).Address)
		return "bolt://" + proxy.Address
	})
	c.produce(200)
	p := c.follower()
	for outage := 1; outage <= 3; outage++ {
		p.awaits(t, "Reading 4 partitions", outage)
		c.produce(1000)
		tries := strings.Count(p.said(), "Trying again")
		c.pause()
		proxy.Cut()
		c.produce(200)
		p.awaits(t, "Trying again", tries+1)
		proxy.Mend()
	}
	must(t, p.Process.Signal(syscall.SIGTERM))
	_ = p.Wait()
	c.check()
}

func TestServedStreamsOutliveARestart(t *testing.T) {
	c := newTrial(t, inStore)
	must(t, os.WriteFile(filepath.Join(c.dir, "serve.yaml"), fmt.Appendf(nil, "endpoints: {kafka: %q}\nmodels: {calls: model.yaml}", c.broker.URL()),
		0o600))
	address, err := testserver.FreeAddress()
	must(t, err)
	serve := func() *process {
		p := start(t, c.dir, "serve", "graph.duckdb", "--config", "serve.yaml", "--no-auth", "--listen", address)
		p.awaits(t, "Serving", 1)
		return p
	}
	ask := func(code int, line string, says ...string) string {
		t.Helper()
		return start(t, c.dir, append(strings.Fields(line), "--server", address)...).ends(t, code, says...)
	}
	holds := func(edges int) {
		t.Helper()
		await(t, "the messages", func() bool {
			return strings.Contains(ask(0, "stream show jobs --json"), fmt.Sprintf(`"messages": %d,`, c.sent))
		})
		start(t, c.dir, "query", "store:", "MATCH ()-[c:CALLED]->() RETURN count(c)", "--format", "csv", "--server", address).ends(t, 0,
			fmt.Sprintf("\n%d\n", edges))
	}
	server := serve()
	c.produce(200)
	ask(0, "stream create jobs @kafka --model model.yaml --dry-run", "would be set aside", "-[:CALLED {n: ",
		"about 200 messages to read. Nothing was changed")
	ask(0, "stream show", "no streams")
	ask(2, "stream create jobs kafka://localhost --model model.yaml", "@name")
	ask(1, "stream create jobs @nope --model model.yaml", "no such endpoint")
	ask(2, "stream create ../jobs @kafka --model model.yaml", "a stream's name")
	ask(0, "stream create jobs @kafka --model model.yaml --max-rejects 0", "stopped", "stream start jobs")
	ask(1, "stream create jobs @kafka --model @calls", "--replace")
	ask(1, "stream start job", `did you mean "jobs"?`)
	_ = start(t, c.dir, "stream", "start", "--all", "--server", address).Wait() // which may or may not see it fail
	await(t, "the failure", func() bool { return strings.Contains(ask(0, "stream show"), "failed") })
	ask(0, "stream show jobs", "the last error was: topic calls", "--max-rejects")
	ask(0, "stream create jobs @kafka --model @calls --replace")
	holds(196)
	ask(0, "stream show", "running", "graph.duckdb.jobs.rejects.jsonl", "the last was topic calls")

	c.produce(200)
	server.kill()
	server = serve()
	holds(392)
	ask(0, "stream stop jobs", "stopped")
	c.produce(200)
	must(t, server.Process.Signal(syscall.SIGTERM))
	server.ends(t, 0)
	serve()
	ask(0, "stream show --json", `"state": "stopped"`, `"lag": 200`, `"messages": 400`, `"rejected": 8`)
	ask(0, "stream start jobs", "running")
	holds(588)
	ask(0, "stream drop jobs", "What it loaded stays")
	ask(0, "stream show", "no streams")
}
