package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphferry/graphferry/internal/app/cli"
)

func TestGeneratedPagesAreCurrent(t *testing.T) {
	all, err := pages(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range all {
		if got, err := os.ReadFile(filepath.Join("../../../docs", name)); err != nil || string(got) != want {
			t.Errorf("docs/%s is not what the code gives: run make docs", name)
		}
	}
}

func TestEachCommandHasAManPage(t *testing.T) {
	dir := t.TempDir()
	if err := writeManPages(dir, "v1", "2026-01-01"); err != nil {
		t.Fatal(err)
	}
	for _, cmd := range commands(cli.NewRoot()) {
		name := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1"
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || !strings.Contains(string(text), "env-file") {
			t.Errorf("%s: %v\n%s", name, err, text)
		}
		if name == "graphferry-copy.1" && !strings.Contains(string(text), "Label.property or *") {
			t.Errorf("a flag's text was taken for Markdown:\n%s", text)
		}
	}
	for name, want := range map[string]string{"graphferry-copy.1": ".SH COMMON FLAGS", "graphferry-modes.1": "upsert    Cy     Bo"} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q: %v\n%s", name, want, err, text)
		}
	}
}
