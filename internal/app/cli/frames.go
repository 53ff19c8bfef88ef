package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/graphferry/graphferry/frame"
)

// listedFrames is the most that a summary for people lists. JSON has them all.
const listedFrames = 100

// describeFrames is a table of frames with their columns, and then their notes.
func describeFrames(frames []frame.Frame) []string {
	var rows [][]any
	var notes []string
	for _, f := range frames {
		size := count(f.Rows)
		if f.Unsized {
			size = "unknown"
		}
		rows = append(rows, []any{f.Name, holds(f), size, columnLines(f)})
		notes = append(notes, f.Notes...)
	}
	return append(frameTable([]string{"Frame", "Holds", "Rows", "Columns"}, rows), noteLines(notes)...)
}

func frameTable(header []string, rows [][]any) []string {
	switch {
	case len(rows) == 0:
		return nil
	case len(rows) > listedFrames:
		return []string{renderTable(header, rows[:listedFrames]), fmt.Sprintf("… and %d more, which --json lists", len(rows)-listedFrames)}
	}
	return []string{renderTable(header, rows)}
}

// holds is a frame's meaning, as a Cypher pattern.
func holds(f frame.Frame) string {
	switch f.Kind {
	case frame.Vertex:
		if len(f.Labels) == 0 {
			return "()"
		}
		return "(:" + strings.Join(f.Labels, "|") + ")"
	case frame.Edge:
		return fmt.Sprintf("(%s)-[:%s]->(%s)", f.Source.Frame, f.Type, f.Target.Frame)
	}
	if f.View {
		return "view"
	}
	return "table"
}

func columnLines(f frame.Frame) (texts lines) {
	for _, c := range f.Columns {
		facts := []string{c.Name + " " + c.Type.String()}
		if slices.Contains(f.Key, c.Name) {
			facts = append(facts, "key")
		} else if c.Role == frame.Value && slices.Contains(f.Match, c.Property) {
			facts = append(facts, "matched on")
		}
		for _, r := range f.References {
			if at := slices.Index(r.Columns, c.Name); at >= 0 {
				facts = append(facts, "refers to "+r.Frame+"."+r.To[at])
			}
		}
		texts = append(texts, printable(strings.Join(facts, ", ")))
	}
	return texts
}

// extent is how much some frames hold.
func extent(frames []frame.Frame) string {
	totals, bytes := map[frame.Kind]int64{}, int64(0)
	for _, f := range frames {
		totals[f.Kind] += f.Rows
		bytes += f.Bytes
	}
	if bytes == 0 {
		return amounts(totals)
	}
	return fmt.Sprintf("%s (%s of values)", amounts(totals), humanize.Bytes(uint64(bytes)))
}

// estimate is extent before a copy, when no rows may mean that none were counted, as of a query.
func estimate(frames []frame.Frame) string {
	if !slices.ContainsFunc(frames, func(f frame.Frame) bool { return f.Rows > 0 }) {
		return "the rows"
	}
	return "about " + extent(frames)
}

func amounts(totals map[frame.Kind]int64) string {
	var parts []string
	for _, words := range []struct {
		kind      frame.Kind
		one, many string
	}{{frame.Vertex, "vertex", "vertices"}, {frame.Edge, "edge", ""}, {frame.Table, "table row", ""}} {
		if total, present := totals[words.kind]; present {
			parts = append(parts, quantity(total, words.one, words.many))
		}
	}
	if parts == nil {
		return "nothing"
	}
	return english.WordSeries(parts, "and")
}
