package neo4jimport

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/neo4jfit"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// The columns that are more than a property.
const (
	idColumn     = "id"
	startColumn  = "start_id"
	endColumn    = "end_id"
	labelColumn  = "label"
	typeColumn   = "type"
	ignoreColumn = "ignore"
)

// column is an entry of a header: name:type(group){options}.
type column struct {
	name, kind, group string
	options           map[string]string
	// holds is the type of its property, if it has one.
	holds frame.Type
}

var (
	// typedEntry keeps the parentheses of a name such as "size (m)", as Neo4j 4 does. Neo4j 5 drops them.
	typedEntry = regexp.MustCompile(`(?s)^(.*?):([^:()]*)(?:\((.*)\))?\s*$`)
	mapEntry   = regexp.MustCompile(`([\w-]+)['"]?\s*:\s*['"]?([^,'"{}]*[^,'"{}\s])`)

	bases = map[string]frame.Base{
		"string": frame.Text, "char": frame.Text, "long": frame.Int, "int": frame.Int, "short": frame.Int, "byte": frame.Int,
		"double": frame.Float, "float": frame.Float, "boolean": frame.Bool, "point": frame.Point, "duration": frame.Duration,
		"date": frame.Date, "localtime": frame.LocalTime, "time": frame.Time, "localdatetime": frame.LocalDateTime, "datetime": frame.DateTime,
	}
)

// parseMap reads the entries of {name: value, …}.
func parseMap(text string) map[string]string {
	entries := map[string]string{}
	for _, m := range mapEntry.FindAllStringSubmatch(text, -1) {
		entries[strings.ToLower(m[1])] = m[2]
	}
	return entries
}

// parseColumn reads an entry as the importer does. Its error completes "the column …".
func parseColumn(text string, d dialect) (c column, err error) {
	rest, options := text, ""
	if from, to := strings.Index(text, "{"), strings.LastIndex(text, "}"); from >= 0 && to > from {
		rest, options = text[:from]+text[to+1:], text[from+1:to]
	}
	c = column{name: rest, kind: "string", options: parseMap(options)}
	if m := typedEntry.FindStringSubmatch(rest); m != nil {
		c.name, c.kind, c.group = m[1], strings.ToLower(strings.TrimSpace(m[2])), m[3]
	}
	if d.actualIDs { // which are the nodes' own, and so no property
		if c.group = ""; c.kind == idColumn {
			c.name = ""
		}
	}
	element, isList := strings.CutSuffix(c.kind, "[]")
	switch idType := strings.ToLower(c.options["id-type"]); {
	case c.kind == idColumn:
		if c.holds = bases[idType].Type(); idType == "" {
			c.holds = map[bool]frame.Base{true: frame.Int, false: frame.Text}[d.integerIDs].Type()
		} else if c.holds.Base != frame.Int && c.holds.Base != frame.Text {
			err = errors.New("has an id-type that cannot be read: ids are strings or integers")
		}
	case slices.Contains([]string{startColumn, endColumn, labelColumn, typeColumn, ignoreColumn}, c.kind), text == "":
		c.name = ""
	case c.name == "":
		err = errors.New("has no name")
	case c.kind == "byte[]":
		c.holds = frame.Bytes.Type()
	case bases[element] == "":
		err = errors.New("has a type that cannot be read")
	case isList:
		c.holds = bases[element].Type().List()
	default:
		c.holds = bases[element].Type()
	}
	for _, option := range slices.Sorted(maps.Keys(c.options)) {
		if !slices.Contains([]string{"id-type", "label", "timezone", "crs", "srid"}, option) {
			err = fmt.Errorf("has the option %s, which is not supported", option)
		}
	}
	return c, err
}

// parse reads a cell as the importer does.
func (c column) parse(text string, quoted bool, d dialect) (any, error) {
	switch {
	case !utf8.ValidString(text):
		return nil, errors.New("the text is not UTF-8: save it as that, or give the import an --input-encoding")
	case text == "" && (!quoted || d.dropsEmpty || c.holds != frame.Text.Type() || c.kind == "char"):
		return nil, nil
	case c.holds.Depth == 0 && c.holds.Base != frame.Bytes:
		return c.parseOne(text, d)
	}
	var list []any
	var data []byte
	for _, item := range d.itemsOf(text) {
		if c.holds.Base == frame.Bytes {
			b, err := strconv.ParseInt(strings.TrimSpace(item), 10, 8)
			if data = append(data, byte(b)); err != nil {
				return nil, scalar.Misfit(text, c.holds)
			}
			continue
		}
		v, err := c.parseOne(item, d)
		if v == nil && err == nil {
			err = scalar.Misfit(text, c.holds)
		}
		if list = append(list, v); err != nil {
			return nil, err
		}
	}
	if data != nil {
		return data, nil
	}
	return list, nil
}

// javaFloat matches a number with the letter that Java allows after it.
var javaFloat = regexp.MustCompile(`[\d.][fFdD]$`)

func (c column) parseOne(text string, d dialect) (any, error) {
	word := strings.TrimSpace(text)
	switch c.holds.Base {
	case frame.Text:
		return text, nil
	case frame.Bool:
		if word == "true" || slices.Contains([]string{"false", "f", "no", "n", "0"}, strings.ToLower(word)) {
			return word == "true", nil
		}
		return nil, fmt.Errorf(`%s is neither "true" nor "false", and the importer would take it for false`, value.Brief(text))
	case frame.Int:
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			return n, nil
		}
	case frame.Float:
		bits := 64
		if c.kind == "float[]" || c.kind == "float" && d.singleFloats { // the importer widens only those outside lists
			bits = 32
		}
		if word != "" && word[len(word)-1] > '9' && javaFloat.MatchString(word) {
			word = word[:len(word)-1]
		}
		if f, err := strconv.ParseFloat(word, bits); err == nil || errors.Is(err, strconv.ErrRange) {
			return f, nil
		}
	case frame.Point:
		return c.parsePoint(text)
	case frame.Duration:
		return parseDuration(text)
	default:
		return parseTemporal(text, c.holds.Base, c.options["timezone"])
	}
	return nil, scalar.Misfit(text, c.holds.Base.Type())
}

func (c column) parsePoint(text string) (any, error) {
	entries := parseMap(text)
	z := cmp.Or(entries["z"], entries["height"])
	x, xErr := strconv.ParseFloat(cmp.Or(entries["x"], entries["longitude"]), 64)
	y, yErr := strconv.ParseFloat(cmp.Or(entries["y"], entries["latitude"]), 64)
	height, zErr := strconv.ParseFloat(cmp.Or(z, "0"), 64)
	system := map[bool]string{true: "wgs-84", false: "cartesian"}[entries["latitude"] != ""] + map[bool]string{true: "-3d"}[z != ""]
	system = strings.ToLower(cmp.Or(entries["srid"], entries["crs"], c.options["srid"], c.options["crs"], system))
	for srid, name := range neo4jfit.Systems {
		if (system == name || system == fmt.Sprint(srid)) && errors.Join(xErr, yErr, zErr) == nil {
			return value.Point{SRID: srid, X: x, Y: y, Z: height, HasZ: z != ""}, nil
		}
	}
	return nil, scalar.Misfit(text, frame.Point.Type())
}
