package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"sync"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
)

// printer is the way to standard output. With --json, it makes one object of all that a command gives it, and of how the run ends.
type printer struct {
	json bool
	// aside says that standard output is a copy's target, so results go to standard error.
	aside bool
	log   *logbook

	mu sync.Mutex
	// result has the object's own fields, and text is what would have been printed without --json.
	result any
	text   strings.Builder
	// rows is not nil once the object is open, with a list of rows in it.
	rows *bufio.Writer
	// told is the ending in the object, once that is printed.
	told *ending
}

// Write prints a document, such as a model or a page.
func (p *printer) Write(text []byte) (int, error) {
	if !p.json {
		return os.Stdout.Write(text)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.Write(text)
}

// hold keeps a result for the object.
func (p *printer) hold(result any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.result = result
}

// printResult prints what a command has found out: as JSON, or as lines for people.
func printResult[T any](p *printer, result T, describe func(T) []string) error {
	switch {
	case p.json:
		p.hold(result)
	case p.aside:
		p.log.sayAll(describe(result))
	default:
		return printLines(p, describe(result)...)
	}
	return nil
}

// printBare prints a value with no ending, in the place of the object.
func (p *printer) printBare(v any) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.told = &ending{}
	return printJSON(v)
}

// streamRows opens the object with an answer's rows, so that none is kept in memory. It tells of each row that it has printed.
func (p *printer) streamRows(answer frame.Answer, printed func()) error {
	names := kit.Naming{}.Distinct(answer.Columns)
	columns, err := marshal(append([]string{}, names...))
	if err == nil {
		err = p.addToRows([]byte("{\n  \"columns\": " + string(columns) + ",\n  \"rows\": ["))
	}
	if err != nil {
		return err
	}
	line, separator := []byte{}, "\n    "
	for row, err := range answer.Rows {
		if err == nil {
			line, separator = value.AppendJSONObject(append(line[:0], separator...), names, row), ",\n    "
			err = p.addToRows(line)
		}
		if err != nil {
			return err
		}
		printed()
	}
	return nil
}

func (p *printer) addToRows(text []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.told != nil { // after a second signal
		return nil
	} else if p.rows == nil {
		p.rows = bufio.NewWriter(os.Stdout)
	}
	_, err := p.rows.Write(text)
	return err
}

// finish prints the object, unless that is done. It gives the exit code that the object has.
func (p *printer) finish(e ending) (exitCode int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.told != nil {
		return p.told.ExitCode, nil
	} else if !p.json {
		return e.ExitCode, nil
	}
	object, err := p.object(e)
	switch {
	case err != nil:
	case p.aside: // on one line, the last of the log
		_, err = os.Stderr.Write(append(object, '\n'))
	default:
		err = p.printIndented(object)
	}
	if err == nil {
		p.told = &e
	}
	return e.ExitCode, err
}

func (p *printer) object(e ending) ([]byte, error) {
	if p.result == nil && p.text.Len() > 0 {
		p.result = map[string]string{"text": p.text.String()}
	}
	own, ownErr := marshal(p.result)
	ended, err := marshal(e)
	if ownErr != nil || p.result == nil || string(own) == "{}" {
		return ended, cmp.Or(ownErr, err)
	}
	return append(append(own[:len(own)-1], ','), ended[1:]...), err
}

func (p *printer) printIndented(object []byte) error {
	var indented bytes.Buffer
	if err := json.Indent(&indented, append(object, '\n'), "", "  "); err != nil {
		return err
	} else if p.rows == nil {
		_, err = indented.WriteTo(os.Stdout)
		return err
	}
	_, err := p.rows.WriteString("\n  ]," + indented.String()[1:])
	return cmp.Or(err, p.rows.Flush())
}

func marshal(v any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(text.Bytes()), err
}
