package graphfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/xmlscan"
)

// None, as a name in a [Config], says that there is to be no such property or attribute.
const None = "none"

// Config says where a file is, and what it leaves open. Only Path is needed.
type Config struct {
	// Path may be in a bucket or an archive, or be "-" for standard input or output.
	Path string
	// ID is the property that keeps each node's id. It is "id" in GraphML, and [None] in what APOC has written.
	ID string
	// EdgeID is the property that keeps each edge's id. Without it, they are left out.
	EdgeID string
	// Label is for the nodes that have none, and Type for such edges.
	Label, Type string
	// Types are those of some properties. A row that does not fit them is rejected.
	Types map[string]frame.Type
	// Encoding is for text that does not tell its own, and is not UTF-8.
	Encoding string

	// The next are for GraphML.

	// LabelFrom is the attribute that has a node's label, and TypeFrom the one that has an edge's type.
	LabelFrom, TypeFrom string
	// Graph chooses among several in a file, by id, by number from 1, or as "all".
	Graph string
	// Like is the file that graphferry wrote, if this one is what Gephi has saved of it. It has the keys and types that Gephi drops.
	Like string
	// YEd adds, to a file that is written, the graphics in which yEd looks for labels and arrows.
	YEd bool

	// Target says that the file is to be written, which tells which way a pipe goes.
	Target bool
	// Env gives the variables that have a cloud's login and settings. Nil is the process's environment.
	Env func(name string) string
	// Anonymous reaches a public bucket with no login.
	Anonymous bool
	// TempDir is the folder for the temporary copy of a pipe. Empty is the system's.
	TempDir string
	// Allocator is where Arrow memory comes from. Nil is Arrow's default.
	Allocator memory.Allocator
}

// File is a graph in a file, as a source. It is safe for concurrent use.
type File struct {
	config Config
	fsys   filesys.FS
	// name is the file's in its file system, and shown the one that the user knows.
	name, shown, scheme string
	encoding            encoding.Encoding
	newFormat           func(context.Context) (format, error)
	spanBytes           int64

	mu       sync.Mutex
	surveyed *survey
}

func open(c Config, scheme string) (f *File, err error) {
	if c.Path == "" {
		return nil, frame.Errorf(frame.ErrUsage, "%s: needs the path of a file after it", scheme)
	}
	c.Allocator = cmp.Or(c.Allocator, memory.DefaultAllocator)
	f = &File{config: c, shown: filesys.Shown(c.Path), scheme: scheme, spanBytes: 32 << 20}
	if c.Path == "-" {
		f.shown = map[bool]string{false: "standard input", true: "standard output"}[c.Target]
	}
	if c.Encoding != "" {
		if f.encoding, err = encodingNamed(c.Encoding); err != nil {
			return nil, frame.Errorf(frame.ErrUsage, "%w", err)
		}
	}
	f.fsys, f.name, err = filesys.Settings{Env: c.Env, TempDir: c.TempDir, Target: c.Target, Anonymous: c.Anonymous}.Locate(c.Path)
	return f, err
}

func encodingNamed(name string) (encoding.Encoding, error) {
	if known, err := ianaindex.IANA.Encoding(name); err == nil && known != nil {
		return known, nil
	} else if known, err := htmlindex.Get(name); err == nil {
		return known, nil
	}
	return nil, fmt.Errorf("there is no encoding named %q", name)
}

// Name is the file's endpoint.
func (f *File) Name() string { return f.scheme + ":" + f.name }

// Close discards any temporary copy.
func (f *File) Close() error { return filesys.Close(f.fsys) }

// Version is a digest of the file's size and time, and of how it is read.
func (f *File) Version(ctx context.Context, _ frame.Scan) (string, error) {
	info, err := f.fsys.Stat(ctx, f.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", frame.Errorf(frame.ErrNotFound, "there is no file %s", f.shown)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", frame.Errorf(frame.ErrUsage, "%s is not an ordinary file: name the one file that has the graph", f.shown)
	}
	c := f.config
	text := fmt.Sprintln(info.Size(), info.ModTime().UnixNano(), filesys.Tag(info), c.Types,
		[]string{c.ID, c.EdgeID, c.Label, c.Type, c.Encoding, c.LabelFrom, c.TypeFrom, c.Graph, filesys.Shown(c.Like)})
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))), nil
}

func (f *File) changed() error { return filesys.Changed(f.shown) }

func hasByteOrderMark(head []byte) bool {
	return slices.ContainsFunc([]string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) })
}

// withText calls read with the text from an offset on. Seekable says that getting there takes no time.
func (f *File) withText(ctx context.Context, offset int64, in encoding.Encoding, read func(text *bufio.Reader, seekable bool) error) error {
	file, err := f.fsys.Open(ctx, f.name)
	if err != nil {
		return err
	}
	defer file.Close()
	raw := bufio.NewReaderSize(file, 256<<10)
	head, err := raw.Peek(filesys.MagicBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return filesys.Unreadable(f.shown, err)
	} else if string(head) == "PK\x03\x04" {
		return frame.Errorf(frame.ErrUnsupported, "%s is a zip file, as Gephi's projects are too: unpack it, or export the graph as GraphML", f.shown)
	}
	seekable := filesys.PackingOf(head) == "" && in == nil && !hasByteOrderMark(head)
	if seekable && offset > 0 {
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			return err
		}
		raw.Reset(file)
		offset = 0
	}
	text, err := filesys.Text(raw, false, in)
	if err != nil {
		return filesys.Unreadable(f.shown, err)
	}
	buffered := bufio.NewReaderSize(watched{ctx, text, f.shown}, 64<<10)
	if _, err := io.CopyN(io.Discard, buffered, offset); err != nil {
		return err
	}
	return read(buffered, seekable)
}

// watched is a text that ends with its context, and whose errors name its file.
type watched struct {
	ctx   context.Context
	text  io.Reader
	shown string
}

func (w watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.text.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader returns it bare
		err = filesys.Unreadable(w.shown, err)
	}
	return n, err
}

// errEnough ends a pass early.
var errEnough = errors.New("enough has been read")

// each visits the elements from a mark on.
func (f *File) each(ctx context.Context, of format, from mark, visit func(*element) error) error {
	known := of.known()
	err := f.withText(ctx, from.Offset, cmp.Or(f.encoding, known.encoding), func(text *bufio.Reader, seekable bool) error {
		if !known.settled {
			known.seekable = seekable
		}
		return of.read(&pass{text: text, at: from, next: from.Before, visit: visit})
	})
	var inXML *xmlscan.Error
	var bad *fault
	switch {
	case errors.Is(err, errEnough):
		return nil
	case errors.Is(err, errAgain) && known.settled:
		return f.changed()
	case errors.As(err, &inXML):
		return frame.Errorf(frame.ErrData, "%s: %s", f.at(inXML.Line), inXML.Reason)
	case errors.As(err, &bad):
		return frame.Errorf(bad.kind, "%s: %s", f.at(bad.line), bad.reason)
	}
	return err
}

// at names a line of the file, or with none the file.
func (f *File) at(line int64) string {
	if line == 0 {
		return f.shown
	}
	return fmt.Sprintf("%s, line %d", f.shown, line)
}

// fault is why a file cannot be read, as a format tells it.
type fault struct {
	kind   error
	line   int64
	reason string
}

func (f *fault) Error() string { return f.reason }

func badData(line int64, format string, args ...any) error {
	return &fault{frame.ErrData, line, fmt.Sprintf(format, args...)}
}

func badUsage(format string, args ...any) error {
	return &fault{frame.ErrUsage, 0, fmt.Sprintf(format, args...)}
}

// peek gives the start of a text, from its first character that is no space.
func peek(text *bufio.Reader) (string, error) {
	head, err := text.Peek(text.Size())
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimLeft(string(head), " \t\r\n"), err
}
