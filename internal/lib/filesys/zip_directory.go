package filesys

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// An archive's list of members is held in memory, so it may be only so large, and name only so many files and folders.
const maxDirectoryBytes, maxMembers = 16 << 20, 100_000

// refusal says why an archive is not read, in words that follow "as".
type refusal string

func (r refusal) Error() string { return string(r) }

var errTooMany = refusal(fmt.Sprintf("it has more than %d files, or a list of them that is over %d MiB: unpack it first",
	maxMembers, maxDirectoryBytes>>20))

// directory is what an archive has. Top is the folder that the archive stands for:
// its root, or the one folder that is all of that, as a folder that was zipped leaves it.
type directory struct {
	root, top *member
	members   int
}

// rationed lets only so many bytes be read.
type rationed struct {
	io.ReaderAt
	left int64
	over bool
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if !r.over {
		if r.left -= int64(len(p)); r.left < 0 {
			return 0, errTooMany
		}
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func readDirectory(file File) (*directory, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	ration := &rationed{ReaderAt: file, left: maxDirectoryBytes}
	listed, err := zip.NewReader(ration, info.Size())
	if ration.over = true; err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	listed.RegisterDecompressor(zip.Deflate, inflate)
	d := &directory{root: &member{info: Info{Kind: fs.ModeDir}}}
	var plain uint64
	for _, packed := range listed.File { // which may share their bytes, so it is their sum that counts
		if plain += min(packed.UncompressedSize64, math.MaxInt64); growsTooMuch(uint64(info.Size()), plain) {
			return nil, errGrowth
		} else if err := d.add(packed); err != nil {
			return nil, err
		}
	}
	d.top = d.root
	for name, only := range d.root.within {
		if len(d.root.within) == 1 && only.info.IsDir() && !strings.Contains(name, "=") { // which would be a partition
			d.top = only
		}
	}
	return d, nil
}

var (
	leavesArchive = regexp.MustCompile(`^/|^[A-Za-z]:/|(^|/)\.\.(/|$)`)
	// macLitter is what macOS adds to an archive.
	macLitter = regexp.MustCompile(`^__MACOSX(/|$)|^\.DS_Store$`)
)

func (d *directory) add(packed *zip.File) error {
	name := packed.Name
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // which has a letter for each byte
	}
	name = strings.ReplaceAll(name, `\`, "/") // as some of Windows' own tools write
	isFolder := strings.HasSuffix(name, "/") || packed.Mode().IsDir()
	if leavesArchive.MatchString(name) && name != "/" {
		return refusal(fmt.Sprintf("it has a file whose path leads out of it, %q", name))
	} else if name = path.Clean(name); isFolder || macLitter.MatchString(name) {
		return nil
	}
	at := d.root
	for step := range strings.SplitSeq(name, "/") {
		if at.packed != nil {
			break
		} else if at.within == nil {
			at.within = map[string]*member{}
		}
		if at.within[step] == nil {
			at.within[step], d.members = &member{info: Info{Path: step, Kind: fs.ModeDir}}, d.members+1
		}
		at = at.within[step]
	}
	if d.members > maxMembers {
		return errTooMany
	} else if at.packed != nil || at.within != nil {
		return refusal(fmt.Sprintf("it has two files named %q", name))
	}
	at.packed = packed
	at.info = Info{Path: name, Bytes: int64(packed.UncompressedSize64), Tag: fmt.Sprintf("%08x", packed.CRC32)}
	if packed.Mode()&fs.ModeSymlink != 0 { // which is never followed; a pipe that was zipped is a file like any other
		at.info.Kind = fs.ModeIrregular
	}
	return nil
}

// lookUp takes a path from the top, or else as the archive has it.
func (d *directory) lookUp(within string) *member {
	for _, at := range []*member{d.top, d.root} {
		for step := range strings.SplitSeq(within, "/") {
			if at != nil && step != "" {
				at = at.within[step]
			}
		}
		if at != nil {
			return at
		}
	}
	return nil
}
