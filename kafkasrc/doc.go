// Package kafkasrc reads JSON messages from Kafka topics.
//
// A [Cluster] is a [frame.RecordSource], whose tables are its topics up to their
// present end. A [Consumer] goes on from stored offsets; package stream builds a graph from one.
// Both read only what transactions have committed.
package kafkasrc
