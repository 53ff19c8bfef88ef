// Package store is the embedded engine: a graph in one DuckDB file.
//
// A [Store] is a frame.Source, Sink and FeedSink. Each namespace is a schema and
// each frame a plain table, so any DuckDB client can read them. A load is staged
// in tables of its own and published by one transaction, so after a failure or a
// crash the earlier frames are whole.
//
// One process at a time may write to a file; any number may open it [ReadOnly].
package store
