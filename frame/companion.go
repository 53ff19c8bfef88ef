package frame

import (
	"slices"
	"time"

	"github.com/graphferry/graphferry/frame/value"
)

// companion is what the companion column of the given role holds for v.
func companion(role Role, v any) any {
	if list, ok := v.([]any); ok {
		parts := make([]any, len(list))
		for i, item := range list {
			parts[i] = companion(role, item)
		}
		if !slices.ContainsFunc(parts, func(part any) bool { return part != nil }) {
			return nil
		}
		return parts
	}
	if zoned, ok := v.(interface{ ZoneName() string }); ok && role == Zone && zoned.ZoneName() != "Z" {
		return zoned.ZoneName()
	}
	if timed, ok := v.(interface{ Nanosecond() int }); ok && role == Nanos && timed.Nanosecond()%1000 != 0 {
		return int64(timed.Nanosecond() % 1000)
	}
	return nil
}

// complete puts a value of the given base back together from its columns.
func complete(base Base, plain, nanos, zone any) (any, error) {
	extra, _ := nanos.(int64)
	zoneName, _ := zone.(string)
	location, err := value.Zone(zoneName)
	if err != nil {
		return nil, Errorf(ErrData, "%w", err)
	}
	switch v := plain.(type) {
	case []any:
		for i := range v {
			if v[i], err = complete(base, v[i], item(nanos, i), item(zone, i)); err != nil {
				return nil, err
			}
		}
	case string:
		if base == JSON {
			return value.JSON(v), nil
		}
	case value.LocalTime:
		t := v.Add(time.Duration(extra))
		if base == Time {
			return value.Time{Time: value.WallClock(t, location)}, nil
		}
		return value.LocalTime{Time: t}, nil
	case value.LocalDateTime:
		return value.LocalDateTime{Time: v.Add(time.Duration(extra))}, nil
	case value.DateTime:
		return value.DateTime{Time: v.Add(time.Duration(extra)).In(location)}, nil
	case value.Duration:
		v.Nanos += int(extra)
		return v, nil
	}
	return plain, nil
}

func item(list any, i int) any {
	if items, _ := list.([]any); i < len(items) {
		return items[i]
	}
	return nil
}
