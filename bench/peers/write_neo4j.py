"""Writes all frames of an xGT to Neo4j with xgt_connector.

Usage: write_neo4j.py XGT_PORT NEO4J_URL
"""

import contextlib
import json
import logging
import sys
from urllib.parse import urlsplit

import xgt
from xgt_connector import Neo4jConnector, Neo4jDriver


def main(port: str, url: str) -> None:
    logging.disable(logging.CRITICAL)  # each row logs a deprecation
    address = urlsplit(url)
    with contextlib.redirect_stdout(sys.stderr):
        engine = xgt.Connection(port=int(port))
        driver = Neo4jDriver(host=address.hostname, bolt_port=address.port, protocol="bolt")
        Neo4jConnector(engine, driver).transfer_to_neo4j(["Person"], ["KNOWS"])
    print(json.dumps({"rows": sum(engine.get_frame(name).num_rows for name in ("Person", "KNOWS"))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
