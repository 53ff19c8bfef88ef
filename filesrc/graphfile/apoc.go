package graphfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/delimited"
)

// OpenAPOC opens a file that apoc.export.csv or apoc.export.json has written. It tells which from the file's text.
func OpenAPOC(c Config) (*File, error) {
	if cmp.Or(c.LabelFrom, c.TypeFrom, c.Graph, c.Like) != "" || c.YEd {
		return nil, frame.Errorf(frame.ErrUsage, "the options labelfrom, typefrom, graph, like and yed are for GraphML, and not for APOC's CSV or JSON")
	}
	f, err := open(c, "apoc")
	if err != nil {
		return nil, err
	}
	f.newFormat = func(ctx context.Context) (of format, err error) {
		err = f.withText(ctx, 0, f.encoding, func(text *bufio.Reader, _ bool) error {
			head, err := peek(text)
			if err == nil {
				of, err = f.formatOfExport(head)
			}
			return err
		})
		return of, err
	}
	return f, nil
}

var csvStart = regexp.MustCompile(`^"?_id(?::id)?"?([^"\w])\s*"?_labels`)

func (f *File) formatOfExport(head string) (format, error) {
	known := knowledge{ofNeo4j: true, labelled: true}
	line, _, _ := strings.Cut(head, "\n")
	advice := "a graph as apoc.export.csv or apoc.export.json writes it, whose CSV starts with the columns _id and _labels. " +
		"To read it as a table, leave out apoc:"
	switch m := csvStart.FindStringSubmatch(head); {
	case m != nil:
		return &apocCSV{knowledge: known, delimiter: []rune(m[1])[0]}, nil
	case strings.HasPrefix(head, "{") || strings.HasPrefix(head, "["):
		return &apocJSON{knowledge: known, edgeID: f.config.EdgeID}, nil
	case head == "":
		return nil, frame.Errorf(frame.ErrData, "%s is empty", f.shown)
	case strings.HasPrefix(head, "<"):
		advice = "CSV or JSON. If it is GraphML, write graphml: in the place of apoc:"
	case strings.Contains(line, ":ID") || strings.Contains(line, ":START_ID"):
		advice = "a whole graph, but a part of an export with bulkImport. Read its folder, as neo4j-import:FOLDER"
	case strings.Contains(line[:min(len(line), 4)], "\x00"):
		advice = "UTF-8: " + encodingAdvice
	}
	return nil, frame.Errorf(frame.ErrData, "%s is not %s", f.shown, advice)
}

// apocCSV is one table: _id, _labels and the properties of nodes, and then _start, _end, _type and those of relationships.
type apocCSV struct {
	knowledge
	delimiter rune
	// columns has nil for those that are no property, and start is the place of _start.
	columns []*attribute
	start   int
	// typed says which columns the header gives a type, until they have had a value.
	typed []bool
	// tellsNulls says that a missing value is written without quotes, so that "" is empty text.
	tellsNulls bool
}

// csvPass is a pass over APOC's CSV.
type csvPass struct {
	*apocCSV
	*pass
	*delimited.Reader
	element
	// The line of the first property that was "", and whether any was empty without quotes.
	quotedEmpty int64
	bareEmpty   bool
}

func (a *apocCSV) read(p *pass) error {
	c := &csvPass{apocCSV: a, pass: p}
	c.Reader = delimited.NewReader(p.text, delimited.Dialect{Delimiter: a.delimiter, LoneCR: true}, maxElementBytes)
	c.Lines, c.Offset = max(p.at.Line-1, 0), p.at.Offset
	for header := p.at.Offset == 0; ; header = false {
		p.setMark(c.Offset, c.Lines+1, 0)
		err := c.Next()
		switch {
		case errors.Is(err, io.EOF):
			c.finish()
			return nil
		case errors.Is(err, delimited.ErrTooLarge):
			return badData(c.Lines+1, "the row is larger than %d MiB: is a quote not closed?", maxElementBytes>>20)
		case err != nil:
		case c.Problem != nil:
			err = badData(c.Line, "%s. %s", c.Problem, quotesAdvice)
		case !header:
			err = c.readRow()
		case !a.settled:
			err = c.readHeader()
		}
		if err != nil {
			return err
		}
	}
}

const quotesAdvice = "The file is cut short, or it was exported with quotes: 'none', which cannot hold such a value: export it with quotes"

var typeSuffix = regexp.MustCompile(`:(?:id|label|int|long|short|byte|float|double|boolean|char)$`)

func (c *csvPass) readHeader() (err error) {
	names, useTypes := slices.Clone(c.Cells), c.Cells[0] != "_id"
	c.columns, c.typed, c.start = make([]*attribute, len(names)), make([]bool, len(names)), 0
	for i := 0; i < len(names) && useTypes; i++ {
		names[i] = typeSuffix.ReplaceAllString(names[i], "")
	}
	for i := range names {
		if slices.Equal(names[i:min(i+3, len(names))], []string{"_start", "_end", "_type"}) {
			c.start = i
		}
	}
	if c.start < 2 {
		return badData(c.Line, "the header lacks the columns _start, _end and _type, which APOC writes after the properties of nodes")
	} else if useTypes && (!slices.IsSorted(names[2:c.start]) || !slices.IsSorted(names[c.start+3:])) {
		return badData(c.Line, "APOC has sorted the header with its types, and may have sorted the values without: export it without useTypes")
	}
	for i := 2; i < len(names) && err == nil; i++ {
		if i < c.start || i >= c.start+3 {
			c.columns[i], err = c.attribute(c.Line, declaration{name: names[i], form: guessed})
			c.typed[i] = names[i] != c.Cells[i]
		}
	}
	return err
}

func isFilled(cell string) bool { return cell != "" }

func (c *csvPass) readRow() error {
	cells, e := c.Cells, &c.element
	if !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
		return nil
	} else if len(cells) != len(c.columns) {
		return badData(c.Line, "the row has %d cells, and the header has %d. %s", len(cells), len(c.columns), quotesAdvice)
	}
	from, to, others := 2, c.start, cells[c.start:]
	if e.reset(cells[0] == "", c.Line); e.edge {
		e.source, e.target, e.tags = cells[c.start], cells[c.start+1], tags{text: cells[c.start+2]}
		from, to, others = c.start+3, len(cells), cells[:c.start]
	} else {
		e.id, e.tags = cells[0], tags{text: cells[1], spelling: colons}
	}
	switch {
	case e.edge && slices.Contains(cells[c.start:from], ""):
		return badData(c.Line, "the row is neither a node, with an _id, nor a relationship, with a _start, an _end and a _type")
	case !e.edge && e.tags.text != "" && !hasColon(e.tags.text):
		return badData(c.Line, "the row's labels are not written as :A:B, as APOC writes them. Is it a second header?")
	case slices.ContainsFunc(others, isFilled):
		e.problem = errors.New("it has values in the columns of nodes and in those of relationships")
	}
	if err := c.readCells(from, to); err != nil {
		return err
	}
	return c.emit(e)
}

func (c *csvPass) readCells(from, to int) error {
	for i := from; i < to; i++ {
		switch cell := c.Cells[i]; {
		case cell != "" || c.Quoted[i] && c.tellsNulls:
			if c.data = append(c.data, datum{attribute: c.columns[i], text: cell}); !c.settled {
				c.typed[i] = false
			}
		case c.Quoted[i]:
			c.quotedEmpty = cmp.Or(c.quotedEmpty, c.Line)
		default:
			c.bareEmpty = true
		}
	}
	if c.quotedEmpty > 0 && (c.bareEmpty || !c.Quoted[0] && !c.Quoted[c.start]) {
		return c.learn(&c.tellsNulls)
	}
	return nil
}

func (c *csvPass) finish() {
	if c.quotedEmpty > 0 {
		c.note(c.quotedEmpty, `"" is read as no value. An export with differentiateNulls: true tells that from empty text`, "")
	}
	for i, empty := range c.typed {
		if empty {
			c.note(0, "the column %s has no values, as some versions of APOC leave numbers out with useTypes: export it without", c.columns[i].name)
		}
	}
}
