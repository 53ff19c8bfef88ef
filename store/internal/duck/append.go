package duck

import (
	"github.com/apache/arrow-go/v18/arrow"
	api "github.com/duckdb/duckdb-go-bindings"
)

// Append adds batches to a table, column by position, within the open transaction.
func (c *Conn) Append(catalog, schema, table string, batches ...arrow.RecordBatch) error {
	var appender api.Appender
	defer api.AppenderDestroy(&appender)
	checked := func(state api.State) error {
		if state == api.StateError {
			return check(api.AppenderErrorData(appender))
		}
		return nil
	}
	if err := checked(api.AppenderCreateExt(c.handle, catalog, schema, table, &appender)); err != nil {
		return err
	}
	for _, batch := range batches {
		err := c.eachChunk(batch, func(chunk api.DataChunk) error { return checked(api.AppendDataChunk(appender, chunk)) })
		if err != nil {
			return err
		}
	}
	return checked(api.AppenderClose(appender))
}
