package neo4jsrc

import (
	"slices"
	"time"
)

// Neo4j 4.4 moves a parameter that is in the second pass of an hour which its zone repeats
// to the first pass. So there, rows with such a time are sent with each value as its form
// and its parts, and unwindSpelled builds the times from their instants.
const unwindSpelled = `UNWIND $rows AS spelled WITH [v IN spelled |
	CASE v[0] WHEN 'time' THEN datetime(v[1]) WHEN 'times' THEN [t IN v[1] | datetime(t)] ELSE v[1] END] AS r `

// inRepeatedHour looks into lists too.
func inRepeatedHour(v any) bool {
	t, isTime := v.(time.Time)
	if !isTime {
		list, _ := v.([]any)
		return slices.ContainsFunc(list, inRepeatedHour)
	}
	start, _ := t.ZoneBounds()
	_, now := t.Zone()
	_, before := start.Add(-time.Second).In(t.Location()).Zone()
	return !start.IsZero() && t.Sub(start) < time.Duration(before-now)*time.Second
}

// spell rewrites rows for unwindSpelled.
func spell(rows []any) {
	for _, row := range rows {
		values := row.([]any)
		for i, v := range values {
			list, isList := v.([]any)
			switch {
			case !inRepeatedHour(v):
				values[i] = []any{"plain", v}
			case isList:
				for j, item := range list {
					list[j] = timeParts(item.(time.Time))
				}
				values[i] = []any{"times", list}
			default:
				values[i] = []any{"time", timeParts(v.(time.Time))}
			}
		}
	}
}

func timeParts(t time.Time) params {
	if !inRepeatedHour(t) {
		return params{"datetime": t}
	}
	return params{"epochSeconds": t.Unix(), "nanosecond": t.Nanosecond(), "timezone": t.Location().String()}
}
