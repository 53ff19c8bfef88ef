"""The life of the process behind a store with no server, and who can reach it."""

import os
import signal
import stat
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import graphferry

ENDLESS = "SELECT sum(hash(a.range + b.range)) FROM range(10000000) a, range(10000000) b"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def pid_of(client):
    return client._process._child.pid


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def count(client):
    return client.query("SELECT count(*) AS n FROM t", sql=True)["n"][0].as_py()


@contextmanager
def program(script):
    """Runs Python with the store open as `ferry`, in a process group of its own, as a notebook's kernel is."""
    start = "import graphferry, os, sys, threading, time\nferry = graphferry.connect('graph.duckdb')\n"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", start + script], text=True, process_group=0, **pipes) as python:
        try:
            yield python
        finally:
            python.kill()


def test_only_this_user_can_reach_it(local):
    folder = Path(local._process.socket).parent
    assert (stat.S_IMODE(folder.stat().st_mode), folder.stat().st_uid) == (0o700, os.getuid())
    process = Path(f"/proc/{pid_of(local)}")
    held = {str(file.readlink()) for file in (process / "fd").iterdir()}
    sockets = {name.removeprefix("socket:[").removesuffix("]") for name in held if name.startswith("socket:")}
    assert sockets
    assert sockets <= {line.split()[6] for line in (process / "net" / "unix").read_text().splitlines()}
    local.close()
    assert not folder.exists()
    assert not process.exists()
    with pytest.raises(ValueError, match="closed"):
        local.namespaces()


def test_clients_share_it_until_the_last_has_gone(here):
    first = graphferry.connect("graph.duckdb")
    first.upload({"n": [1]}, "t")
    second, pid = graphferry.connect(here / "graph.duckdb"), pid_of(first)
    with pytest.raises(graphferry.UsageError, match="other settings"):
        graphferry.connect("store:graph.duckdb", memory="1GB")
    first.close()
    assert count(second) == 1
    del second
    assert has_ended(pid)
    with graphferry.connect("graph.duckdb", memory="1GB", read_only=True) as reader:
        with pytest.raises(graphferry.DeniedError, match="reading only"):
            reader.upload({"n": [2]}, "t", mode="append")
        assert count(reader) == 1


def test_a_store_that_was_deleted_starts_afresh(local, here):
    local.upload({"n": [1]}, "t")
    (here / "graph.duckdb").unlink()
    with graphferry.connect("graph.duckdb") as fresh:
        assert fresh.inspect() == []
    with pytest.raises(graphferry.UnavailableError, match="deleted or replaced"):
        count(local)


def test_stores_in_memory_are_apart(here):
    with graphferry.connect(":memory:") as one, graphferry.connect(":memory:") as other:
        one.upload({"n": [1]}, "t")
        assert (count(one), other.inspect()) == (1, [])
    assert list(here.iterdir()) == []


def test_it_ends_when_python_is_killed_in_a_query_although_a_fork_lives_on(here):
    script = f"""
ferry.upload({{'n': [1]}}, 't', progress=False)
if not os.fork():
    sys.stdin.read()
    os._exit(0)
threading.Thread(target=lambda: ferry.query({ENDLESS!r}, sql=True)).start()
while ferry.jobs()[-1].state != 'running': time.sleep(0.01)
print(ferry._process._child.pid, ferry._process.socket)
"""
    with program(script) as python:
        pid, socket = python.stdout.readline().split()
        with pytest.raises(graphferry.ConflictError, match=rf"(?s)locked by .*\(PID {pid}\).*read_only=True"):
            graphferry.connect("graph.duckdb")
        python.kill()
        until(lambda: has_ended(pid))
    assert not Path(socket).parent.exists()
    with graphferry.connect("graph.duckdb") as again:
        assert count(again) == 1


def test_an_interrupt_cancels_the_call_and_nothing_else(here):
    (here / "t.csv").write_text("n\n" + "1\n" * 10_000)
    script = f"""
import signal
def interrupt():
    while ferry.jobs()[-1].state != 'running': pass  # with no pause, to come as early in the call as can be
    os.killpg(0, signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
ferry.upload({{'n': [1]}}, 't', progress=False)
for call in (lambda: ferry.query({ENDLESS!r}, sql=True), lambda: ferry.copy('t.csv', mode='append', max_rate=10)):
    try:
        threading.Thread(target=interrupt).start()
        call()
    except KeyboardInterrupt:
        while ferry.jobs()[-1].state == 'running': time.sleep(0.01)
        print(ferry.jobs()[-1].state)
ferry.copy('t.csv', mode='append')
print(ferry.query('FROM t', sql=True).num_rows, ferry._process._child.pid)
"""
    with program(script) as python:
        *said, pid = python.communicate(timeout=120)[0].split()
    assert (said, python.returncode) == (["cancelled", "cancelled", "10001"], 0)
    assert has_ended(pid)


def test_its_death_is_told_and_mended_by_connecting_again(local):
    local.upload({"n": [1]}, "t")
    os.kill(pid_of(local), signal.SIGKILL)
    os.waitid(os.P_PID, pid_of(local), os.WEXITED | os.WNOWAIT)
    with pytest.raises(graphferry.UnavailableError, match="killed by signal 9"):
        count(local)
    with graphferry.connect("graph.duckdb") as again:
        assert count(again) == 1
    assert not Path(local._process.socket).parent.exists()


def test_what_cannot_be_opened_says_why(here, monkeypatch):
    (here / "notes.duckdb").write_text("These are no rows.")
    for kind, words, store, options in [
        (graphferry.UsageError, "no DuckDB file", "notes.duckdb", {}),
        (graphferry.UsageError, "no folder", "nowhere/graph.duckdb", {}),
        (graphferry.NotFoundError, "no store at", "graph.duckdb", {"read_only": True}),
        (graphferry.UsageError, "at least 32MiB", "graph.duckdb", {"memory": "lots"}),
        (graphferry.Error, "logins.txt", "graph.duckdb", {"env_file": "logins.txt"}),
        (TypeError, "needs no login", "graph.duckdb", {"password": "secret"}),
        (TypeError, "address of a server", "store:4367", {"memory": "1GB"}),
    ]:
        with pytest.raises(kind, match=words):
            graphferry.connect(store, **options)
    monkeypatch.setenv("GRAPHFERRY_COMMAND", str(here / "nothing"))
    with pytest.raises(graphferry.UnavailableError, match="cannot run the graphferry command"):
        graphferry.connect("graph.duckdb")
    monkeypatch.delenv("GRAPHFERRY_COMMAND")
    monkeypatch.setenv("PATH", str(here))
    with pytest.raises(graphferry.NotFoundError, match="install the wheel"):
        graphferry.connect("graph.duckdb")
    assert not (here / "graph.duckdb").exists()
