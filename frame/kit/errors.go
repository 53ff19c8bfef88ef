package kit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/graphferry/graphferry/frame"
)

// Unknown is the error for a name that is not among the known ones. It suggests the nearest.
func Unknown(what, name string, known []string) error {
	if near, ok := Nearest(name, known); ok {
		return frame.Errorf(frame.ErrNotFound, "no %s named %q: did you mean %q?", what, name, near)
	}
	return frame.Errorf(frame.ErrNotFound, "no %s named %q: there are %s", what, name, cmp.Or(Some(known), "none"))
}

// TakenOver is a target's error for a cursor that is no longer its part's.
func TakenOver(part string) error {
	return frame.Errorf(frame.ErrConflict, "another process has taken over writing %s, or the load or stream has ended", part)
}

// Unplanned is a target's error for a batch of a frame that its plan lacks.
func Unplanned(name string) error {
	return frame.Errorf(frame.ErrUsage, "frame %q is not in the plan", name)
}

// Some lists the first few distinct names, for a message.
func Some(names []string) string {
	const listed = 12
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > listed {
		names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	return strings.Join(names, ", ")
}

// Nearest finds the known name that name is most likely a misspelling of.
func Nearest(name string, known []string) (nearest string, found bool) {
	best := len([]rune(name))/3 + 2
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < best {
			best, nearest, found = distance, candidate, true
		}
	}
	return nearest, found
}

// ErrEnded is a target's error for a load that is no longer there.
var ErrEnded = frame.Errorf(frame.ErrConflict, "the load has ended, or another has taken its place")
