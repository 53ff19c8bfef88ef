package workbook

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/graphferry/graphferry/frame"
)

// File is a workbook's bytes, and what messages call it.
type File struct {
	io.ReaderAt
	Size  int64
	Shown string
}

// refusal is an error that completes "the file is refused, as".
type refusal string

func (r refusal) Error() string { return string(r) }

// failure is an error that is no fault of the workbook, such as a lost connection.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

var errGrowth = refusal(fmt.Sprintf("it expands to more than %d MiB, and to over %d times its size: if that is right, save its sheets as CSV",
	harmlessBytes>>20, maxGrowth))

// mostBytes is what the file may expand to.
func (f File) mostBytes() int64 { return max(harmlessBytes, maxGrowth*f.Size) }

// explain puts an error into the user's words.
func (f File) explain(err error) error {
	var failed failure
	var other otherFormat
	switch {
	case err == nil:
		return nil
	case errors.As(err, &failed):
		return failed.error
	case errors.As(err, &other):
		return other.of(f.Shown)
	case errors.As(err, new(refusal)):
		return frame.Errorf(frame.ErrData, "%s is refused, as %s", f.Shown, err.Error())
	}
	return frame.Errorf(frame.ErrData, "%s is cut short or damaged (%s): fetch it again, or open it in a spreadsheet program and save it",
		f.Shown, err.Error())
}

// source reads a file for package zip.
type source struct {
	File
	ctx context.Context
	// room is how much more may be read.
	room int64
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	if s.room -= int64(len(p)); s.room < 0 {
		return 0, refusal(fmt.Sprintf("its list of parts is larger than %d MiB", maxIndexBytes>>20))
	} else if err := s.ctx.Err(); err != nil {
		return 0, failure{err}
	} else if offset < 0 || offset > s.Size {
		return 0, zip.ErrFormat
	}
	n, err := s.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = failure{err}
	}
	return n, err
}

// archive has a workbook's parts, by their names in lower case. It is for one goroutine.
type archive map[string]*zip.File

const bufferBytes = 256 << 10

// openArchive reads the directory alone. Package zip then unpacks no more of a part than that has promised.
func openArchive(ctx context.Context, f File) (archive, error) {
	from := &source{f, ctx, maxIndexBytes}
	zipped, err := zip.NewReader(from, f.Size)
	if from.room = 1 << 62; errors.Is(err, zip.ErrFormat) {
		return nil, identify(from)
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // which the checks below explain
		return nil, err
	}
	zipped.RegisterDecompressor(zip.Deflate, func(packed io.Reader) io.ReadCloser {
		return flate.NewReader(bufio.NewReaderSize(packed, int(min(f.Size, bufferBytes))))
	})
	parts, room := archive{}, uint64(f.mostBytes())
	for _, part := range zipped.File {
		const encrypted = 1
		name := strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))
		switch {
		case strings.HasPrefix(name, "/") || strings.Contains(name, ":") || slices.Contains(strings.Split(name, "/"), ".."):
			return nil, leaves(part.Name)
		case part.Flags&encrypted != 0:
			return nil, locked
		case part.UncompressedSize64 > room:
			return nil, errGrowth
		case parts[name] != nil:
			return nil, fmt.Errorf("it has two parts named %.80q", part.Name)
		}
		parts[name], room = part, room-part.UncompressedSize64
	}
	return parts, nil
}

func leaves(name string) error {
	return refusal(fmt.Sprintf("it has the path %.80q, which leads out of it", name))
}

// scan gives read a scanner that has the root of a part in hand.
func (a archive) scan(name string, read func(*scanner) error) error {
	part := a[name]
	if part == nil {
		return fmt.Errorf("it lacks its part %.80q", name)
	}
	opened, err := part.Open()
	if err != nil {
		return err
	}
	defer opened.Close()
	text := transform.NewReader(opened, unicode.BOMOverride(transform.Nop)) // as a part may be in UTF-16
	s := newScanner(text)
	if !s.child(0) {
		return cmp.Or(s.finish(), fmt.Errorf("its part %.80q is empty", name))
	}
	return read(s)
}

// scanWhole visits each child of a part's root.
func (a archive) scanWhole(name string, visit func(*scanner)) error {
	return a.scan(name, func(s *scanner) error {
		for s.child(1) {
			visit(s)
		}
		return s.finish()
	})
}

// scanIndex is scanWhole for a part of which much stays in memory.
func (a archive) scanIndex(name string, visit func(*scanner)) error {
	if part := a[name]; part != nil && part.UncompressedSize64 > maxIndexBytes {
		return refusal(fmt.Sprintf("its part %.80q is larger than %d MiB", name, maxIndexBytes>>20))
	}
	return a.scanWhole(name, visit)
}

// link is a relationship of one part with another.
type link struct{ id, kind, part string }

// links lists those of a part, or with no name those of the package. What is elsewhere, such as a linked workbook, is never read.
func (a archive) links(name string) (links []link, err error) {
	dir, base := path.Split(name)
	err = a.scanIndex(dir+"_rels/"+base+".rels", func(s *scanner) {
		if s.attribute("TargetMode") == "External" {
			return
		}
		target := s.attribute("Target")
		part := strings.ToLower(strings.ReplaceAll(target, `\`, "/"))
		if fromRoot, is := strings.CutPrefix(part, "/"); is {
			part = path.Clean(fromRoot)
		} else {
			part = path.Join(dir, part)
		}
		if plain, err := url.PathUnescape(part); err == nil && a[part] == nil {
			part = plain
		}
		if strings.HasPrefix(part, "../") {
			s.fail(leaves(target))
		}
		links = append(links, link{s.attribute("Id"), path.Base(s.attribute("Type")), part})
	})
	return links, err
}

// linked finds the part of one of some kinds, if the archive has it.
func (a archive) linked(links []link, kinds ...string) string {
	for _, l := range links {
		if slices.Contains(kinds, l.kind) && a[l.part] != nil {
			return l.part
		}
	}
	return ""
}
