package cli

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

// machine has the recipes of examples/unattended installed, with a folder of its own in the place of each of the system's.
type machine struct {
	*testing.T
	root string
	shop *testserver.SQLDatabase
}

func newMachine(t *testing.T, graph string) machine {
	if testing.Short() {
		t.Skip("needs databases")
	}
	examples, err := filepath.Abs("../../../examples")
	must(t, err)
	program, err := exec.LookPath("graphferry")
	must(t, err)
	m := machine{t, t.TempDir(), testserver.EmptyPostgres(t)}
	m.shop.Must(t, read(examples+"/current/shop.sql"))
	t.Chdir(m.root)
	shell(t, `mkdir -p etc/graphferry var/lib/graphferry var/lib/prometheus/node-exporter; cp "$FROM"/current/model.yaml etc/graphferry
		echo "$PASSWORD" | tee etc/graphferry/postgres.password >etc/graphferry/neo4j.password`, "FROM="+examples, "PASSWORD="+testserver.SQLPassword)
	moved := strings.NewReplacer("/usr/bin/graphferry", program, "/etc/", m.root+"/etc/", "/var/", m.root+"/var/", "--metrics 9464", "--metrics 0",
		"postgresql://ferry@db.example.com/shop", strings.Replace(m.shop.URL(), ":"+testserver.SQLPassword, "", 1),
		"neo4j://graph.example.com", cmp.Or(graph, "unused.duckdb"))
	recipes, _ := filepath.Glob(examples + "/unattended/*")
	for _, path := range recipes {
		must(t, os.WriteFile("etc/graphferry/"+filepath.Base(path), []byte(moved.Replace(read(path))), 0o644))
	}
	return m
}

func (m machine) all(recipe, pattern string) (found []string) {
	joined := strings.ReplaceAll(read("etc/graphferry/"+recipe), "\\\n", " ")
	for _, match := range regexp.MustCompile("(?m)^"+pattern+"$").FindAllStringSubmatch(joined, -1) {
		found = append(found, match[1])
	}
	return found
}

// startUnit runs a service's command in the folder, and with the variables and credentials, that systemd would give it.
func (m machine) startUnit(name string) running {
	credentials := m.TempDir()
	for _, credential := range m.all(name, "LoadCredential=(.*)") {
		id, path, _ := strings.Cut(credential, ":")
		must(m.T, os.WriteFile(filepath.Join(credentials, id), []byte(read(path)), 0o400))
	}
	return start(m.T, "env -C "+m.all(name, "WorkingDirectory=(.*)")[0]+" "+m.all(name, "ExecStart=(.*)")[0],
		append(m.all(name, "Environment=(.*)"), "CREDENTIALS_DIRECTORY="+credentials)...)
}

const metricsFile = "var/lib/prometheus/node-exporter/shop.prom"

func TestTheCronRecipe(t *testing.T) {
	m := newMachine(t, "")
	line, env := m.all("crontab", `30 2 \* \* \* graphferry ([^%]*?)`)[0], m.all("crontab", `([A-Z_]+=.*)`) // cron takes a % for a line end
	if mail := shell(t, line, env...); mail != "" {
		t.Errorf("cron would mail %s", mail)
	}
	must(t, checkObject(read("var/lib/graphferry/last-run.json"), "status=ok", "changes.0.added=3"))
	matches(t, read("var/lib/graphferry/sync.log"), `^\d{4}-\d\d-\d\dT[\d:.]+Z Copying`)
	succeeded := regexp.MustCompile(`last_success_timestamp_seconds{copy="shop"} [1-9].*\n`).FindString(read(metricsFile))

	shell(t, "echo wrong >etc/graphferry/postgres.password")
	must(t, checkObject(shell(t, line, env...), "status=failed", "error.kind=denied", "error.retryable=false"))
	if text := read(metricsFile); succeeded == "" || !strings.Contains(text, succeeded) || !strings.Contains(text, `copy_success{copy="shop"} 0`) {
		t.Errorf("the last success was %q, and after a failure there is:\n%s", succeeded, text)
	}
}

func TestTheSystemdRecipes(t *testing.T) {
	if testing.Short() {
		t.Skip("needs databases")
	}
	graph := testserver.EmptyNeo4j(t, testserver.Neo4j5)
	m := newMachine(t, graph.URL())
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Log("the units are not verified:", err)
	} else if said := shell(t, "systemd-analyze verify --man=no etc/graphferry/*.service etc/graphferry/*.timer"); strings.Contains(said, "graphferry") {
		t.Error(said) // it only warns of a setting that it does not know
	}

	nightly := m.startUnit("graphferry-sync.service")
	if err := nightly.Wait(); err != nil {
		t.Fatal(err, read(nightly.log))
	}
	matches(t, read(nightly.out)+read(metricsFile), "Synced in .* added 13 rows", `graphferry_copy_rows{copy="shop",result="written"} 13`)

	follower := m.startUnit("graphferry-follow.service")
	follower.serves(`graphferry_copy_last_success_timestamp_seconds [1-9]`)
	m.shop.Must(t, "INSERT INTO customer VALUES (4, 'Di', 'Oslo')")
	matches(t, follower.serves(`graphferry_stream_messages_total{stream="shop"} [1-9]`), `graphferry_stream_lag{stream="shop"}`)
	testserver.Await(t, "Di arrives", func() bool { return len(graph.Must(t, "MATCH (c:Customer {name: 'Di'})-->(:City) RETURN 1", nil)) == 1 })
	must(t, follower.Process.Signal(syscall.SIGTERM))
	follower.ends(0, "status=ok", "signal=SIGTERM", "stream=shop", "messages.written=1")

	start(t, "graphferry stream drop shop --source @shop --target @graph --state var/lib/graphferry/state --json",
		"GRAPHFERRY_ENDPOINTS=etc/graphferry/endpoints.yaml", "PGPASSWORD_FILE=etc/graphferry/postgres.password").ends(0, "dropped.1=.*slot.*")
}

func TestTheAirflowRecipe(t *testing.T) {
	m := newMachine(t, "")
	env := []string{"PYTHONPATH=" + m.root + "/etc/graphferry", "PGPASSWORD_FILE=" + m.root + "/etc/graphferry/postgres.password"}
	task := func(source string) string {
		return shell(t, `python3 -c 'import graphferry_task, sys; print(graphferry_task.run(*sys.argv[1:])["status"])' `+
			"copy "+source+" task.duckdb --endpoints etc/graphferry/endpoints.yaml 2>&1 | tail -n 1", env...)
	}
	matches(t, task("@shop"), "^ok")
	matches(t, task("@shop"), "NeedsMendingError: exists: ")
	closed, err := testserver.FreeAddress()
	must(t, err)
	matches(t, task("postgresql://"+closed+"/shop"), "TryAgainError: unavailable: ")

	t.Run("in Airflow", func(t *testing.T) {
		if _, err := exec.LookPath("airflow"); err != nil {
			t.Skip("needs Airflow 3 on the PATH")
		}
		env = append(env, "SHOP_CONFIG="+m.root+"/etc/graphferry", "SHOP_DATA="+m.root+"/var/lib/graphferry",
			"AIRFLOW_HOME="+t.TempDir(), "AIRFLOW__CORE__DAGS_FOLDER="+m.root+"/etc/graphferry", "AIRFLOW__CORE__LOAD_EXAMPLES=false")
		shell(t, "airflow db migrate && airflow dags test shop", env...)
		matches(t, shell(t, "graphferry inspect var/lib/graphferry/shop.duckdb"), "7 vertices and 6 edges")
		matches(t, shell(t, "echo wrong >etc/graphferry/postgres.password; ! airflow dags test shop", env...), "AirflowFailException: denied: ")
	})
}
