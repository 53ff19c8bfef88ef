"""Has NetworkX read a GraphML file, and with a second path write it there.

Usage: graphml_networkx.py FILE [COPY]
It prints the count of nodes and edges, and the seconds that only the writing took, by the clock and of the CPU.
"""

import json
import sys
import time

import networkx


def rewrite(source: str, target: str | None = None) -> dict[str, float]:
    graph = networkx.read_graphml(source)
    clock, cpu = time.perf_counter(), time.process_time()
    if target:
        networkx.write_graphml(graph, target)
    rows = graph.number_of_nodes() + graph.number_of_edges()
    return {"rows": rows, "clock": time.perf_counter() - clock, "cpu": time.process_time() - cpu}


if __name__ == "__main__":
    print(json.dumps(rewrite(*sys.argv[1:])))
