package filesys

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/graphferry/graphferry/frame"
)

// Packing is a way to compress a file. Its text is the extension of such files.
type Packing string

// The packings.
const (
	Gzip Packing = ".gz"
	Zstd Packing = ".zst"
)

// The limits of what is unpacked.
const (
	// MaxGrowth is how many times its size an archive, a workbook or a Zstandard file may grow to.
	MaxGrowth = 500
	// HarmlessBytes is the size that any of them may grow to.
	HarmlessBytes = 256 << 20
	// maxWindow is the memory that Zstandard may need, which is also what its own command allows unasked.
	maxWindow = 128 << 20
)

func growsTooMuch(packed, plain uint64) bool { return plain > max(HarmlessBytes, MaxGrowth*packed) }

var errGrowth = fmt.Errorf("it expands to more than %d MiB, and to over %d times its size: if that is right, unpack it first",
	HarmlessBytes>>20, MaxGrowth)

// CutPacking takes the extension of any packing off a name.
func CutPacking(name string) (bare string, packing Packing) {
	if packing = Packing(strings.ToLower(path.Ext(name))); packing == Gzip || packing == Zstd {
		return name[:len(name)-len(packing)], packing
	}
	return name, ""
}

// MagicBytes is how many of a file's first bytes tell its packing.
const MagicBytes = 4

// PackingOf tells a file's packing by its first bytes, or gives none.
func PackingOf(start []byte) Packing {
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(start, []byte("\x50\x2a\x4d\x18")): // the second is pzstd's
		return Zstd
	}
	return ""
}

// Pack compresses what write writes, if there is a packing.
func (p Packing) Pack(w io.Writer, write func(io.Writer) error) (err error) {
	var packer io.WriteCloser
	switch p {
	case Gzip:
		packer = gzip.NewWriter(w)
	case Zstd:
		if packer, err = zstd.NewWriter(w); err != nil {
			return err
		}
	default:
		return write(w)
	}
	return cmp.Or(write(packer), packer.Close())
}

// Text is a file's text in UTF-8. A byte-order mark overrides the encoding, which may be nil.
// The file's first bytes tell whether it is compressed, and packed says that it must be.
func Text(file io.Reader, packed bool, in encoding.Encoding) (io.Reader, error) {
	start, err := io.ReadAll(io.LimitReader(file, MagicBytes))
	switch file = io.MultiReader(bytes.NewReader(start), file); {
	case err != nil:
	case PackingOf(start) == Zstd:
		file, err = newZstdReader(file)
	case PackingOf(start) == Gzip || packed:
		file, err = gzip.NewReader(file)
	}
	return transform.NewReader(file, unicode.BOMOverride(cmp.Or(in, encoding.Nop).NewDecoder())), err
}

// zstdReader keeps to the limits, and tells a damaged file from one that could not be read.
type zstdReader struct {
	decoder *zstd.Decoder
	source  countingReader
	plain   uint64
}

func newZstdReader(file io.Reader) (_ io.Reader, err error) {
	r := &zstdReader{source: countingReader{Reader: file}}
	// With no concurrency it starts no goroutine, and so needs no Close.
	r.decoder, err = zstd.NewReader(&r.source, zstd.WithDecoderConcurrency(1),
		zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
	return r, err
}

var (
	errWindow = fmt.Errorf("it needs more than %d MiB of memory to unpack: compress it without --long, or unpack it first", maxWindow>>20)
	errZstd   = errors.New("it cannot be unpacked")
)

func (r *zstdReader) Read(p []byte) (int, error) {
	n, err := r.decoder.Read(p)
	switch r.plain += uint64(n); {
	case growsTooMuch(r.source.bytes, r.plain):
		return 0, errGrowth
	case err == nil || err == io.EOF: //nolint:errorlint // a reader returns it bare
		return n, err
	case r.source.failure != nil:
		return n, r.source.failure
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return n, errWindow
	}
	return n, fmt.Errorf("%w: %s", errZstd, err.Error())
}

type countingReader struct {
	io.Reader
	bytes   uint64
	failure error
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.bytes += uint64(n); err != io.EOF {
		r.failure = err
	}
	return n, err
}

// Unreadable is the error for a failure to read a file's [Text].
func Unreadable(shown string, err error) error {
	packer := "gzip"
	if _, packing := CutPacking(shown); packing == Zstd || errors.Is(err, errZstd) {
		packer = "Zstandard"
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum), errors.Is(err, errZstd):
		return frame.Errorf(frame.ErrData, "%s is cut short, damaged or not %s: %w", shown, packer, err)
	case errors.Is(err, errGrowth), errors.Is(err, errWindow):
		return frame.Errorf(frame.ErrData, "%s is refused, as %w", shown, err)
	case strings.Contains(err.Error(), shown): // as a bucket's errors do
		return err
	}
	return fmt.Errorf("%s: %w", shown, err)
}
