package endpoint

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/store"
)

var storeKind = kind{
	written: "graph.duckdb, store:PATH",
	matches: func(text string) bool { return storePath(text) != "" },
	path:    func(text string) int { return len(text) - len(storePath(text)) },
	open: func(ctx context.Context, o Opener, spec Spec, access Access) (Endpoint, error) {
		path, options := storePath(spec.Text), o.StoreOptions()
		info, err := os.Stat(path)
		if missing := errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0; access == Preview && missing {
			path = "" // an empty store in memory answers as the new file would
		} else if access != Write && (access != Change || missing) { // a reader refuses a store that is not there
			options = append(options, store.ReadOnly())
		}
		s, err := store.Open(ctx, path, options...)
		return Endpoint{Closer: s, Kind: "the store"}, err
	},
}

// StoreOptions are the options that every store is opened with. They let its Cypher call the algorithms of package analysis.
func (o Opener) StoreOptions() []store.Option {
	options := []store.Option{store.TempDir(o.TempDir), store.MaxSpill(o.MaxSpill), o.algorithms(), store.OnLocked(o.OnLocked)}
	if o.LockWait != 0 {
		options = append(options, store.LockWait(o.LockWait))
	}
	if o.Memory > 0 {
		options = append(options, store.Memory(o.Memory))
	}
	return options
}

// Spool opens temporary stores with those options.
func (o Opener) Spool() frame.OpenSpool { return store.Spool(o.withoutWait().StoreOptions()...) }

// withoutWait is for a spool. One that is locked is that of the same copy in another process, which removes it in the end.
func (o Opener) withoutWait() Opener {
	o.LockWait, o.OnLocked = 0, nil
	return o
}

// IsStore reports whether an endpoint is a store, without opening it.
func (o Opener) IsStore(text string) bool {
	_, k, err := o.resolve(text)
	return err == nil && k.written == storeKind.written
}

// storePath is the path in a store's endpoint, or empty for other text.
func storePath(text string) string {
	path, prefixed := strings.CutPrefix(text, "store:")
	if prefixed || strings.HasSuffix(strings.ToLower(text), ".duckdb") && !strings.Contains(text, "://") {
		return path
	}
	return ""
}

// SameStore reports whether two endpoints are one store's file, without opening it.
func (o Opener) SameStore(a, b string) bool {
	stat := func(text string) (os.FileInfo, error) {
		spec, _, err := o.resolve(text)
		if err != nil {
			return nil, err
		}
		return os.Stat(storePath(spec.Text))
	}
	first, firstErr := stat(a)
	second, secondErr := stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
