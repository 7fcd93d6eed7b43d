"""A run's measurements, as read from Google Benchmark's JSON."""

import json
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import ReportError

Json = dict[str, Any]

TIME = "time"
STEPS = "steps"  # basic blocks, from the instrumented program
NANOSECONDS = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}
NOT_COUNTERS = {
    "family_index", "per_family_instance_index", "repetitions",
    "repetition_index", "threads", "iterations", "real_time", "cpu_time",
    "operations",
}
SIZE = re.compile(r"/n:(\d+)(?=/|$)")


@dataclass(frozen=True)
class Measurement:
    """One contender in one cell: each metric's value in each repeat."""

    contender: str
    repeats: dict[str, list[float]]

    def value(self, metric: str = TIME) -> float:
        """The median. Time is in nanoseconds per operation."""
        return statistics.median(self.repeats[metric])

    def spread(self, metric: str = TIME) -> float:
        """Half the range of the repeats, as a share of their median."""
        values, median = self.repeats[metric], self.value(metric)
        return (max(values) - min(values)) / 2 / median if median else 0.0

    @property
    def counters(self) -> list[str]:
        return sorted(set(self.repeats) - {TIME})


@dataclass(frozen=True)
class Cell:
    """One piece of work, done by several contenders."""

    name: str
    measurements: list[Measurement]

    @property
    def size(self) -> int | None:
        found = SIZE.search(self.name)
        return int(found[1]) if found else None

    @property
    def family(self) -> str:
        """What the cells of one sweep share: the name without the size."""
        return SIZE.sub("", self.name)

    def best(self, contenders: str, metric: str = TIME) -> Measurement | None:
        """The lowest in `metric` of the contenders that match a regex."""
        found = [m for m in self.measurements if metric in m.repeats
                 and re.fullmatch(contenders, m.contender)]
        return min(found, key=lambda m: m.value(metric)) if found else None


@dataclass(frozen=True)
class Run:
    context: Json
    cells: list[Cell]
    own_traces: list[Cell]  # from --trace or --limit; no target judges them

    def matching(self, cells: str) -> list[Cell]:
        return [c for c in self.cells if re.fullmatch(cells, c.name)]


def cell_of(case: str) -> str:
    return case.rpartition("/")[0]


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts n:200 before n:1000."""
    pieces = re.split(r"(\d+)", name)
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def metrics_of(repeat: Json) -> dict[str, float]:
    metrics = {name: float(value) for name, value in repeat.items()
               if type(value) in (int, float) and name not in NOT_COUNTERS}
    metrics[TIME] = (repeat["real_time"] * NANOSECONDS[repeat["time_unit"]]
                     / (repeat.get("operations") or 1))
    return metrics


def parse_run(document: Json) -> Run:
    """A case that failed in any repeat is left out: its time means nothing."""
    repeats = [r for r in document["benchmarks"]
               if r["run_type"] == "iteration"]
    failed = {r["run_name"] for r in repeats if r.get("error_occurred")}
    cases: dict[str, dict[str, list[float]]] = {}
    for repeat in repeats:
        if repeat["run_name"] not in failed:
            case = cases.setdefault(repeat["run_name"], defaultdict(list))
            for metric, value in metrics_of(repeat).items():
                case[metric].append(value)

    by_cell = defaultdict(list)
    for name in sorted(cases, key=natural_order):
        cell, _, contender = name.rpartition("/")
        by_cell[cell].append(Measurement(contender, dict(cases[name])))
    cells = [Cell(name, found) for name, found in by_cell.items()]

    context = dict(document["context"])
    context["failures"] = sorted(
        {*context.get("failures", []), *map(cell_of, failed)})
    own = context.get("own_traces", [])
    return Run(context, [c for c in cells if c.name not in own],
               [c for c in cells if c.name in own])


def load_run(path: Path) -> Run:
    try:
        return parse_run(json.loads(path.read_text(encoding="utf-8")))
    except (ValueError, KeyError, TypeError) as error:
        raise ReportError(f"{path}: not the results of a benchmark run "
                          f"({type(error).__name__}: {error})") from error
