package sql_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/internal/app/cli"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

// TestMain is the command itself when the tests run it by that name, which saves linking it.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "graphferry" {
		os.Exit(cli.Main())
	}
	defer testserver.CloseShared()
	m.Run()
}

// runReadme runs the commands of a folder's README as they are written, and looks for patterns in what they print.
func runReadme(t *testing.T, folder string, env []string, wanted ...string) {
	if testing.Short() {
		t.Skip("needs databases")
	}
	readme, err := os.ReadFile(filepath.Join(folder, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	script := `cp "$1"/* "$0"; ln -s "$2" "$0/graphferry"; cd "$0"; PATH="$0:$PATH"` + "\n"
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(readme, -1) {
		script += string(block[1])
	}
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script, t.TempDir(), folder, self)
	shell.Env = append(os.Environ(), env...)
	output, err := shell.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
	for _, want := range wanted {
		if !regexp.MustCompile(want).MatchString(strings.ReplaceAll(string(output), "\n", " ")) {
			t.Errorf("it has not printed %s", want)
		}
	}
}

func TestReadme(t *testing.T) {
	runReadme(t, ".", nil, `refers to customers\.id`, `Teapot\W+2\W+Kettle\W+1`, `Ada\|4 Björn\|2 Chie\|3`)
}

func TestKeepingCurrent(t *testing.T) {
	runReadme(t, "../current", []string{"SHOP=" + testserver.EmptyPostgres(t).URL()},
		`Followed 2 changes in \S+ s: added 2 rows, changed 0 and deleted 3`, `Ada\W+2\W+true`,
		`Dropped the stream shop, the replication slot`,
		`added 0 rows, changed 0, deleted 2`)
}
