package xgtwire

import (
	"regexp"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

// Separator stands between a namespace and a frame, and so may be in the name of neither.
const Separator = "__"

// FullName is the name of a frame from any namespace.
func FullName(namespace, name string) string { return namespace + Separator + name }

// SplitName takes a frame's name apart. One that gives no namespace is in the default.
func SplitName(name, defaultNamespace string) (namespace, frameName string) {
	namespace, frameName, qualified := strings.Cut(name, Separator)
	switch {
	case !qualified:
		return defaultNamespace, name
	case namespace == "":
		return defaultNamespace, frameName
	}
	return namespace, frameName
}

var notPlain = regexp.MustCompile(`[^\pL\pM\pN]+`)

// Naming keeps names to letters, digits and single underscores, since tickets,
// column mappings and error messages hold them without any escapes.
var Naming = kit.Naming{Clean: func(name string) string { return notPlain.ReplaceAllString(name, "_") }}

// CheckName refuses a name of a frame that could not be told apart in a ticket.
func CheckName(name string) error {
	if name == "" || strings.Contains(name, Separator) || strings.ContainsAny(name, "`\x00") {
		return frame.Errorf(frame.ErrUsage, "xGT does not allow the name %q: a name cannot be empty, or contain %q or a backtick", name, Separator)
	}
	return nil
}

// CheckNamespace is [CheckName] for a namespace, which must not run into the separator either.
func CheckNamespace(name string) error {
	if strings.HasSuffix(name, "_") {
		return frame.Errorf(frame.ErrUsage, "xGT does not allow the namespace %q: its name cannot end in an underscore", name)
	}
	return CheckName(name)
}
