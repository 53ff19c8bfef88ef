package filesrc

import (
	"cmp"
	"context"
	"sync"

	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/workbook"
)

// shelf keeps what has been read of workbooks, as each of their sheets is read several times.
// Their contents are large, so it keeps only those that are in use, and the last that was.
type shelf struct {
	mu    sync.Mutex
	books map[edition]*shelved
	idle  *shelved
}

// edition is a file as it was listed.
type edition struct {
	path, tag      string
	size, modified int64
}

type shelved struct {
	// users is guarded by the shelf. The rest is by loading while there are any, and else by the shelf.
	users    int
	loading  sync.Mutex
	book     *workbook.Book
	contents *workbook.Contents
	scratch  *filesys.Scratch
}

func (s *shelf) take(f *file) *shelved {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := edition{f.Path, f.Tag, f.Size, f.Modified}
	if s.books == nil {
		s.books = map[edition]*shelved{}
	}
	if s.books[id] == nil {
		s.books[id] = &shelved{}
	}
	s.books[id].users++
	return s.books[id]
}

func (s *shelf) giveBack(b *shelved) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.users--; b.users == 0 && b.scratch != nil && b != s.idle {
		s.dropIdle()
		s.idle = b
	}
}

func (s *shelf) dropIdle() {
	if b := s.idle; b != nil && b.users == 0 {
		_ = b.scratch.Close() // which nobody reads again
		b.contents, b.scratch = nil, nil
	}
	s.idle = nil
}

func (s *shelf) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropIdle()
}

// openBook is a workbook that is being read. It has contents if those were asked for.
type openBook struct {
	workbook.File
	*workbook.Book
	*workbook.Contents
}

// withBook opens a workbook for some work, and fails if it changes meanwhile.
func (s *Files) withBook(ctx context.Context, f *file, contents bool, work func(openBook) error) error {
	opened, err := s.open(ctx, f)
	if err != nil {
		return err
	}
	defer opened.Close()
	kept := s.shelf.take(f)
	defer s.shelf.giveBack(kept)
	b, err := kept.load(ctx, workbook.File{ReaderAt: opened, Size: f.Size, Shown: f.Shown}, contents, s.config.TempDir)
	if err == nil {
		err = work(b)
	}
	if err != nil && !isAboutContent(err) {
		return err
	}
	return cmp.Or(f.unchanged(opened), err) // as a workbook that is saved meanwhile looks damaged
}

func (b *shelved) load(ctx context.Context, f workbook.File, contents bool, tempDir string) (_ openBook, err error) {
	b.loading.Lock()
	defer b.loading.Unlock()
	if b.book == nil {
		b.book, err = workbook.Open(ctx, f)
	}
	if err == nil && contents && b.contents == nil {
		b.scratch = cmp.Or(b.scratch, &filesys.Scratch{Dir: tempDir})
		b.contents, err = b.book.Load(ctx, f, b.scratch.Keep)
	}
	return openBook{f, b.book, b.contents}, err
}
