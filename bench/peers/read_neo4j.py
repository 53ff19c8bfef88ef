"""Reads all of a Neo4j with xgt_connector, and throws the rows away.

Usage: read_neo4j.py URL [BATCH_SIZE]
"""

import contextlib
import json
import logging
import sys
from typing import Any
from urllib.parse import urlsplit

from xgt_connector import Neo4jConnector, Neo4jDriver


class RowCounter:
    """Stands where xGT would: as the connection, its Flight client and each upload."""

    def __init__(self) -> None:
        self.rows = 0
        self.arrow_conn = self

    def get_default_namespace(self) -> str:
        return "bench"

    def do_put(self, *_: Any) -> tuple["RowCounter", None]:
        return self, None

    def write(self, batch: Any) -> None:
        self.rows += batch.num_rows

    def close(self) -> None:
        pass


def main(url: str, batch_size: str | None = None) -> None:
    logging.disable(logging.CRITICAL)  # each batch logs a deprecation
    address, counter = urlsplit(url), RowCounter()
    options = {"batch_size": int(batch_size)} if batch_size else {}
    with contextlib.redirect_stdout(sys.stderr):
        driver = Neo4jDriver(host=address.hostname, bolt_port=address.port, protocol="bolt")
        connector = Neo4jConnector(counter, driver, **options)
        connector.copy_data_to_xgt(connector.get_xgt_schemas())
    print(json.dumps({"rows": counter.rows}))


if __name__ == "__main__":
    main(*sys.argv[1:])
