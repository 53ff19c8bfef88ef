"""Has NetworkX or igraph read a GraphML file and write it again, and prints what it saw."""

import json
import sys
import warnings

import igraph
import networkx as nx

how, source, target = sys.argv[1:]
if how == "igraph":
    warnings.filterwarnings("ignore", "Could not add vertex ids")  # as it has them in a property already
    read = igraph.Graph.Read_GraphML(source)
    read.write_graphml(target)
    print(json.dumps({"nodes": read.vcount(), "edges": read.ecount(), "labels": read.vs["label"]}))
    sys.exit()

warnings.simplefilter("error")
graph = nx.read_graphml(source)
seen = {"nodes": dict(graph.nodes(data=True)), "edges": list(graph.edges(data=True))}
print(json.dumps(seen, sort_keys=True))
if how == "edit":
    graph.nodes["Person:1"].update(rank=0.5, labels=":Person:Star", born="unknown")
    graph.nodes["Person:2"]["id"] = 20
    graph.add_node("new", labels=":Person", id=4, name="Di")
    graph.add_node("Oslo", labels=":City")
    graph.add_edge("new", "Person:2", label="KNOWS")
    graph.add_edge("new", "Oslo", label="LIVES_IN")
elif how == "renumber":
    graph = nx.convert_node_labels_to_integers(graph)
nx.write_graphml_xml(graph, target)
