package jsonrows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/frame/value"
	"github.com/graphferry/graphferry/internal/lib/scalar"
)

// Parse reads a value of any type from text, in which lists and points are JSON.
func Parse(text string, t frame.Type, format scalar.Format) (any, error) {
	if t.Depth == 0 && t.Base != frame.Point {
		return scalar.Parse(text, t, format)
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	v, err := new(Record).Parse(text)
	if err != nil || v.Kind() == String {
		return nil, scalar.Misfit(text, t)
	}
	return v.As(t, format)
}

// As converts the value to a type that was asked for: "7" can be an int, and 7 text.
func (v Value) As(t frame.Type, format scalar.Format) (any, error) {
	switch kind := v.Kind(); {
	case kind == Null:
		return nil, nil
	case t.Depth > 0 && kind == List:
		return v.list(func(item Value) (any, error) { return item.As(t.Element(), format) })
	case t == frame.JSON.Type():
		return v.JSON(), nil
	case t == frame.Point.Type() && kind == Object:
		return v.point()
	case kind == String:
		return Parse(v.Text(), t, format)
	case t.Depth > 0 || t.Base == frame.Bytes:
		return nil, scalar.Misfit(v.JSON(), t)
	}
	format.Comma = false
	return scalar.Parse(v.Raw(), t, format)
}

func (v Value) list(convert func(Value) (any, error)) (any, error) {
	items := []any{}
	for _, item := range v.All() {
		converted, err := convert(item)
		if err != nil {
			return nil, err
		}
		items = append(items, converted)
	}
	return items, nil
}

func (v Value) point() (any, error) {
	part := func(name string, base frame.Base) any {
		number, _ := v.Member(name).As(base.Type(), scalar.Format{}) // a misfit is nil, and refused below
		return number
	}
	srid, hasSRID := part("srid", frame.Int).(int64)
	x, hasX := part("x", frame.Float).(float64)
	y, hasY := part("y", frame.Float).(float64)
	z, hasZ := part("z", frame.Float).(float64)
	if !hasSRID || !hasX || !hasY || srid != int64(int32(srid)) || hasZ != (v.Member("z").Kind() != Null) {
		return nil, fmt.Errorf("%s is not a point, which needs the numbers srid, x, y and perhaps z", v)
	}
	return value.Point{SRID: int32(srid), X: x, Y: y, Z: z, HasZ: hasZ}, nil
}

// Untyped ends the error for a value that [Value.Among] has no types for.
const Untyped = "is in a field that had only nulls"

// Among converts the value to the one of a [Profile]'s types that holds it unchanged, and is of its kind.
func (v Value) Among(types []frame.Type, strict scalar.Strictness) (any, error) {
	kind := v.Kind()
	if kind == Null {
		return nil, nil
	}
	for _, t := range types {
		switch {
		case kindOf(t) != kind:
		case kind == List:
			element := []frame.Type{t.Element()}
			if list, err := v.list(func(item Value) (any, error) { return item.Among(element, strict) }); err == nil {
				return list, nil
			}
		default:
			if converted, err := v.As(t, formatAmong(strict)); err == nil && converted != nil {
				return converted, nil
			}
		}
	}
	if slices.Contains(types, frame.JSON.Type()) {
		return v.JSON(), nil
	}
	if len(types) == 0 {
		return nil, fmt.Errorf("%s %s", v, Untyped)
	}
	return nil, strict.Misfit(v.JSON(), types[0])
}

func formatAmong(strict scalar.Strictness) scalar.Format {
	return scalar.Format{Strict: max(strict, scalar.Evident)}
}

func kindOf(t frame.Type) Kind {
	switch {
	case t.Depth > 0:
		return List
	case t.Base == frame.Bool:
		return Bool
	case t.Base == frame.JSON || t.Base == frame.Point:
		return Object
	case t.Base.Numeric():
		return Number
	}
	return String
}
