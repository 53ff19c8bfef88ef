package packaging

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

const (
	module = "github.com/graphferry/graphferry"
	graph  = `CREATE (ada:Person {name: 'Ada', seen: datetime('2024-07-01T12:00:00.000000001[Europe/Paris]')}),
		(bo:Person {name: 'Bo'}), (cy:Person {name: 'Cy'}), (ada)-[:KNOWS]->(bo), (ada)-[:KNOWS]->(cy), (bo)-[:KNOWS]->(cy)`
	query = "MATCH (p:Person)-[:KNOWS]->(f) RETURN p.name AS name, count(f) AS friends ORDER BY name"
)

func TestMain(m *testing.M) {
	code := m.Run()
	testserver.CloseShared()
	os.Exit(code)
}

// shell runs programs in a folder outside the checkout.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T, env ...string) shell { return shell{t, t.TempDir(), env} }

func (s shell) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// run returns a program's standard output.
func (s shell) run(program string, args ...string) string {
	s.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Stderr = s.dir, &complaints
	cmd.Env = append(cmd.Environ(), s.env...)
	output, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s %q: %v\n%s%s", program, args, err, output, &complaints)
	}
	return strings.TrimSpace(string(output))
}

func (s shell) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

// only is the one file in the shell's folder that a pattern matches.
func (s shell) only(pattern string) string {
	s.Helper()
	paths, _ := filepath.Glob(filepath.Join(s.dir, pattern))
	if len(paths) != 1 {
		s.Fatalf("%s matches %q", pattern, paths)
	}
	return paths[0]
}

func (s shell) read(pattern string) string {
	s.Helper()
	return s.run("zcat", "-f", s.only(pattern))
}

func (s shell) mainJob(command, version, neo4j string) {
	s.Helper()
	s.has(s.run(command, "--version"), version)
	s.run(command, "copy", neo4j, "graph.duckdb")
	s.has(s.run(command, "query", "graph.duckdb", query, "--format", "csv"), "name,friends\nAda,2\nBo,1")
	s.has(s.run(command, "verify", neo4j, "graph.duckdb"), "Person", "KNOWS")
}

// The builds use the flags of an ordinary one, and so its cache.
func TestInstalls(t *testing.T) {
	neo4j := testserver.EmptyNeo4j(t, testserver.Neo4j5, graph).URL()
	checkout, err := testserver.Root(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Run("packages", func(t *testing.T) { testPackages(newShell(t), checkout, neo4j) })

	version, env := publish(newShell(t), checkout)
	t.Run("go install", func(t *testing.T) {
		s := newShell(t, env...)
		s.env = append(s.env, "GOBIN="+s.dir)
		s.run("go", "install", module+"/cmd/graphferry@"+version)
		s.mainJob(s.only("graphferry"), "version "+s.run("cat", filepath.Join(checkout, "internal/app/cli/version.txt")), neo4j)
	})
	t.Run("library", func(t *testing.T) {
		s := newShell(t, env...)
		s.must(os.CopyFS(s.dir, os.DirFS("testdata/program")))
		s.run("go", "mod", "init", "program")
		s.run("go", "get", module+"@"+version)
		s.run("go", "build", "-mod=mod")
		s.has(s.run(s.only("program"), neo4j, query), "Ada 2\nBo 1\n", "Person 3 rows, 0 differ", "KNOWS 3 rows, 0 differ")
	})
}

func testPackages(s shell, checkout, neo4j string) {
	const version = "v1.2.3-rc.1-4-gabcdef0"
	s.run("make", "-C", checkout, "dist", "VERSION="+version, "DIST="+s.dir, "DIST_FLAGS=", "ARCHES=")
	s.run("tar", "-xzf", s.only("*.tar.gz"))
	command := s.only("graphferry-*/graphferry")
	s.has(s.run(command, "--version"), version)
	s.has(s.read("graphferry-*/man/graphferry-copy.1"), "batch-size")
	s.has(s.read("graphferry-*/completions/graphferry.zsh"), "#compdef graphferry")
	linked, err := buildinfo.ReadFile(command)
	s.must(err)
	licenses := s.read("graphferry-*/THIRD-PARTY-LICENSES")
	for _, dependency := range linked.Deps {
		s.has(licenses, "== "+dependency.Path+" "+dependency.Version+": ")
		// DuckDB 1.5.6 is the module's v0.10506.
		if dependency.Path == "github.com/duckdb/duckdb-go-bindings" {
			s.has(licenses, "static library of DuckDB 1."+strings.TrimPrefix(dependency.Version[4:6], "0")+" ")
		}
	}

	testWheel(s, checkout, version, neo4j)

	deb := s.only("graphferry_1.2.3~rc.1+4.gabcdef0_*.deb")
	s.has(s.run("dpkg-deb", "--field", deb, "Depends"), "libc6 (>=", "libodbc2", "libstdc++6")
	s.run("dpkg-deb", "--extract", deb, "root")
	for path, part := range map[string]string{
		"bash-completion/completions/graphferry":    "__start_graphferry",
		"zsh/vendor-completions/_graphferry":        "#compdef graphferry",
		"fish/vendor_completions.d/graphferry.fish": "complete -c graphferry",
		"man/man1/graphferry.1.gz":                  "graphferry-verify",
		"doc/graphferry/copyright":                  "THIRD-PARTY-LICENSES",
		"doc/graphferry/THIRD-PARTY-LICENSES":       "third_party/re2/LICENSE",
		"doc/graphferry/docs/commands.md":           "--batch-size",
	} {
		s.has(s.read("root/usr/share/"+path), part)
	}
	command = s.only("root/usr/bin/graphferry")
	s.mainJob(command, version, neo4j)

	stores, _ := filepath.Glob(filepath.Join(checkout, "store/testdata/format-*.duckdb.gz"))
	if len(stores) == 0 {
		s.Fatal("there is no store of a released format")
	}
	for _, stored := range stores {
		name := strings.TrimSuffix(filepath.Base(stored), ".gz")
		s.run("sh", "-c", `zcat "$0" >"$1"`, stored, name)
		s.run(command, "copy", name, "new-"+name)
		s.run(command, "verify", name, "new-"+name)
	}
}

// testWheel installs into an environment of its own, which finds the wheel's dependencies in that of the tests.
func testWheel(s shell, checkout, version, neo4j string) {
	dev, err := testserver.DevPython(s.Context())
	s.must(err)
	s.run(dev, "-m", "venv", "--without-pip", "venv")
	python := s.only("venv/bin/python")
	wheel := s.only("graphferry-1.2.3rc1+4.gabcdef0-py3-none-manylinux_2_*.whl")
	s.run(dev, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
	dependencies := s.run(dev, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
	s.must(os.WriteFile(filepath.Join(s.only("venv/lib/*/site-packages"), "tests.pth"), []byte(dependencies), 0o600))
	s.has(s.read("venv/lib/*/site-packages/graphferry-*/extra_metadata/THIRD-PARTY-LICENSES"), "third_party/re2/LICENSE")

	// The loader finds this unixODBC first and cannot use it, as on a machine that has none.
	s.must(os.WriteFile(filepath.Join(s.dir, "venv", "libodbc.so.2"), nil, 0o600))
	s.env = append(s.env, "LD_LIBRARY_PATH="+s.only("venv"), "PATH=", "GRAPHFERRY_COMMAND=")
	s.has(s.run(s.only("venv/bin/graphferry"), "--version"), version)
	s.has(s.run(python, filepath.Join(checkout, "packaging/testdata/wheel.py"), neo4j, query),
		"{'name': ['Ada', 'Bo'], 'friends': [2, 1]}\nCy\n", "ODBC needs unixODBC: install")
}

// publish commits the checkout's files as they are to a new repository, so the checkout's own
// history does not matter. It returns a version, and the variables by which Go fetches that from there.
func publish(s shell, checkout string) (version string, env []string) {
	isolated := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	s.env = append([]string{"GIT_AUTHOR_DATE=@0 +0000", "GIT_COMMITTER_DATE=@0 +0000"}, isolated...)
	git := func(args ...string) string {
		return s.run("git", append([]string{"--git-dir=" + s.dir, "--work-tree=" + checkout, "-c", "user.name=test", "-c", "user.email=test@localhost"},
			args...)...)
	}
	s.run("git", "init", "--bare")
	git("add", "--all")
	git("commit", "--message=Test")
	// Go caches a module by its version, so that must follow the content.
	version = "v0.0.0-test.t" + git("rev-parse", "--short=12", "HEAD")
	git("tag", version)

	cache := s.run("go", "env", "GOMODCACHE")
	s.Cleanup(func() { forget(cache, version) })
	return version, append(isolated,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+s.dir+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"GONOPROXY="+filepath.Dir(module), "GOSUMDB=off", "GOWORK=off",
		"GOFLAGS="+s.run("go", "env", "GOFLAGS")+" -modcacherw -ldflags=-s")
}

// forget takes a version of the module out of Go's cache.
func forget(cache, version string) {
	paths, _ := filepath.Glob(filepath.Join(cache, "cache/download", module, "@v", version+".*"))
	for _, path := range append(paths, filepath.Join(cache, module+"@"+version)) {
		_ = os.RemoveAll(path) // what stays only takes room
	}
}
