package sql_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestReadme runs the commands as they are written.
func TestReadme(t *testing.T) {
	if testing.Short() {
		t.Skip("needs SQLite's ODBC driver")
	}
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	script := `go build -o "$0" ../../cmd/graphferry; cp shop.sql "$0"; cd "$0"; PATH="$0:$PATH"` + "\n"
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(readme, -1) {
		script += string(block[1])
	}
	output, err := exec.CommandContext(t.Context(), "sh", "-ec", script, t.TempDir()).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, want := range []string{`refers to customers\.id`, `Teapot\W+2\W+Kettle\W+1`, `Ada\|4 Björn\|2 Chie\|3`} {
		if !regexp.MustCompile(want).MatchString(strings.ReplaceAll(string(output), "\n", " ")) {
			t.Errorf("no %s in\n%s", want, output)
		}
	}
}
