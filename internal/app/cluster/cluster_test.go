package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/app/server/servertest"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

const people = 1200

var (
	asGraph = []string{"--as-vertices", "hushers=id", "--as-edges", "hushes=hushers(a)->hushers(b)"}
	// slowly makes each of three parts last a few seconds.
	slowly = []string{"--parallel", "3", "--max-rate", "400", "--worker-timeout", "4s"}
)

func person(i int) string { return fmt.Sprint(private, i%people) }

// writeGraph writes in/, with three files of vertices and three of edges. Each of the latter ends with the rows given.
func (r *rig) writeGraph(more ...string) {
	for file := range 3 {
		r.lines(fmt.Sprintf("in/hushers/%d.csv", file), "id,age", people/3, func(i int) string { return fmt.Sprint(person(3*i+file), ",", i) })
		r.lines(fmt.Sprintf("in/hushes/%d.csv", file), "a,b,how", 100+len(more), func(i int) string {
			if i >= 100 {
				return more[i-100] + fmt.Sprint(file)
			}
			return fmt.Sprint(person(i), ",", person(i*7+file), ",", private, "ly")
		})
	}
}

func saved(db *testserver.SQLDatabase) string {
	return fmt.Sprintf("db: %q", "odbc:"+db.ConnectionString)
}

func emptyNeo4j(t *testing.T, statements ...string) string {
	return "db: " + testserver.EmptyNeo4j(t, testserver.Neo4j5, statements...).URL()
}

func served(t *testing.T) string { return "db: xgt://" + servertest.Start(t).Address() + "/ns" }

var targets = []struct {
	name, target string
	saved        func(*testing.T) string
}{
	{"Neo4j", "@db", func(t *testing.T) string { return emptyNeo4j(t) }},
	{"PostgreSQL", "@db", func(t *testing.T) string { return saved(testserver.EmptyPostgres(t)) }},
	{"Parquet", "parquet:out", func(*testing.T) string { return "" }},
	{"import folder", "neo4j-import:out", func(*testing.T) string { return "" }},
}

func TestAWorkerIsKilledMidPart(t *testing.T) {
	for _, c := range targets {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.saved(t))
			r.writeGraph()
			copying := r.copy(slices.Concat([]string{"in", c.target}, asGraph, slowly)...)
			worker, partDir := r.midPart(copying)
			r.check(worker.Process.Kill())
			r.until("the part is taken up where it stood", func() bool {
				claims, _ := filepath.Glob(filepath.Join(partDir, "claim-*-from-[1-9]*"))
				return len(claims) > 0 || copying.hasExited() && r.ends(copying, -1) == nil
			})
			report := r.report(r.ends(copying, 0, "Copying about 1,200 vertices and 300 edges", "hushers: ", "A worker went silent"))
			if want := (frame.Counts{Produced: people + 300, Written: people + 300}); report.Total() != want || report.Retries == 0 || r.beats == 0 {
				t.Errorf("the report is %+v, after %d heartbeats", report, r.beats)
			}
			r.verify(append([]string{"in", c.target}, asGraph...)...)
		})
	}
}

func TestAWorkerThatWasTakenForLostComesBack(t *testing.T) {
	r := newRig(t, targets[1].saved(t))
	r.writeGraph()
	args := append([]string{"in", "@db"}, asGraph...)
	for file := range 3 { // with a bad row in every batch
		text, err := os.ReadFile(r.path(fmt.Sprintf("in/hushers/%d.csv", file)))
		r.check(err)
		r.write(fmt.Sprintf("in/hushers/%d.csv", file), strings.ReplaceAll(string(text), "0\n", "0\nhush,is,too long\n"))
	}
	copying := r.copy(slices.Concat(args, slowly, []string{"--max-rejects", "120", "--rejects", "bad.jsonl"})...)
	worker, _ := r.midPart(copying)
	r.check(worker.Process.Signal(syscall.SIGSTOP))
	r.until("it is taken for lost", func() bool { return strings.Contains(copying.log.String(), "went silent") })
	r.check(worker.Process.Signal(syscall.SIGCONT))
	r.ends(copying, 3)
	r.wantRejects("bad.jsonl", 120)
	r.writeGraph()
	r.verify(args...)
	r.check(worker.Process.Signal(syscall.SIGTERM))
	r.until("the worker stops", worker.hasExited)
	if code := worker.ProcessState.ExitCode(); code != 0 {
		t.Errorf("the worker exited with %d", code)
	}
}

func TestXGTTakesNoPartTwice(t *testing.T) {
	r := newRig(t, served(t))
	r.writeGraph()
	args := append([]string{"in", "@db"}, asGraph...)
	copying := r.copy(slices.Concat(args, slowly)...)
	worker, _ := r.midPart(copying)
	r.check(worker.Process.Kill())
	r.ends(copying, 1, "xGT keeps no record of which rows arrived")

	r.addWorker()
	if report := r.report(r.ends(r.copy(args...), 0)); report.Total().Written != people+300 { // so the first left no frame
		t.Errorf("the report is %+v", report)
	}
	r.verify(args...)
	r.ends(r.copy(append(args, "--mode", "replace")...), 1, "xGT cannot swap frames")
	plan := r.ends(r.copy("in", "@db", "--tables", "hushers", "--rename", "hushers=other", "--dry-run"), 0).out.String()
	if !strings.Contains(plan, `"other"`) {
		t.Errorf("the plan is %s", plan)
	}

	r.lines("more.csv", "id,age", 3, func(i int) string { return fmt.Sprint(private, people-1+i, ",1") })
	r.ends(r.copy("more.csv", "@db", "--as-vertices", "more=id", "--rename", "more=hushers", "--mode", "append",
		"--max-rejects", "1", "--rejects", "bad.jsonl"), 3)
	r.wantRejects("bad.jsonl", 1)
}

func (r *rig) wantRejects(name string, count int) {
	r.Helper()
	text, err := os.ReadFile(r.path(name))
	r.check(err)
	lines := slices.Sorted(strings.Lines(string(text)))
	if len(lines) != count || len(slices.Compact(lines)) != count || strings.Count(string(text), `"row":{`) != count {
		r.Fatalf("there should be %d rejects, each once:\n%s", count, text)
	}
}

func TestRejectsAndTheirLimitAcrossWorkers(t *testing.T) {
	for _, c := range targets[:2] {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.saved(t))
			r.writeGraph("hush1,hushnobody,a", "hushnobody,hush2,b", "a row,that,is,too long")
			args := slices.Concat([]string{"in", c.target, "--mode", "replace"}, asGraph)
			r.ends(r.copy(args...), 1, "--max-rejects")
			// No part has more than the limit.
			r.ends(r.copy(append(args, "--max-rejects", "8", "--rejects", "some.jsonl")...), 1, "more than the 8 that --max-rejects allows")
			if c.name == "Neo4j" {
				args = append(args, "--resume")
			} else {
				r.wantRejects("some.jsonl", 9)
			}
			done := r.ends(r.copy(append(args, "--max-rejects", "9", "--rejects", "all.jsonl")...), 3, "Rejected rows are in")
			if total := r.report(done).Total(); total.Rejected != 9 || total.Written != people+300 {
				t.Errorf("the counts are %+v", total)
			}
			r.ends(r.start("attach", copyID.FindString(done.log.String()), "--temporal", r.address), 3)
			r.wantRejects("all.jsonl", 9)
			r.writeGraph()
			r.verify(append([]string{"in", c.target}, asGraph...)...)
		})
	}
}

func TestKeysThatComeTwiceInDifferentParts(t *testing.T) {
	for _, c := range targets {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.saved(t))
			for file := range 3 {
				r.lines(fmt.Sprintf("in/hushers/%d.csv", file), "id", 500, person)
			}
			args := []string{"in", c.target, "--as-vertices", "hushers=id", "--batch-size", "100"}
			r.ends(r.copy(args...), 1, `id="hush`, "another row has the same key")
			skipping := r.copy(append(args, "--on-duplicate", "skip", "--mode", "replace")...)
			if c.target != "@db" {
				r.ends(skipping, 1, "a duplicate key or an edge with a missing vertex stops the copy")
				r.check(os.RemoveAll(r.path("in")))
				r.writeGraph("hush1,hushnobody,a")
				r.ends(r.copy(append([]string{"in", c.target}, asGraph...)...), 1, "hushnobody", "cannot be set aside")
				if left, _ := os.ReadDir(r.path("out")); len(left) > 0 {
					t.Errorf("the folder has %v", left)
				}
			} else if total := r.report(r.ends(skipping, 0)).Total(); total.Written != 500 || total.Skipped != 1000 {
				t.Errorf("the counts are %+v", total)
			}
		})
	}
}

const model = `inputs:
  - table: events
    vertices:
      who: {label: Husher, key: {id: who}, properties: [mood, town]}
      what: {label: Thing, key: {id: what}, properties: [price, colour], latest_by: at}
      friend: {label: Husher, key: {id: friend}, missing: reject}
    edges:
      - {type: {field: kind}, from: who, to: what, properties: [at]}
      - {type: SAW, from: who, to: what, merge: true, properties: [price, colour], latest_by: at}
      - {type: TOLD, from: who, to: friend, merge: true, properties: [mood]}
`

// writeEvents gives each vertex rows in every file, out of the order of their times, and with gaps.
func (r *rig) writeEvents() {
	r.write("model.yaml", model)
	for file := range 4 {
		r.lines(fmt.Sprintf("events/%d.csv", file), "who,what,friend,kind,at,mood,town,price,colour", 150, func(row int) string {
			i := file*150 + row
			some := func(every int, text ...any) string {
				if i*i%every < every/2 {
					return ""
				}
				return fmt.Sprint(text...)
			}
			// The last friend is described only in the last file.
			return strings.Join([]string{person(i%20 + i/599), person(i % 13), person(i % 21), fmt.Sprint(private, i%2), some(23, i*37%101),
				some(7, private, i), some(11, private, i), some(17, i), some(19, private, i)}, ",")
		})
	}
}

func TestAModelMergesAsOnOneMachine(t *testing.T) {
	for name, target := range map[string]func(*testing.T) string{
		"Neo4j":      targets[0].saved,
		"PostgreSQL": targets[1].saved,
		"MariaDB":    func(t *testing.T) string { return saved(testserver.EmptyMariaDB(t)) },
		"SQLite":     func(t *testing.T) string { return saved(testserver.EmptySQLite(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, target(t))
			r.writeEvents()
			args := []string{"events", "@db", "--model", "model.yaml"}
			want := r.report(r.run("copy", "events", "local.duckdb", "--model", "model.yaml", "--json")).Total()
			if got := r.report(r.ends(r.copy(append(args, "--batch-size", "40")...), 0)).Total(); got != want || want.Merged == 0 {
				t.Errorf("the counts are %+v, and on one machine %+v", got, want)
			}
			r.verify(args...)
			r.ends(r.copy(append(args, "--mode", "upsert")...), 0)
			r.verify(args...)

			r.write("model.yaml", strings.Replace(model, "      friend:",
				"      fan: {label: [Husher, Fan], key: {id: what}, properties: {mood: colour}}\n      friend:", 1))
			if labelled := r.copy(append(args, "--mode", "replace")...); name != "Neo4j" {
				r.ends(labelled, 1, "different labels")
			} else {
				r.ends(labelled, 0)
				r.verify(args...)
				r.ends(r.copy(append(args, "--mode", "append", "--on-duplicate", "skip")...), 1, "Leave --on-duplicate out")
			}
		})
	}
}

func TestWhatCannotBeIsRefused(t *testing.T) {
	r := newRig(t, served(t))
	r.writeEvents()
	for _, target := range []string{"@db", "parquet:out", "neo4j-import:out"} {
		r.ends(r.copy("events", target, "--model", "model.yaml"), 1, "cannot merge a model's rows")
	}
	r.ends(r.copy("events", "graph.duckdb"), 1, "graphferry serve")
	r.ends(r.copy("events", "@nowhere"), 1, `no saved source or target named "nowhere"`)
	if made, _ := filepath.Glob(r.path("[go]*")); made != nil {
		t.Errorf("there are %v", made)
	}
	r.ends(r.copy("events", "parquet:out", "--shared", "elsewhere", "--retries", "0"), 1, "does not see the copy's folder")
	r.ends(r.start("attach", "copy-0", "--temporal", r.address), 1, "knows no copy")
}

func TestLossesAreSettledBeforeTheFirstWrite(t *testing.T) {
	r := newRig(t, served(t))
	for file := range 3 {
		r.lines(fmt.Sprintf("in/hushers/%d.jsonl", file), "", 10, func(i int) string {
			return fmt.Sprintf(`{"x": 0.%d, "y": 0.1, "tags": %s}`, i, []string{`[]`, `["hush"]`}[i%2])
		})
	}
	r.ends(r.copy("in", "@db"), 1, "hushers.x: 24 would change", "hushers.y: 30 would change")
	if losses := r.report(r.ends(r.copy("in", "@db", "--allow-loss", "float32"), 0)).Losses; len(losses) != 2 || losses[0].Values != 24 {
		t.Errorf("the losses are %+v", losses)
	}
	// A folder can roll back, so it is searched only once a part has met a loss.
	r.ends(r.copy("in", "neo4j-import:out"), 1, "hushers.tags: 15 would change")
}

func TestLeaveAttachAndCancel(t *testing.T) {
	db := testserver.EmptyPostgres(t)
	r := newRig(t, saved(db))
	r.writeGraph()
	args := slices.Concat([]string{"in", "@db"}, asGraph)
	copying := r.copy(append(args, "--max-rate", "30")...)
	r.midPart(copying)
	r.check(copying.Process.Signal(syscall.SIGINT))
	id := copyID.FindString(r.ends(copying, 130, "the workers go on", "graphferry attach copy-").log.String())
	r.ends(r.copy(append(args, "--detach")...), 0, "running already, as "+id)
	attached := r.start("attach", id, "--temporal", r.address)
	r.until("it shows progress", func() bool { return strings.Contains(attached.log.String(), "Copying about") })
	r.ends(r.start("cancel", id, "--temporal", r.address), 0, "the copy was cancelled")
	r.ends(attached, 1, "the copy was cancelled")
	if tables := db.Must(t, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"); strings.TrimSpace(tables) != "" {
		t.Errorf("the database has %s", tables)
	}

	r.killWorkers()
	if out := r.ends(r.copy(append(args, "--detach")...), 0).out.String(); !strings.Contains(out, `"id": "`+id+`"`) {
		t.Errorf("it printed %q", out)
	}
	r.addWorker()
	if report := r.report(r.run("attach", id, "--temporal", r.address, "--json")); report.Total().Written != people+300 {
		t.Errorf("the report is %+v", report)
	}
	r.verify(args...)
	r.ends(r.start("cancel", id, "--temporal", r.address), 1, "it had finished")
}

func TestDatabasesAsSources(t *testing.T) {
	db := testserver.EmptyPostgres(t)
	db.Must(t, `CREATE TABLE hushers AS SELECT 'hush' || i AS id, i AS n FROM generate_series(1, 2000) i;
		ALTER TABLE hushers ADD PRIMARY KEY (id); ANALYZE`)
	server := testserver.EmptyNeo4j(t, testserver.Neo4j5, "UNWIND range(1, 600) AS i CREATE (:Husher {name: 'hush' + i, n: i})-[:HUSHES]->(:Other)")
	r := newRig(t, saved(db), "neo: "+server.URL())
	r.ends(r.copy("@db", "parquet:table", "--batch-size", "50"), 0) // whose parts are ranges of keys
	r.verify("@db", "table")
	r.ends(r.copy("@neo", "neo4j-import:graph", "--batch-size", "200"), 0)
	r.verify("@neo", "neo4j-import:graph")
	query := []string{"@neo", "some.jsonl", "--cypher", "MATCH (x:Husher {name: $name}) RETURN x.n / $by AS n",
		"--param", `name="hush7"`, "--param", "by=2.0"}
	r.ends(r.copy(query...), 0)
	if text, _ := os.ReadFile(r.path("some.jsonl")); string(text) != `{"n":3.5}`+"\n" {
		t.Errorf("the result is %s", text)
	}

	started := func() (parts int) {
		for _, w := range r.workers {
			parts += strings.Count(w.log.String(), `step="copying part`)
		}
		return parts
	}
	before, copying := started(), r.copy("@neo", "parquet:changed", "--max-rate", "400", "--parallel", "3")
	r.until("a part is under way", func() bool { return started() > before })
	r.signalWorkers(syscall.SIGSTOP)
	server.Must(t, "CREATE (:Other)", nil)
	r.signalWorkers(syscall.SIGCONT)
	r.ends(copying, 1, "the source was written to during the transfer")

	r.run("copy", server.URL(), "graph.duckdb")
	for _, source := range []string{"graph.duckdb", "neo4j-import:graph"} { // of which only the first has settled its ids
		r.ends(r.copy(source, "@neo", "--mode", "replace"), 0)
		r.verify(source, "@neo")
	}
}

func TestManyPartsTakeSeveralHistories(t *testing.T) {
	const parts = 620
	r := newRig(t)
	for file := range parts {
		r.write(fmt.Sprintf("in/%c%c.csv", 'a'+file/26, 'a'+file%26), fmt.Sprintf("id%d\n%s\n", file, person(file)))
	}
	r.run("copy", "in", "tables.duckdb") // as small files share parts, and tables do not
	r.addWorker("--parallel", "16")
	done := r.ends(r.copy("tables.duckdb", "jsonl:out"), 0)
	histories := r.histories(copyID.FindString(done.log.String()))
	activities := 0
	for _, event := range slices.Concat(histories...) {
		if event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName() == "CopyPart" {
			activities++
		}
	}
	if written := r.report(done).Total().Written; len(histories) < 2 || activities != parts || written != parts {
		t.Errorf("%d activities in %d histories wrote %d rows", activities, len(histories), written)
	}
}
