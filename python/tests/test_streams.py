import subprocess
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from conftest import needed

import graphferry

MODEL = Path(__file__).parents[2] / "examples" / "kafka" / "model.yaml"


def test_a_stream_from_creation_to_its_drop(start):
    server = start({"endpoints": {"kafka": needed("KAFKA")}, "models": {"jobs": str(MODEL)}})
    with server.ferry() as ferry:
        preview = ferry.preview_stream("jobs", "kafka", MODEL, sample=1)
        assert (preview.lag, len(preview.messages), ferry.streams()) == (9, 3, [])
        assert ferry.preview_stream("jobs", "kafka", "@jobs", start=datetime.now()).lag == 0

        with pytest.raises(graphferry.NotFoundError, match="named in its configuration"):
            ferry.create_stream("jobs", needed("KAFKA"), MODEL)
        assert ferry.create_stream("jobs", "kafka", MODEL, batch_wait=timedelta(milliseconds=10)).state == "stopped"
        with pytest.raises(graphferry.ExistsError):
            ferry.create_stream("jobs", "kafka", "@jobs")
        assert ferry.start_stream("jobs").state == "running"
        deadline = time.monotonic() + 60
        while ferry.streams("jobs")[0].messages < 9 and time.monotonic() < deadline:
            time.sleep(0.05)
        works = ferry.query("MATCH (p:Profile {age: 34})-[:WORKS_AT]->(c) RETURN p.name AS person, c.name AS company")
        assert works.to_pylist() == [{"person": 'O\'Neil "Jr"', "company": "Example & Sons"}]

        assert [(s.state, s.lag, s.messages) for s in ferry.stop_all_streams()] == [("stopped", 0, 9)]
        assert [s.state for s in ferry.start_all_streams()] == ["running"]
        assert ferry.stop_stream("jobs").messages == 9
        with pytest.raises(graphferry.UsageError, match="create a stream"):
            ferry.transfer(source="kafka", model="jobs", mode="append")
        ferry.drop_stream("jobs")
        with pytest.raises(graphferry.NotFoundError):
            ferry.streams("jobs")


def test_a_stream_of_a_database(start):
    url, example = needed("FOLLOWED"), MODEL.parents[1] / "current"

    def psql(*args):
        return subprocess.run(["psql", "-qAt", url, *args], check=True, capture_output=True, text=True).stdout.strip()

    def wait_for_cities(*names):
        deadline = time.monotonic() + 120
        while ferry.streams("shop")[0].state != "running" or cities() != list(names):
            assert time.monotonic() < deadline, ferry.streams("shop")
            time.sleep(0.05)

    def cities():
        return ferry.query("MATCH (c:City) RETURN c.name AS name ORDER BY name")["name"].to_pylist()

    psql("-f", example / "shop.sql")
    with start({"endpoints": {"db": url}}).ferry() as ferry:
        assert "replication slot" in ferry.preview_stream("shop", "db", example / "model.yaml").plan.notes[-1]
        ferry.create_stream("shop", "db", example / "model.yaml")
        ferry.start_stream("shop")
        wait_for_cities("Kyoto", "Oslo")
        psql("-c", "UPDATE customer SET city = 'Oslo'")
        wait_for_cities("Oslo")
        assert ferry.streams("shop")[0].HasField("lag")
        assert "of log for shop" in ferry.stop_stream("shop").notes[-1]
        ferry.drop_stream("shop")
        assert psql("-c", "SELECT count(*) FROM pg_replication_slots") == "0"
