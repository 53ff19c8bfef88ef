// Command portable type-checks the command as Go would build it for other systems, in a small share of the time that compiling takes.
//
//	portable darwin/arm64 windows/amd64
//
// It finds a name that a system lacks, and a package that has no files for it. It compiles no C and links nothing,
// and leaves out ODBC, whose types are those of C.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	debug.SetGCPercent(400)
	for _, platform := range os.Args[1:] {
		if err := check(".", "./cmd/graphferry", platform); err != nil {
			log.Fatalf("for %s:\n%v", platform, err)
		}
	}
}

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Dir   string
	GoFiles, CgoFiles []string
	ImportMap         map[string]string
	Module            *struct{} // nil for Go's own
	Error             *struct{ Err string }
}

// list gives a package and all that it imports, each after its own imports.
func list(dir, pattern, system, processor string) (packages []listed, err error) {
	cmd := exec.Command("go", "list", "-e", "-deps", "-tags=noodbc", "-json=ImportPath,Dir,GoFiles,CgoFiles,ImportMap,Module,Error", pattern)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	cmd.Env = append(cmd.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=1")
	output, err := cmd.Output()
	for decoder := json.NewDecoder(bytes.NewReader(output)); err == nil && decoder.More(); {
		var p listed
		if err = decoder.Decode(&p); p.Error != nil {
			err = errors.New(p.Error.Err)
		}
		packages = append(packages, p)
	}
	return packages, err
}

func check(dir, pattern, platform string) error {
	system, processor, _ := strings.Cut(platform, "/")
	packages, err := list(dir, pattern, system, processor)
	if err != nil {
		return err
	}
	c := checker{token.NewFileSet(), types.SizesFor("gc", processor), map[string]*types.Package{"unsafe": types.Unsafe}}
	for _, p := range packages {
		if c.done[p.ImportPath] == nil {
			err = errors.Join(err, c.check(p))
		}
	}
	return err
}

type checker struct {
	files *token.FileSet
	sizes types.Sizes
	done  map[string]*types.Package
}

// check reads only the declarations of Go's own packages, whose authors build them for every system.
func (c checker) check(p listed) (err error) {
	var files []*ast.File
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		file, err := parser.ParseFile(c.files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	config := types.Config{
		Sizes: c.sizes, FakeImportC: true, IgnoreFuncBodies: p.Module == nil, Importer: importer{c.done, p.ImportMap},
		Error: func(fault error) {
			if p.Module != nil && !followsFromC(fault) {
				err = errors.Join(err, fault)
			}
		},
	}
	c.done[p.ImportPath], _ = config.Check(p.ImportPath, c.files, files, nil) // each error has been told
	return err
}

// followsFromC knows what goes wrong only because the names of C have no types here.
func followsFromC(fault error) bool {
	return strings.Contains(fault.Error(), "invalid type") || strings.Contains(fault.Error(), "duplicate key unknown")
}

type importer struct {
	done     map[string]*types.Package
	vendored map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if found := i.done[cmp.Or(i.vendored[path], path)]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("go list has not named %s", path)
}
