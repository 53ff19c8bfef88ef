package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestWhatASystemLacksIsFound(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":            {Data: []byte("module m\ngo 1.26\n")},
		"signal/a.go":       {Data: []byte("package a\nimport \"syscall\"\nfunc F() { syscall.Kill(1, 0) }\n")},
		"only/a_darwin.go":  {Data: []byte("package a\n")},
		"withc/a.go":        {Data: []byte("package a\n// int one(void);\nimport \"C\"\nfunc F() int { return int(C.one()) + own() }\n")},
		"withc/b_darwin.go": {Data: []byte("package a\nfunc own() int { return 1 }\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]string{
		"./signal": "undefined: syscall.Kill", "./only": "build constraints exclude all Go files", "./withc": "undefined: own",
	} {
		if err := check(dir, pattern, "darwin/arm64"); err != nil {
			t.Errorf("%s on macOS: %v", pattern, err)
		}
		if err := check(dir, pattern, "windows/amd64"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s on Windows gives %v, want %s", pattern, err, want)
		}
	}
}
