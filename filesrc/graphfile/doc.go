// Package graphfile reads and writes the files that hold a whole graph.
//
// A [GraphML] file is a frame.Source and a frame.Sink. One that it has written reads back as the same frames. One
// from Gephi, yEd, NetworkX, igraph, TinkerPop or APOC gets a frame for each label and type, as a graph in Neo4j does.
// [OpenAPOC] reads the CSV and JSON that APOC exports in the same way.
//
// Every format gives its nodes and edges one at a time, as elements. A survey of them finds the frames and their types,
// and then each element is read once more, however many frames there are.
package graphfile
