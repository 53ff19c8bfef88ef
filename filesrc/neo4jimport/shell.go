package neo4jimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/graphferry/graphferry/internal/lib/filesys"
)

// shell finds the words that a script gives the importer. It runs nothing, and so
// knows only the variables that the script sets for certain, to text that it spells out.
type shell struct {
	*Folder
	ctx       context.Context
	variables map[string]expand.Variable
	// unknown has the variables whose values only running the script would tell. With sourced, any that is not set may have one.
	unknown map[string]bool
	sourced bool
	// dir is where the script has gone.
	dir string
}

// scriptWords returns the importer's arguments, and the folder that their paths start from.
func (f *Folder) scriptWords(ctx context.Context, text string) (words []string, dir string, err error) {
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, "", fmt.Errorf("it is not a shell script: %w", err)
	}
	var calls []*syntax.CallExpr
	for node := range syntax.Preorder(script) {
		if call, ok := node.(*syntax.CallExpr); ok && importArguments(call) != nil {
			calls = append(calls, call)
		}
	}
	if len(calls) != 1 {
		return nil, "", fmt.Errorf("it has %d neo4j-admin import commands, but must have exactly one", len(calls))
	}
	s := &shell{Folder: f, ctx: ctx, dir: f.Dir, variables: map[string]expand.Variable{}, unknown: map[string]bool{}}
	s.followUpTo(script, calls[0])
	words, err = s.fields(importArguments(calls[0])...)
	return words, s.dir, err
}

func sourceOf(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // into memory
	return text.String()
}

// importArguments is nil unless a command runs the importer, which it may do through such as sudo or docker.
func importArguments(call *syntax.CallExpr) []*syntax.Word {
	if len(call.Args) == 0 || slices.Contains([]string{"echo", "printf"}, call.Args[0].Lit()) {
		return nil
	}
	for i, word := range call.Args[1:] {
		before := strings.ToLower(sourceOf(call.Args[i]))
		if word.Lit() == "import" && (before == "database" || strings.Contains(before, "admin")) {
			return call.Args[i+2:]
		}
	}
	isOption := func(start string) func(*syntax.Word) bool {
		return func(word *syntax.Word) bool { return strings.HasPrefix(strings.TrimLeft(sourceOf(word), `"'`), start) }
	}
	if slices.ContainsFunc(call.Args, isOption("--nodes")) { // of a program that a variable names
		return call.Args[slices.IndexFunc(call.Args, isOption("--")):]
	}
	return nil
}

// followUpTo takes in what a script does before the import.
func (s *shell) followUpTo(script *syntax.File, call *syntax.CallExpr) {
	holdsCall := func(node syntax.Node) bool { return !node.Pos().After(call.Pos()) && node.End().After(call.Pos()) }
	var doubtful syntax.Pos // the end of what may not run, or may run again
	inFunction := false
	for node := range syntax.Preorder(script) {
		after := !call.Pos().After(node.Pos())
		certain := !after && !doubtful.After(node.Pos())
		var optional syntax.Node
		switch node := node.(type) {
		case *syntax.FuncDecl:
			optional, inFunction = node, inFunction || holdsCall(node)
		case *syntax.IfClause, *syntax.CaseItem, *syntax.WhileClause, *syntax.ForClause, *syntax.Subshell, *syntax.CmdSubst:
			optional = node
		case *syntax.BinaryCmd:
			optional = node.Y
		case *syntax.WordIter:
			s.unknown[node.Name.Value] = true
		case *syntax.Assign:
			if node.Name != nil && !node.Naked && (!after || inFunction) { // which is called later
				s.assign(node, certain)
			}
		case *syntax.CallExpr:
			if len(node.Args) > 0 && !after {
				s.follow(node, certain)
			}
		}
		if optional != nil && !holdsCall(optional) && optional.End().After(doubtful) {
			if pair, ok := node.(*syntax.BinaryCmd); ok && certain {
				if first, ok := pair.X.Cmd.(*syntax.CallExpr); ok && len(first.Args) > 0 {
					s.follow(first, true) // as in cd data || exit
				}
			}
			doubtful = optional.End()
		}
	}
}

func (s *shell) follow(call *syntax.CallExpr, certain bool) {
	switch call.Args[0].Lit() {
	case "source", ".", "eval":
		s.sourced = true
	case "read", "mapfile", "readarray", "unset":
		for _, name := range call.Args[1:] {
			s.unknown[name.Lit()] = true
		}
	case "set":
		s.unknown["@"] = s.unknown["@"] || slices.ContainsFunc(call.Args, func(word *syntax.Word) bool { return word.Lit() == "--" })
	case "cd", "pushd":
		// A folder that is not here is on the machine that the script was for, and this one stands for it.
		if to, err := s.fields(call.Args[len(call.Args)-1]); certain && err == nil && len(to) == 1 {
			if info, err := s.fsys.Stat(s.ctx, within(s.dir, to[0])); err == nil && info.IsDir() {
				s.dir = filesys.Join(within(s.dir, to[0]))
			}
		}
	}
}

func within(dir, name string) string {
	if path.IsAbs(name) || filesys.IsURL(name) {
		return name
	}
	return dir + "/" + name
}

func (s *shell) assign(a *syntax.Assign, certain bool) {
	name, v := a.Name.Value, expand.Variable{Set: true, Kind: expand.String}
	err := s.known(a)
	if a.Append {
		v.Str, v.List, certain = s.variables[name].Str, s.variables[name].List, certain && !s.unknown[name]
	}
	if a.Array != nil {
		v.Kind = expand.Indexed
		for _, element := range a.Array.Elems {
			if element.Index != nil {
				certain = false
				break
			}
			more, elementErr := s.fields(element.Value)
			v.List, err = slices.Concat(v.List, more), cmp.Or(err, elementErr)
		}
	} else if a.Value != nil && err == nil {
		var text string
		text, err = expand.AssignValue(s.config(), a.Value)
		v.Str += text
	}
	s.variables[name], s.unknown[name] = v, !certain || err != nil || a.Index != nil
}

// known refuses words that use a variable whose value is not known.
func (s *shell) known(node syntax.Node) error {
	for part := range syntax.Preorder(node) {
		use, ok := part.(*syntax.ParamExp)
		if !ok || use.Param == nil {
			continue
		}
		name := use.Param.Value
		hasDefault := use.Exp != nil && slices.Contains([]string{"-", ":-", "+", ":+"}, use.Exp.Op.String())
		if s.unknown[name] || !s.Get(name).IsSet() && (!hasDefault || s.sourced) {
			return fmt.Errorf("the value of $%s, on line %d, is not known without running it", name, use.Pos().Line())
		}
	}
	return nil
}

func (s *shell) fields(words ...*syntax.Word) ([]string, error) {
	for _, word := range words {
		if err := s.known(word); err != nil {
			return nil, err
		}
	}
	return expand.Fields(s.config(), words...)
}

func (s *shell) config() *expand.Config {
	return &expand.Config{
		Env: s, CmdSubst: s.substitute,
		ProcSubst: func(p *syntax.ProcSubst) (string, error) { return "", notRun(p) },
		ReadDir2:  func(dir string) ([]fs.DirEntry, error) { return s.fsys.List(s.ctx, dir) },
	}
}

// Get is for [expand.Environ]. The script is taken to be run in its folder, with no arguments.
func (s *shell) Get(name string) expand.Variable {
	switch name {
	case "@", "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: []string{}}
	case "0", "BASH_SOURCE":
		return expand.Variable{Set: true, Kind: expand.String, Str: s.path(ScriptFile)}
	case "PWD":
		return expand.Variable{Set: true, Kind: expand.String, Str: s.dir}
	}
	return s.variables[name]
}

// Each is for [expand.Environ] too.
func (s *shell) Each(visit func(string, expand.Variable) bool) {
	for name, v := range s.variables {
		if !visit(name, v) {
			return
		}
	}
}

func notRun(node syntax.Node) error {
	return fmt.Errorf("the result of the command on line %d is not known without running it", node.Pos().Line())
}

// substitute knows the commands by which scripts find their own folder.
func (s *shell) substitute(out io.Writer, command *syntax.CmdSubst) error {
	sub, statements := *s, slices.Clone(command.Stmts)
	for len(statements) > 0 {
		first := statements[0].Cmd
		statements = statements[1:]
		if pair, ok := first.(*syntax.BinaryCmd); ok && pair.Op == syntax.AndStmt {
			statements = append([]*syntax.Stmt{pair.X, pair.Y}, statements...)
			continue
		}
		call, ok := first.(*syntax.CallExpr)
		if !ok {
			return notRun(command)
		}
		words, err := sub.fields(call.Args...)
		if err != nil || len(words) == 0 {
			return errors.Join(err, notRun(command))
		}
		switch last := words[len(words)-1]; words[0] {
		case "cd":
			sub.dir = filesys.Join(within(sub.dir, last))
		case "pwd":
			fmt.Fprintln(out, sub.dir)
		case "dirname":
			fmt.Fprintln(out, path.Dir(strings.TrimSuffix(last, "/")))
		case "realpath", "readlink":
			fmt.Fprintln(out, filesys.Join(within(sub.dir, last)))
		default:
			return notRun(command)
		}
	}
	return nil
}
