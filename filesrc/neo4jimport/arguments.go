package neo4jimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// dialect is what the importer's flags say of the CSV, and of the rows to leave out.
type dialect struct {
	delimiter, quote              rune
	listDelimiter                 string
	integerIDs, trims, dropsEmpty bool
	rarities
}

// rarities are the flags that most imports leave as they are.
type rarities struct {
	encoding                                 encoding.Encoding
	actualIDs, backslashes, singleFloats     bool
	skipsHeaders, skipsExtra                 bool
	skipsDuplicates, skipsLooseRelationships bool
	// tolerance is the most rows that may be skipped, as it was given.
	tolerance string
}

var defaults = dialect{delimiter: ',', quote: '"', listDelimiter: ";"}

// The flags of neo4j-admin 3 to 5 that change nothing in the graph: those that may stand alone, and those that need a value.
var (
	idleSwitches = strings.Fields("verbose expand-commands force overwrite-destination strict high-io cache-on-heap multiline-fields " +
		"skip-bad-entries-logging stacktrace dry-run")
	idleSettings = strings.Fields("database into additional-config report-file read-buffer-size max-memory max-off-heap-memory processors " +
		"threads high-parallel-io format ranges multiline-fields-format temp-path")
)

// switchOf finds what a flag turns on.
func (d *dialect) switchOf(flag string) *bool {
	if slices.Contains(idleSwitches, flag) {
		return new(bool)
	}
	return map[string]*bool{
		"trim-strings": &d.trims, "ignore-empty-strings": &d.dropsEmpty, "legacy-style-quoting": &d.backslashes,
		"auto-skip-subsequent-headers": &d.skipsHeaders, "ignore-extra-columns": &d.skipsExtra, "normalize-types": &d.singleFloats,
		"skip-duplicate-nodes": &d.skipsDuplicates, "ignore-duplicate-nodes": &d.skipsDuplicates,
		"skip-bad-relationships": &d.skipsLooseRelationships, "ignore-missing-nodes": &d.skipsLooseRelationships,
	}[flag]
}

func isBool(word string) bool {
	return strings.EqualFold(word, "true") || strings.EqualFold(word, "false")
}

// set reports whether a flag can be honoured.
func (d *dialect) set(flag, setting string) (ok bool) {
	lower := strings.ToLower(setting)
	if on := d.switchOf(flag); on != nil {
		*on = (lower == "true") != (flag == "normalize-types")
		return isBool(setting) || flag == "multiline-fields"
	}
	switch c := characterOf(setting); flag {
	case "delimiter":
		d.delimiter, ok = c, c > 0 && c != '\n' && c != '\r'
	case "quote":
		d.quote, ok = c, c > 0
	case "array-delimiter":
		d.listDelimiter, ok = string(c), c >= 0
	case "id-type":
		d.integerIDs, d.actualIDs, ok = lower != "string", lower == "actual", slices.Contains([]string{"string", "integer", "actual"}, lower)
	case "input-encoding":
		if ok = lower == "utf-8" || lower == "utf8"; !ok {
			d.encoding, _ = ianaindex.IANA.Encoding(strings.Replace(lower, "cp125", "windows-125", 1)) // which is nil if it has none
			ok = d.encoding != nil
		}
	case "bad-tolerance":
		d.tolerance, ok = setting, true
	case "input-type", "mode":
		ok = lower == "csv"
	default:
		ok = slices.Contains(idleSettings, flag)
	}
	return ok
}

// characterOf reads x, TAB, \t, \59, \u003B or U+003B, or else gives -1.
func characterOf(setting string) rune {
	digits, base := "", 16
	switch lower, runes := strings.ToLower(setting), []rune(setting); {
	case len(runes) == 1:
		return runes[0]
	case setting == "TAB" || setting == `\t`:
		return '\t'
	case strings.HasPrefix(lower, `\u`) || strings.HasPrefix(lower, "u+"):
		digits = setting[2:]
	case strings.HasPrefix(setting, `\`):
		digits, base = setting[1:], 10
	}
	if code, err := strconv.ParseUint(digits, base, 16); err == nil {
		return rune(code)
	}
	return -1
}

var (
	argumentWord = regexp.MustCompile(`(?s)#[^\n]*|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+|\S`)
	wordEscape   = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|'[^']*'|\\["'\\ #]`)
)

// fileWords cuts a file of arguments into words. Quotes group, and all else is as it stands, such as the | of --delimiter=|.
func fileWords(text string) (words []string, err error) {
	unescape := strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	for _, word := range argumentWord.FindAllString(strings.ReplaceAll(text, "\\\n", " "), -1) {
		if word == `"` || word == "'" {
			return nil, errors.New("a quote is not closed")
		} else if word[0] == '#' {
			continue
		}
		words = append(words, wordEscape.ReplaceAllStringFunc(word, func(piece string) string {
			switch piece[0] {
			case '\\':
				return piece[1:]
			case '"':
				return unescape.Replace(piece[1 : len(piece)-1])
			}
			return piece[1 : len(piece)-1]
		}))
	}
	return words, nil
}

// withFiles puts the words of each @file in its place.
func (f *Folder) withFiles(ctx context.Context, words []string, dir string, depth int) (all []string, err error) {
	for _, word := range words {
		more := []string{word}
		if name, ok := strings.CutPrefix(word, "@"); ok && name != "" {
			var text string
			if text, err = f.textOf(ctx, within(dir, name)); err == nil {
				more, err = fileWords(text)
			}
			if depth == 8 {
				err = errors.New("it includes itself")
			} else if err == nil {
				more, err = f.withFiles(ctx, more, dir, depth+1)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", word, err)
			}
		}
		all = append(all, more...)
	}
	return all, nil
}

// group is one value of --nodes or --relationships.
type group struct {
	edges       bool
	tags, files string
}

var (
	flagWord  = regexp.MustCompile(`(?s)^--([a-z-]+)(?::([^=]*))?(=.*)?$`)
	plainWord = regexp.MustCompile(`(?i)^(.*neo4j-admin.*|[a-z][a-z0-9._-]*|--)$`)
	dataFile  = regexp.MustCompile(`(?i)\.([ct]sv|txt|gz|zst|zip)$`)
)

// isCommandWord is true of what may stand among the flags and says nothing of the graph: the command's own words, and the database.
func isCommandWord(word string) bool {
	return plainWord.MatchString(word) && !dataFile.MatchString(word)
}

// parseArguments reads the importer's command line.
func parseArguments(words []string) (d dialect, groups []group, err error) {
	d = defaults
	for len(words) > 0 {
		word, m := words[0], flagWord.FindStringSubmatch(words[0])
		if words = words[1:]; m == nil && isCommandWord(word) {
			continue
		} else if m == nil {
			return d, nil, fmt.Errorf("the argument %q belongs to no flag", word)
		}
		flag, values := m[1], []string{strings.TrimPrefix(m[3], "=")}[:min(len(m[3]), 1)]
		isGroup, isSwitch := flag == "nodes" || flag == "relationships", d.switchOf(flag) != nil
		for len(words) > 0 && !strings.HasPrefix(words[0], "--") && (isGroup || len(values) == 0 && (!isSwitch || isBool(words[0]))) {
			values, words = append(values, words[0]), words[1:]
		}
		if isSwitch && len(values) == 0 {
			values = []string{"true"}
		}
		switch {
		case isGroup && len(values) > 0:
			groups = append(groups, groupsOf(flag == "relationships", m[2], values)...)
		case len(values) == 0 || m[2] != "" || !d.set(flag, values[0]):
			return d, nil, fmt.Errorf("graphferry does not support %s", strings.Join(append([]string{"--" + flag}, values...), "="))
		}
	}
	if !slices.ContainsFunc(groups, func(g group) bool { return !g.edges }) {
		return d, nil, errors.New("the import has no --nodes")
	}
	return d, groups, nil
}

// groupsOf reads the values of one flag. Neo4j 3 had the tags on the flag itself, as in --nodes:Film.
func groupsOf(edges bool, onFlag string, values []string) (groups []group) {
	for _, text := range values {
		g := group{edges, onFlag, text}
		if tags, files, tagged := strings.Cut(text, "="); tagged && onFlag == "" {
			g.tags, g.files = tags, files
		}
		groups = append(groups, g)
	}
	return groups
}

var listedFile = regexp.MustCompile(`'[^']*'|[^,]+`)

// fromWords makes inputs of the importer's arguments.
func (f *Folder) fromWords(ctx context.Context, words []string, dir string) (inputs []*input, err error) {
	if words, err = f.withFiles(ctx, words, dir, 0); err != nil {
		return nil, err
	}
	d, groups, err := parseArguments(words)
	for i, g := range groups {
		in := &input{dialect: d, declared: map[bool]frame.Kind{true: frame.Edge, false: frame.Vertex}[g.edges]}
		tags := strings.Split(g.tags, ":")
		if g.edges {
			tags = []string{g.tags}
		}
		for _, tag := range tags {
			if tag = strings.TrimSpace(tag); tag != "" {
				in.tags = append(in.tags, tag)
			}
		}
		// The database may come last, right after a list of files.
		mayBeDatabase := i > 0 && g.files == words[len(words)-1] && isCommandWord(g.files)
		if err := f.addFiles(ctx, in, g.files, dir); err == nil {
			inputs = append(inputs, in)
		} else if !mayBeDatabase || !errors.Is(err, frame.ErrNotFound) {
			return nil, err
		}
	}
	return inputs, err
}

func (f *Folder) addFiles(ctx context.Context, in *input, list, dir string) error {
	for i, pattern := range listedFile.FindAllString(list, -1) {
		files, err := f.matching(ctx, within(dir, strings.TrimSpace(strings.Trim(pattern, "'"))))
		if err != nil {
			return err
		}
		if i == 0 || in.skipsDuplicates { // the importer's order tells which file has the header, and which duplicate is kept
			filesys.SortNaturally(files, path.Base)
		}
		in.files = append(in.files, files...)
	}
	if in.files == nil {
		return errors.New("a list of files is empty")
	}
	return nil
}

// matching finds the files whose names match a regular expression, as the importer does, or else the one that has the name.
func (f *Folder) matching(ctx context.Context, pattern string) (files []string, err error) {
	dir, name := path.Split(pattern)
	expression, badPattern := regexp.Compile("^(?:" + strings.ReplaceAll(name, `\\`, `\`) + ")$")
	entries, err := f.fsys.List(ctx, dir)
	if filesys.Failed(f.fsys, err) { // but a folder that is not there has no such file
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() && (badPattern == nil && expression.MatchString(entry.Name()) || entry.Name() == name) {
			files = append(files, dir+entry.Name())
		}
	}
	switch {
	case files != nil:
		return files, nil
	case badPattern != nil:
		return nil, fmt.Errorf("%s is neither a file nor a regular expression that graphferry can read (%w)", name, badPattern)
	}
	return nil, cmp.Or(ctx.Err(), frame.Errorf(frame.ErrNotFound, "the import names %s, but there is no such file", pattern))
}
