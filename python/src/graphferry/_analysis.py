"""The arguments and the result of an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

from graphferry._requests import File, Names, Selection, listed, selection, text
from graphferry.v1 import transfer_pb2 as pb

Key = str | int | float | bool


class AnalysisOptions(Selection, total=False):
    """Each key is the flag of `graphferry analyze` that has its name, with `start` for --from."""

    namespace: str
    top: int
    show: Names
    direction: Literal["out", "in", "both"]
    weight: str
    start: Key | Sequence[Key] | Mapping[str, Key | Sequence[Key]]
    damping: float
    resolution: float
    samples: int
    seed: int
    parallel: int
    write: bool
    overwrite: bool
    write_as: Mapping[str, str]


@dataclass(frozen=True)
class Analysis:
    """What the algorithms give each vertex, and say of the whole graph."""

    table: pa.Table
    """A row for each vertex, best first: its label, its key, and a column for each result."""
    report: pb.AnalysisReport

    @property
    def figures(self) -> dict[str, dict[str, float]]:
        """The numbers of the summary by algorithm, as in `figures["louvain"]["modularity"]`."""
        return {summary.algorithm: dict(summary.figures) for summary in self.report.summaries}

    def to_pandas(self) -> Any:
        return self.table.to_pandas()

    def __repr__(self) -> str:
        report = self.report
        lines = [f"{report.vertices:,} vertices and {report.edges:,} edges"]
        lines += [f"  {summary.algorithm}: {summary.text}" for summary in report.summaries]
        if report.properties:
            lines.append(f"  Wrote {', '.join(report.properties)} to {report.written:,} vertices")
        return "\n".join([*lines, *(f"  {note}" for note in report.notes)])


def request(algorithms: Names, endpoint: File | None, given: AnalysisOptions) -> pb.AnalyzeRequest:
    if 0 in (given.get("damping"), given.get("resolution")):  # which the server would take for the default
        raise ValueError("damping and resolution must be above 0")
    selected = selection(given)
    selected.namespace = given.get("namespace", selected.namespace)
    start = given.get("start", ())
    by_property = start if isinstance(start, Mapping) else {"": start}
    starts = [pb.Start(property=name, value=key) for name, keys in by_property.items() for key in _texts(keys)]
    if "start" in given and not starts:
        raise ValueError("start is empty: name at least one vertex")
    return pb.AnalyzeRequest(
        endpoint=text(endpoint),
        selection=selected,
        algorithms=[name.strip() for names in listed(algorithms) for name in names.split(",")],
        top=given.get("top"),
        show=listed(given.get("show", ())),
        direction=given.get("direction"),
        weight=given.get("weight"),
        starts=starts,
        damping=given.get("damping"),
        resolution=given.get("resolution"),
        samples=given.get("samples"),
        seed=given.get("seed"),
        parallel=given.get("parallel"),
        write=given.get("write"),
        overwrite=given.get("overwrite"),
        write_as=given.get("write_as"),
    )


def _texts(keys: Key | Sequence[Key]) -> list[str]:
    """Writes values as the server prints them."""
    many = keys if isinstance(keys, Sequence) and not isinstance(keys, str) else [keys]
    return [str(key).lower() if isinstance(key, bool) else str(key) for key in many]
