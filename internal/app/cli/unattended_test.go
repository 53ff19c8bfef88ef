package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

// checkObject wants a text to be one JSON object and no more. Each of wanted is a path, such as frames.0.name, an = and a pattern
// for all of the value there. What is absent is <nil>.
func checkObject(text string, wanted ...string) error {
	var object map[string]any
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		return fmt.Errorf("%w in:\n%s", err, text)
	}
	for _, want := range wanted {
		path, pattern, _ := strings.Cut(want, "=")
		var at any = object
		for step := range strings.SplitSeq(path, ".") {
			members, _ := at.(map[string]any)
			items, _ := at.([]any)
			if i, err := strconv.Atoi(step); err == nil && i < len(items) {
				at = items[i]
			} else {
				at = members[step]
			}
		}
		if !regexp.MustCompile("(?s)^(?:" + pattern + ")$").MatchString(fmt.Sprint(at)) {
			return fmt.Errorf("%s is %v, want %s, in:\n%s", path, at, pattern, text)
		}
	}
	return nil
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// running is a process that prints to files.
type running struct {
	*exec.Cmd
	t        *testing.T
	out, log string
}

func start(t *testing.T, script string, env ...string) running {
	dir := t.TempDir()
	r := running{t: t, out: filepath.Join(dir, "out"), log: filepath.Join(dir, "log")}
	r.Cmd = exec.CommandContext(t.Context(), "sh", "-c", "exec "+script+` >"$0" 2>"$1"`, r.out, r.log)
	r.Env = append(r.Environ(), env...)
	must(t, r.Start())
	t.Cleanup(func() { _ = r.Wait() }) // which the test's context has ended
	return r
}

// says waits for a pattern in the log, and gives its last group.
func (r running) says(pattern string) string {
	r.t.Helper()
	var found []string
	testserver.Await(r.t, "the log has "+pattern, func() bool {
		log := read(r.log)
		if found = regexp.MustCompile(pattern).FindStringSubmatch(log); found == nil && regexp.MustCompile(`graphferry: |"ERROR"`).MatchString(log) {
			r.t.Fatalf("it has failed before it said %s:\n%s", pattern, log)
		}
		return found != nil
	})
	return found[len(found)-1]
}

// serves waits for a pattern in the metrics.
func (r running) serves(pattern string) (metrics string) {
	r.t.Helper()
	url := r.says(`http://127\.0\.0\.1:\d+/metrics`)
	testserver.Await(r.t, "the metrics have "+pattern, func() bool {
		response, err := http.Get(url)
		if err != nil {
			r.t.Fatalf("%v\n%s", err, read(r.log))
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		metrics = string(text)
		return regexp.MustCompile(pattern).MatchString(metrics)
	})
	return metrics
}

func (r running) ends(code int, wanted ...string) {
	r.t.Helper()
	if _ = r.Wait(); r.ProcessState.ExitCode() != code {
		r.t.Fatalf("it ended with %s, want %d:\n%s%s", r.ProcessState, code, read(r.out), read(r.log))
	}
	must(r.t, checkObject(read(r.out), append(wanted, fmt.Sprint("exit_code=", code))...))
}

func TestASignalEndsACopyWithOneObject(t *testing.T) {
	for signal, name := range signalNames {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			shell(t, "(echo id; seq 30000) >people.csv")
			const command = "graphferry copy people.csv graph.duckdb --json --log-format json --batch-size 100 --metrics :0 --metrics-file m.prom"
			slow := start(t, command+" --max-rate 100")
			matches(t, slow.serves(`graphferry_copy_rows{result="read"} [1-9]`), "graphferry_copy_running 1", "go_goroutines")

			const count = "graphferry query graph.duckdb --sql 'SELECT 7 AS n' --json --lock-wait "
			start(t, count+"0").ends(1, "error.kind=locked", "error.retryable=true", `error.message=.*\(PID \d+\).*--lock-wait.*`)
			patient, impatient := start(t, count+"forever"), start(t, count+"1h")
			patient.says("Waiting for .*graph.duckdb, which is locked by")
			impatient.says("Waiting up to 1h0m0s")
			must(t, impatient.Process.Signal(signal))
			impatient.ends(130, "error.message=.*interrupted")

			must(t, slow.Process.Signal(signal))
			slow.ends(130, "status=interrupted", "signal="+name, "error.kind=interrupted", "error.retryable=true",
				`so_far.rows=[1-9]\d*`, "so_far.frames.0.name=people", "resume="+command+" --max-rate 100 --resume")
			for line := range strings.Lines(read(slow.log)) {
				must(t, checkObject(line, `time=\d{4}-.*Z`, "level=INFO|ERROR", "msg=[^<].*"))
			}
			matches(t, read("m.prom"), `graphferry_copy_error{copy="m",kind="interrupted"} 1`, `last_success_timestamp_seconds{copy="m"} 0\n`)
			patient.ends(0, "rows.0.n=7")

			start(t, command+" --resume").ends(0, "status=ok", "frames.0.written=30000", "error=<nil>", "so_far=<nil>")
		})
	}
}

// Nothing ends a wait for a pipe's first writer, so only a second signal ends this run.
func TestASecondSignalStillPrintsTheObject(t *testing.T) {
	t.Chdir(t.TempDir())
	shell(t, "mkfifo stuck.env")
	stuck := start(t, "graphferry copy a.csv b.csv --env-file stuck.env --json --metrics 0")
	stuck.says("Metrics are at")
	must(t, stuck.Process.Signal(syscall.SIGTERM))
	must(t, stuck.Process.Signal(os.Interrupt))
	testserver.Await(t, "it prints", func() bool { return read(stuck.out) != "" || stuck.Process.Signal(os.Interrupt) != nil })
	stuck.ends(130, "error.kind=interrupted", "so_far.rows=0")
}

func TestAServerEndsWithOneObject(t *testing.T) {
	t.Chdir(t.TempDir())
	server := start(t, "graphferry serve graph.duckdb --no-auth --listen 127.0.0.1:0 --metrics 0 --json --log-format json")
	address := server.says(`"address":"([^"]+)"`)
	server.serves("graphferry_sessions 0")
	start(t, "graphferry query store: 'RETURN 1 AS n' --json --log-format json --server "+address).ends(0, "rows.0.n=1")
	start(t, "graphferry stream stop none --json --server "+address).ends(1, "command=stream stop", "error.kind=not_found")
	must(t, server.Process.Signal(syscall.SIGTERM))
	server.ends(0, "command=serve", "status=ok", "signal=SIGTERM")
}

func TestTheCommandThatResumesHasNoSecret(t *testing.T) {
	resumable := frame.Errorf(connector.ErrResumable, "cut")
	for line, want := range map[string]string{
		"copy neo4j://h:7687 @prod":                 "copy neo4j://h:7687 @prod --resume",
		"copy a b --afresh --resume=false":          "copy a b --resume",
		"copy -- -a b":                              "copy --resume -- -a b",
		"copy neo4j://ada:sesame@h b":               "copy neo4j://ada@h b --resume",
		"copy odbc:DSN=x;PWD=sesame b":              "copy '***' b --resume",
		"copy mysql://h/d?password=sesame b":        "copy '***' b --resume",
		"copy csv:https://h/x?X-Amz-Sig=sesame b":   "copy '***' b --resume",
		"copy https://h/x.csv?dates=dmy b":          "copy 'https://h/x.csv?dates=dmy' b --resume",
		"copy a b --server=xgt://h?password=sesame": "copy a b '--server=***' --resume",
	} {
		got := resumptionOf(resumable, false, strings.Fields("/usr/bin/graphferry "+line))
		if got.Resume != "graphferry "+want || got.LacksSecret != strings.Contains(line, "sesame") || strings.Contains(got.advice, "sesame") {
			t.Errorf("%s gives %+v, want %s", line, got, want)
		}
	}
	if got := resumptionOf(errors.New("bad"), false, []string{"graphferry"}); got != (resumption{}) {
		t.Errorf("a failure that would come again gives %+v", got)
	}
}
