"""A stream's definition, from keyword arguments."""

from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Literal, TypedDict

from graphferry._requests import check_keys
from graphferry.v1 import transfer_pb2 as pb


class StreamOptions(TypedDict, total=False):
    """The flags of `graphferry stream create`. `start` is its `--from`."""

    namespace: str
    start: str | datetime
    group: str
    dead_letter_topic: str
    max_rejects: int | Literal["unlimited"]
    batch_size: int
    batch_bytes: int
    batch_wait: timedelta
    max_rate: int


def definition(name: str, source: str, model: str | PathLike[str], options: StreamOptions) -> pb.StreamDefinition:
    check_keys(options, StreamOptions.__optional_keys__)
    start, limit = options.get("start"), options.get("max_rejects")
    named = isinstance(model, str) and model.startswith("@")
    return pb.StreamDefinition(
        name=name,
        source=source,
        model=str(model)[1:] if named else Path(model).name,
        model_text=None if named else Path(model).read_text(encoding="utf-8-sig"),
        namespace=options.get("namespace"),
        start=start.astimezone().isoformat() if isinstance(start, datetime) else start,
        group=options.get("group"),
        dead_letter_topic=options.get("dead_letter_topic"),
        max_rejects=-1 if limit == "unlimited" else limit,
        batch_size=options.get("batch_size"),
        batch_bytes=options.get("batch_bytes"),
        batch_wait=options.get("batch_wait"),
        max_rate=options.get("max_rate"),
    )
