package frame

import (
	"cmp"
	"maps"
	"slices"

	"github.com/graphferry/graphferry/frame/value"
)

// TypeOf finds the type of a Go value. Null, and a list of nothing but nulls,
// have an empty base. Maps, lists of mixed types and decimals of unknown
// precision have no type.
func TypeOf(v any) (t Type, ok bool) {
	list, isList := v.([]any)
	if !isList {
		base := baseOf(v)
		return base.Type(), v == nil || base != "" && base != Decimal
	}
	for _, item := range list {
		itemType, ok := TypeOf(item)
		switch {
		case !ok:
			return Type{}, false
		case itemType.covers(t):
			t = itemType
		case !t.covers(itemType):
			return Type{}, false
		}
	}
	return t.List(), t.Depth < MaxDepth
}

// covers reports whether every value of the other type is also one of t.
func (t Type) covers(other Type) bool {
	return t == other || other.Base == "" && other.Depth <= t.Depth
}

func baseOf(v any) Base {
	switch v.(type) {
	case int64:
		return Int
	case string:
		return Text
	case float64:
		return Float
	case bool:
		return Bool
	case uint64:
		return Uint
	case float32:
		return Float32
	case []byte:
		return Bytes
	case value.Decimal:
		return Decimal
	case value.JSON:
		return JSON
	case value.Date:
		return Date
	case value.LocalTime:
		return LocalTime
	case value.Time:
		return Time
	case value.LocalDateTime:
		return LocalDateTime
	case value.DateTime:
		return DateTime
	case value.Duration:
		return Duration
	case value.Point:
		return Point
	}
	return ""
}

// Fits reports whether v is a value of type t. Null fits every type, and an empty list every list.
func (t Type) Fits(v any) bool {
	if v == nil {
		return true
	}
	if list, ok := v.([]any); ok {
		return t.Depth > 0 && !slices.ContainsFunc(list, func(item any) bool { return !t.Element().Fits(item) })
	}
	base := baseOf(v)
	if d, ok := v.(value.Decimal); ok && (d.Scale != t.Scale || !d.Unscaled.FitsInPrecision(int32(max(t.Precision, 1)))) {
		return false
	}
	return t.Depth == 0 && (base == t.Base || base == Text && t.Base == UUID)
}

// TypeSet is the types that a property has been seen with.
type TypeSet map[Type]bool

// Types lists the types that need a column, in a fixed order. Empty lists go in
// another list's column; with none they are lists of text, as null is text.
func (s TypeSet) Types() []Type {
	seen := slices.Collect(maps.Keys(s))
	var types []Type
	for _, t := range seen {
		if slices.ContainsFunc(seen, func(other Type) bool { return other != t && other.covers(t) }) {
			continue
		}
		t.Base = cmp.Or(t.Base, Text)
		types = append(types, t)
	}
	slices.SortFunc(types, func(a, b Type) int { return cmp.Compare(a.Suffix(), b.Suffix()) })
	return types
}

// PropertyColumns gives a property one column a type, each with its companions.
func PropertyColumns(property string, types []Type) []Column {
	var columns []Column
	for _, t := range types {
		column := Column{Name: property, Type: t, Property: property}
		if len(types) > 1 {
			column.Name += t.Suffix()
		}
		columns = append(columns, column)
		for _, role := range t.Companions() {
			columns = append(columns, column.Companion(role))
		}
	}
	return columns
}

// Companion is the column of the given role that completes c.
func (c Column) Companion(role Role) Column {
	t := Type{Base: Int, Depth: c.Type.Depth}
	if role == Zone {
		t.Base = Text
	}
	return Column{Name: c.Name + "_" + string(role), Type: t, Role: role, Property: c.property()}
}
