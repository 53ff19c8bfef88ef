// Package jsonfile keeps values in files that processes on several machines share.
// The files may hold rows, so none is open to users outside its owner's group.
package jsonfile

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The permissions of files and folders, before the umask.
const (
	FileMode   = 0o660
	FolderMode = 0o770
)

// Read reads a file, if it is there.
func Read[T any](path string) (v T, found bool, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return v, false, nil
	} else if err != nil {
		return v, false, err
	}
	if err := json.Unmarshal(text, &v); err != nil {
		return v, true, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return v, true, nil
}

// Write replaces a file whole or not at all, and makes its folder.
func Write(path string, v any) error {
	if err := os.MkdirAll(filepath.Dir(path), FolderMode); err != nil {
		return err
	}
	file, err := os.OpenFile(path+"."+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, FileMode)
	if err != nil {
		return err
	}
	if err = errors.Join(json.NewEncoder(file).Encode(v), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to tell
	}
	return err
}
