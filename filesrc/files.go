package filesrc

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
)

// The limits of what is read.
const (
	MaxRowBytes = jsonrows.MaxBytes
	MaxColumns  = 10_000
)

// Format is a kind of file.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	TSV     Format = "tsv"
	JSON    Format = "json"
	JSONL   Format = "jsonl"
	Parquet Format = "parquet"
	// XLSX is that of workbooks, each of which holds several tables.
	XLSX Format = "xlsx"
)

// Formats lists every format whose files hold one table each.
var Formats = []Format{CSV, TSV, JSON, JSONL, Parquet}

// Known reports whether there is such a format.
func (f Format) Known() bool { return f == XLSX || slices.Contains(Formats, f) }

func (f Format) delimited() bool { return f == CSV || f == TSV }

// family is the same for formats whose files can be parts of one table.
func (f Format) family() Format { return cmp.Or(map[Format]Format{TSV: CSV, JSON: JSONL}[f], f) }

// FormatOf tells a file's format by its name, or gives none. Stem is the name without its extensions,
// and packed says that the last is that of gzip or Zstandard.
func FormatOf(name string) (format Format, stem string, packed bool) {
	name, packing := filesys.CutPacking(name)
	packed = packing != ""
	extension := filepath.Ext(name)
	switch format = Format(strings.ToLower(strings.TrimPrefix(extension, "."))); format {
	case "ndjson":
		format = JSONL
	case "xlsm":
		format = XLSX
	}
	if !format.Known() || (format == Parquet || format == XLSX) && packed {
		format = ""
	}
	return format, strings.TrimSuffix(name, extension), packed
}

// NoHeader is the [Config.Header] of files whose first line is a row.
const NoHeader = -1

// Config says which files, and settles what they leave open. All but Path may be left out.
type Config struct {
	// Path is a file, a folder, or for reading a pattern such as "logs/**/*.jsonl". It may be in a zip archive
	// or a bucket, or be a web address or a pipe. Standard input and output are "-".
	Path string
	// Written has the options below as the user wrote them, such as "dates=dmy", so that advice to add one repeats the others.
	Written []string
	// Target says that the path is to be written, which a pipe has to be told.
	Target bool
	// Format is that of a folder to write, or of a file whose name does not tell.
	// In a folder that is read, it leaves out files of other formats.
	Format Format
	// Gzip or Zstd compresses the text that is written to a folder or a pipe.
	Gzip, Zstd bool
	// Edited says that the files of a folder that graphferry wrote were changed on purpose. Without it, such files are refused.
	Edited bool
	// Encoding is that of text that is not UTF-8 and has no byte-order mark, such as "windows-1252".
	Encoding string
	// Types gives columns their types, by name.
	Types map[string]frame.Type

	// What follows is for CSV and TSV. Header, Decimal, Dates and Nulls are for workbooks too.

	Delimiter rune
	// Header is the line that has the columns' names, or [NoHeader].
	Header int
	// Decimal is the decimal mark: "point" or "comma".
	Decimal string
	// Dates is the order in dates such as 03/04/2025: "dmy" or "mdy".
	Dates string
	// Nulls are what stands for null besides an empty cell, such as "NA".
	Nulls []string
	// Ragged takes the cells that a short row lacks for null.
	Ragged bool

	// What follows is for workbooks.

	// Sheets names those to read, hidden or not. Nil is all that are not hidden.
	Sheets []string
	// ErrorsAsNull takes cells such as #DIV/0! for null. Without it, their rows are rejected.
	ErrorsAsNull bool
	// Plain reads the sheets of a workbook that graphferry wrote as tables, and not as its graph.
	Plain bool
	// Overflow writes the rows that a sheet has no room for to further sheets. Without it, they are refused.
	Overflow bool

	// Env gives the variables that have a cloud's login and settings. Nil is the process's environment.
	Env func(name string) string
	// Anonymous reaches a public bucket with no login.
	Anonymous bool
	// TempDir is the folder for temporary copies of pipes, downloads and what archives hold. Empty is the system's.
	TempDir string

	Allocator memory.Allocator
}

// Files is a file, or a folder or pattern of them. It is safe for concurrent use.
type Files struct {
	config Config
	// path is absolute, and config.Path is what messages show.
	path     string
	fsys     filesys.FS
	encoding encoding.Encoding
	shelf    shelf
}

// Open checks a configuration. It reads no file, and asks no server.
func Open(config Config) (_ *Files, err error) {
	config.Allocator = cmp.Or(config.Allocator, memory.DefaultAllocator)
	s := &Files{config: config}
	switch d := config.Delimiter; {
	case config.Path == "":
		return nil, frame.Errorf(frame.ErrUsage, "a file or folder is needed")
	case config.Format != "" && !config.Format.Known():
		return nil, frame.Errorf(frame.ErrUsage, "no format named %q: there are %v", config.Format, append(slices.Clip(Formats), XLSX))
	case config.Gzip && config.Zstd:
		return nil, frame.Errorf(frame.ErrUsage, "choose one of the options gzip and zstd")
	case !slices.Contains([]string{"", "point", "comma"}, config.Decimal):
		return nil, frame.Errorf(frame.ErrUsage, "the option decimal must be point or comma")
	case !slices.Contains([]string{"", "dmy", "mdy"}, config.Dates):
		return nil, frame.Errorf(frame.ErrUsage, "the option dates must be dmy or mdy")
	case d == '"' || d == '\r' || d == '\n' || d == utf8.RuneError || !utf8.ValidRune(d):
		return nil, frame.Errorf(frame.ErrUsage, "%q cannot be a delimiter", d)
	}
	if config.Encoding != "" {
		if s.encoding, err = htmlindex.Get(config.Encoding); err != nil {
			return nil, frame.Errorf(frame.ErrUsage, "no encoding named %q: write one such as windows-1252, shift_jis or utf-16le", config.Encoding)
		}
	}
	settings := filesys.Settings{Env: config.Env, TempDir: config.TempDir, Target: config.Target, Anonymous: config.Anonymous}
	s.fsys, s.path, err = settings.Locate(config.Path)
	s.config.Path = filesys.Shown(config.Path)
	return s, err
}

// Name is the absolute path. It has any sheets that were chosen, so that a replace from one does not retire another.
func (s *Files) Name() string {
	if s.config.Sheets != nil {
		return "files:" + s.path + "?" + url.Values{"sheet": s.config.Sheets}.Encode()
	}
	return "files:" + s.path
}

// Close discards any temporary copies.
func (s *Files) Close() error {
	s.shelf.clear()
	return filesys.Close(s.fsys)
}

// shown is what messages call the path.
func (s *Files) shown() string {
	if filesys.IsStandard(s.config.Path) {
		return path.Base(s.path)
	}
	return s.config.Path
}

// option shows how to write an option on the endpoint.
func (s *Files) option(setting string) string {
	setting = strings.Join(append(slices.Clip(s.config.Written), setting), "&")
	if filesys.IsStandard(s.config.Path) {
		return "'" + string(s.config.Format) + ":" + s.config.Path + "?" + setting + "'"
	}
	return "'" + s.config.Path + "?" + setting + "'"
}

// fold is the same for names of columns that differ only in letter case.
func fold(name string) string { return strings.ToLower(name) }
