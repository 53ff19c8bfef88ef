package cli

import (
	"bytes"

	"github.com/graphferry/graphferry/internal/lib/rejectsfile"
)

// rejectsFile counts its rows, and says where it is when it is closed.
type rejectsFile struct {
	*rejectsfile.File
	g *globals
}

func (g *globals) rejectsFile(path string) rejectsFile { return rejectsFile{rejectsfile.New(path), g} }

func (r rejectsFile) Write(lines []byte) (int, error) {
	n, err := r.File.Write(lines)
	if n > 0 {
		r.g.tally.update(func(c *counts) {
			c.rejectsFile, c.Rejected = r.Path, c.Rejected+int64(bytes.Count(lines[:n], []byte("\n")))
		})
	}
	return n, err
}

func (r rejectsFile) close() error {
	if r.Used() {
		r.g.log.warn("Rejected rows are in "+r.Path+". `graphferry help rejects` says how to fix and load them", "file", r.Path)
	}
	return r.Close()
}
