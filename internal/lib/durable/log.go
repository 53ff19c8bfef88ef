package durable

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// Log is a file that one process adds to. What it was given before a Sync outlasts the process.
type Log interface {
	io.WriteCloser
	Sync() error
}

// CreateLog starts a log, in the place of any other. It makes the log's folder.
func CreateLog(path string) (Log, error) {
	if filesys.IsURL(path) {
		if err := RemoveAll(path); err != nil {
			return nil, err
		}
		log := &bucketLog{path: path}
		return log, log.Sync() // so that others see it
	} else if err := os.MkdirAll(filepath.Dir(path), SharedFolder); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, SharedFile)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// bucketLog is a folder with an object for each Sync, as an object cannot grow.
type bucketLog struct {
	path   string
	stored int
	held   []byte
}

func (l *bucketLog) Write(p []byte) (int, error) {
	const mostHeld = 8 << 20
	if l.held = append(l.held, p...); len(l.held) >= mostHeld {
		return len(p), l.Sync()
	}
	return len(p), nil
}

func (l *bucketLog) Sync() error {
	if l.stored > 0 && len(l.held) == 0 {
		return nil
	}
	return In(l.path, func(ctx context.Context, fsys filesys.FS) error {
		err := filesys.Put(ctx, fsys, filesys.Whole{Name: Join(l.path, fmt.Sprintf("%010d", l.stored)), Content: l.held})
		if err == nil {
			l.stored, l.held = l.stored+1, l.held[:0]
		}
		return err
	})
}

func (l *bucketLog) Close() error { return l.Sync() }

// ReadLog hands over all that a log has.
func ReadLog(path string, read func(io.Reader) error) error {
	return In(path, func(ctx context.Context, fsys filesys.FS) error {
		if !filesys.IsBucket(fsys) {
			file, err := fsys.Open(ctx, path)
			if err != nil {
				return err
			}
			defer file.Close()
			return read(file)
		}
		entries, err := fsys.List(ctx, path)
		if err != nil {
			return err
		}
		pieces := make([]io.Reader, len(entries))
		for i, entry := range entries {
			info, err := entry.Info()
			if err == nil {
				pieces[i], err = filesys.Reopen(ctx, fsys, Join(path, entry.Name()), info.Size(), filesys.Tag(info))
			}
			if err != nil {
				return err
			}
		}
		return read(io.MultiReader(pieces...))
	})
}
