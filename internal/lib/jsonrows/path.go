package jsonrows

import (
	"errors"
	"fmt"
	"strings"
)

// MaxSteps is the most that a path has.
const MaxSteps = 32

// Path leads to a value within a document, or through lists to several.
type Path []Step

// Step is a member's name or, if Each is set, every item of a list.
type Step struct {
	Name string
	Each bool
}

// ParsePath reads a path such as "lines[].product.id". A name with a dot, a bracket
// or a backtick in it goes between backticks, and doubles its own.
func ParsePath(text string) (Path, error) {
	var path Path
	for rest, more := text, true; more; rest, more = strings.CutPrefix(rest, ".") {
		name, after, err := cutName(rest)
		if err != nil {
			return nil, fmt.Errorf("%q is not a valid field: %w", text, err)
		}
		path, rest = append(path, Step{Name: name}), after
		for ; strings.HasPrefix(rest, "[]") && len(path) <= MaxSteps; rest = rest[2:] {
			path = append(path, Step{Each: true})
		}
		if len(path) > MaxSteps {
			return nil, fmt.Errorf("a field can be nested at most %d deep", MaxSteps)
		}
		if rest != "" && rest[0] != '.' {
			return nil, fmt.Errorf("%q is not a valid field: write a.b for a nested field, a[] for each item of a list, and other names between backticks",
				text)
		}
	}
	return path, nil
}

func cutName(text string) (name, rest string, err error) {
	if !strings.HasPrefix(text, "`") {
		end := strings.IndexAny(text+".", ".[]`")
		if end == 0 {
			return "", "", errors.New("a name is missing")
		}
		return text[:end], text[end:], nil
	}
	for rest = text; strings.HasPrefix(rest, "`"); {
		piece, after, closed := strings.Cut(rest[1:], "`")
		if !closed {
			return "", "", errors.New("a backtick is not closed")
		}
		name, rest = name+"`"+piece, after
	}
	return name[1:], rest, nil
}

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		if !step.Each && i > 0 {
			text.WriteByte('.')
		}
		switch {
		case step.Each:
			text.WriteString("[]")
		case step.Name == "" || strings.ContainsAny(step.Name, ".[]`"):
			text.WriteString("`" + strings.ReplaceAll(step.Name, "`", "``") + "`")
		default:
			text.WriteString(step.Name)
		}
	}
	return text.String()
}

// Lists names each list that the path goes through, by the path up to there.
func (p Path) Lists() (lists []string) {
	for i, step := range p {
		if step.Each {
			lists = append(lists, p[:i+1].String())
		}
	}
	return lists
}

// Get follows a path, and converts what it finds with leaf, which is not called
// for null. It gives a list for each list on the way. A single value where the
// path wants a list is a list of one.
func (v Value) Get(path Path, leaf func(Value) (any, error)) (any, error) {
	switch kind := v.Kind(); {
	case kind == Null:
		return nil, nil
	case len(path) == 0:
		return leaf(v)
	case path[0].Each && kind == List:
		return v.list(func(item Value) (any, error) { return item.Get(path[1:], leaf) })
	case path[0].Each:
		only, err := v.Get(path[1:], leaf)
		return []any{only}, err
	case kind != Object:
		return nil, fmt.Errorf("%s is not an object, so it has no %q", v, path[0].Name)
	}
	return v.Member(path[0].Name).Get(path[1:], leaf)
}

// Search finds out whether any of some documents has a path. The zero value has seen none.
type Search struct {
	// Found counts the steps that the best document had.
	Found int
	// Names are those that documents had in place of the next step. Nil says that none got there.
	Names map[string]bool
}

// searchNames caps the names that are kept to suggest one.
const searchNames = 1000

// Add looks for the path in one more document.
func (s *Search) Add(v Value, path Path) { s.add(v, path, 0) }

func (s *Search) add(v Value, path Path, step int) {
	if step > s.Found {
		s.Found, s.Names = step, nil
	}
	switch {
	case s.Found == len(path) || v.Kind() == Null:
	case path[step].Each && v.Kind() == List:
		for _, item := range v.All() {
			s.add(item, path, step+1)
		}
	case path[step].Each:
		s.add(v, path, step+1)
	case v.Member(path[step].Name).Present():
		s.add(v.Member(path[step].Name), path, step+1)
	case step == s.Found:
		if s.Names == nil {
			s.Names = map[string]bool{}
		}
		for name := range v.All() {
			if name != "" && !s.Names[name] && len(s.Names) < searchNames {
				s.Names[strings.Clone(name)] = true
			}
		}
	}
}

// Merge takes note of all that another has seen.
func (s *Search) Merge(other Search) {
	if other.Found > s.Found || other.Found == s.Found && s.Names == nil {
		*s = other
	} else if other.Found == s.Found {
		for name := range other.Names {
			if len(s.Names) < searchNames {
				s.Names[name] = true
			}
		}
	}
}

// Reached reports whether a document had the path, or had null or an empty list on the way.
func (s *Search) Reached(path Path) bool {
	return s.Found == len(path) || s.Found > 0 && s.Names == nil
}
