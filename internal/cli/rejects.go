package cli

import (
	"cmp"
	"fmt"
	"os"
	"time"
)

// rejectsFile is opened at the first rejected row, and added to, so that it never replaces earlier ones.
type rejectsFile struct {
	path string
	file *os.File
}

func newRejectsFile(path string) *rejectsFile {
	return &rejectsFile{path: cmp.Or(path, time.Now().Format("rejects-20060102-150405.jsonl"))}
}

func (r *rejectsFile) Write(line []byte) (_ int, err error) {
	if r.file == nil {
		if r.file, err = os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return 0, err
		}
	}
	return r.file.Write(line)
}

func (r *rejectsFile) close() error {
	if r.file == nil {
		return nil
	}
	fmt.Fprintln(os.Stderr, "Rejected rows are in", r.path)
	return r.file.Close()
}
