package store

import (
	"github.com/graphferry/graphferry/frame"
	"github.com/graphferry/graphferry/internal/arrange"
)

// project gives, for each column of into, the SQL for it in a table of from that has the given alias.
func project(alias string, from, into frame.Frame) []string {
	columns := columnsOf(alias, from.ColumnNames())
	expressions := make([]string, len(into.Columns))
	for i, at := range arrange.Positions(from, into) {
		switch {
		case at >= 0:
			expressions[i] = columns[at]
		case into.Columns[i].Role == frame.Labels:
			expressions[i] = textList(from.Common)
		default:
			expressions[i] = "NULL::" + SQLType(into.Columns[i].Type)
		}
	}
	return expressions
}
