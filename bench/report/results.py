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
BYTES = "bytes"
PAUSE = "worst_ns"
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

    repeats: dict[str, list[float]]

    def value(self, metric: str = TIME) -> float:
        """The median. Time is in nanoseconds per operation."""
        return statistics.median(self.repeats[metric])

    def spread(self) -> float:
        """Half the times' interquartile range, as a share of their median."""
        times = sorted(self.repeats[TIME])
        quarter = len(times) // 4
        return (times[-1 - quarter] - times[quarter]) / 2 / self.value()


@dataclass(frozen=True)
class Cell:
    """One piece of work, done by several contenders."""

    name: str
    contenders: dict[str, Measurement]

    @property
    def size(self) -> int:
        found = SIZE.search(self.name)
        return int(found[1]) if found else 0


@dataclass(frozen=True)
class Run:
    context: Json
    cells: dict[str, Cell]

    def sweep(self, name: str) -> list[Cell]:
        """The cells NAME/n:N, from the smallest."""
        return [c for c in self.cells.values() if sweep_of(c.name) == name]


def sweep_of(name: str) -> str:
    """A cell's or a case's name, without the size."""
    return SIZE.sub("", name)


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

    cells: dict[str, Cell] = {}
    for name in sorted(cases, key=natural_order):
        cell, _, contender = name.rpartition("/")
        cells.setdefault(cell, Cell(cell, {})).contenders[contender] = (
            Measurement(dict(cases[name])))

    context = dict(document["context"])
    context["failures"] = sorted(
        {*context.get("failures", []), *map(cell_of, failed)})
    return Run(context, cells)


def load_run(path: Path) -> Run:
    try:
        return parse_run(json.loads(path.read_text(encoding="utf-8")))
    except (ValueError, KeyError, TypeError) as error:
        raise ReportError(f"{path}: not the results of a benchmark run "
                          f"({type(error).__name__}: {error})") from error
