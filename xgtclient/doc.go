// Package xgtclient reads, writes and queries Rocketgraph xGT, over gRPC and Arrow Flight.
//
// A [Client] is a frame.Source and a frame.Sink, and so an engine for the
// connector. It also has the calls of xGT itself: namespaces, frames, inserts and
// jobs. It sends only what the official Python client would, and needs no cgo.
//
// xGT holds fewer types than a frame does, so a transfer that would change a value
// is refused until the loss is allowed. What xGT has no words for, such as a frame's
// labels and its columns' first types, is kept in the table frame [CatalogFrame].
package xgtclient
