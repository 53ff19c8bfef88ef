package cli

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/graphferry/graphferry/internal/dev/testserver"
)

type withServers struct{ *testing.M }

func (m withServers) Run() int {
	defer testserver.CloseShared()
	return m.M.Run()
}

func TestMain(m *testing.M) {
	testscript.Main(withServers{m}, map[string]func(){"graphferry": func() { os.Exit(Main()) }})
}

// inTurn runs scripts one after the other, as they share servers.
type inTurn struct{ *testing.T }

func (inTurn) Parallel()     {}
func (inTurn) Verbose() bool { return testing.Verbose() }
func (t inTurn) Run(name string, run func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { run(inTurn{t}) })
}

// TestScripts runs the scripts in testdata. Besides testscript's own commands, they have:
//
//	neo4j STATEMENT...     empty Neo4j, run the statements, and set $NEO4J to its URL
//	cypher STATEMENT       run one more statement
//	exits CODE ARG...      run graphferry, which must end with that code
//	object PATH=PATTERN... want standard output to be one JSON object, with those values
//	await FILE TEXT        wait until a file has the text
func TestScripts(t *testing.T) {
	var server *testserver.Neo4j
	testscript.RunT(inTurn{t}, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"neo4j": func(ts *testscript.TestScript, _ bool, statements []string) {
			server = testserver.EmptyNeo4j(ts.Value(testKey{}).(*testing.T), testserver.Neo4j5, statements...)
			ts.Setenv("NEO4J", server.URL())
		},
		"cypher": func(ts *testscript.TestScript, _ bool, args []string) {
			_, err := server.Run(t.Context(), args[0], nil)
			ts.Check(err)
		},
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			code, exit := 0, new(exec.ExitError)
			if err := ts.Exec("graphferry", args[1:]...); errors.As(err, &exit) {
				code = exit.ExitCode()
			} else {
				ts.Check(err)
			}
			if strconv.Itoa(code) != args[0] {
				ts.Fatalf("the exit code is %d", code)
			}
		},
		"object": func(ts *testscript.TestScript, _ bool, wanted []string) {
			ts.Check(checkObject(ts.ReadFile("stdout"), wanted...))
		},
		"await": func(ts *testscript.TestScript, _ bool, args []string) {
			for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
				if text, _ := os.ReadFile(ts.MkAbs(args[0])); strings.Contains(string(text), args[1]) {
					return
				}
			}
			ts.Fatalf("%s never had %q", args[0], args[1])
		},
	}, Setup: func(env *testscript.Env) error {
		env.Setenv(logFormatVariable, string(plainLog))
		env.Values[testKey{}] = env.T().(inTurn).T
		return nil
	}})
}

type testKey struct{}
