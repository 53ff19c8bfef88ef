package filesys

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/graphferry/graphferry/frame"
)

// Candidate is a file that is to be read unless it repeats another.
type Candidate struct {
	Entry
	// Name is its name in the file system, and Shown its path as the user knows it.
	Name, Shown string
	// Stem is the same for files that may be copies of each other, as x.csv and x.csv.gz may.
	Stem string
	// Partition is what its place adds to its rows, if anything. In two partitions, one file gives different rows.
	Partition string
	// Wanted says that it is to be read in any case.
	Wanted bool
}

// Repeats finds the files that are others under a second name, or copies of them, and gives a note for each by its name.
// A file's own name goes before a link's. It refuses what may be copies, but differ.
func Repeats(ctx context.Context, fsys FS, files []Candidate) (map[string]string, error) {
	rank := func(c Candidate) int { return slices.Index([]bool{c.Wanted, !c.Linked, true}, true) }
	notes, names, stems := map[string]string{}, map[any][]Candidate{}, map[string]Candidate{}
	for _, c := range slices.SortedStableFunc(slices.Values(files), func(a, b Candidate) int { return rank(a) - rank(b) }) {
		id := Identity(c.Info)
		same := slices.IndexFunc(names[id], func(d Candidate) bool { return c.Partition == d.Partition || c.Partition == "" || d.Partition == "" })
		twin, hasTwin := stems[c.Stem]
		switch {
		case !c.Wanted && id != nil && same >= 0:
			notes[c.Name] = fmt.Sprintf("%s is left out, as it is the same file as %s", c.Shown, names[id][same].Shown)
		case !c.Wanted && hasTwin:
			if err := sameText(ctx, fsys, twin, c); err != nil {
				return nil, err
			}
			notes[c.Name] = fmt.Sprintf("%s is left out, as it has the same text as %s", c.Shown, twin.Shown)
		case id != nil:
			names[id] = append(names[id], c)
			fallthrough
		default:
			stems[c.Stem] = c
		}
	}
	return notes, nil
}

func sameText(ctx context.Context, fsys FS, pair ...Candidate) error {
	var sums [2]Summer
	for i, c := range pair {
		file, err := fsys.Open(ctx, c.Name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, packing := CutPacking(c.Name)
		text, err := Text(file, packing != "", nil)
		if err == nil {
			_, err = io.Copy(&sums[i], text)
		}
		if err != nil {
			return Unreadable(c.Shown, err)
		}
	}
	if sums[0].Sum() != sums[1].Sum() {
		return frame.Errorf(frame.ErrUsage, "%s and %s may be two copies of the same rows, but their text differs: "+
			"move one out of the folder, or rename one to read both", pair[0].Shown, pair[1].Shown)
	}
	return nil
}
