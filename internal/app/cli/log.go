package cli

import (
	"context"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"
)

type logFormat string

// The formats of standard error. Text has a time before each message, unless it goes to a terminal, and plain never has.
const (
	textLog  logFormat = "text"
	plainLog logFormat = "plain"
	jsonLog  logFormat = "json"
)

// logbook is the way to standard error. Its messages are sentences; in JSON, their facts are fields too.
type logbook struct {
	format   logFormat
	out      io.Writer
	terminal bool
}

func newLogbook() *logbook {
	return &logbook{format: textLog, out: os.Stderr, terminal: isTerminal(os.Stderr)}
}

// redraws reports whether progress may be drawn over itself.
func (l *logbook) redraws() bool { return l.terminal && l.format != jsonLog }

func (l *logbook) say(text string, facts ...any)  { l.write(slog.LevelInfo, text, facts) }
func (l *logbook) warn(text string, facts ...any) { l.write(slog.LevelWarn, text, facts) }

func (l *logbook) fail(text string, facts ...any) {
	if l.format != jsonLog {
		text = "graphferry: " + text
	}
	l.write(slog.LevelError, text, facts)
}

func (l *logbook) sayAll(texts []string) {
	for _, text := range texts {
		l.say(text)
	}
}

func (l *logbook) hint(hints []string) {
	for _, hint := range hints {
		l.say("Hint: " + printable(hint))
	}
}

// write reports no error, as a transfer outlives a closed standard error.
func (l *logbook) write(level slog.Level, text string, facts []any) {
	if l.format == jsonLog {
		l.structured(slog.LevelInfo).Log(context.Background(), level, text, facts...)
		return
	}
	if text = printableLines(text); l.format == textLog && !l.terminal {
		gap := " "
		if strings.HasPrefix(text, tableCorner) {
			gap = "\n"
		}
		text = time.Now().UTC().Format("2006-01-02T15:04:05.000Z") + gap + text
	}
	_, _ = io.WriteString(l.out, text+"\n")
}

// structured is for the packages that keep a log of their own.
func (l *logbook) structured(least slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: least}
	if l.format == jsonLog {
		return slog.New(slog.NewJSONHandler(l.out, options))
	}
	return slog.New(slog.NewTextHandler(l.out, options))
}
