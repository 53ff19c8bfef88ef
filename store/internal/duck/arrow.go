package duck

/*
#include <stdint.h>
#include <stdlib.h>

// The bindings link these, but declare them only under a build tag.
void *duckdb_schema_from_arrow(void *connection, void *schema, void **converted);
void *duckdb_data_chunk_from_arrow(void *connection, void *array, void *converted, void **chunk);
void duckdb_destroy_arrow_converted_schema(void **converted);
void *duckdb_to_arrow_schema(void *options, void **types, char **names, uint64_t count, void *schema);
void *duckdb_data_chunk_to_arrow(void *options, void *chunk, void *array);
*/
import "C"

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	api "github.com/duckdb/duckdb-go-bindings"
)

func newCSchema() (*cdata.CArrowSchema, func()) {
	schema := (*cdata.CArrowSchema)(C.calloc(1, C.size_t(unsafe.Sizeof(cdata.CArrowSchema{}))))
	return schema, func() { cdata.ReleaseCArrowSchema(schema); C.free(unsafe.Pointer(schema)) }
}

func newCArray() (*cdata.CArrowArray, func()) {
	array := (*cdata.CArrowArray)(C.calloc(1, C.size_t(unsafe.Sizeof(cdata.CArrowArray{}))))
	return array, func() { cdata.ReleaseCArrowArray(array); C.free(unsafe.Pointer(array)) }
}

// eachChunk shows a batch to DuckDB as data chunks, which share its buffers.
func (c *Conn) eachChunk(batch arrow.RecordBatch, use func(api.DataChunk) error) error {
	schema, free := newCSchema()
	defer free()
	cdata.ExportArrowSchema(batch.Schema(), schema)
	var converted unsafe.Pointer
	if err := check(api.ErrorData{Ptr: C.duckdb_schema_from_arrow(c.handle.Ptr, unsafe.Pointer(schema), &converted)}); err != nil {
		return err
	}
	defer C.duckdb_destroy_arrow_converted_schema(&converted)

	size := int64(api.VectorSize())
	for from := int64(0); from < batch.NumRows(); from += size {
		if err := c.withChunk(batch.NewSlice(from, min(from+size, batch.NumRows())), converted, use); err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) withChunk(slice arrow.RecordBatch, converted unsafe.Pointer, use func(api.DataChunk) error) error {
	defer slice.Release()
	array, free := newCArray()
	defer free()
	cdata.ExportArrowRecordBatch(slice, array, nil)
	var chunk api.DataChunk
	defer api.DestroyDataChunk(&chunk)
	if err := check(api.ErrorData{Ptr: C.duckdb_data_chunk_from_arrow(c.handle.Ptr, unsafe.Pointer(array), converted, &chunk.Ptr)}); err != nil {
		return err
	}
	return use(chunk)
}

func resultSchema(result *api.Result, options api.ArrowOptions) (*arrow.Schema, error) {
	count := api.ColumnCount(result)
	types, names := make([]unsafe.Pointer, count), make([]*C.char, count)
	for i := range count {
		logical := api.ColumnLogicalType(result, i)
		defer api.DestroyLogicalType(&logical)
		name := C.CString(api.ColumnName(result, i))
		defer C.free(unsafe.Pointer(name))
		types[i], names[i] = logical.Ptr, name
	}
	schema, free := newCSchema()
	defer free()
	failed := C.duckdb_to_arrow_schema(options.Ptr, unsafe.SliceData(types), unsafe.SliceData(names), C.uint64_t(count), unsafe.Pointer(schema))
	if err := check(api.ErrorData{Ptr: failed}); err != nil {
		return nil, err
	}
	return cdata.ImportCArrowSchema(schema)
}

func chunkToBatch(chunk api.DataChunk, options api.ArrowOptions, schema *arrow.Schema) (arrow.RecordBatch, error) {
	array, free := newCArray()
	defer free()
	if err := check(api.ErrorData{Ptr: C.duckdb_data_chunk_to_arrow(options.Ptr, chunk.Ptr, unsafe.Pointer(array))}); err != nil {
		return nil, err
	}
	return cdata.ImportCRecordBatchWithSchema(array, schema)
}
