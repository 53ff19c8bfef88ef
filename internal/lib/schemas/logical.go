package schemas

import (
	"slices"
	"strings"
	"time"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
)

var plainTypes = map[string]frame.Base{
	"boolean": frame.Bool, "int": frame.Int, "long": frame.Int, "float": frame.Float32, "double": frame.Float,
	"string": frame.Text, "enum": frame.Text, "bytes": frame.Bytes, "fixed": frame.Bytes,
}

const (
	connect  = "org.apache.kafka.connect.data."
	debezium = "io.debezium."
)

func of(base frame.Base, unit time.Duration) Column { return Column{Type: base.Type(), Unit: unit} }

func doubtful(base frame.Base, unit time.Duration, doubt string) Column {
	return Column{Type: base.Type(), Unit: unit, Doubt: doubt}
}

// meaningOf tells what a logical type of Avro, Kafka Connect or Debezium stands for. In a change event, Connect's timestamps have no zone.
func meaningOf(name string, event bool) (c Column, known bool) {
	const ms, us, ns = time.Millisecond, time.Microsecond, time.Nanosecond
	const inexact = "Debezium has converted its months and days to seconds, unless its interval.handling.mode is string"
	switch name {
	case "date", connect + "Date", debezium + "time.Date", debezium + "time.IsoDate":
		c = of(frame.Date, 0)
	case "time-millis", connect + "Time", debezium + "time.Time", debezium + "time.IsoTime":
		c = of(frame.LocalTime, ms)
	case "time-micros", debezium + "time.MicroTime":
		c = of(frame.LocalTime, us)
	case debezium + "time.NanoTime":
		c = of(frame.LocalTime, ns)
	case connect + "Timestamp":
		c = of(map[bool]frame.Base{true: frame.LocalDateTime, false: frame.DateTime}[event], ms)
	case "timestamp-millis", debezium + "time.ZonedTimestamp":
		c = of(frame.DateTime, ms)
	case "timestamp-micros":
		c = of(frame.DateTime, us)
	case "timestamp-nanos":
		c = of(frame.DateTime, ns)
	case "local-timestamp-millis", debezium + "time.Timestamp", debezium + "time.IsoTimestamp":
		c = of(frame.LocalDateTime, ms)
	case "local-timestamp-micros", debezium + "time.MicroTimestamp":
		c = of(frame.LocalDateTime, us)
	case "local-timestamp-nanos", debezium + "time.NanoTimestamp":
		c = of(frame.LocalDateTime, ns)
	case "duration", debezium + "time.Interval":
		c = of(frame.Duration, us)
	case debezium + "time.MicroDuration":
		c = doubtful(frame.Duration, us, inexact)
	case debezium + "time.NanoDuration":
		c = doubtful(frame.Duration, ns, inexact)
	case debezium + "time.ZonedTime":
		c = doubtful(frame.Time, 0, "Debezium has moved it to UTC")
	case "uuid", debezium + "data.Uuid":
		c = of(frame.UUID, 0)
	case debezium + "data.Json":
		c = of(map[bool]frame.Base{true: frame.JSON, false: frame.Text}[event], 0)
	case "big-decimal", debezium + "data.VariableScaleDecimal":
		c = Column{Type: frame.Type{Base: frame.Decimal, Precision: frame.MaxPrecision}, AnyScale: true}
	default:
		return c, false
	}
	return c, true
}

// asTheyAre are those of Debezium's types whose values need no reading.
var asTheyAre = strings.Fields("time.Year data.Enum data.EnumSet data.Xml data.Ltree data.Tsvector data.FloatVector data.DoubleVector")

// describe gives a node of some kind its type. Scale and precision are those of a decimal.
func (n *node) describe(name string, precision, scale int, event bool) {
	n.name, n.Type = name, plainTypes[n.kind].Type()
	own, isDebeziums := strings.CutPrefix(name, debezium)
	switch meaning, known := meaningOf(name, event); {
	case known && n.canBe(meaning):
		n.Column = meaning
	case (name == "decimal" || name == connect+"Decimal") && n.Type.Base == frame.Bytes:
		if precision == 0 {
			precision = frame.MaxPrecision
		}
		digits := max(precision-min(scale, 0), scale)
		n.decimal, n.scale, n.Type = true, scale, frame.Type{Base: frame.Decimal, Precision: digits, Scale: max(scale, 0)}
		if digits > frame.MaxPrecision || digits < 1 {
			n.Type = frame.Text.Type()
		}
	case isDebeziums && !slices.Contains(asTheyAre, own):
		n.Doubt = "Debezium writes it as " + name
	}
}

// canBe reports whether values of the node's kind can have a meaning. Avro has its readers ignore one that they cannot.
func (n *node) canBe(meaning Column) bool {
	switch base := meaning.Type.Base; n.kind {
	case "int", "long":
		return base == frame.Date || meaning.Unit > 0 && n.name != "duration"
	case "string":
		return strings.HasPrefix(n.name, debezium) && !meaning.AnyScale || base == frame.UUID
	case "fixed":
		return base == frame.UUID && n.size == 16 || base == frame.Duration && n.size == 12
	case "record":
		return meaning.AnyScale && len(n.fields) == 2 && n.fields[0].of.kind == "int" && n.fields[1].of.kind == "bytes"
	}
	return n.kind == "bytes" && n.name == "big-decimal"
}

func (n *node) appendDecimal(buf, unscaled []byte, scale int) ([]byte, bool) {
	if n.Type.Base != frame.Text {
		return AppendDecimal(buf, unscaled, scale)
	}
	buf, ok := AppendDecimal(append(buf, '"'), unscaled, scale)
	return append(buf, '"'), ok
}

// appendText drops the Z that Debezium adds to times which have no zone.
func (n *node) appendText(buf []byte, text string) []byte {
	if strings.HasPrefix(n.name, debezium+"time.Iso") {
		text = strings.TrimSuffix(text, "Z")
	}
	return value.AppendJSONString(buf, text)
}
