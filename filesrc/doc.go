// Package filesrc reads and writes CSV, TSV, JSON, JSON Lines and Parquet files, and Excel's workbooks.
// [Files] is both a [frame.Source] and a [frame.Sink]. docs/files.md has the rules,
// docs/workbooks.md those of workbooks, and docs/buckets.md those of pipes, archives, buckets and the web.
//
// A text file is read twice: first whole, to find the types that hold every value
// and the places where parts can start, and then part by part. A folder that this
// package wrote has a catalog, and gives back the very frames that were written.
package filesrc
