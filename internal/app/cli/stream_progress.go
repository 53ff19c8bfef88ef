package cli

import (
	"fmt"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/stream"
)

// streamProgress shows how a stream stands: on one line of a terminal, and in a line now and then elsewhere.
type streamProgress struct {
	log     *logbook
	tally   *tally
	last    stream.Status
	shown   time.Time
	shownAt frame.Counts
}

func (g *globals) streamProgress() *streamProgress {
	return &streamProgress{log: g.log, tally: g.tally}
}

func (p *streamProgress) show(status stream.Status) {
	opening := fmt.Sprintf("Reading %s as the stream %s, in the group %s; %s to go",
		quantity(int64(status.Partitions), "partition", ""), status.Name, status.Group, count(status.Lag))
	p.tally.status(status)
	if p.last.Name != "" && p.last.Outage == nil { // a stream of changes reads on, whether or not it is loading
		p.last.Loading = status.Loading
	}
	p.showAs(status, opening, tallyLine(status, "message"))
}

// showChanges is show for the changes of a database.
func (p *streamProgress) showChanges(status stream.Status) {
	p.tally.status(status)
	if status.Loading {
		p.showAs(status, "Reading all rows for the stream "+status.Name, quantity(status.Loaded, "row", "")+" read")
	} else {
		p.showAs(status, fmt.Sprintf("Reading the log as the stream %s; %s to go", status.Name, count(status.Lag)), tallyLine(status, "change"))
	}
}

func tallyLine(status stream.Status, unit string) string {
	return fmt.Sprintf("%s, %s set aside, %s/s, lag %s",
		quantity(status.Messages.Produced, unit, ""), count(status.Messages.Rejected), count(int64(status.Rate)), count(status.Lag))
}

func (p *streamProgress) showAs(status stream.Status, opening, line string) {
	p.sayNotes(status.Notes)
	switch last := p.last; {
	case status.Outage != nil:
		p.warn(tryingAgain(status.Outage, status.Pause))
	case last.Name == "" || last.Outage != nil || status.Partitions != last.Partitions || status.Loading != last.Loading:
		p.say(opening, status)
		p.shown, p.shownAt = time.Now(), status.Messages
	}
	if status.LastReject != "" && p.last.LastReject == "" {
		p.warn("Set aside, as others may be: " + status.LastReject)
	}
	if p.last = status; p.log.redraws() {
		fmt.Fprint(p.log.out, "\r\x1b[K", line)
	} else if time.Since(p.shown) >= lineEvery && (status.Messages != p.shownAt || status.Loading) {
		p.say(line, status)
		p.shown, p.shownAt = time.Now(), status.Messages
	}
}

// sayNotes says those that it has not said yet.
func (p *streamProgress) sayNotes(notes []string) {
	for _, note := range notes[min(len(notes), len(p.last.Notes)):] {
		p.clear()
		p.log.say("Note: " + note)
	}
}

func (p *streamProgress) say(text string, s stream.Status) {
	p.clear()
	p.log.say(text, "stream", s.Name, "messages", s.Messages.Produced, "rejected", s.Messages.Rejected, "lag", s.Lag)
}

func (p *streamProgress) warn(text string) {
	p.clear()
	p.log.warn(text)
}

func (p *streamProgress) clear() {
	if p.log.redraws() {
		fmt.Fprint(p.log.out, "\r\x1b[K")
	}
}
