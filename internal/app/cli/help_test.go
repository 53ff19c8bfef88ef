package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/graphferry/graphferry/internal/dev/pages"
)

func allCommands(cmd *cobra.Command) []*cobra.Command {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}

func TestEveryFlagHasAGroup(t *testing.T) {
	known := map[string]bool{}
	for _, cmd := range allCommands(NewRoot()) {
		for i, group := range FlagGroups(cmd) {
			for _, flag := range group.Flags {
				if known[flag.Name] = true; group.Title == ungroupedTitle {
					t.Errorf("--%s of %s is in no group: add it to flagGroups, or to the command's common flags", flag.Name, cmd.CommandPath())
				}
			}
			if i == 0 && group.Title != commonTitle && group.Title != GlobalTitle {
				t.Errorf("%s has no common flags", cmd.CommandPath())
			}
		}
	}
	for _, group := range flagGroups {
		for name := range strings.FieldsSeq(group[1]) {
			if !known[name] {
				t.Errorf("no command has --%s", name)
			}
		}
	}
}

// commandsIn finds the indented lines that start with graphferry.
var commandsIn = regexp.MustCompile(`(?m)^  graphferry (?:.*\\\n)*.*`)

func TestEveryExampleParses(t *testing.T) {
	manual := pages.Manual{Root: t.TempDir(), NewRoot: NewRoot}
	for _, cmd := range allCommands(NewRoot()) {
		if cmd.Hidden || cmd.Name() == "help" {
			continue
		}
		if n := len(commandsIn.FindAllString(cmd.Example, -1)); cmd.Long == "" || (n < 2 || n > 3) && !cmd.IsAdditionalHelpTopicCommand() {
			t.Errorf("%s needs a file in help/, with two or three examples", cmd.CommandPath())
		}
		examples := strings.Join(commandsIn.FindAllString(cmd.Long+"\n"+cmd.Example, -1), "\n")
		must(t, os.WriteFile(filepath.Join(manual.Root, cmd.CommandPath()), []byte("```sh\n"+examples+"\n```\n"), 0o600))
		manual.Parse(t, cmd.CommandPath())
	}
}

func TestHelpNamesOnlyWhatIsThere(t *testing.T) {
	root := NewRoot()
	commands := allCommands(root)
	ownWords := regexp.MustCompile(`(?i)\b(spool|parts?|fits?|feed|mirror|cursor|seal|retire[sd]?)\b`)
	for _, cmd := range commands {
		text := strings.Join(strings.Fields(helpOf(cmd)), " ")
		if word := ownWords.FindString(text); word != "" {
			t.Errorf("the help of %s has %q, which only the code knows", cmd.CommandPath(), word)
		}
		for _, m := range regexp.MustCompile(`graphferry help ([a-z]+)`).FindAllStringSubmatch(text, -1) {
			if _, _, err := root.Find(m[1:]); err != nil {
				t.Errorf("the help of %s points to %s", cmd.CommandPath(), m[0])
			}
		}
		for _, m := range regexp.MustCompile(` --([a-z][a-z-]*[a-z])`).FindAllStringSubmatch(text, -1) {
			if !slices.ContainsFunc(commands, func(other *cobra.Command) bool { return other.Flag(m[1]) != nil }) {
				t.Errorf("the help of %s names --%s", cmd.CommandPath(), m[1])
			}
		}
	}
}

// TestAFirstGraphFromHelpAlone saves the files that the topic shows, and runs its commands. It then tries the model of "help model".
func TestAFirstGraphFromHelpAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	const block = `\n\n((?:  .*\n)+)`
	save := func(name, indented string) {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(strings.ReplaceAll("\n"+indented, "\n  ", "\n")[1:]), 0o600))
	}
	start := shell(t, "graphferry help start")
	for _, m := range regexp.MustCompile(`this as (\S+):`+block).FindAllStringSubmatch(start, -1) {
		save(m[1], m[2])
	}
	matches(t, shell(t, strings.Join(commandsIn.FindAllString(start, -1), "\n")+"\ncat graph.html"),
		`Copied 3 vertices and 2 edges`, `Bo\W+Cy`, `Drew 3 nodes and 2 relationships`, `left 5 unchanged`, `<!doctype html>`)

	model := shell(t, "graphferry help model")
	save("cities.yaml", regexp.MustCompile(`joins them:` + block).FindStringSubmatch(model)[1])
	save("data/people.csv", "  id,name,city\n  1,Ada,Oslo\n  2,Bo,Oslo\n  3,Cy,Rome\n")
	matches(t, shell(t, "graphferry copy data/ cities.duckdb --model cities.yaml"), `Copied 5 vertices and 5 edges`)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell gives all that a script prints.
func shell(t *testing.T, script string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Env = append(cmd.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("%s is not in:\n%.3000s", pattern, text)
		}
	}
}
