// Package neo4jsrc reads Neo4j 4.4 and later over Bolt, with no plugin.
//
// A [DB] is a frame.Source. It reads in read-only transactions that are tagged
// {app: "graphferry"}, from one member of a cluster. Rows are found by seeking
// their ids, so the time grows in step with the data and any part can be taken up
// again from any batch.
package neo4jsrc
