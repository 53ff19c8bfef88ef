package cli

import (
	"fmt"

	"github.com/graphferry/graphferry/internal/app/server/streams"
	"github.com/graphferry/graphferry/stream"
)

func streamReportLines(report stream.Report) []string {
	closing := fmt.Sprintf("Read %s in %.1f s", quantity(report.Messages.Produced, "message", ""), report.Seconds)
	if report.Messages.Rejected > 0 {
		closing += "; set " + string(count(report.Messages.Rejected)) + " aside"
	}
	return append(accountLines(report.Report), closing+".")
}

func streamPreviewLines(preview stream.Preview) []string {
	var texts []string
	for _, fate := range preview.Messages {
		texts = append(texts, printable(fate.Origin)+":")
		for _, made := range fate.Makes {
			texts = append(texts, "  "+printable(made))
		}
		if fate.Reason != "" {
			texts = append(texts, "  would be set aside: "+printable(fate.Reason))
		} else if fate.Makes == nil {
			texts = append(texts, "  gives nothing")
		}
	}
	var rows [][]any
	for _, f := range preview.Plan.Frames {
		rows = append(rows, []any{f.Name, holds(f), columnLines(f)})
	}
	texts = append(append(texts, frameTable([]string{"Frame", "Holds", "Columns"}, rows)...), noteLines(preview.Plan.Notes)...)
	return append(texts, fmt.Sprintf("The stream %s has about %s to read. Nothing was changed.", preview.Stream, quantity(preview.Lag, "message", "")))
}

type streamList struct {
	Streams []streams.View `json:"streams"`
}

// printStreams gives --json a bare list, which is what programs know these commands to print when they succeed.
func (g *globals) printStreams(views []streams.View) error {
	if g.out.json {
		return g.out.printBare(append([]streams.View{}, views...))
	}
	return printResult(g.out, streamList{views}, streamLines)
}

func streamLines(list streamList) []string {
	if len(list.Streams) == 0 {
		return []string{"The server has no streams."}
	}
	var rows [][]any
	var details []string
	for _, v := range list.Streams {
		lag := number("?")
		if v.Lag != nil {
			lag = count(*v.Lag)
		}
		rows = append(rows, []any{v.Name, v.State, lag, count(int64(v.Rate)), count(v.Messages), count(v.Rejected), "@" + v.Source, v.Model})
		if v.LastError != "" {
			details = append(details, printableLines(fmt.Sprintf("%s: the last error was: %s", v.Name, v.LastError)))
		}
		if v.Rejected > 0 {
			details = append(details, printable(fmt.Sprintf("%s: bad messages are in %s", v.Name, v.DeadLetters)))
		}
		if v.LastReject != "" {
			details = append(details, printable(fmt.Sprintf("%s: the last was %s", v.Name, v.LastReject)))
		}
		details = append(details, noteLines(v.Notes)...)
	}
	return append(frameTable([]string{"Stream", "State", "Lag", "A second", "Messages", "Set aside", "Source", "Model"}, rows), details...)
}
