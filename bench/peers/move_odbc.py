"""Moves a table with arrow-odbc, at the batch size that xgt_connector gives it.

Usage: move_odbc.py read CONNECTION TABLE         throws the rows away
       move_odbc.py save CONNECTION TABLE FILE    keeps them in an Arrow file
       move_odbc.py write CONNECTION TABLE FILE   inserts that file's rows
"""

import json
import sys

import arrow_odbc
import pyarrow as pa

BATCH_SIZE = 10_000


def read(connection: str, table: str) -> arrow_odbc.BatchReader:
    return arrow_odbc.read_arrow_batches_from_odbc(
        query=f"SELECT * FROM {table}",
        connection_string=connection,
        batch_size=BATCH_SIZE,
    )


def discard(connection: str, table: str) -> int:
    return sum(batch.num_rows for batch in read(connection, table))


def save(connection: str, table: str, path: str) -> int:
    batches, rows = read(connection, table), 0
    with pa.ipc.new_file(path, batches.schema) as out:
        for batch in batches:
            out.write_batch(batch)
            rows += batch.num_rows
    return rows


def write(connection: str, table: str, path: str) -> int:
    rows = pa.ipc.open_file(pa.memory_map(path)).read_all()
    arrow_odbc.insert_into_table(
        reader=rows.to_reader(),
        chunk_size=BATCH_SIZE,
        table=table,
        connection_string=connection,
    )
    return int(rows.num_rows)


def main(action: str, connection: str, table: str, path: str = "") -> None:
    if action == "read":
        rows = discard(connection, table)
    else:
        rows = {"save": save, "write": write}[action](connection, table, path)
    print(json.dumps({"rows": rows}))


if __name__ == "__main__":
    main(*sys.argv[1:])
