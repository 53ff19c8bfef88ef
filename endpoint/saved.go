package endpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// ReadText reads a text file that may start with a byte-order mark.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(withoutBOM(file))
}

func withoutBOM(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

// Saved has endpoints by name, as YAML gives them.
type Saved map[string]savedSpec

// Names lists the endpoints' names in order.
func (s Saved) Names() []string { return slices.Sorted(maps.Keys(s)) }

// savedSpec is an entry of the file: an endpoint's text, or a map that adds a login to it.
type savedSpec struct {
	URL, User, Password, Token Verbatim
	PasswordFile               Verbatim `yaml:"password_file"`
	TokenFile                  Verbatim `yaml:"token_file"`
}

func (s *savedSpec) UnmarshalYAML(node ast.Node) error {
	if _, isScalar := node.(ast.ScalarNode); isScalar {
		return s.URL.UnmarshalYAML(node)
	}
	type plain savedSpec
	return yaml.NodeToValue(node, (*plain)(s), yaml.Strict())
}

// Verbatim is a scalar as it was written, so that a password such as 0123 is not read as a number.
type Verbatim string

// UnmarshalYAML takes a scalar's text.
func (v *Verbatim) UnmarshalYAML(node ast.Node) error {
	switch node := node.(type) {
	case *ast.NullNode:
	case *ast.LiteralNode:
		*v = Verbatim(strings.TrimSpace(node.Value.Value))
	case ast.ScalarNode:
		*v = Verbatim(node.GetToken().Value)
	default:
		return notSingle{node.GetToken()}
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// Expand puts the value of each ${NAME} in its place. That may come from a file, as for [Opener.WithSecrets].
func (o Opener) Expand(text Verbatim) (expanded string, err error) {
	expanded = variable.ReplaceAllStringFunc(string(text), func(reference string) string {
		value, set, unread := o.secret(reference[2 : len(reference)-1])
		if unread != nil {
			err = errors.Join(err, fmt.Errorf("uses %s, but %w", reference, unread))
		} else if !set {
			err = errors.Join(err, frame.Errorf(frame.ErrUsage, "uses %s, which is not set: set it in the environment, or in the --env-file", reference))
		}
		return value
	})
	return expanded, err
}

// OpenNamed opens one of Saved for a server's caller, whose text is never read as a URL or a path.
func (o Opener) OpenNamed(ctx context.Context, name string, access Access) (Endpoint, error) {
	if known := o.Saved.Names(); !slices.Contains(known, name) {
		// The text is not repeated, as it may be a URL with a password.
		return Endpoint{}, frame.Errorf(frame.ErrNotFound,
			"the server has no such endpoint, which is a source or target named in its configuration file. It has %q", known)
	}
	return o.Open(ctx, "@"+name, access)
}

func (o Opener) saved(name string) (_ Spec, err error) {
	entries := o.Saved
	if entries == nil {
		text, err := ReadText(o.SavedFile)
		if err != nil {
			return Spec{}, fmt.Errorf("@%s is a saved name, and the file that defines such names cannot be read: %w\n"+
				"Name that file with --endpoints; `graphferry help logins` shows how to write it", name, err)
		}
		if err := ParseYAML(o.SavedFile, text, &entries); err != nil {
			return Spec{}, err
		}
	}
	entry, known := entries[name]
	if !known {
		return Spec{}, kit.Unknown("saved source or target", name, entries.Names())
	}
	expand := func(text Verbatim) string {
		expanded, unset := o.Expand(text)
		if unset != nil {
			err = errors.Join(err, fmt.Errorf("@%s %w", name, unset))
		}
		return expanded
	}
	secret := func(setting string, text, file Verbatim) string {
		path := expand(file)
		switch {
		case file == "" || err != nil:
			return expand(text)
		case text != "":
			err = frame.Errorf(frame.ErrUsage, "@%s has both %s and %[2]s_file: keep one", name, setting)
			return ""
		case !filepath.IsAbs(path):
			path = filepath.Join(filepath.Dir(o.SavedFile), path)
		}
		var read string
		read, err = readSecret(path, fmt.Sprintf("the %s_file of @%s", setting, name))
		return read
	}
	spec := Spec{Text: expand(entry.URL), User: expand(entry.User)}
	spec.Password, spec.Token = secret("password", entry.Password, entry.PasswordFile), secret("token", entry.Token, entry.TokenFile)
	return spec, err
}
