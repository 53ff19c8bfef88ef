// Package model turns rows into a graph, by the rules of a model file. The rows
// may come from tables, queries, files or topics. docs/model.md describes the file.
//
// [Model.Source] wraps a source of rows as a source of vertices and edges. Under
// it, a [Survey] finds the types of the fields, and gives a [Mapping], which turns
// one chunk of rows into one chunk of the graph. A mapping keeps nothing from one
// chunk to the next: its frames are [frame.Frame.Partial], and the target, or a
// spool before it, merges their rows.
package model
