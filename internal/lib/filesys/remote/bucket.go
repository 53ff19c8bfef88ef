package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// pageSize is the most that S3 lists at once.
var pageSize int32 = 1000

// bucket is a [filesys.Bucket].
type bucket struct {
	// root is its URL, with which each of its names starts.
	root   string
	client *client
	store  func() (store, error)
	blocks *blocks
	// id starts the names of its leases, and leases has those that it holds or waits for, by their names.
	id     string
	leases sync.Map
}

var _ filesys.Bucket = (*bucket)(nil)

func newBucket(root string, connect func(*client) (store, error)) *bucket {
	b := &bucket{root: root, client: newClient(), blocks: newBlocks(), id: rand.Text()}
	b.store = sync.OnceValues(func() (store, error) { return connect(b.client) })
	return b
}

func (b *bucket) Close() error {
	b.blocks.close()
	b.client.close()
	return nil
}

// spot is a file or folder in a bucket, which need not be there.
type spot struct {
	store
	name, key string
}

func (b *bucket) spot(name string) (spot, error) {
	name = filesys.Join(name)
	key, within := strings.CutPrefix(name+"/", b.root+"/")
	if !within {
		return spot{}, filesys.Absent(name)
	}
	s, err := b.store()
	return spot{s, name, strings.TrimSuffix(key, "/")}, explain(b.root, err)
}

// prefix starts the keys of what a folder has.
func (s spot) prefix() string { return strings.TrimPrefix(s.key+"/", "/") }

func (s spot) look(ctx context.Context) (object, error) {
	if s.key == "" {
		return object{}, filesys.Absent(s.name)
	}
	return try(ctx, s.name, func() (object, error) { return s.head(ctx, s.key) })
}

// pages hands over a folder's listing page by page, until use has had enough.
func (s spot) pages(ctx context.Context, delimiter string, most int32, use func([]object) (more bool, _ error)) error {
	for l := (listing{prefix: s.prefix(), delimiter: delimiter, most: most}); ; {
		var next string
		page, err := try(ctx, s.name, func() (page []object, err error) {
			page, next, err = s.list(ctx, l)
			return page, err
		})
		if err != nil {
			return err
		} else if more, err := use(page); err != nil || !more || next == "" {
			return err
		} else if next == l.page {
			return frame.Errorf(frame.ErrUnsupported, "%s cannot be listed, as the server gives the same page again", s.name)
		}
		l.page = next
	}
}

func infoOf(name string, o object) filesys.Info {
	if o.folder {
		return filesys.Info{Path: name, Kind: fs.ModeDir}
	}
	return filesys.Info{Path: name, Bytes: o.size, Tag: o.tag}
}

func (b *bucket) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	s, err := b.spot(name)
	if err != nil {
		return nil, err
	}
	o, err := s.look(ctx)
	if err == nil && (o.size > 0 || o.folder) {
		return infoOf(s.name, o), nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, frame.ErrDenied) {
		return nil, err
	}
	// Some tools mark a folder with an empty object, and a login may reach what is in a folder but not its name.
	isFolder := s.key == ""
	switch listErr := s.pages(ctx, "/", 1, func(page []object) (bool, error) {
		isFolder = isFolder || len(page) > 0
		return !isFolder, nil
	}); {
	case listErr == nil && isFolder:
		return infoOf(s.name, object{folder: true}), nil
	case listErr != nil && (s.key == "" || errors.Is(err, frame.ErrDenied) || !errors.Is(listErr, frame.ErrDenied)):
		return nil, listErr
	case err != nil:
		return nil, err
	}
	return infoOf(s.name, o), nil
}

func (b *bucket) List(ctx context.Context, dir string) (entries []fs.DirEntry, err error) {
	s, err := b.spot(dir)
	if err != nil {
		return nil, err
	}
	found, folders := s.key == "", map[string]bool{}
	err = s.pages(ctx, "/", pageSize, func(page []object) (bool, error) {
		for _, o := range page {
			rest := strings.TrimPrefix(o.key, s.prefix())
			if found = true; rest == "" { // which marks the folder itself
				continue
			}
			info := infoOf(strings.TrimSuffix(rest, "/"), o)
			if info.Path == "" || info.Path == "." || info.Path == ".." { // no path leads there, so it is shown as something to leave out
				info = filesys.Info{Path: strconv.Quote(info.Path), Kind: fs.ModeIrregular}
			}
			if !info.IsDir() || !folders[info.Path] {
				entries = append(entries, fs.FileInfoToDirEntry(info))
			}
			if info.IsDir() {
				folders[info.Path] = true
			}
		}
		return true, nil
	})
	if err == nil && !found {
		return nil, filesys.Absent(s.name)
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		info, _ := entry.Info() // which is at hand
		return folders[entry.Name()] && !entry.IsDir() && info.Size() == 0
	})
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (b *bucket) Open(ctx context.Context, name string) (filesys.File, error) {
	s, err := b.spot(name)
	if err != nil {
		return nil, err
	}
	o, err := s.look(ctx)
	if err != nil {
		return nil, err
	}
	return b.Reopen(ctx, name, o.size, o.tag), nil
}

func (b *bucket) Reopen(ctx context.Context, name string, size int64, tag string) filesys.File {
	return b.blocks.open(ctx, filesys.Info{Path: filesys.Join(name), Bytes: size, Tag: tag}, func(ctx context.Context, part span) (download, error) {
		s, err := b.spot(name)
		if err != nil {
			return download{}, err
		}
		return s.get(ctx, s.key, part)
	})
}

func (b *bucket) ReadFile(ctx context.Context, name string) ([]byte, error) {
	s, err := b.spot(name)
	if err != nil {
		return nil, err
	}
	data, _, err := s.read(ctx)
	return data, err
}

func (s spot) read(ctx context.Context) (data []byte, tag string, err error) {
	data, err = try(ctx, s.name, func() ([]byte, error) {
		body, err := s.get(ctx, s.key, span{})
		if err != nil {
			return nil, err
		}
		defer body.Close()
		tag = body.tag
		return io.ReadAll(body)
	})
	return data, tag, err
}

func (*bucket) MakeDir(context.Context, string, fs.FileMode) error { return nil }

// change makes a request that changes the bucket, unless a lock that it may rest on has been lost.
func (b *bucket) change(ctx context.Context, s spot, request func() error) error {
	return do(ctx, s.name, func() error {
		if err := b.confirmLeases(ctx); err != nil {
			return told{err}
		}
		return request()
	})
}

func (b *bucket) Move(ctx context.Context, from, to string) error {
	source, sourceErr := b.spot(from)
	target, targetErr := b.spot(to)
	if err := cmp.Or(sourceErr, targetErr); err != nil {
		return err
	}
	o, err := source.look(ctx)
	if err != nil {
		return err
	}
	err = b.change(ctx, target, func() error { return source.copy(ctx, o, target.key) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errStale) { // which must not pass for a file that has moved already
		return filesys.Changed(source.name)
	} else if err != nil {
		return err
	}
	return b.Remove(ctx, from)
}

func (b *bucket) Remove(ctx context.Context, name string) error {
	s, err := b.spot(name)
	if err != nil || s.key == "" {
		return err
	}
	return b.removeKey(ctx, s, s.key)
}

func (b *bucket) removeKey(ctx context.Context, s spot, key string) error {
	if err := b.change(ctx, s, func() error { return s.remove(ctx, key) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (b *bucket) RemoveAll(ctx context.Context, name string) error {
	s, err := b.spot(name)
	if err != nil {
		return err
	} else if s.key == "" {
		return frame.Errorf(frame.ErrUsage, "%s is a whole bucket, and is not emptied", s.name)
	}
	var files []string
	folders := []string{s.key}
	err = s.pages(ctx, "", pageSize, func(page []object) (bool, error) {
		for _, o := range page {
			if o.folder {
				folders = append(folders, o.key)
			} else {
				files = append(files, o.key)
			}
		}
		return true, nil
	})
	if err == nil {
		err = filesys.Each(ctx, b, len(files), func(ctx context.Context, i int) error { return b.removeKey(ctx, s, files[i]) })
	}
	slices.Sort(folders) // which some servers keep, and remove only once they are empty
	for i := len(folders) - 1; i >= 0 && err == nil; i-- {
		err = b.removeKey(ctx, s, folders[i])
	}
	return err
}
