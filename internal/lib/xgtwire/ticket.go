package xgtwire

import (
	"strconv"
	"strings"

	"github.com/graphferry/graphferry/frame"
)

// JobHistory is the frame that a ticket names to get the rows of a job.
const JobHistory = "xgt__Job_History"

// Ticket says which rows a download wants.
type Ticket struct {
	// Frame is a full name, or [JobHistory] with a Job.
	Frame string
	Job   uint64
	// Rows are positions. Without them, Offset and Length give a range; a nil Length has no end.
	Rows   []int64
	Offset int64
	Length *int64
	// Columns are indexes, in the order wanted. Nil is all.
	Columns []int64
	// RowFilter is a fragment of Cypher that the rows pass through.
	RowFilter string
	// Codecs lists the compressions that the client can read.
	Codecs string
}

// String writes the ticket as the official client does, with its options in the same order.
func (t Ticket) String() string {
	text := "`" + t.Frame + "`"
	if t.Offset != 0 {
		text += ".offset=" + strconv.FormatInt(t.Offset, 10)
	}
	if t.Length != nil {
		text += ".length=" + strconv.FormatInt(*t.Length, 10)
	}
	if t.Rows != nil {
		text += ".rows=" + joinNumbers(t.Rows)
	}
	if t.Columns != nil {
		text += ".columns=" + joinNumbers(t.Columns)
	}
	text += ".order=True"
	if t.Codecs != "" {
		text += ".codecs=" + t.Codecs
	}
	if t.RowFilter != "" {
		text += rowFilterOption + t.RowFilter + `"`
	}
	text += ".record_history=false"
	if t.Frame == JobHistory {
		text += ".job_id=" + strconv.FormatUint(t.Job, 10)
	}
	return text
}

const rowFilterOption = `.row_filter="`

// ParseTicket reads a ticket, or the bare name that xgt_connector sends.
func ParseTicket(text string) (t Ticket, err error) {
	rest, quoted := strings.CutPrefix(text, "`")
	if !quoted {
		return Ticket{Frame: text}, nil
	}
	if t.Frame, rest, quoted = strings.Cut(rest, "`"); !quoted {
		return t, frame.Errorf(frame.ErrUsage, "the name in the ticket has no closing backtick")
	}
	// A filter has no escapes, so it runs to the last quote.
	if before, filter, ok := strings.Cut(rest, rowFilterOption); ok {
		var after string
		if t.RowFilter, after, ok = cutLast(filter, `"`); !ok {
			return t, frame.Errorf(frame.ErrUsage, "the row filter in the ticket has no closing quote")
		}
		rest = before + after
	}
	for option := range strings.SplitSeq(rest, ".") {
		name, given, _ := strings.Cut(option, "=")
		if err := t.set(name, given); err != nil {
			return t, err
		}
	}
	return t, nil
}

func (t *Ticket) set(name, given string) (err error) {
	switch name {
	case "offset":
		t.Offset, err = number(given)
	case "length":
		t.Length = new(int64)
		*t.Length, err = number(given)
	case "rows":
		t.Rows, err = numbers(given)
	case "columns":
		t.Columns, err = numbers(given)
	case "job_id":
		var id int64
		id, err = number(given)
		t.Job = uint64(id)
	case "codecs":
		t.Codecs = given
	case "", "order", "record_history", "progressive":
	default:
		err = frame.Errorf(frame.ErrUnsupported, "the download option %q is not implemented", name)
	}
	return err
}

func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+len(separator):], true
}

func number(text string) (int64, error) {
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, frame.Errorf(frame.ErrUsage, "%q is not a position or a count", text)
	}
	return int64(n), nil
}

func numbers(text string) ([]int64, error) {
	list := []int64{}
	for _, item := range items(text) {
		n, err := number(item)
		if err != nil {
			return nil, err
		}
		list = append(list, n)
	}
	return list, nil
}

func items(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func joinNumbers(list []int64) string {
	texts := make([]string, len(list))
	for i, n := range list {
		texts[i] = strconv.FormatInt(n, 10)
	}
	return strings.Join(texts, ",")
}
