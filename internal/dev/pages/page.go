// Package pages keeps the manual true. It follows the links of its pages, runs the
// commands that they show against real servers, and compares what those print.
// docs/development.md says how a page is written for that.
package pages

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/syntax"
)

// document is a Markdown file.
type document struct {
	source []byte
	root   ast.Node
}

func parseMarkdown(source []byte) document {
	return document{source, goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))}
}

func readDocument(path string) (document, error) {
	source, err := os.ReadFile(path)
	return parseMarkdown(source), err
}

// nodes yields the nodes in the order of the text.
func (d document) nodes(yield func(ast.Node) bool) {
	_ = ast.Walk(d.root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // which returns only this function's errors
		if entering && !yield(node) {
			return ast.WalkStop, nil
		}
		return ast.WalkContinue, nil
	})
}

// line is the number of a block's first line, from 1. That of a code block is the one after its fence.
func (d document) line(node ast.Node) int {
	for ; node != nil; node = node.Parent() {
		if node.Type() == ast.TypeBlock && node.Lines().Len() > 0 {
			return 1 + bytes.Count(d.source[:node.Lines().At(0).Start], []byte("\n"))
		}
	}
	return 1
}

func (d document) html(block *ast.HTMLBlock) string {
	html := string(block.Lines().Value(d.source))
	if block.HasClosure() {
		html += string(block.ClosureLine.Value(d.source))
	}
	return html
}

// block is a code block with what the comments before it say, or the commands of a comment.
type block struct {
	line     int
	commands []command
	// console says that the block shows what its commands print.
	console bool
	// file is the name under which the block's content is saved.
	file, content string
	notRun, await bool
	// exits are the exit codes other than 0, in the order of the commands.
	exits []int
}

// command is what one types at a prompt.
type command struct {
	line int
	text string
	// shown is its output on the page, which starts at the line shownAt.
	shown   []string
	shownAt int
}

// script is all that a page asks for.
type script struct {
	blocks []block
	// dataSets are folders in GRAPHFERRY_DATA.
	dataSets []string
}

var instruction = regexp.MustCompile(`(?s)<!--\s*(file|not run|run|exits|await|data)\s*(?::\s*(.*?))?\s*-->`)

func (d document) script() (script, error) {
	var s script
	var next block
	for node := range d.nodes {
		var err error
		switch node := node.(type) {
		case *ast.HTMLBlock:
			for _, match := range instruction.FindAllStringSubmatch(d.html(node), -1) {
				if err == nil {
					err = s.heed(match[1], match[2], d.line(node), &next)
				}
			}
		case *ast.FencedCodeBlock:
			next.line, next.content = d.line(node), string(node.Lines().Value(d.source))
			err = next.read(string(node.Language(d.source)))
			s.blocks, next = append(s.blocks, next), block{}
		default:
			if next.line != 0 {
				return s, fmt.Errorf("%d: a code block must follow this comment", next.line)
			}
		}
		if err != nil {
			return s, fmt.Errorf("%d: %w", d.line(node), err)
		}
	}
	return s, nil
}

// heed takes in one comment, which is a step by itself or speaks of the next code block.
func (s *script) heed(word, value string, line int, next *block) (err error) {
	if value == "" && word != "await" {
		return fmt.Errorf("write more after %q: see docs/development.md", word+":")
	}
	switch word {
	case "run":
		hidden := block{line: line, content: value}
		err = hidden.read("sh")
		s.blocks = append(s.blocks, hidden)
		return err
	case "data":
		s.dataSets = append(s.dataSets, value)
		return nil
	case "file":
		next.file = value
	case "not run":
		next.notRun = true
	case "await":
		next.await = true
	case "exits":
		for field := range strings.SplitSeq(value, ",") {
			code, err := strconv.Atoi(strings.TrimSpace(field))
			if err != nil {
				return fmt.Errorf("%q is no exit code", field)
			}
			next.exits = append(next.exits, code)
		}
	}
	next.line = line
	return nil
}

// read finds the commands in a block's content.
func (b *block) read(language string) error {
	switch language {
	case "sh":
		file, err := parseShell(b.content)
		if err != nil {
			return err
		}
		for line, text := range statements(file, b.content) {
			b.commands = append(b.commands, command{line: b.line + line - 1, text: text})
		}
	case "console":
		b.console = true
		return b.readConsole()
	case "bash", "shell", "zsh":
		return fmt.Errorf("mark this block as sh or console, and not as %s", language)
	}
	return nil
}

func (b *block) readConsole() error {
	lines := splitLines(b.content)
	for i := 0; i < len(lines); {
		typed, prompted := strings.CutPrefix(lines[i], "$ ")
		if !prompted {
			return fmt.Errorf("a console block starts with %q and a command", "$")
		}
		c := command{line: b.line + i, text: typed}
		for i++; i < len(lines) && unfinished(c.text); i++ {
			c.text += "\n" + lines[i]
		}
		for c.shownAt = b.line + i; i < len(lines) && !strings.HasPrefix(lines[i], "$ "); i++ {
			c.shown = append(c.shown, lines[i])
		}
		if _, err := parseShell(c.text); err != nil {
			return err
		}
		b.commands = append(b.commands, c)
	}
	return nil
}

func parseShell(text string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(text+"\n"), "")
}

// unfinished says whether the text is no whole command yet.
func unfinished(text string) bool {
	_, err := parseShell(text)
	_, stray := parseShell(text + "\n)") // which only a here-document that is still open takes
	return err != nil || stray == nil || strings.HasSuffix(text, `\`)
}

// statements yields the first line and the text of each statement. One runs up to the next, so that it has its here-document.
func statements(file *syntax.File, source string) func(func(int, string) bool) {
	return func(yield func(int, string) bool) {
		for i, statement := range file.Stmts {
			end := uint(len(source))
			if i+1 < len(file.Stmts) {
				end = file.Stmts[i+1].Pos().Offset()
			}
			if !yield(int(statement.Pos().Line()), strings.TrimSpace(source[statement.Pos().Offset():end])) {
				return
			}
		}
	}
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
