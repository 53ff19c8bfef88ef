package pages

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/spf13/cobra"
)

func TestEveryLinkOfTheProjectLeadsSomewhere(t *testing.T) {
	broken, err := BrokenLinks(os.DirFS("../../.."))
	must(t, err)
	for _, link := range broken {
		t.Error(link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	broken, err := BrokenLinks(fstest.MapFS{
		"docs/b.md": {Data: []byte("# What `replace` keeps?\n## Limits\n## Limits\n```sh\n# comment\n```\n[up](../a.md) [here](#limits)\n")},
		"a.md": {Data: []byte(`[1](docs/b.md#what-replace-keeps) [2](docs/b.md#limits-1) [3](docs) [4](https://example.com/x) ` + "`[5](code)`" + `

| a |
|---|
| [6](docs/b.md#comment) |

![7](gone.png) <img src="lost.svg">
`)},
	})
	must(t, err)
	want := []string{
		"a.md:5: docs/b.md#comment: there is no such heading",
		"a.md:7: gone.png: there is no such file",
		"a.md:7: lost.svg: there is no such file",
	}
	if !slices.Equal(broken, want) {
		t.Errorf("got %q", broken)
	}
}

func fenced(language, text string) string { return "```" + language + "\n" + text + "\n```\n" }

func TestCommandsAreToldFromTheirOutput(t *testing.T) {
	s, err := parseMarkdown([]byte("<!-- exits: 3 -->\n" + fenced("console", "$ a 'b\nc' \\\n  d\nout\n$ cat <<END\n$ e\nEND\n$ f"))).script()
	must(t, err)
	want := []command{{3, "a 'b\nc' \\\n  d", []string{"out"}, 6}, {7, "cat <<END\n$ e\nEND", nil, 10}, {10, "f", nil, 11}}
	if b := s.blocks[0]; !reflect.DeepEqual(b.commands, want) || !slices.Equal(b.exits, []int{3}) {
		t.Errorf("got %+v", b)
	}
}

func TestAPageThatCannotBeFollowedIsRefused(t *testing.T) {
	for page, want := range map[string]string{
		"<!-- not run -->\n" + fenced("sh", "ls"):        "write more",
		"<!-- await -->\n\nText.\n" + fenced("sh", "ls"): "a code block must follow",
		fenced("bash", "ls"):                             "sh or console",
		fenced("console", "ls"):                          "starts with",
		fenced("sh", "ls 'a"):                            "closing quote",
	} {
		if _, err := parseMarkdown([]byte(page)).script(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", page, err)
		}
	}
}

func TestOutputIsComparedAndRenewed(t *testing.T) {
	for _, test := range []struct{ shown, printed, renewed string }{
		{"Copied 3 rows in 0.1 s (30 rows a second).", "Person: 1 of 3 rows|Copied 3 rows in 1m4s (1 rows a second).", ""},
		{"a|…|d … f", "a|b|c|d e f", ""},
		{"Copied 3 rows in 0.1 s.", "Copied 4 rows in 0.1 s.", "Copied 4 rows in 0.1 s."},
		{"a", "a|b", "a|b"},
		{"a|b", "a", "a"},
		{"x|…|d|y|…|g …", "a|b|c|d|e|f|g h", "a|…|d|e|…|g …"},
	} {
		shown, printed := strings.Split(test.shown, "|"), printedLines(strings.ReplaceAll(test.printed, "|", "\n"))
		if same := matches(shown, printed); same != (test.renewed == "") {
			t.Errorf("%+v: matches is %v", test, same)
		} else if got := renewed(shown, printed); !same && strings.Join(got, "|") != test.renewed {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestNoOtherServerIsReached(t *testing.T) {
	for _, text := range []string{"x neo4j://prod", "x neo4j+s://localhost", "x s3://bucket/a", "x https://example.com", "x 'odbc:DSN=sales'"} {
		if _, err := newServers(t, "", "").localize(text, false); err == nil {
			t.Errorf("%s would be run", text)
		}
	}
}

func TestCommandsAreParsedAgainstTheFlags(t *testing.T) {
	m := Manual{NewRoot: func() *cobra.Command {
		root, sub := &cobra.Command{Use: program}, &cobra.Command{Use: "copy", Args: cobra.ExactArgs(2), Run: func(*cobra.Command, []string) {}}
		sub.Flags().Int("sample", 0, "")
		root.AddCommand(sub)
		return root
	}}
	for text, right := range map[string]bool{
		`X=1 bin/graphferry copy "$A" $(cat b) --sample 3 | head`: true, "graphferry copy --help": true, "pip install graphferry": true,
		"graphferry copy a": false, "graphferry cpy a b": false, "for x in a; do graphferry copy a b --simple 3; done": false,
	} {
		if _, err := m.calls(text); (err == nil) != right {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
