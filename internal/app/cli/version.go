package cli

import (
	"cmp"
	_ "embed"
	"strings"
)

// release is the one home of the version's number. The Makefile and the wheel's build read the same file.
//
//go:embed version.txt
var release string

// version is set by the linker, for a build that is given another number.
var version string

func versionText() string { return cmp.Or(version, strings.TrimSpace(release)) }
