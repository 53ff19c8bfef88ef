package kit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// Naming is a target's rules for names. The zero value only keeps them distinct.
type Naming struct {
	// IgnoreCase says that names which differ only in letter case clash.
	IgnoreCase bool
	// Clean rewrites a name that the target would not take.
	Clean func(string) string
	// MaxBytes caps a name's length, if it is not zero.
	MaxBytes int
	// ReservedColumns are names that no column may have.
	ReservedColumns []string
}

// Fold maps names that clash to the same text.
func (n Naming) Fold(name string) string {
	if n.IgnoreCase {
		return strings.ToLower(name)
	}
	return name
}

// Distinct returns a valid name for each wanted one, clashing with no other and
// with none that is taken. Of names that clash the first keeps its spelling, and
// the others end in _2, _3 and so on.
func (n Naming) Distinct(wanted []string, taken ...string) []string {
	used := map[string]bool{}
	claim := func(name string) bool {
		free := !used[n.Fold(name)]
		used[n.Fold(name)] = true
		return free
	}
	for _, name := range taken {
		claim(name)
	}
	// Names that are fine go first, so that a made-up name never displaces one.
	names := make([]string, len(wanted))
	for i, name := range wanted {
		if n.spell(name, 1) == name && claim(name) {
			names[i] = name
		}
	}
	for i, name := range wanted {
		for try := 1; names[i] == ""; try++ {
			if candidate := n.spell(name, try); claim(candidate) {
				names[i] = candidate
			}
		}
	}
	return names
}

func (n Naming) spell(name string, try int) string {
	suffix := ""
	if try > 1 {
		suffix = "_" + strconv.Itoa(try)
	}
	if n.Clean != nil {
		name = n.Clean(name)
	}
	if room := n.MaxBytes - len(suffix); n.MaxBytes > 0 && len(name) > room {
		name = strings.ToValidUTF8(name[:room], "")
	}
	if try > 1 {
		name = strings.TrimRight(name, "_")
	}
	return cmp.Or(name+suffix, "unnamed")
}

// Columns gives the frame's columns valid, distinct names, and notes each change.
// Keys keep their names before properties do, and properties before columns that
// are only named after one.
func (n Naming) Columns(f frame.Frame) frame.Frame {
	rank := func(c frame.Column) int {
		switch {
		case c.Role != frame.Value && !c.Role.Companion():
			return 0
		case c.Name == c.PropertyName():
			return 1
		}
		return 2
	}
	order := make([]int, len(f.Columns))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return rank(f.Columns[a]) - rank(f.Columns[b]) })
	wanted := make([]string, len(order))
	for i, at := range order {
		wanted[i] = f.Columns[at].Name
	}
	names := make([]string, len(order))
	for i, name := range n.Distinct(wanted, n.ReservedColumns...) {
		names[order[i]] = name
		if name != wanted[i] {
			f = f.Note("column %q is renamed to %q, as its own name is taken or not allowed", wanted[i], name)
		}
	}
	return f.WithColumnNames(names)
}

// Frames gives frames and their columns names that the target takes, and notes
// each change. A frame gets the name of an existing one that was wanted under the
// same name, so names stay the same from one load to the next.
func (n Naming) Frames(frames, existing []frame.Frame) []frame.Frame {
	earlier := map[string]string{}
	for _, f := range existing {
		earlier[cmp.Or(f.Wanted, f.Name)] = f.Name
	}
	renames := map[string]string{}
	var fresh []string
	for _, f := range frames {
		if name, ok := earlier[f.Name]; ok {
			renames[f.Name] = name
		} else {
			fresh = append(fresh, f.Name)
		}
	}
	slices.Sort(fresh)
	for i, name := range n.Distinct(fresh, frame.Names(existing)...) {
		renames[fresh[i]] = name
	}
	fitted := Rename(frames, renames)
	for i, f := range fitted {
		if f.Wanted = ""; f.Name != frames[i].Name {
			f.Wanted = frames[i].Name
			f = f.Note("%q is renamed to %q, as its own name is taken or not allowed", f.Wanted, f.Name)
		}
		fitted[i] = n.Columns(f)
	}
	return fitted
}

// Rename returns the frames under new names, given by their old ones. Edge frames follow their ends.
func Rename(frames []frame.Frame, names map[string]string) []frame.Frame {
	renamed := slices.Clone(frames)
	for i := range renamed {
		f := &renamed[i]
		for _, name := range []*string{&f.Name, &f.Source.Frame, &f.Target.Frame} {
			*name = cmp.Or(names[*name], *name)
		}
	}
	return renamed
}

// PairName names the edge frame that holds a type's edges between two vertex frames.
func PairName(source, relationshipType, target string) string {
	return source + "_" + relationshipType + "_" + target
}
