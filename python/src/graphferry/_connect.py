"""Opens a store, or connects to a server."""

import base64
import ipaddress
import os
import re
from pathlib import Path
from typing import TypedDict, Unpack
from urllib.parse import urlsplit

import grpc

from graphferry._client import Client
from graphferry._errors import UnavailableError, UsageError
from graphferry._process import Process
from graphferry._requests import File, check_keys

_CHANNEL_OPTIONS = [("grpc.max_receive_message_length", -1)]
_MEMORY = ":memory:"


class StoreOptions(TypedDict, total=False):
    """How a store is opened. All but `read_only` are the command's flags of those names."""

    read_only: bool
    memory: int | str
    max_spill: int | str
    temp_dir: File
    env_file: File
    endpoints: File
    stall_limit: str


def connect(
    address: File = "127.0.0.1:4367",
    *,
    user: str = "",
    password: str | None = None,
    password_file: File | None = None,
    token: str | None = None,
    tls: bool | None = None,
    ca: File | None = None,
    cert: File | None = None,
    key: File | None = None,
    **options: Unpack[StoreOptions],
) -> Client:
    """Opens a store such as "graph.duckdb", or connects to `graphferry serve` at host:port.

    A store needs no server and no login, and is created if it is not there. ":memory:" is one that is not kept.

    For a server, with no login given, it is that of XGT_TOKEN or XGT_PASSWORD. TLS is used for any
    host but this machine, and whenever `ca` or `cert` is given.
    """
    check_keys(options, StoreOptions.__optional_keys__)
    text = os.fspath(address)
    if "://" in text:  # which is not repeated, as it may have a password
        raise UsageError('connect takes a store or host:port. For a URL, call connect("graph.duckdb").copy(url)')
    if not isinstance(address, str) or _is_store(text):
        if any((user, password, password_file, token, tls, ca, cert, key)):
            raise TypeError("a store needs no login: give a database's login in its URL, the environment or env_file=")
        return _open(text.removeprefix("store:"), options)
    if options:
        raise TypeError(f"{next(iter(options))} is for a store's file, and {text} is the address of a server")

    if password_file is not None:
        password = Path(password_file).read_text(encoding="utf-8").strip()
    if password is None and token is None and cert is None:
        password, token = os.environ.get("XGT_PASSWORD"), os.environ.get("XGT_TOKEN")
    login = []
    if token:
        login = [("authorization", f"Bearer {token}")]
    elif password:
        login = [("authorization", "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode())]

    where = urlsplit(f"//{text}")
    target = text if where.port else f"{text}:4367"
    if tls or (tls is None and (ca or cert or not _is_loopback(where.hostname))):
        roots, private, chain = (None if path is None else Path(path).read_bytes() for path in (ca, key, cert))
        channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(roots, private, chain), _CHANNEL_OPTIONS)
    else:
        channel = grpc.insecure_channel(target, _CHANNEL_OPTIONS)
    try:
        return _checked(Client(channel, login))
    except UnavailableError as error:
        error.add_note('To open a store with no server, give its file, as in connect("graph.duckdb").')
        raise


def _is_store(text: str) -> bool:
    prefixed = text.startswith("store:") and not re.fullmatch(r"store:\d+", text)  # which is a host and its port
    return prefixed or text == _MEMORY or "/" in text or text.lower().endswith(".duckdb")


def _open(text: str, options: StoreOptions) -> Client:
    path = None if text == _MEMORY else _absolute(text)
    if path and not path.parent.is_dir():
        raise UsageError(f"there is no folder {path.parent} to hold the store")
    flags = {
        name.replace("_", "-"): _absolute(str(value)) if name in ("temp_dir", "env_file", "endpoints") else value
        for name, value in options.items()
        if value
    }
    process = Process.acquire(path, flags)
    # The one connection lasts, however long a notebook is idle.
    settings = [("grpc.client_idle_timeout_ms", 2**31 - 1), ("grpc.default_authority", "localhost")]
    channel = grpc.insecure_channel(f"unix:{process.socket}", [*_CHANNEL_OPTIONS, *settings])
    return _checked(Client(channel, (), process))


def _absolute(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _checked(client: Client) -> Client:
    try:
        client.endpoints()
    except BaseException:
        client.close()
        raise
    return client


def _is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
