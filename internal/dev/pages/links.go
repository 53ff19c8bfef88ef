package pages

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
)

// Markdown lists the Markdown files in a folder and below it, but for hidden folders and what the build makes.
func Markdown(project fs.FS, folder string) (names []string, err error) {
	err = fs.WalkDir(project, folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != folder && (name == "dist" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// BrokenLinks describes each relative link in a project's Markdown that leads to no file, or to no heading in it.
func BrokenLinks(project fs.FS) (broken []string, err error) {
	names, err := Markdown(project, ".")
	if err != nil {
		return nil, err
	}
	documents, anchors := map[string]document{}, map[string]map[string]bool{}
	for _, name := range names {
		source, err := fs.ReadFile(project, name)
		if err != nil {
			return nil, err
		}
		documents[name] = parseMarkdown(source)
		anchors[name] = documents[name].anchors()
	}
	for _, name := range names {
		for line, link := range documents[name].links {
			if fault := follow(project, anchors, name, link); fault != "" {
				broken = append(broken, fmt.Sprintf("%s:%d: %s: %s", name, line, link, fault))
			}
		}
	}
	return broken, nil
}

// follow says what is wrong with a link, if anything.
func follow(project fs.FS, anchors map[string]map[string]bool, from, link string) string {
	parsed, err := url.Parse(link)
	if err != nil {
		return "this is no address"
	} else if parsed.Scheme != "" {
		return ""
	}
	target := from
	if parsed.Path != "" {
		target = path.Join(path.Dir(from), parsed.Path)
	}
	if _, err := fs.Stat(project, target); err != nil {
		return "there is no such file"
	}
	if headings, isPage := anchors[target]; isPage && parsed.Fragment != "" && !headings[parsed.Fragment] {
		return "there is no such heading"
	}
	return ""
}

var htmlLink = regexp.MustCompile(`\b(?:href|src)="([^"]*)"`)

// links yields the target of each link and picture, with the first line of its paragraph.
func (d document) links(yield func(int, string) bool) {
	for node := range d.nodes {
		var targets []string
		var html string
		switch node := node.(type) {
		case *ast.Link:
			targets = append(targets, string(node.Destination))
		case *ast.Image:
			targets = append(targets, string(node.Destination))
		case *ast.HTMLBlock:
			html = d.html(node)
		case *ast.RawHTML:
			html = string(node.Segments.Value(d.source))
		}
		for _, match := range htmlLink.FindAllStringSubmatch(html, -1) {
			targets = append(targets, match[1])
		}
		for _, target := range targets {
			if !yield(d.line(node), target) {
				return
			}
		}
	}
}

// anchors names the headings as GitHub does.
func (d document) anchors() map[string]bool {
	anchors := map[string]bool{}
	for node := range d.nodes {
		if node.Kind() != ast.KindHeading {
			continue
		}
		var title strings.Builder
		for part := range (document{d.source, node}).nodes {
			if words, ok := part.(*ast.Text); ok {
				title.Write(words.Value(d.source))
			}
		}
		first := strings.Map(anchorLetter, title.String())
		anchor := first
		for n := 1; anchors[anchor]; n++ {
			anchor = fmt.Sprintf("%s-%d", first, n)
		}
		anchors[anchor] = true
	}
	return anchors
}

func anchorLetter(r rune) rune {
	switch {
	case r == ' ':
		return '-'
	case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
		return unicode.ToLower(r)
	}
	return -1
}
