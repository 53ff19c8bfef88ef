package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/graphferry/graphferry/connector"
	"github.com/graphferry/graphferry/endpoint"
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
)

const (
	// maxMeters is the most frames that get a meter each. With more, each kind of frame gets one.
	maxMeters = 12
	lineEvery = 5 * time.Second
	// Until rateAfter, a rate says more of when batches arrive than of how fast they are.
	rateAfter  = time.Second
	stallAfter = 30 * time.Second
)

// meter follows the rows of a frame, or of all frames of a kind.
type meter struct {
	name           string
	rows, expected int64
	started, moved time.Time
	printed        int64
	bar            *mpb.Bar
}

// status is the rows so far, the rate and the time left.
func (m *meter) status() string {
	text := humanize.Comma(m.rows)
	if m.expected >= m.rows {
		text += " of " + humanize.Comma(m.expected)
	}
	text += " rows"
	elapsed := m.moved.Sub(m.started).Seconds()
	if elapsed < rateAfter.Seconds() {
		return text
	}
	rate := float64(m.rows) / elapsed
	if rate >= 1 {
		text += ", " + humanize.Comma(int64(rate)) + "/s"
	}
	if left := m.expected - m.rows; left > 0 {
		text += ", " + (time.Duration(float64(left)/rate+1) * time.Second).String() + " left"
	}
	return text
}

// progress shows a transfer's events: as bars on a terminal, and as plain lines elsewhere.
type progress struct {
	log     logbook
	tally   *tally
	verbose bool
	bars    *mpb.Progress
	stop    func()
	// delivering says that rows have begun to leave the spool.
	delivering bool

	mu      sync.Mutex
	meters  []*meter
	byFrame map[string]*meter
	// moved is when rows last arrived, and is zero while none are expected.
	moved, warned time.Time
}

func (g *globals) startProgress() *progress {
	p := &progress{log: *g.log, tally: g.tally, verbose: g.verbose, byFrame: map[string]*meter{}}
	if p.log.redraws() {
		p.bars = mpb.New(mpb.WithOutput(p.log.out), mpb.WithWidth(30))
		p.log.out = p.bars
		p.say("Reading the schema…")
	}
	ticker, done := time.NewTicker(lineEvery), make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case now := <-ticker.C:
				p.tick(now)
			case <-done:
				return
			}
		}
	})
	p.stop = func() {
		ticker.Stop()
		close(done)
		if ticking.Wait(); p.bars != nil {
			for _, m := range p.meters {
				m.bar.Abort(true)
			}
			p.bars.Wait()
		}
	}
	return p
}

func (p *progress) say(format string, args ...any) {
	p.log.say(printable(fmt.Sprintf(format, args...)))
}

func (p *progress) handle(event connector.Event) {
	p.tally.event(event)
	switch event := event.(type) {
	case connector.Checking:
		p.say("Checking for values that the target would change or cannot hold…")
	case connector.Planned:
		p.plan(event.Plan, time.Now())
	case connector.Copied:
		p.count(event, time.Now())
	case connector.Delivered:
		p.deliver(event, time.Now())
	case connector.Resumed:
		p.say("Resuming: what the target has already is not moved again")
	case connector.Retrying:
		p.log.warn(printable(tryingAgain(event.Err, event.Pause)))
	case connector.Committing:
		debug.FreeOSMemory() // the batches are done with, and the target's checks are the peak
		p.mu.Lock()
		p.moved = time.Time{}
		p.mu.Unlock()
		if p.verbose || p.bars != nil {
			p.say("Checking that keys are unique and that each edge has its vertices, and saving…")
		}
	}
}

func tryingAgain(outage error, pause time.Duration) string {
	return fmt.Sprintf("Trying again in %s: %s", pause.Round(100*time.Millisecond), endpoint.Masked(outage.Error()))
}

func (p *progress) plan(plan frame.Plan, now time.Time) {
	amount := estimate(plan.Frames)
	if slices.ContainsFunc(plan.Frames, func(f frame.Frame) bool { return f.Partial && f.Rows > 0 }) {
		amount += ", counted before duplicates are merged"
	}
	p.say("Copying %s", amount)
	if p.verbose {
		p.log.sayAll(describeFrames(plan.Frames))
	}
	for _, text := range removalLines(plan.Removals) {
		p.say("%s", text)
	}
	byName := map[string]*meter{}
	var meters []*meter
	byFrame := map[string]*meter{}
	for _, f := range plan.Frames {
		name := f.Name
		if len(plan.Frames) > maxMeters {
			name = map[frame.Kind]string{frame.Vertex: "Vertices", frame.Edge: "Edges", frame.Table: "Tables"}[f.Kind]
		}
		if byName[name] == nil {
			byName[name] = &meter{name: name}
			meters = append(meters, byName[name])
		}
		byName[name].expected += f.Rows
		byFrame[f.Name] = byName[name]
	}
	for _, m := range p.meters { // of a copy that has started again
		if m.bar != nil {
			m.bar.Abort(true)
		}
	}
	for _, m := range meters {
		p.addBar(m)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.meters, p.byFrame, p.moved = meters, byFrame, now
}

func (p *progress) addBar(m *meter) {
	if p.bars == nil {
		return
	}
	// A bar with no total stays open when its estimate turns out too low.
	m.bar = p.bars.AddBar(0,
		mpb.PrependDecorators(decor.Name(printable(m.name), decor.WCSyncSpaceR)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
			p.mu.Lock()
			defer p.mu.Unlock()
			return m.status()
		})))
	m.bar.SetTotal(m.expected, false)
}

func (p *progress) count(event connector.Copied, now time.Time) {
	p.mu.Lock()
	m := p.byFrame[event.Frame]
	if m.started.IsZero() {
		m.started = p.moved
	}
	m.rows, m.moved, p.moved = m.rows+event.Rows, now, now
	p.mu.Unlock()
	if m.bar != nil {
		m.bar.IncrInt64(event.Rows)
	}
}

// deliver counts the rows that leave the spool. The first of them start the meters again.
func (p *progress) deliver(event connector.Delivered, now time.Time) {
	if !p.delivering {
		p.delivering = true
		p.say("The source is read and checked. Writing to the target…")
		p.mu.Lock()
		for _, m := range p.meters {
			m.expected, m.rows, m.printed, m.started = cmp.Or(m.rows, m.expected), 0, 0, time.Time{}
		}
		p.moved = now
		p.mu.Unlock()
		for _, m := range p.meters {
			if m.bar != nil {
				m.bar.SetCurrent(0)
			}
		}
	}
	p.count(connector.Copied(event), now)
}

// tick prints the meters that have moved, where there are no bars, and says so when nothing moves.
func (p *progress) tick(now time.Time) {
	var moved []meter
	var waiting []string
	var stalled string
	p.mu.Lock()
	for _, m := range p.meters {
		if p.bars == nil && m.rows > m.printed {
			moved, m.printed = append(moved, *m), m.rows
		}
		if m.rows < m.expected && (m.rows > 0 || waiting == nil) {
			waiting = append(waiting, m.name)
		}
	}
	if quiet := now.Sub(p.moved); !p.moved.IsZero() && quiet >= stallAfter && now.Sub(p.warned) >= stallAfter {
		stalled = fmt.Sprintf("%s has stalled: no rows for %s", cmp.Or(kit.Some(waiting), "The copy"), quiet.Round(time.Second))
		p.warned = now
	}
	p.mu.Unlock()
	for _, m := range moved {
		p.log.say(printable(m.name+": "+m.status()), "name", m.name, "rows", m.rows, "expected", m.expected)
	}
	if stalled != "" {
		p.log.warn(printable(stalled))
	}
}
