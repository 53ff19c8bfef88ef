package neo4jimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// The files that say what a folder's others are, beside the manifest and the script.
const (
	argumentsFile = "import.args"
	ldbcFile      = "headers.txt"
)

// contents is what a folder has to read.
type contents struct {
	inputs []*input
	// sums are those of the files that graphferry wrote, and notes name the files that are not read.
	sums  map[string]filesys.Sum
	notes []string
}

// discover finds out what the folder's files are, from the best account of them that it has.
func (f *Folder) discover(ctx context.Context) (c contents, err error) {
	found, err := filesys.Walk(ctx, f.fsys, f.Dir, func(dir string) bool { return !strings.HasPrefix(path.Base(dir), ".") })
	if errors.Is(err, fs.ErrNotExist) {
		return c, frame.Errorf(frame.ErrNotFound, "there is no folder at %s", f.Dir)
	} else if err != nil {
		return c, err
	}
	m, err := f.manifest(ctx)
	if err != nil {
		return c, err
	}
	if m.Format != 0 {
		c, err = f.fromManifest(ctx, m, found)
	} else if slices.ContainsFunc(found, func(e filesys.Entry) bool { return loadPath.MatchString(e.Path) }) {
		err = frame.Errorf(frame.ErrNotFound, "the copy into %s has not finished: run it again with --resume", f.Dir)
	} else if c.inputs, err = f.fromAccount(ctx); c.inputs == nil && err == nil {
		c, err = f.fromHeaders(ctx, found)
	}
	if err != nil {
		return c, err
	}
	leftOut := f.leftOut(c.inputs, found)
	if len(c.inputs) == 0 && m.Format == 0 {
		return c, frame.Errorf(frame.ErrNotFound, "%s has no CSV file for the importer, and no %s or %s. It has %s",
			f.Dir, argumentsFile, ScriptFile, cmp.Or(kit.Some(leftOut), "nothing"))
	} else if leftOut != nil {
		c.notes = append(c.notes, "these files are not part of the import, and are left out: "+kit.Some(leftOut))
	}
	return c, nil
}

var (
	loadPath = regexp.MustCompile(`^data-[0-9a-f]{12}/`)
	// noData matches the files that nobody expects to be read as rows.
	noData = regexp.MustCompile(`(^|/)\.|\.(sh|args|cypher|new|report)$|^(graphferry\.json|headers\.txt)$`)
)

func (f *Folder) leftOut(inputs []*input, found []filesys.Entry) (names []string) {
	read := map[string]bool{}
	for _, in := range inputs {
		for _, file := range in.files {
			read[filesys.Join(file)] = true
		}
	}
	for _, e := range found {
		if !read[f.path(e.Path)] && !noData.MatchString(e.Path) && !loadPath.MatchString(e.Path) {
			names = append(names, e.Path)
		}
	}
	return names
}

// fromManifest is for a folder that graphferry wrote. In one that was edited, files may be gone, and the script may name others.
func (f *Folder) fromManifest(ctx context.Context, m manifest, found []filesys.Entry) (c contents, err error) {
	there, frames := map[string]bool{}, map[string]frame.Frame{}
	for _, e := range found {
		there[f.path(e.Path)] = true
	}
	d := defaults
	d.listDelimiter, d.integerIDs, c.sums = string(listSeparator), !m.total().TextIDs, map[string]filesys.Sum{}
	for _, p := range m.Frames {
		for _, files := range p.Inputs {
			in := &input{dialect: d, written: p.Frame}
			for _, name := range files {
				file := f.path(p.Dir, name)
				if !there[file] && !f.Edited {
					return c, frame.Errorf(frame.ErrNotFound, "%s is gone, and %s lists it. If it was removed on purpose, "+
						"take it out of %s too, and write %s", file, manifestFile, ScriptFile, f.asEdited())
				}
				in.files, c.sums[file], frames[file] = append(in.files, file), p.Sums[name], p.Frame
			}
			c.inputs = append(c.inputs, in)
		}
	}
	if !f.Edited {
		return c, nil
	}
	edited, err := f.fromAccount(ctx)
	for _, in := range edited {
		in.written = frames[filesys.Join(in.files[0])]
	}
	if c.sums = nil; edited != nil {
		c.inputs = edited
	}
	return c, err
}

func (f *Folder) asEdited() string { return "'" + f.Name() + "?edited=true'" }

func (f *Folder) textOf(ctx context.Context, name string) (string, error) {
	text, err := filesys.ReadFile(ctx, f.fsys, name)
	return strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n"), err
}

// fromAccount gives nil for a folder that has no file which says what the others are.
func (f *Folder) fromAccount(ctx context.Context) ([]*input, error) {
	accounts := []string{argumentsFile, ScriptFile, ldbcFile}
	if script, err := f.textOf(ctx, f.path(ScriptFile)); filesys.Outage(err) != nil {
		return nil, err
	} else if usesArgumentsFile.MatchString(script) { // and may add to it
		accounts = accounts[1:]
	}
	for _, name := range accounts {
		text, err := f.textOf(ctx, f.path(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case name == ldbcFile:
			return f.fromLDBC(ctx, text)
		}
		inputs, err := f.fromCommand(ctx, name, text)
		if filesys.Outage(err) != nil {
			return nil, err
		} else if err != nil && name == ScriptFile {
			err = fmt.Errorf("%w. To read the folder otherwise, write the importer's arguments in %s", err, argumentsFile)
		}
		if err != nil && !errors.Is(err, frame.ErrNotFound) {
			err = frame.Errorf(frame.ErrUnsupported, "%s: %w", f.path(name), err)
		}
		return inputs, err
	}
	return nil, nil
}

var usesArgumentsFile = regexp.MustCompile(`@\S*import\.args`)

func (f *Folder) fromCommand(ctx context.Context, name, text string) (_ []*input, err error) {
	var words []string
	dir := f.Dir
	if name == ScriptFile {
		words, dir, err = f.scriptWords(ctx, text)
	} else {
		words, err = fileWords(text)
	}
	if err != nil {
		return nil, err
	}
	inputs, err := f.fromWords(ctx, words, dir)
	for i := 0; i < len(inputs) && err == nil; i++ {
		err = f.refuseRepeats(ctx, inputs[i].files)
	}
	return inputs, err
}

func (f *Folder) candidate(e filesys.Entry, name string) filesys.Candidate {
	stem, _ := filesys.CutPacking(name)
	return filesys.Candidate{Entry: e, Name: name, Shown: name, Stem: stem}
}

// refuseRepeats is for a list of files that the importer would read twice, as a pattern easily makes one.
func (f *Folder) refuseRepeats(ctx context.Context, files []string) error {
	candidates := make([]filesys.Candidate, len(files))
	for i, file := range files {
		info, err := f.fsys.Stat(ctx, file)
		if err != nil {
			return err
		}
		candidates[i] = f.candidate(filesys.Entry{Info: info}, file)
	}
	repeats, err := filesys.Repeats(ctx, f.fsys, candidates)
	if len(repeats) > 0 {
		return fmt.Errorf("one list of files has the rows of %s twice", kit.Some(slices.Collect(maps.Keys(repeats))))
	}
	return err
}

var (
	ldbcEdges = regexp.MustCompile(`^[a-z]+_([A-Za-z]+)_[a-z]+$`)
	ldbcGroup = regexp.MustCompile(`:ID\((\w+)\)`)
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
)

// fromLDBC reads the headers.txt of LDBC's social network: a line for each kind of file, with its header.
func (f *Folder) fromLDBC(ctx context.Context, text string) (inputs []*input, err error) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		stem, header, _ := strings.Cut(strings.TrimSpace(line), " ")
		in := &input{dialect: defaults, header: strings.Split(header, "|"), titled: true}
		in.delimiter, in.integerIDs = '|', true
		if m := ldbcGroup.FindStringSubmatch(header); m != nil {
			in.tags = m[1:]
		} else if m := ldbcEdges.FindStringSubmatch(path.Base(stem)); m != nil {
			in.tags = []string{strings.ToUpper(wordStart.ReplaceAllString(m[1], "${1}_$2"))}
		}
		if in.files, err = f.matching(ctx, within(f.Dir, stem+`_\d+_\d+\.csv(\.gz|\.zst)?`)); err != nil {
			return nil, err
		} else if err := f.refuseRepeats(ctx, in.files); err != nil {
			return nil, frame.Errorf(frame.ErrUsage, "%w", err)
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

var (
	csvFile    = regexp.MustCompile(`(?i)^(.*?)([-_.]?headers?)?\.[ct]sv(\.gz|\.zst)?$`)
	importable = regexp.MustCompile(`(?i):(START_)?ID\b`)
	otherField = regexp.MustCompile(`\(.*?\)|\{.*?\}`)
	tagColumn  = regexp.MustCompile(`(?i):(LABEL|TYPE)\b`)
)

// fromHeaders takes each file that starts with a header for an input. Any other file belongs to the header
// whose name it starts with. An input that lists no labels or type is named after its file.
func (f *Folder) fromHeaders(ctx context.Context, found []filesys.Entry) (c contents, err error) {
	var candidates []filesys.Candidate
	for _, e := range found {
		if e.IsFile() && csvFile.MatchString(e.Path) && !noData.MatchString(e.Path) {
			candidates = append(candidates, f.candidate(e, f.path(e.Path)))
		}
	}
	slices.SortFunc(candidates, func(a, b filesys.Candidate) int {
		return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/"))
	})
	repeats, err := filesys.Repeats(ctx, f.fsys, candidates) // which are then named among those left out
	if err != nil {
		return c, err
	}
	var stems, rest []string
	for _, file := range slices.DeleteFunc(candidates, func(file filesys.Candidate) bool { return repeats[file.Name] != "" }) {
		first, err := f.firstOf(ctx, file.Name, defaults)
		if err != nil {
			return c, err
		} else if line, stem := first.Raw, csvFile.FindStringSubmatch(file.Name)[1]; importable.MatchString(line) {
			c.inputs, stems = append(c.inputs, inputOf(file.Name, stem, line)), append(stems, stem)
		} else {
			rest = append(rest, file.Name)
		}
	}
	for _, file := range rest {
		owners := slices.DeleteFunc(slices.Clone(stems), func(stem string) bool { return !isNamedAfter(file, stem) })
		if len(owners) == 0 {
			return c, frame.Errorf(frame.ErrUsage,
				"%s has no header with an :ID or :START_ID on its first line, nor is it named after one: "+
					"write the importer's arguments in import.args", file)
		}
		in := c.inputs[slices.Index(stems, slices.MaxFunc(owners, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))]
		in.files = append(in.files, file)
	}
	return c, nil
}

func inputOf(file, stem, header string) *input {
	in := &input{dialect: defaults, files: []string{file}}
	bare := otherField.ReplaceAllString(header, "")
	if !strings.Contains(bare, ",") && strings.ContainsAny(bare, "|\t;") {
		in.delimiter = rune(bare[strings.IndexAny(bare, "|\t;")])
	}
	if delimiters := strings.Count(bare, string(in.delimiter)); delimiters > 0 {
		in.trims = strings.Count(bare, string(in.delimiter)+" ") == delimiters
	}
	if !tagColumn.MatchString(header) {
		in.tags = []string{path.Base(stem)}
	}
	return in
}

// isNamedAfter takes City-1.csv for a part of City, but not CityHall.csv.
func isNamedAfter(file, stem string) bool {
	rest, ok := strings.CutPrefix(file, stem)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && (!unicode.IsLetter(next) || strings.HasSuffix(stem, "/"))
}
