// Package neo4jimport writes and reads the folders that `neo4j-admin database import` takes.
//
// As a frame.Sink, a [Folder] gets headers, compressed CSV parts, a script that runs the
// import and the consistency check, and Cypher for the constraints and indexes. Its rows
// must come through a spool, or from the store, so that the importer meets no duplicate id
// and no missing end.
//
// As a frame.Source it reads its own folders, and those that others have made for the importer.
package neo4jimport
