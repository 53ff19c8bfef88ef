"""What a store with no server lets its program do."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from conftest import needed

import graphferry

KAFKA_MODEL = Path(__file__).parents[2] / "examples" / "kafka" / "model.yaml"


def names(ferry, **where):
    return ferry.query("MATCH (p:Person) RETURN p.name AS name ORDER BY name", **where)["name"].to_pylist()


@pytest.fixture
def mail(here):
    """A file, and a model that makes people of it."""
    (here / "mail.csv").write_text("sender,recipient\nada,bo\nbo,ada\nada,cy\n")
    people = {end: {"label": "Person", "key": {"name": end}} for end in ("sender", "recipient")}
    edges = [{"type": "WROTE", "from": "sender", "to": "recipient"}]
    (here / "mail.yaml").write_text(json.dumps({"inputs": [{"table": "mail", "vertices": people, "edges": edges}]}))


def test_neo4j_there_and_back(local, movies):
    assert len(local.plan(movies.uri).plan.frames) == 4
    assert local.copy(movies.uri).written == 5
    assert local.query("MATCH (m:Movie) RETURN m.title AS t", endpoint=movies.uri).to_pydict() == {"t": ["Up"]}
    assert local.analyze("degree", movies.uri, vertices="Person", write=True).report.written == 2
    assert movies.run("MATCH (n) RETURN n.degree ORDER BY n.name") == [[1], [1], [None]]
    assert local.analyze("degree", where={"Person": "born < 1970"}, write=True).report.written == 2
    movies.clear()
    local.copy(target=movies.uri)
    assert movies.run("MATCH (p:Person) RETURN p.degree ORDER BY p.name") == [[1], [None]]


@pytest.mark.usefixtures("mail")
def test_files_models_and_other_stores(local, here):
    local.copy("mail.csv", model=here / "mail.yaml")
    assert {frame.name: frame.rows for frame in local.inspect()} == {"Person": 3, "WROTE": 3}
    assert local.analyze("degree", Path("mail.csv"), model="mail.yaml").table["name"][0].as_py() == "ada"
    local.copy(target="parquet:out")
    local.copy("out", "other.duckdb")
    local.copy("other.duckdb", "./other.duckdb", namespace="again")
    assert names(local, endpoint="other.duckdb", namespace="again") == ["ada", "bo", "cy"]
    assert local.analyze("degree", "other.duckdb", write=True).report.written == 3
    with pytest.raises(graphferry.NotFoundError, match="no store at"):
        local.analyze("degree", "missing.duckdb", write=True)
    assert not (here / "missing.duckdb").exists()
    with pytest.raises(graphferry.NotFoundError, match="the model: open missing"):
        local.copy("mail.csv", model="missing.yaml")


@pytest.mark.usefixtures("mail")
def test_its_own_file_is_the_store(local, here):
    (here / "link.duckdb").symlink_to("graph.duckdb")
    local.copy("mail.csv", "link.duckdb", model="mail.yaml")
    local.copy("graph.duckdb", namespace="again")
    assert names(local) == names(local, namespace="again") == ["ada", "bo", "cy"]


def test_every_mode(local, here):
    for mode, rows, after in [
        ("create", "1,a", ["a"]),
        ("append", "2,b", ["a", "b"]),
        ("upsert", "2,c\n3,d", ["a", "c", "d"]),
        ("update", "1,e\n9,z", ["c", "d", "e"]),
        ("sync", "1,e\n4,f", ["e", "f"]),
        ("replace", "5,g", ["g"]),
    ]:
        (here / "Person.csv").write_text(f"id,name\n{rows}\n")
        local.copy("Person.csv", as_vertices={"Person": "id"}, mode=mode)
        assert names(local) == after, mode


def test_odbc(local, here):
    local.upload({"id": [1, 2]}, "numbers")
    local.copy(target="odbc:Driver=SQLite3;Database=numbers.db")
    with closing(sqlite3.connect(here / "numbers.db")) as database:
        assert database.execute("SELECT id FROM numbers ORDER BY id").fetchall() == [(1,), (2,)]


def test_topics_are_read_from_where_the_last_copy_ended(local):
    kafka = needed("KAFKA")
    assert local.copy(kafka, model=KAFKA_MODEL).written > 0
    assert local.copy(kafka, model=KAFKA_MODEL).written == 0
    assert local.query("MATCH (c:Company) RETURN count(*) AS n")["n"].to_pylist() == [2]
    for unfit in ({"mode": "replace"}, {"sample": 1}):
        with pytest.raises(graphferry.UsageError, match="cannot be used with a stream"):
            local.copy(kafka, model=KAFKA_MODEL, **unfit)


def test_a_stream_keeps_no_password_and_starts_only_when_asked(local):
    kafka = needed("KAFKA")
    with pytest.raises(graphferry.UsageError, match="cannot have a password"):
        local.create_stream("jobs", kafka.replace("://", "://ada:secret@"), KAFKA_MODEL)
    local.create_stream("jobs", kafka, KAFKA_MODEL)
    assert local.start_stream("jobs").state == "running"
    local.close()
    with graphferry.connect("graph.duckdb") as again:
        assert [(stream.state, stream.HasField("lag")) for stream in again.streams()] == [("stopped", False)]


def test_sql_and_dataframes(local):
    people = pd.DataFrame({"id": range(5000), "name": [f"p{n}" for n in range(5000)], "score": 0.5})
    local.upload(people, "Person", key="id")
    pd.testing.assert_frame_equal(local.query("FROM Person ORDER BY id", sql=True).to_pandas(), people)
    query = """SELECT $day AS day, 1.50 AS price, {'a': [id]} AS nested, 'x'::ENUM('x', 'y') AS word, MAP {'k': 1} AS m
        FROM Person ORDER BY id"""
    assert local.query(query, {"day": date(2025, 3, 14)}, sql=True).to_pylist()[-1] == {
        "day": date(2025, 3, 14),
        "price": Decimal("1.50"),
        "nested": {"a": [4999]},
        "word": "x",
        "m": [("k", 1)],
    }
    assert local.query("SELECT name FROM Person WHERE false", sql=True).to_pydict() == {"name": []}
    with pytest.raises(graphferry.Error, match="read-only"):
        local.query("DELETE FROM Person", sql=True)


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Paris", "-03:30", "+00:00"])
def test_timestamps_arrive_as_they_do_in_lists(local, zone):
    ticks = [0, 1, -1, -1000, -1001, 1999, None, 2**57 + 1, -(2**57) - 1]
    for unit in ("ns", "us"):
        kind = pa.timestamp(unit, zone)
        table = pa.table({"one": pa.array(ticks, kind), "list": pa.array([[t] for t in ticks], pa.list_(kind))})
        local.upload(table.slice(0, 7) if unit == "us" else table, unit)
        pairs = local.query(f"MATCH (r:{unit}) RETURN toString(r.one), toString(r.list[0])").to_pydict().values()
        one, listed = pairs
        assert (one, one.count(None)) == (listed, 1)


def test_it_follows_the_programs_folder_and_environment(here, monkeypatch):
    (here / "saved.yaml").write_text("people: ${FILE}\n")
    with graphferry.connect("graph.duckdb", endpoints="saved.yaml") as ferry:
        (here / "below").mkdir()
        os.chdir(here / "below")
        Path("people.csv").write_text("name\nAda\n")
        monkeypatch.setenv("FILE", "people.csv")
        monkeypatch.setenv("LARGE", "x" * 100_000)
        assert ferry.copy("@people").written == 1
        monkeypatch.delenv("FILE")
        with pytest.raises(graphferry.UsageError, match="not set"):
            ferry.inspect("@people")


def test_no_password_is_repeated(local, movies):
    url = movies.uri.replace("://", "://ada:secret@")
    said = [repr(local), repr(local.copy(url))]
    for call in (
        lambda: local.copy(url + "/nowhere", mode="replace"),
        lambda: local.copy("odbc:Driver=None;PWD=secret"),
        lambda: local.copy(url.replace("://", "x://")),
        lambda: local.copy(model=url),
        lambda: graphferry.connect(url),
    ):
        with pytest.raises(graphferry.Error) as raised:
            call()
        said.append(repr(raised.value))
    assert "secret" not in f"{said} {local.jobs()}"
    assert local.jobs()[0].description == movies.uri.replace("://", "://ada@") + " to the store"


@pytest.mark.usefixtures("mail")
def test_an_error_says_how_python_writes_its_flags(local):
    local.copy("mail.csv", model="mail.yaml")
    with pytest.raises(graphferry.UsageError, match="In Python, --from is start="):
        local.analyze("distances")
