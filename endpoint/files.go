package endpoint

import (
	"context"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/filesrc"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/internal/lib/filesys"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// filesKind comes last, since any other text may be the name of a folder.
var filesKind = kind{
	written: "a .csv, .tsv, .json, .jsonl, .parquet or .xlsx file, a folder or .zip of them, csv:FOLDER, csv:- for a pipe",
	matches: func(text string) bool {
		config, _ := splitFiles(text)
		format, _, _ := filesrc.FormatOf(config.Path)
		_, err := os.Stat(config.Path)
		return filesys.IsURL(config.Path) || !strings.Contains(text, "://") && (config.Format != "" || format != "" || err == nil ||
			looksLikeFiles.MatchString(config.Path))
	},
	path: func(text string) int {
		if config, _ := splitFiles(text); config.Format != "" {
			return len(config.Format) + len(":")
		}
		return 0
	},
	open: func(_ context.Context, o Opener, spec Spec, access Access) (Endpoint, error) {
		config, options := splitFiles(spec.Text)
		config.Env, config.TempDir, config.Target, config.Written = o.env, o.TempDir, access != Read, options
		if config.Format == "" && filesys.IsStandard(config.Path) {
			return Endpoint{}, frame.Errorf(frame.ErrUsage, "a pipe needs a format: write it as csv:-, or with tsv:, json:, jsonl: or parquet:")
		}
		for _, option := range options {
			name, text, _ := strings.Cut(option, "=")
			if err := setFileOption(&config, unescaped(name), unescaped(text)); err != nil {
				return Endpoint{}, frame.Errorf(frame.ErrUsage, "%s", err)
			}
		}
		files, err := filesrc.Open(config)
		return Endpoint{Closer: files, Kind: "files"}, err
	},
}

var (
	// looksLikeFiles matches a folder, a pattern, a pipe, an archive or something in one.
	looksLikeFiles = regexp.MustCompile(`(?i)[/*]$|^-$|\.zip(/|$)`)
	// withOptions tells options from the ? of a pattern by the = after them, with no / between.
	withOptions = regexp.MustCompile(`^(.*?)\?([a-z]+(?:\.[^=?]+)?=.*)$`)
)

func splitFiles(text string) (config filesrc.Config, options []string) {
	if prefix, rest, ok := strings.Cut(text, ":"); ok && filesrc.Format(prefix).Known() {
		config.Format, text = filesrc.Format(prefix), rest
	}
	config.Path, options = cutOptions(text, isFileOption)
	return config, options
}

// cutOptions parts a path from its options, each of which is name=value. A web address keeps those of its query that are not ours.
func cutOptions(text string, isOurs func(name string) bool) (path string, options []string) {
	if filesys.IsWeb(text) {
		return cutWebOptions(text, isOurs)
	} else if m := withOptions.FindStringSubmatch(text); m != nil {
		return m[1], splitOptions(m[2])
	}
	return text, nil
}

func splitOptions(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '&' })
}

const typePrefix = "type."

// fileOptions each set one thing, and report whether their text is valid.
var fileOptions = map[string]func(c *filesrc.Config, text string) bool{
	"dates":     func(c *filesrc.Config, text string) bool { c.Dates = text; return true },
	"decimal":   func(c *filesrc.Config, text string) bool { c.Decimal = text; return true },
	"encoding":  func(c *filesrc.Config, text string) bool { c.Encoding = text; return true },
	"null":      func(c *filesrc.Config, text string) bool { c.Nulls = append(c.Nulls, text); return true },
	"ragged":    func(c *filesrc.Config, text string) bool { return setBool(&c.Ragged, text) },
	"edited":    func(c *filesrc.Config, text string) bool { return setBool(&c.Edited, text) },
	"gzip":      func(c *filesrc.Config, text string) bool { return setBool(&c.Gzip, text) },
	"zstd":      func(c *filesrc.Config, text string) bool { return setBool(&c.Zstd, text) },
	"anonymous": func(c *filesrc.Config, text string) bool { return setBool(&c.Anonymous, text) },
	"sheet":     func(c *filesrc.Config, text string) bool { c.Sheets = append(c.Sheets, text); return true },
	"errors": func(c *filesrc.Config, text string) bool {
		c.ErrorsAsNull = text == "null"
		return text == "null" || text == "reject"
	},
	"plain":    func(c *filesrc.Config, text string) bool { return setBool(&c.Plain, text) },
	"overflow": func(c *filesrc.Config, text string) bool { return setBool(&c.Overflow, text) },
	"header": func(c *filesrc.Config, text string) bool {
		line, err := strconv.Atoi(text)
		if c.Header = line; text == "none" {
			c.Header = filesrc.NoHeader
		}
		return text == "none" || err == nil && line > 0
	},
	"delimiter": func(c *filesrc.Config, text string) bool {
		runes := []rune(strings.NewReplacer("tab", "\t", `\t`, "\t", "space", " ").Replace(text))
		if len(runes) == 1 {
			c.Delimiter = runes[0]
		}
		return len(runes) == 1
	},
}

func setBool(option *bool, text string) bool {
	on, err := strconv.ParseBool(text)
	*option = on
	return err == nil
}

func isFileOption(name string) bool {
	return fileOptions[name] != nil || strings.HasPrefix(name, typePrefix)
}

func setFileOption(c *filesrc.Config, name, text string) (err error) {
	if column, ok := strings.CutPrefix(name, typePrefix); ok {
		if c.Types == nil {
			c.Types = map[string]frame.Type{}
		}
		c.Types[column], err = scalar.ParseType(text)
		return err
	}
	set, known := fileOptions[name]
	if !known {
		return kit.Unknown("option of files", name, append(slices.Collect(maps.Keys(fileOptions)), typePrefix+"COLUMN"))
	} else if !set(c, text) {
		return frame.Errorf(frame.ErrUsage, "the option %s cannot be %s", name, url.PathEscape(text))
	}
	return nil
}
