// Package stream keeps a graph current from Kafka topics, through a model, exactly once.
//
// Each partition's offset is stored in the target, in the transaction that holds its
// messages' vertices and edges. So [Run] always goes on from where the target stands.
package stream
