package kit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/graphferry/graphferry/frame"
)

// The default limit lets a frame lose half of its rows, or this many.
const fewDeletes = 100

// MostDeletes is how many of a frame's rows a limit lets go.
func MostDeletes(limit frame.DeleteLimit, rows int64) (int64, error) {
	switch limit {
	case "":
		return max(rows/2, fewDeletes), nil
	case frame.AnyDeletes:
		return rows, nil
	}
	if text, isShare := strings.CutSuffix(string(limit), "%"); isShare {
		if percent, err := strconv.ParseFloat(text, 64); err == nil && percent >= 0 && percent <= 100 {
			return int64(float64(rows) * percent / 100), nil
		}
	} else if count, err := strconv.ParseUint(text, 10, 63); err == nil {
		return int64(count), nil
	}
	return 0, frame.Errorf(frame.ErrUsage, `--max-deletes must be a count such as 500, a share such as 80%%, or "unlimited", not %q`, limit)
}

// CheckDeletes is the guard: it refuses a load that takes more rows from a frame than its limit allows.
// Loaded has, by frame, the rows that the load brings.
func CheckDeletes(plan frame.Plan, loaded map[string]int64) error {
	if plan.Mode == frame.Sync { // whose deletes are known only later: see CheckSync
		return nil
	}
	var brought int64
	for _, rows := range loaded {
		brought += rows
	}
	var cuts []cut
	for _, r := range plan.Removals {
		var after int64
		for _, name := range r.By {
			after += loaded[name]
		}
		text := fmt.Sprintf("%s from %s rows to %s", r.Name, humanize.Comma(r.Rows), humanize.Comma(after))
		cuts = append(cuts, cut{r.Rows, r.Rows - after, text})
	}
	return checkCuts(plan, "shrink", cuts, brought)
}

// CheckSync is the guard of a sync, which has come to these counts for the frames that it has a say in.
func CheckSync(plan frame.Plan, counts frame.Tally, frames []string) error {
	var brought int64
	var cuts []cut
	for _, name := range frames {
		c := counts[name]
		had := c.Deleted + c.Changed + c.Unchanged
		brought += c.Written + c.Merged + c.Changed + c.Unchanged
		cuts = append(cuts, cut{had, c.Deleted, fmt.Sprintf("%s of the %s rows of %s", humanize.Comma(c.Deleted), humanize.Comma(had), name)})
	}
	return checkCuts(plan, "delete", cuts, brought)
}

// cut is what a load takes from the rows of a frame.
type cut struct {
	rows, taken int64
	text        string
}

func checkCuts(plan frame.Plan, verb string, cuts []cut, brought int64) error {
	var before, worst int64
	var shrinking []string
	for _, c := range cuts {
		most, err := MostDeletes(plan.MaxDeletes, c.rows)
		if err != nil {
			return err
		}
		if before, worst = before+c.rows, max(worst, c.taken); c.taken > most {
			shrinking = append(shrinking, c.text)
		}
	}
	const advice = "Nothing was changed. Check that the source is complete; if those rows are meant to go, add --max-deletes"
	switch {
	case plan.MaxDeletes == "" && brought == 0 && before > 0:
		return frame.Errorf(frame.ErrConflict, "the source has no rows, so %s would only delete the %s that are there. %s %d",
			plan.Mode, humanize.Comma(before), advice, worst)
	case shrinking != nil:
		return frame.Errorf(frame.ErrConflict, "%s would %s %s. %s %d", plan.Mode, verb, Some(shrinking), advice, worst)
	}
	return nil
}

// CheckOwn refuses a sync of frames or labels that have rows of another origin, unless it is forced.
func CheckOwn(plan frame.Plan, target string, foreign []string) error {
	if len(foreign) == 0 || plan.Force {
		return nil
	}
	return frame.Errorf(frame.ErrConflict, "%s has rows of %s from another source or selection, and sync would delete any that this one lacks. "+
		"Use --mode upsert, which deletes no vertex. Or, if this is now their only source, add --force once: with --dry-run it says what would go",
		target, Some(foreign))
}

// Remaining gives, by frame, the rows of a load that were not merged with others, skipped or rejected.
func Remaining(counts frame.Tally) map[string]int64 {
	rows := map[string]int64{}
	for name, c := range counts {
		rows[name] = c.Produced - c.Merged - c.Skipped - c.Rejected
	}
	return rows
}
