package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/server/streams"
	"github.com/graphferry/graphferry/stream"
)

// streamProgress shows how a stream stands: on one line of a terminal, and in a line now and then elsewhere.
type streamProgress struct {
	terminal bool
	last     stream.Status
	shown    time.Time
	shownAt  frame.Counts
}

func (p *streamProgress) show(status stream.Status) {
	for _, note := range status.Notes[len(p.last.Notes):] {
		p.say("Note: %s", note)
	}
	switch {
	case status.Outage != nil:
		p.say("Trying again in %s: %v", status.Pause.Round(100*time.Millisecond), status.Outage)
	case p.last.Name == "" || p.last.Outage != nil || status.Partitions != p.last.Partitions:
		p.say("Reading %s as the stream %s, in the group %s; %s to go", quantity(int64(status.Partitions), "partition", ""), status.Name, status.Group, count(status.Lag))
		p.shown, p.shownAt = time.Now(), status.Messages
	}
	if status.LastReject != "" && p.last.LastReject == "" {
		p.say("Set aside, as others may be: %s", status.LastReject)
	}
	line := fmt.Sprintf("%s, %s set aside, %s/s, lag %s", quantity(status.Messages.Produced, "message", ""), count(status.Messages.Rejected), count(int64(status.Rate)), count(status.Lag))
	if p.last = status; p.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K", line)
	} else if time.Since(p.shown) >= lineEvery && status.Messages != p.shownAt {
		p.say("%s", line)
		p.shown, p.shownAt = time.Now(), status.Messages
	}
}

func (p *streamProgress) say(format string, args ...any) {
	p.clear()
	fmt.Fprintln(os.Stderr, printableLines(fmt.Sprintf(format, args...)))
}

func (p *streamProgress) clear() {
	if p.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// printStreamReport sets the exit code if messages were set aside.
func printStreamReport(report stream.Report, asJSON bool) (err error) {
	closing := fmt.Sprintf("Read %s in %.1f s", quantity(report.Messages.Produced, "message", ""), report.Seconds)
	if report.Messages.Rejected > 0 {
		closing += "; set " + string(count(report.Messages.Rejected)) + " aside"
	}
	if asJSON {
		err = printJSON(report)
	} else {
		err = printLines(os.Stdout, append(accountLines(report.Report), closing+".")...)
	}
	if err == nil && report.Messages.Rejected > 0 {
		return exitCode(exitRejects)
	}
	return err
}

func printStreamPreview(preview stream.Preview, asJSON bool) error {
	if asJSON {
		return printJSON(preview)
	}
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
	return printLines(os.Stdout, append(texts, fmt.Sprintf("The stream %s has about %s to read. Nothing was changed.", preview.Stream, quantity(preview.Lag, "message", "")))...)
}

func printStreams(views []streams.View, asJSON bool) error {
	if asJSON {
		return printJSON(append([]streams.View{}, views...))
	} else if len(views) == 0 {
		return printLines(os.Stdout, "The server has no streams.")
	}
	var rows [][]any
	var details []string
	for _, v := range views {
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
	return printLines(os.Stdout, append(frameTable([]string{"Stream", "State", "Lag", "A second", "Messages", "Set aside", "Source", "Model"}, rows), details...)...)
}
