package filesys

import (
	"context"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"golang.org/x/term"

	"github.com/graphferry/graphferry/frame"
)

const stdinName, stdoutName = "/dev/stdin", "/dev/stdout"

var (
	standardInputs  = []string{"-", stdinName, "/dev/fd/0", "/proc/self/fd/0"}
	standardOutputs = []string{"-", stdoutName, "/dev/fd/1", "/proc/self/fd/1"}
	// descriptor is the path that a shell gives for <(...).
	descriptor = regexp.MustCompile(`^/(dev|proc/self)/fd/\d+$`)
)

// MayUseStandard says why this process's standard input and output are not for rows, if they are not, as a server's are not.
var MayUseStandard = func() error { return nil }

// IsStandard reports whether a path stands for standard input or output.
func IsStandard(written string) bool {
	return slices.Contains(standardInputs, written) || slices.Contains(standardOutputs, written)
}

// IsPipe reports whether a path can be read or written only once, and only by this process.
func IsPipe(written string) bool { return isPipe(written, false) }

func isPipe(written string, target bool) bool {
	kinds := fs.ModeNamedPipe
	if target { // such as /dev/null; one that is read may never end
		kinds |= fs.ModeCharDevice
	}
	if IsStandard(written) {
		return true
	}
	info, err := os.Stat(written)
	return err == nil && info.Mode()&kinds != 0
}

// pipe finds the place of a pipe. One that has no name of its own is named as standard input is.
func (s Settings) pipe(written, name string) (FS, string, error) {
	var standard *os.File
	if IsStandard(written) {
		switch err := MayUseStandard(); {
		case err != nil:
			return nil, "", err
		case s.Target && slices.Contains(standardOutputs, written):
			standard, name = os.Stdout, stdoutName
		case !s.Target && slices.Contains(standardInputs, written):
			standard, name = os.Stdin, stdinName
		default:
			return nil, "", frame.Errorf(frame.ErrUsage, "%s cannot be used in this direction: write - for standard input or output", written)
		}
	}
	if s.Target {
		return &outlet{name: name, standard: standard, scratch: Scratch{Dir: s.TempDir}, files: map[string]stretches{}}, name, nil
	} else if descriptor.MatchString(name) {
		name = stdinName
	}
	in := &inlet{written: written, name: name, standard: standard}
	fsys, err := s.Single("a pipe that is a source", name, in.fetch)
	return fsys, name, err
}

// inlet is a pipe that is read. Its rows are needed twice, so it is copied first.
type inlet struct {
	written, name string
	standard      *os.File
	// failure stays, as another try would take the rest of the pipe for all of it.
	failure error
}

func (in *inlet) fetch(ctx context.Context, scratch *Scratch) (fetched Fetched, _ error) {
	if in.failure == nil {
		fetched, in.failure = interruptibly(ctx, func() (Fetched, error) { return in.take(scratch) })
	}
	return fetched, in.failure
}

func (in *inlet) take(scratch *Scratch) (_ Fetched, err error) {
	file := in.standard
	if file == nil {
		if file, err = os.Open(in.written); err != nil {
			return Fetched{}, err
		}
		defer file.Close()
	} else if term.IsTerminal(int(file.Fd())) {
		return Fetched{}, frame.Errorf(frame.ErrUsage, "standard input is a terminal: pipe the rows in, or name their file")
	} else if info, err := file.Stat(); err == nil && info.Mode().IsRegular() { // as < gives it, which needs no copy
		start, err := file.Seek(0, io.SeekCurrent)
		rest := io.NewSectionReader(file, start, max(0, info.Size()-start))
		return atHand(rest, Info{Path: in.name, Bytes: rest.Size(), Modified: info.ModTime().UnixNano()}), err
	}
	return scratch.Copy(in.name, func(w io.Writer) error {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{file}, make([]byte, 1<<20)) // a file's own WriteTo would take a small buffer
		return err
	})
}

// interruptibly makes a call that may wait for another program for ever. If the context ends first, the call is left behind.
func interruptibly[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
