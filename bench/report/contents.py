"""What the report shows: bench/threads.toml and bench/peers.toml."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from . import ReportError
from .results import TIME, Json, cell_of, sweep_of

Loaded = TypeVar("Loaded")


@dataclass(frozen=True)
class Plot:
    """A sweep over n."""

    title: str
    parts: list[str]  # the filters that choose it
    cells: str  # their name, without /n:N
    x: str  # what n counts
    per: str  # what one operation is
    metrics: list[str]  # a panel each; the first gives growth, the last cost
    lines: dict[str, str]  # a label for each contender, the loop's first


@dataclass(frozen=True)
class Thread:
    year: int
    title: str
    reported: str
    loop: str
    postgres: str
    ours: str
    plots: list[Plot]


@dataclass(frozen=True)
class Row:
    """One cell, in which every contender but ours and the loop is a peer."""

    part: str
    work: str
    cell: str
    ours: str = "invalcore"
    loop: str = "before"
    metric: str = TIME
    headline: str = ""  # if given, the README has the row under this name


@dataclass(frozen=True)
class Contents:
    threads: list[Thread]
    rows: list[Row]

    @property
    def plots(self) -> list[Plot]:
        return [plot for thread in self.threads for plot in thread.plots]

    @property
    def parts(self) -> list[str]:
        return list(dict.fromkeys(row.part for row in self.rows))

    def sweeps_of(self, part: str) -> set[str]:
        return ({sweep_of(row.cell) for row in self.rows if row.part == part}
                | {plot.cells for plot in self.plots if part in plot.parts})

    def check(self, cases: list[str]) -> None:
        """Refuse what is shown but never run, and the other way round."""
        cells = set(map(cell_of, cases))
        lines = set(map(sweep_of, cases))
        plotted = {plot.cells for plot in self.plots}
        mismatches = [
            *(f"peers.toml: there is no case {row.cell}/{row.ours}"
              for row in self.rows if f"{row.cell}/{row.ours}" not in cases),
            *(f"threads.toml: there is no case {plot.cells}/n:N/{name}"
              for plot in self.plots for name in plot.lines
              if f"{plot.cells}/{name}" not in lines),
            *(f"neither peers.toml nor threads.toml shows {cell}"
              for cell in sorted(cells - {row.cell for row in self.rows})
              if sweep_of(cell) not in plotted)]
        if mismatches:
            raise ReportError("\n".join(mismatches))


def load(path: Path, convert: Callable[[Json], Loaded]) -> Loaded:
    try:
        return convert(tomllib.loads(path.read_text(encoding="utf-8")))
    except (ValueError, KeyError, TypeError) as error:
        raise ReportError(f"{path}: {error}") from error


def threads_in(document: Json) -> list[Thread]:
    return [Thread(plots=[Plot(**plot) for plot in thread.pop("plot")],
                   **thread) for thread in document["thread"]]


def rows_in(document: Json) -> list[Row]:
    return [Row(part, **row) for part in document for row in document[part]]


def load_contents(folder: Path) -> Contents:
    return Contents(load(folder / "threads.toml", threads_in),
                    load(folder / "peers.toml", rows_in))
