"""The graphferry package, and the transfer service through it."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import arrow_odbc
import pandas as pd
import pyarrow as pa
import pytest

import graphferry


def test_installs_with_pip(tmp_path):
    project = Path(__file__).parents[1]
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-build-isolation", "--no-deps", "--target", tmp_path]
    subprocess.run([*pip, project], check=True)
    check = "import graphferry; print(graphferry.__file__)"
    found = subprocess.run([sys.executable, "-c", check], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert (Path(found.stdout.strip()).parent / "py.typed").is_relative_to(tmp_path)
    assert (tmp_path / "graphferry" / "py.typed").exists()


def test_wants_the_password(served, monkeypatch):
    monkeypatch.delenv("XGT_PASSWORD", raising=False)
    for login in ({}, {"password": "wrong"}, {"token": served.password}):
        with pytest.raises(graphferry.DeniedError):
            graphferry.connect(served.address, **login)
    monkeypatch.setenv("XGT_PASSWORD", served.password)
    with graphferry.connect(served.address) as ferry:
        assert ferry.endpoints() == ["neo4j", "other", "sql"]


def test_inspect_plan_transfer_query(ferry, namespace, movies, capsys):
    assert {frame.name: frame.rows for frame in ferry.inspect("neo4j", edges="KNOWS")} == {"Person": 2, "KNOWS": 1}
    assert len(ferry.plan(source="neo4j", namespace=namespace).plan.frames) == 4
    assert namespace not in ferry.namespaces()

    report = ferry.transfer(source="neo4j", namespace=namespace)
    assert report.written == 5
    assert "Person: 2 written" in repr(report)
    assert "5/5" in capsys.readouterr().err
    table = ferry.query(
        "MATCH (p:Person {name: $name}) RETURN p.height AS height", {"name": "Ada"}, namespace=namespace
    )
    assert table.equals(pa.table({"height": [1.7]}))
    with pytest.raises(graphferry.ExistsError):
        ferry.transfer(source="neo4j", namespace=namespace)

    ferry.upload({"name": ["Bo"], "rank": [0.5]}, "Person", key="name", mode="update", namespace=namespace)
    ranks = ferry.query("MATCH (p:Person) RETURN p.rank AS rank ORDER BY p.name", namespace=namespace)
    assert ranks["rank"].to_pylist() == [None, 0.5]


def test_sync_reports_its_changes(ferry, namespace):
    ferry.upload({"id": [1, 2, 3], "name": ["Ada", "Bo", "Cy"]}, "Person", key="id", mode="sync", namespace=namespace)
    report = ferry.upload(
        {"id": [1, 2, 4, 5], "name": ["Ada", None, "Di", "Ed"]}, "Person", key="id", mode="sync", namespace=namespace
    )
    assert [(c.frame, c.added, c.changed, c.deleted, c.unchanged) for c in report.changes] == [("Person", 2, 1, 1, 1)]


def test_into_says_that_it_adds_rows(ferry):
    assert ferry.query("RETURN 1 AS x INTO ones__t").to_pylist() == [{"frame": "t", "rows": 1, "total_rows": 1}]
    with pytest.warns(UserWarning, match="added 1 row to the 1 that t had already"):
        assert ferry.query("RETURN 1 AS x INTO ones__t").to_pylist() == [{"frame": "t", "rows": 1, "total_rows": 2}]


def test_schema_and_rows_apart(ferry, namespace, movies):
    part = {"source": "neo4j", "vertices": "Movie", "rename": {"Movie": "Film"}, "namespace": namespace}
    ferry.transfer(**part, schema_only=True)
    assert [(frame.name, frame.rows) for frame in ferry.inspect(source_namespace=namespace)] == [("Film", 0)]
    assert ferry.transfer(**part, mode="append").written == 1
    query = "MATCH (m:Movie) RETURN m.title"
    assert ferry.translate(query, "neo4j", rename={"Movie": "Film"}) == query.replace("Movie", "Film")
    assert ferry.query(query, endpoint="neo4j").to_pydict() == {"m.title": ["Up"]}


def test_sql_there_and_back(ferry, namespace, postgres):
    prices = pa.table({"id": [1, 2], "price": [Decimal("0.10"), Decimal("12345678901234567.89")]})
    ferry.upload(prices, namespace, key="id", namespace=namespace)
    assert ferry.transfer(target="sql", source_namespace=namespace).written == 2
    ferry.transfer(source="sql", sql=f"SELECT * FROM {namespace}", as_vertices={"result": "id"}, namespace=namespace)
    back = ferry.query("MATCH (r:result) RETURN r.id AS id, r.price AS price ORDER BY id", namespace=namespace)
    assert back.to_pydict() == prices.to_pydict()


def test_rows_that_row_security_hides_must_be_accepted(ferry, namespace, postgres):
    # The view's owner is the login that the policy limits.
    script = """CREATE ROLE NAME; CREATE SCHEMA NAME; CREATE TABLE NAME.t AS SELECT generate_series(1, 3) AS id;
        ALTER TABLE NAME.t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON NAME.t USING (id = 1);
        GRANT SELECT ON NAME.t TO NAME;
        CREATE VIEW NAME.v AS SELECT id FROM NAME.t; ALTER VIEW NAME.v OWNER TO NAME"""
    arrow_odbc.read_arrow_batches_from_odbc(query=script.replace("NAME", namespace), connection_string=postgres)
    view = {"source": "sql", "source_namespace": namespace, "tables": "v", "namespace": namespace}
    with pytest.raises(graphferry.DeniedError, match="row security hides"):
        ferry.transfer(**view)
    assert ferry.transfer(**view, visible_only=True).written == 1


def test_callers_send_no_url_path_or_sql_for_a_store(ferry, served):
    for text in ("bolt://ada:secret@127.0.0.1:1", "serve.yaml", "@neo4j", "odbc:Driver=SQLite3", "../other"):
        with pytest.raises(graphferry.NotFoundError) as raised:
            ferry.transfer(target=text)
        assert text not in str(raised.value)
    assert "secret" not in str(ferry.jobs())
    ferry.transfer(target="other", mode="replace")
    for call in (
        lambda: ferry.query("SELECT 1", sql=True),
        lambda: ferry.query("SELECT 1", sql=True, endpoint="other"),
        lambda: ferry.transfer(target="other", sql="SELECT 1"),
        lambda: ferry.inspect(where={"Person": "true"}),
        lambda: ferry.plan(source="other", where={"Person": "true"}),
    ):
        with pytest.raises(graphferry.DeniedError, match="does not accept SQL"):
            call()
    with pytest.raises(graphferry.UsageError, match="served store"):
        ferry.transfer(source="neo4j", target="other")
    with pytest.raises(TypeError, match="vertexes"):
        ferry.transfer(source="neo4j", vertexes=["Person"])


def test_a_dataframe_arrives_exactly(ferry, namespace):
    at = pd.Timestamp("2024-07-01 12:00:00.123456789", tz="Europe/Paris")
    people = pd.DataFrame(
        {"score": [0.1, None], "team": pd.Categorical(["x", "y"]), "at": [at, None], "tags": [["a"], []]},
        index=pd.Index([2**53 + 1, 2], name="id"),
    )
    ferry.upload(people, "Person", key="id", namespace=namespace)
    knows = pd.DataFrame({"a": [2, 2], "b": [2**53 + 1, 2]}).iloc[[0]]
    ferry.upload(knows, "KNOWS", source=("Person", "a"), target=("Person", "b"), namespace=namespace)
    query = "MATCH (a)-[:KNOWS]->(b) RETURN b.id, b.score, b.team, toString(b.at), b.tags, a.score, a.tags"
    (row,) = ferry.query(query, namespace=namespace).to_pylist()
    assert list(row.values()) == [
        2**53 + 1,
        0.1,
        "x",
        "2024-07-01T12:00:00.123456789+02:00[Europe/Paris]",
        ["a"],
        None,
        [],
    ]


def test_large_and_empty_tables(ferry, namespace):
    table = pa.table({"n": pa.array(range(700_000))})
    assert ferry.upload(table, "large", namespace=namespace).written == 700_000
    assert ferry.query("MATCH (r:large) RETURN r.n AS n ORDER BY n", namespace=namespace).equals(table)
    ferry.upload(table.slice(0, 0), "empty", namespace=namespace)
    assert ferry.query("MATCH (r:empty) RETURN r.n AS n", namespace=namespace).equals(table.slice(0, 0))


def test_rejects(ferry, namespace, tmp_path):
    twice = {"id": [1, 1, 2], "name": ["Ada", "again", "Bo"]}
    with pytest.raises(graphferry.DataError, match="another row has the same key"):
        ferry.upload(twice, "Person", key="id", namespace=namespace)
    assert namespace not in ferry.namespaces()
    report = ferry.upload(twice, "Person", key="id", namespace=namespace, max_rejects=1)
    assert (report.written, report.rejected, report.rejects[0]["row"]) == (2, 1, {"id": 1, "name": "again"})
    file = tmp_path / "rejects.jsonl"
    ferry.upload(twice, "Person", key="id", namespace=namespace, mode="append", max_rejects="unlimited", rejects=file)
    assert sorted(json.loads(line)["row"]["name"] for line in file.read_text().splitlines()) == ["Ada", "Bo", "again"]


def test_parameters_and_hints(ferry):
    for value in (2**63 - 1, 1.0, float("inf"), "é'", None, [1], date(2020, 1, 2), [date(2020, 1, 2)]):
        (got,) = ferry.query("RETURN $v AS v", {"v": value})["v"].to_pylist()
        assert (got, type(got)) == (value, type(value))
    assert ferry.query("RETURN $m.a + $d.seconds AS v", {"m": {"a": 1}, "d": timedelta(seconds=2)})[
        "v"
    ].to_pylist() == [3]
    night = datetime(2020, 1, 1, 0, 30, tzinfo=ZoneInfo("Europe/Paris"))
    assert ferry.query("RETURN $t.hour AS v", {"t": night})["v"].to_pylist() == [0]
    with pytest.warns(graphferry.QueryHint, match="Nobody"):
        assert ferry.query("MATCH (n:Nobody) RETURN count(*) AS n")["n"].to_pylist() == [0]
    with pytest.raises(graphferry.UsageError, match="line 1"):
        ferry.query("MATCH (")


def test_a_cancelled_refresh_leaves_the_store_as_it_was(ferry, namespace, movies):
    ferry.transfer(source="neo4j", namespace=namespace)
    movies.run("UNWIND range(1, 2000) AS i CREATE (:Person {name: 'more'})")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(ferry.transfer, source="neo4j", namespace=namespace, mode="replace", max_rate=20)
        while not (running := [job for job in ferry.jobs() if job.state == "running"]):
            time.sleep(0.05)
        assert running[0].description == "@neo4j to the store"
        assert ferry.query("MATCH (p:Person) RETURN count(*) AS n", namespace=namespace)["n"].to_pylist() == [2]
        assert ferry.cancel(running[0].id).state == "cancelled"
        with pytest.raises(graphferry.CancelledError):
            slow.result()
    assert ferry.query("MATCH (p:Person) RETURN count(*) AS n", namespace=namespace)["n"].to_pylist() == [2]


def test_pandas_floats_go_into_integer_columns(ferry, namespace):
    people = pa.table({"id": [1, 2], "born": [1961, None], "height": [170, None], "day": [date(2025, 3, 14), None]})
    ferry.upload(people, "Person", key="id", namespace=namespace)
    query = "MATCH (p:Person) RETURN p.id AS id, p.born AS born, p.height AS height, p.day AS day ORDER BY id"
    edited = ferry.query(query, namespace=namespace).to_pandas(date_as_object=False)
    assert edited["born"].dtype == "float64"
    edited["height"] += 0.5
    ferry.upload(edited, "Person", key="id", mode="update", namespace=namespace)
    knows = pd.DataFrame({"a": [1.0], "b": [2.0]})
    ferry.upload(knows, "KNOWS", source=("Person", "a"), target=("Person", "b"), namespace=namespace)

    person, _ = ferry.inspect(source_namespace=namespace)
    assert [column.name for column in person.columns] == ["id", "born", "height", "day", "height_float"]
    query = "MATCH (p)-[:KNOWS]->() RETURN toString(p.born), toString(p.height), p.day"
    first = ferry.query(query, namespace=namespace)
    assert list(first.to_pylist()[0].values()) == ["1961", "170.5", date(2025, 3, 14)]
    with pytest.raises(graphferry.Error, match=r"1\.5 is not of type int"):
        ferry.upload({"id": [1.5]}, "Person", key="id", mode="append", namespace=namespace)
