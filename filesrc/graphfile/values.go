package graphfile

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/kit"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/jsonrows"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

var (
	boolType, intType, floatType, textType = frame.Bool.Type(), frame.Int.Type(), frame.Float.Type(), frame.Text.Type()
	// wideType is for the integers of Python that are too long for Java's.
	wideType = frame.Type{Base: frame.Decimal, Precision: frame.MaxPrecision}

	integers, truths = scalar.UsualOf(intType, scalar.Format{}), scalar.UsualOf(boolType, scalar.Format{})
)

// integerOf takes only an integer's one usual spelling, so that no two texts give the same.
func integerOf(text string) (kit.Cell, bool) {
	cell, ok := integers.Read(text)
	return cell, ok && text != "-0"
}

// conversion is the type that a property has whatever its values' own are.
type conversion struct {
	Type   frame.Type        `json:"type"`
	Strict scalar.Strictness `json:"strict,omitempty"`
}

// valuer reads values. It is for one goroutine.
type valuer struct{ record jsonrows.Record }

// typeOf is the type that [valuer.own] gives, or would if the value were sound.
func (v *valuer) typeOf(d *datum) frame.Type {
	if d.form == declared && (d.holds != intType || len(d.text) < len("9223372036854775808")) {
		return d.holds
	}
	_, t, _ := v.own(d) // a value that is not sound is rejected when it is read
	return t
}

// own reads a value as the type that it has by itself.
func (v *valuer) own(d *datum) (kit.Cell, frame.Type, error) {
	switch {
	case d.form == declared:
		if cell, ok := d.usual.Read(d.text); ok {
			return cell, d.holds, nil
		}
		return parseDeclared(d.text, d.holds)
	case d.json.Present():
		return ofJSON(d.json)
	}
	cell, t := v.guess(d.text)
	return cell, t, nil
}

func parseDeclared(text string, t frame.Type) (kit.Cell, frame.Type, error) {
	if t == frame.JSON.Type() && json.Valid([]byte(text)) { // with any space around it
		return kit.JSONCell(value.JSON(text)), t, nil
	}
	number := strings.TrimSpace(text)
	if t.Depth > 0 || !t.Base.Numeric() || number == "" {
		parsed, err := jsonrows.Parse(text, t, scalar.Format{})
		return kit.CellOf(parsed), t, err
	}
	parsed, err := scalar.ParseNumber(number, t)
	if t == intType && errors.Is(err, scalar.ErrRange) {
		t = wideType
		parsed, err = scalar.ParseNumber(number, t)
	}
	if err != nil {
		return kit.Cell{}, t, scalar.Misfit(text, t)
	}
	return kit.CellOf(parsed), t, nil
}

// How Java prints a double, and a date or time.
var (
	javaFloat = regexp.MustCompile(`^-?(?:0\.0|0\.0{0,2}[1-9](?:\d*[1-9])?|[1-9]\d{0,6}\.(?:0|\d*[1-9])|` +
		`[1-9]\.(?:0|\d*[1-9])E(?:-[4-9]|[7-9]|-?[1-9]\d\d?))$`)
	javaTime = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d(?:$|T)|\d\d:\d\d)\S*$`)
)

// guess gives text another type only if Java prints a value of that type just so, or it is a truth value as a spreadsheet saves one.
func (v *valuer) guess(text string) (kit.Cell, frame.Type) {
	switch truth, isTruth := truths.Read(text); {
	case isTruth:
		return truth, boolType
	case text == "":
	case text[0] == '[' || strings.HasPrefix(text, `{"crs":`):
		if document, err := v.record.Parse(text); err == nil {
			if cell, t, err := ofJSON(document); err == nil && t.Base != frame.JSON {
				return cell, t
			}
		}
	case text[0] == '-' || text[0]-'0' <= 9 || scalar.IsSpecial(text):
		if cell, ok := integerOf(text); ok {
			return cell, intType
		} else if scalar.IsSpecial(text) || javaFloat.MatchString(text) && scalar.FitsFloat(text) {
			f, _ := scalar.ParseFloat(text, 64) // which fits
			return kit.FloatCell(f), floatType
		} else if spelled := scalar.ReadTemporal(text, ""); spelled.Fits() && javaTime.MatchString(text) {
			return kit.CellOf(spelled.Value()), spelled.Base.Type()
		}
	}
	return kit.TextCell(text), textType
}

// ofJSON reads what APOC writes for a property. Unlike other JSON, that tells 1 from 1.0.
func ofJSON(document jsonrows.Value) (kit.Cell, frame.Type, error) {
	switch raw := document.Raw(); document.Kind() {
	case jsonrows.String:
		return kit.TextCell(document.Text()), textType, nil
	case jsonrows.Bool:
		return kit.BoolCell(raw == "true"), boolType, nil
	case jsonrows.Number:
		if cell, ok := integerOf(raw); ok {
			return cell, intType, nil
		} else if strings.ContainsAny(raw, ".eEIN") {
			return parseDeclared(raw, floatType)
		}
		return parseDeclared(raw, intType)
	case jsonrows.Object:
		if point, ok := pointOf(document); ok {
			return kit.CellOf(point), frame.Point.Type(), nil
		}
	case jsonrows.List:
		list := listOf(document)
		if t, ok := kit.TypeOf(list); ok && t.Base != frame.JSON {
			return kit.CellOf(list), t, nil
		}
	default:
		return kit.Cell{}, frame.Type{}, nil
	}
	return kit.JSONCell(document.JSON()), frame.JSON.Type(), nil
}

// listOf has the JSON of any item that is no value.
func listOf(document jsonrows.Value) []any {
	items, hasFloats := []any{}, false
	for _, item := range document.All() {
		cell, t, err := ofJSON(item)
		if err != nil {
			cell = kit.JSONCell(item.JSON())
		}
		items, hasFloats = append(items, cell.Value()), hasFloats || t == floatType
	}
	for i, item := range items {
		if text, _ := item.(string); hasFloats && scalar.IsSpecial(text) { // as APOC writes NaN
			items[i], _ = scalar.ParseFloat(text, 64)
		}
	}
	return items
}

// systems has the number of each of Neo4j's reference systems, and APOC's names for its coordinates.
var systems = map[string]struct {
	srid int32
	axes []string
}{
	"cartesian": {7203, []string{"x", "y"}}, "cartesian-3d": {9157, []string{"x", "y", "z"}},
	"wgs-84": {4326, []string{"longitude", "latitude"}}, "wgs-84-3d": {4979, []string{"longitude", "latitude", "height"}},
}

func pointOf(object jsonrows.Value) (value.Point, bool) {
	system, known := systems[object.Member("crs").Text()]
	var coordinates [3]float64
	found := 0
	for name, member := range object.All() {
		if axis := slices.Index(system.axes, name); axis >= 0 {
			var err error
			coordinates[axis], err = scalar.ParseFloat(member.Raw(), 64)
			found, known = found+1, known && err == nil
		} else if name != "crs" && member.Kind() != jsonrows.Null {
			known = false
		}
	}
	return value.Point{SRID: system.srid, X: coordinates[0], Y: coordinates[1], Z: coordinates[2], HasZ: found == 3}, known && found == len(system.axes)
}

// as reads a value as another type. One that the target has only guessed makes no number of text, and no text of a number.
func (v *valuer) as(d *datum, c conversion) (kit.Cell, error) {
	guessedByTarget := c.Strict == scalar.Evident
	if c.Type == textType && d.form == guessed {
		return kit.TextCell(d.text), nil
	}
	cell, own, err := v.own(d)
	if own == textType && c.Type == frame.Point.Type() { // as APOC writes one in GraphML
		if point, t := v.guess(d.text); t == c.Type {
			return point, nil
		}
	}
	if err == nil && (own == c.Type || kit.Fits(c.Type, cell.Value()) && c.Type.Base != frame.UUID) {
		return cell, nil
	}
	var converted any
	switch format := (scalar.Format{Strict: c.Strict}); {
	case d.json.Present() && guessedByTarget:
		converted, err = d.json.Among([]frame.Type{c.Type}, c.Strict)
	case d.json.Present():
		converted, err = d.json.As(c.Type, format)
	case d.form == declared && guessedByTarget && c.Type.Depth == 0 &&
		(own.Base.Numeric() != c.Type.Base.Numeric() || (own == boolType) != (c.Type == boolType)):
		err = scalar.Misfit(d.text, c.Type)
	default:
		converted, err = jsonrows.Parse(d.text, c.Type, format)
	}
	return kit.CellOf(converted), err
}
