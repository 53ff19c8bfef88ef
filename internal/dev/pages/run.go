package pages

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

// Manual is the pages of a checkout. The command that they show must be on the path.
type Manual struct {
	Root    string
	NewRoot func() *cobra.Command
	// Update has a page's output rewritten where it is not the real one.
	Update bool
}

// Parse checks each graphferry command of a page against the real flags, and runs none.
func (m Manual) Parse(t *testing.T, page string) { m.read(t, page, true) }

// read reads a page, and parses the commands that are not run, or all.
func (m Manual) read(t *testing.T, page string, all bool) (document, script) {
	d, err := readDocument(filepath.Join(m.Root, page))
	must(t, err)
	s, err := d.script()
	if err != nil {
		t.Fatalf("%s:%v", page, err)
	}
	for _, b := range s.blocks {
		for _, c := range b.commands {
			if _, err := m.calls(c.text); err != nil && (all || b.notRun) {
				t.Errorf("%s:%d: %v", page, c.line, err)
			}
		}
	}
	return d, s
}

// Run runs the commands of a page in order, in a folder of its own.
func (m Manual) Run(t *testing.T, page string) {
	d, s := m.read(t, page, false)
	if t.Failed() {
		return
	}
	r := &reader{Manual: m, t: t, page: page}
	blocks := r.prepare(s)
	defer r.rewrite(d)
	for _, b := range blocks {
		r.follow(b)
	}
	for len(r.jobs) > 0 {
		const withRejects = 3
		if output, code, err := r.kill(len(r.jobs)); err != nil || code != 0 && code != withRejects {
			t.Errorf("%s: a command that stayed running has failed (exit code %d, %v):\n%s", page, code, err, output)
		}
	}
	if r.servers.neo4j != nil {
		r.servers.emptyNeo4j()
	}
}

// reader does what one page says.
type reader struct {
	Manual
	t       *testing.T
	page    string
	servers *servers
	shell   shell
	// jobs are the commands that end in "&". One that was killed before a later one is nil.
	jobs    []*job
	updates []update
}

type update struct {
	command
	lines []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func (r *reader) check(line int, err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%s:%d: %v", r.page, line, err)
	}
}

// prepare fills the folder, and starts the servers and the shell. It returns the blocks to run, with the real addresses in them.
func (r *reader) prepare(s script) []block {
	testdata := filepath.Join(r.Root, "internal", "dev", "pages", "testdata")
	r.servers = newServers(r.t, r.t.TempDir(), filepath.Join(testdata, "sample"))
	folders := []string{r.servers.sample}
	if own := filepath.Join(testdata, strings.TrimSuffix(r.page, ".md")); exists(own) {
		folders = append(folders, own)
	}
	for _, name := range s.dataSets {
		if os.Getenv("GRAPHFERRY_DATA") == "" {
			r.t.Skip("needs GRAPHFERRY_DATA: see docs/development.md")
		}
		folders = append(folders, filepath.Join(os.Getenv("GRAPHFERRY_DATA"), name))
	}
	for _, folder := range folders {
		must(r.t, os.CopyFS(r.servers.folder, os.DirFS(folder)))
	}
	for _, name := range []string{"etc", "mnt", "run", "srv", "var/lib", "var/log", "var/tmp"} {
		must(r.t, os.MkdirAll(r.servers.folder+rootFolder+"/"+name, 0o700))
	}
	blocks := slices.DeleteFunc(s.blocks, func(b block) bool { return b.notRun })
	var serves bool
	for i := range blocks {
		serves = r.localize(&blocks[i]) || serves
	}
	var err error
	r.shell, err = r.newShell(r.servers)
	must(r.t, err)
	if r.servers.neo4j != nil {
		r.follow(block{commands: []command{{text: "graphferry copy people " + r.servers.neo4j.URL() + " --model people.yaml"}}})
	}
	if r.servers.ports[xgtPort] != "" && !serves {
		r.follow(block{commands: []command{{text: `graphferry serve "$TMPDIR/xgt.duckdb" --no-auth &`}}})
		r.jobs = nil // the page's own are numbered from 1
	}
	return blocks
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// localize puts the real addresses in a block, and says whether it runs a server of its own.
func (r *reader) localize(b *block) (serves bool) {
	var err error
	if b.file != "" {
		b.content, err = r.servers.localize(b.content, true)
		r.check(b.line, err)
	}
	for i, c := range b.commands {
		b.commands[i].text, err = r.servers.localize(c.text, false)
		r.check(c.line, err)
		if strings.Contains(c.text, "cypher-shell") {
			r.servers.port(neo4jPort)
		}
		calls, _ := r.calls(c.text) // running it will tell if it is wrong
		for _, cmd := range calls {
			serves = serves || cmd.Name() == "serve"
			if slices.Contains([]string{"worker", "attach", "cancel"}, cmd.Name()) {
				r.servers.port(temporalPort)
			}
		}
	}
	return serves
}

func (r *reader) follow(b block) {
	if b.file != "" {
		if !fs.ValidPath(b.file) {
			r.check(b.line, fmt.Errorf("%s is not within the page's folder", b.file))
		}
		path := filepath.Join(r.servers.folder, b.file)
		r.check(b.line, os.MkdirAll(filepath.Dir(path), 0o700))
		r.check(b.line, os.WriteFile(path, []byte(b.content), 0o600))
		return
	}
	exits := b.exits
	for _, c := range b.commands {
		var printed []string
		var code int
		expected := func() bool { return code == 0 || len(exits) > 0 && code == exits[0] }
		r.until(func() bool {
			printed, code = r.enter(c, b.console)
			return !b.await || expected() && (!b.console || matches(c.shown, printed))
		})
		if !expected() {
			r.t.Fatalf("%s:%d: %s\nexits with %d, which no <!-- exits: … --> announces:\n%s", r.page, c.line, c.text, code, strings.Join(printed, "\n"))
		}
		if code != 0 {
			exits = exits[1:]
		}
		if b.console && !matches(c.shown, printed) {
			r.differs(c, printed)
		}
	}
	if len(exits) > 0 {
		r.t.Errorf("%s:%d: no command exits with %d", r.page, b.line, exits[0])
	}
}

// until tries a condition until it holds, or patience ends. In an update the page may be wrong, so that is sooner.
func (r *reader) until(holds func() bool) {
	limit := patience
	if r.Update {
		limit = 20 * time.Second
	}
	for deadline := time.Now().Add(limit); !holds() && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
	}
}

func (r *reader) differs(c command, printed []string) {
	if r.Update {
		r.updates = append(r.updates, update{c, renewed(c.shown, printed)})
		return
	}
	r.t.Errorf("%s:%d: the page shows\n%s\nbut the command prints what follows. If that is right, run this test with -update.\n%s",
		r.page, c.line, strings.Join(c.shown, "\n"), strings.Join(printed, "\n"))
}

var killJob = regexp.MustCompile(`^kill %(\d)\b`)

// enter types a command, and returns what it prints and its exit code.
func (r *reader) enter(c command, console bool) ([]string, int) {
	file, err := parseShell(c.text)
	r.check(c.line, err)
	calls, wrong := r.calls(c.text)
	var output string
	var code int
	if number := killJob.FindStringSubmatch(c.text); number != nil {
		output, code, err = r.kill(int(number[1][0] - '0'))
	} else if background := len(file.Stmts) > 0 && file.Stmts[len(file.Stmts)-1].Background; background {
		var j *job
		j, output = r.start(c, console)
		r.jobs = append(r.jobs, j)
	} else if wrong == nil && slices.ContainsFunc(calls, staysRunning) || slices.ContainsFunc(c.shown, isCtrlC) {
		j, before := r.start(c, console)
		if output, code, err = j.stop(); slices.ContainsFunc(c.shown, isCtrlC) {
			before += "^C" + output
		}
		output = before
	} else {
		ctx, cancel := context.WithTimeout(r.t.Context(), patience)
		defer cancel()
		code, err = r.shell.run(ctx, file.Stmts)
		output = r.shell.screen.take(true)
	}
	r.check(c.line, err)
	return r.lines(output), code
}

func (r *reader) lines(output string) []string { return printedLines(r.servers.naturalize(output)) }

func isCtrlC(line string) bool { return strings.HasPrefix(line, "^C") }

// start returns a command that stays running, once it has printed a line and all that the page shows before Ctrl-C.
func (r *reader) start(c command, console bool) (j *job, output string) {
	file, err := parseShell(c.text)
	r.check(c.line, err)
	j, err = r.shell.start(file.Stmts)
	r.check(c.line, err)
	r.t.Cleanup(func() { _, _, _ = j.stop() }) // for a page that has failed, or never stops it
	shown := c.shown
	if end := slices.IndexFunc(shown, isCtrlC); end >= 0 {
		shown = shown[:end]
	}
	r.until(func() bool {
		ended := j.ended()
		output += j.screen.take(ended)
		if !console || len(shown) == 0 {
			return ended || output != ""
		}
		for printed, n := r.lines(output), 1; n <= len(printed); n++ {
			if matches(shown, printed[:n]) { // how much more it has printed by now is a matter of chance
				output = strings.Join(printed[:n], "\n") + "\n"
				return true
			}
		}
		return ended
	})
	return j, output
}

// kill stops the job that has a number, as the shell counts them.
func (r *reader) kill(number int) (output string, code int, err error) {
	if number < 1 || number > len(r.jobs) || r.jobs[number-1] == nil {
		return "", 0, fmt.Errorf("there is no job %%%d", number)
	}
	j := r.jobs[number-1]
	for r.jobs[number-1] = nil; len(r.jobs) > 0 && r.jobs[len(r.jobs)-1] == nil; {
		r.jobs = r.jobs[:len(r.jobs)-1]
	}
	return j.stop()
}

// rewrite saves the page with the real output, as far as it has run.
func (r *reader) rewrite(d document) {
	if len(r.updates) == 0 {
		return
	}
	lines := splitLines(string(d.source))
	for _, u := range slices.Backward(r.updates) {
		indent, _, _ := strings.Cut(lines[u.line-1], "$")
		for i, line := range u.lines {
			u.lines[i] = strings.TrimRight(indent+line, " ")
		}
		lines = slices.Replace(lines, u.shownAt-1, u.shownAt-1+len(u.shown), u.lines...)
	}
	if err := os.WriteFile(filepath.Join(r.Root, r.page), []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		r.t.Error(err)
	}
}
