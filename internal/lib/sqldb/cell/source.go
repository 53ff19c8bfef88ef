// Package cell converts between the cells in a driver's buffers and Arrow columns.
// A conversion is chosen once for a column, and either keeps a value or refuses it.
package cell

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"strconv"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// Source is how one column of a result is fetched.
type Source struct {
	Wire Wire `json:"wire"`
	// Bytes is the most that a value takes. Zero means no limit.
	Bytes int `json:"bytes,omitempty"`
	// Packed says that it is never empty and has no [Separator], so that it can share a cell with others.
	Packed bool `json:"packed,omitempty"`
	// Tagged says that each cell starts with a letter for its class: i for an integer, r for
	// a real, t for text, and h for text or b for bytes that follow in hex.
	Tagged bool `json:"tagged,omitempty"`
	// Digits are those that a [Stamp]'s fraction is printed with.
	Digits int `json:"digits,omitempty"`
	// Raw says that a driver is asked for its text as bytes, which it then does not convert.
	Raw bool `json:"raw,omitempty"`
	// Extended says that each cell is in MongoDB's extended JSON.
	Extended bool `json:"extended,omitempty"`
	// Array says that each cell is one of PostgreSQL's binary arrays, whose items have the wire form.
	Array bool `json:"array,omitempty"`
}

// Separator stands between packed values.
const Separator = '|'

// Long reports whether a value may be longer than its slot.
func (s Source) Long() bool { return s.Bytes == 0 }

// SlotBytes is the room to give each value.
func (s Source) SlotBytes() int {
	const longSlot = 400
	return cmp.Or(s.Bytes, longSlot)
}

// The classes of a cell. One that is not tagged is of the class that its wire form gives.
const (
	Integer = 'i'
	Real    = 'r'
	Text    = 't'
	Bytes   = 'b'
	hexText = 'h'
)

var (
	errCut   = errors.New("the driver gave more of it than the size that it reports")
	errUTF16 = errors.New("it has half of a UTF-16 surrogate pair")
	errTag   = errors.New("the type that it is stored as is unknown")
)

// Reader gives the cells of a buffer in one form, whatever their wire form: UTF-8, or bytes.
type Reader struct {
	Source
	scratch []byte
}

// Read returns a row's cell, which is nil for null and lasts until the next call.
// With an error, it returns what there is of the cell.
func (r *Reader) Read(b *Buffer, row int) (cell []byte, class byte, err error) {
	cell, whole := b.Cell(row)
	if !whole {
		return []byte{}, Text, errCut
	}
	return r.text(cell)
}

func (r *Reader) text(cell []byte) (_ []byte, class byte, err error) {
	switch {
	case cell == nil:
		return nil, Text, nil
	case r.Tagged:
		return r.untag(cell)
	case r.Extended:
		cell, err = unwrap(cell)
		return cell, Text, err
	}
	if r.scratch == nil {
		r.scratch = []byte{}
	}
	if r.Array || r.Wire >= PGBool {
		if r.scratch, err = appendPGText(r.scratch[:0], r.Source, cell); err != nil {
			return cell, Bytes, err
		}
		return r.scratch, Text, nil
	}
	switch r.Wire {
	case Binary:
		if r.Raw {
			return cell, Text, nil
		}
		return cell, Bytes, nil
	case Day, Stamp:
		r.scratch = appendStamp(r.scratch[:0], r.Source, cell)
		return r.scratch, Text, nil
	case Int64:
		r.scratch = strconv.AppendInt(r.scratch[:0], int64(binary.NativeEndian.Uint64(cell)), 10)
		return r.scratch, Integer, nil
	case Float64:
		r.scratch = strconv.AppendFloat(r.scratch[:0], math.Float64frombits(binary.NativeEndian.Uint64(cell)), 'g', -1, 64)
		return r.scratch, Real, nil
	case Wide:
		var valid bool
		if r.scratch, valid = AppendUTF8(r.scratch[:0], cell); !valid {
			err = errUTF16
		}
		return r.scratch, Text, err
	}
	return cell, Text, nil
}

func (r *Reader) untag(cell []byte) (_ []byte, class byte, err error) {
	if len(cell) == 0 {
		return cell, Text, errTag
	}
	switch class, cell = cell[0], cell[1:]; class {
	case Integer, Text:
		return cell, class, nil
	case Real:
		f, err := scalar.ParseFloat(string(cell), 64)
		r.scratch = strconv.AppendFloat(r.scratch[:0], f, 'g', -1, 64)
		return r.scratch, class, err
	case hexText:
		class = Text
	case Bytes:
	default:
		return cell, Text, errTag
	}
	r.scratch, err = hex.AppendDecode(append(r.scratch, 0)[:0], cell)
	return r.scratch, class, err
}

// Column says where in a result one column of a frame comes from.
type Column struct {
	// At is the result's column. A value's companions may share it.
	At int `json:"at"`
	// Part is the companion that is taken from the cell, or empty for the value.
	Part frame.Role `json:"part,omitempty"`
	// Classes, if it is set, has the classes of cell that belong in this column. Others go in another.
	Classes string `json:"classes,omitempty"`
}
