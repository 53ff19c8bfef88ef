package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/frame"
)

// printReport prints at once, and sets the exit code if the report has rejects.
func (g *globals) printReport(report connector.Report) error {
	g.tally.reported(report)
	code := exitIf(report.Total().Rejected > 0, exitRejects)
	err := printResult(g.out, report, reportLines)
	if err == nil && g.command != "cancel" { // which has failed, if there is a report
		_, err = g.out.finish(g.endingOf(code))
	}
	return cmp.Or(err, code)
}

func reportLines(report connector.Report) []string {
	totals := map[frame.Kind]int64{}
	for _, f := range report.Frames {
		if totals[f.Kind] += f.Written; report.Mode.Keeps() { // otherwise, rows merged only with each other
			totals[f.Kind] += f.Merged
		}
	}
	closing := fmt.Sprintf("Copied %s in %.1f s", amounts(totals), report.Seconds)
	if report.Mode == frame.Sync {
		totals := changeTotals("added %s, changed %s, deleted %s and left %s unchanged", report.Changes)
		closing = fmt.Sprintf("Synced in %.1f s: %s", report.Seconds, totals)
	}
	if rejected := report.Total().Rejected; rejected > 0 {
		closing += "; rejected " + quantity(rejected, "row", "")
	}
	return append(accountLines(report), closing+".")
}

// accountLines is a table of what became of each frame's rows, and then the notes and losses.
func accountLines(report connector.Report) []string {
	var rows [][]any
	var notes []string
	for _, f := range report.Frames {
		rows = append(rows, []any{f.Name, f.Kind, count(f.Produced), count(f.Written), count(f.Merged), count(f.Skipped), count(f.Rejected)})
		notes = append(notes, f.Notes...)
	}
	texts := frameTable([]string{"Frame", "Kind", "Read", "Written", "Merged", "Skipped", "Rejected"}, rows)
	if report.Mode == frame.Sync {
		texts = changeTable(report.Changes, report.Frames)
	}
	texts = append(texts, noteLines(append(notes, report.Notes...))...)
	for _, loss := range report.Losses {
		texts = append(texts, printable(fmt.Sprintf("Loss: %s of %s.%s changed (%s)", quantity(loss.Values, "value", ""), loss.Frame, loss.Column,
			loss.Kind)))
	}
	if report.SourceChanged {
		texts = append(texts, "Note: the source changed during the copy, so the copy is of no single moment")
	}
	return texts
}

// changeTable is the account of a sync. It shows what became of the source's other rows if it has reports that tell of any.
func changeTable(changes []connector.Change, reports []connector.FrameReport) []string {
	head := []string{"Frame", "Added", "Changed", "Deleted", "Unchanged"}
	rows := make([][]any, len(changes))
	for i, c := range changes {
		rows[i] = []any{c.Frame, count(c.Added), count(c.Changed), count(c.Deleted), count(c.Unchanged)}
	}
	if slices.ContainsFunc(reports, func(f connector.FrameReport) bool { return f.Merged+f.Skipped+f.Rejected > 0 }) {
		head, reports = append(head, "Merged", "Skipped", "Rejected"), slices.Concat(reports, make([]connector.FrameReport, len(rows)-len(reports)))
		for i, f := range reports {
			rows[i] = append(rows[i], count(f.Merged), count(f.Skipped), count(f.Rejected))
		}
	}
	return frameTable(head, rows)
}

// changeTotals fills a format with the rows that are added, changed, deleted and unchanged.
func changeTotals(format string, changes []connector.Change) string {
	var added, changed, deleted, unchanged int64
	for _, c := range changes {
		added, changed, deleted, unchanged = added+c.Added, changed+c.Changed, deleted+c.Deleted, unchanged+c.Unchanged
	}
	return fmt.Sprintf(format, quantity(added, "row", ""), count(changed), count(deleted), count(unchanged))
}

func previewLines(preview connector.Preview) []string {
	plan := preview.Plan
	texts := slices.Concat(describeFrames(plan.Frames), noteLines(plan.Notes), removalLines(plan.Removals))
	for _, loss := range preview.Losses {
		verdict := "refused if any would change, without --allow-loss " + loss.Kind
		switch {
		case preview.Read:
			verdict = quantity(loss.Values, "value", "") + " would"
		case loss.Allowed:
			verdict = "allowed"
		}
		texts = append(texts, printable(fmt.Sprintf("Loss: values of %s.%s may change, as the target %s: %s", loss.Frame, loss.Column, loss.Reason,
			verdict)))
	}
	if len(preview.Losses) == 0 {
		texts = append(texts, "No losses: the target has a type for every column.")
	}
	texts = append(texts, printable("Route: "+strings.Join(preview.Steps, "; ")+"."))
	for _, what := range preview.Unchecked {
		texts = append(texts, printable("Not checked: "+what+"."))
	}
	if preview.Changes != nil {
		closing := changeTotals("Would add %s, change %s, delete %s and leave %s unchanged", preview.Changes)
		if preview.Rejected > 0 {
			closing += ", and reject " + quantity(preview.Rejected, "row", "")
		}
		return slices.Concat(texts, changeTable(preview.Changes, nil), []string{closing + ". Nothing was changed."})
	}
	amount := estimate(plan.Frames)
	if preview.Read {
		amount = extent(plan.Frames)
	}
	if preview.Rejected > 0 {
		amount += " and reject " + quantity(preview.Rejected, "row", "")
	}
	return append(texts, fmt.Sprintf("Would copy %s, in %s mode. Nothing was changed.", amount, plan.Mode))
}

// removalLines says what a replace takes from its target.
func removalLines(removals []frame.Removal) (texts []string) {
	for _, r := range removals {
		text := fmt.Sprintf("Replaces: %s of %s", quantity(r.Rows, "row", ""), r.Name)
		if len(r.By) == 0 {
			text = fmt.Sprintf("Deletes: %s of %s", quantity(r.Rows, "row", ""), r.Name)
		} else if len(r.Properties) > 0 {
			text += ", and with them these properties, which the copy does not bring back: " + strings.Join(r.Properties, ", ")
		}
		if r.Rows > 0 {
			texts = append(texts, printable(text))
		}
	}
	if len(texts) > listedFrames {
		return append(texts[:listedFrames],
			fmt.Sprintf("… and the rows of %d more labels, types or tables, which --dry-run --json lists", len(texts)-listedFrames))
	}
	return texts
}
