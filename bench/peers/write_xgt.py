"""Copies all of a Neo4j to an xGT with xgt_connector.

Usage: write_xgt.py NEO4J_URL XGT_ADDRESS NAMESPACE BATCH_SIZE
"""

import contextlib
import json
import logging
import sys
from urllib.parse import urlsplit

import xgt
from xgt_connector import Neo4jConnector, Neo4jDriver


def main(url: str, address: str, namespace: str, batch_size: str) -> None:
    logging.disable(logging.CRITICAL)  # each batch logs a deprecation
    neo4j, server = urlsplit(url), urlsplit(f"//{address}")
    conn = xgt.Connection(server.hostname, server.port)
    conn.create_namespace(namespace)
    conn.set_default_namespace(namespace)
    with contextlib.redirect_stdout(sys.stderr):
        driver = Neo4jDriver(host=neo4j.hostname, bolt_port=neo4j.port, protocol="bolt")
        Neo4jConnector(conn, driver, batch_size=int(batch_size)).transfer_to_xgt()
    print(json.dumps({"rows": sum(frame.num_rows for frame in conn.get_frames(namespace=namespace))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
