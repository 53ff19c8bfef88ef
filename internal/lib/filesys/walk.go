package filesys

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Entry is something within a folder.
type Entry struct {
	// Path is its path from that folder.
	Path string
	// Info is that of what a link leads to, and nil if it leads nowhere.
	Info fs.FileInfo
	// Linked says that there is a link on the way to it.
	Linked bool
}

// IsFile reports whether it is an ordinary file.
func (e Entry) IsFile() bool { return e.Info != nil && e.Info.Mode().IsRegular() }

// IsDir reports whether it is a folder.
func (e Entry) IsDir() bool { return e.Info != nil && e.Info.IsDir() }

// Walk lists what is within a folder, in natural order. In the place of a folder that enter
// accepts, it lists what is in that. It follows links, except those that lead round in a circle.
// Calls of enter may overlap.
func Walk(ctx context.Context, fsys FS, root string, enter func(path string) bool) (found []Entry, err error) {
	var mu sync.Mutex
	var others errgroup.Group
	others.SetLimit(AtOnce(fsys) - 1)
	var visit func(dir Entry, above []any) error
	visit = func(dir Entry, above []any) error {
		listed, err := fsys.List(ctx, Join(root, dir.Path))
		if dir.Path != "" && IsBucket(fsys) {
			err = unlessAbsent(err) // a folder goes with its last file
		}
		for i := 0; i < len(listed) && err == nil; i++ {
			e := Entry{Path: path.Join(dir.Path, listed[i].Name()), Linked: dir.Linked}
			if listed[i].Type()&fs.ModeSymlink == 0 {
				e.Info, err = listed[i].Info()
			} else {
				e.Linked = true
				e.Info, err = fsys.Stat(ctx, Join(root, e.Path))
			}
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ELOOP) {
				e.Info, err = nil, nil
			}
			if id := Identity(e.Info); e.IsDir() && enter(e.Path) && (id == nil || !slices.Contains(above, id)) {
				if within := func() error { return visit(e, append(slices.Clip(above), id)) }; !others.TryGo(within) {
					err = within()
				}
			} else {
				mu.Lock()
				found = append(found, e)
				mu.Unlock()
			}
		}
		return cmp.Or(err, ctx.Err())
	}
	info, err := fsys.Stat(ctx, root)
	if err == nil {
		err = cmp.Or(visit(Entry{}, []any{Identity(info)}), others.Wait())
	}
	SortNaturally(found, func(e Entry) string { return e.Path })
	return found, err
}

// SortNaturally puts part-2 before part-10.
func SortNaturally[T any](items []T, name func(T) string) {
	order := collate.New(language.Und, collate.Numeric)
	slices.SortFunc(items, func(a, b T) int { return cmp.Or(order.CompareString(name(a), name(b)), cmp.Compare(name(a), name(b))) })
}
