package cli

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/internal/dev/pages"
	"github.com/graphferry/graphferry/internal/dev/testserver"
)

var updatePages = flag.Bool("update", false, "write the commands' real output into the manual's pages")

// TestManual runs the commands that each page shows. docs/development.md says how.
func TestManual(t *testing.T) {
	root, err := testserver.Root(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	names, err := pages.Markdown(os.DirFS(root), "docs")
	if err != nil {
		t.Fatal(err)
	}
	manual := pages.Manual{Root: root, NewRoot: NewRoot, Update: *updatePages}
	for _, page := range append(names, "README.md") {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(page, "docs/"), ".md"), func(t *testing.T) {
			if page == "docs/commands.md" { // the examples of --help, which follow no order
				manual.Parse(t, page)
			} else {
				manual.Run(t, page)
			}
		})
	}
}
