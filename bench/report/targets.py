"""What to judge and draw: each part's targets.toml."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from . import ReportError
from .results import TIME, Json

Entry = TypeVar("Entry")

REGEX_KEYS = {"cells", "cell", "ours", "against", "slow", "fast", "contenders"}
NUMBER_KEYS = {"at_least", "at_most"}

# By the first word of a contender's name.
PEER_LIBRARIES = {"boost": "Boost", "absl": "Abseil", "pbds": "pb_ds",
                  "uthash": "uthash", "khash": "khash", "glib": "GLib"}
PEERS = f"({'|'.join(['postgres', *PEER_LIBRARIES])})(-.*)?"
BEST_PEER = "best-peer"  # stands for PEERS in a target's `against`


@dataclass(frozen=True)
class Target:
    """A ratio to reach or to show, or a ceiling on one of our counters."""

    title: str
    cells: str
    ours: str = "invalcore"
    against: str | None = None
    metric: str = TIME
    at_least: float | None = None
    at_most: float | None = None
    floor: str | None = None  # how the rival does less: "keeps no index"

    @property
    def rivals(self) -> str | None:
        return PEERS if self.against == BEST_PEER else self.against

    def __post_init__(self) -> None:
        if self.floor and (self.against is None or self.at_least is not None):
            raise ValueError(f"'{self.title}': a floor needs against, and "
                             "excludes at_least")
        if self.against is None and self.metric == TIME:
            raise ValueError(f"'{self.title}' needs against, or a metric")
        if self.against is None and self.at_least is not None:
            raise ValueError(f"'{self.title}': at_least needs against")
        if self.against is not None and self.at_most is not None:
            raise ValueError(f"'{self.title}': at_most excludes against")


@dataclass(frozen=True)
class Plot:
    title: str
    cells: str
    x: str = "n"
    per: str = "operation"
    counter: str | None = None  # drawn beside the time, and fitted to a law
    contenders: str = ".*"
    labels: dict[str, str] = field(default_factory=dict)  # for the legend


@dataclass(frozen=True)
class Thread:
    """A ratio published on a mailing list, and the cell that mirrors it."""

    thread: str
    effect: str
    published: str
    cell: str
    slow: str
    fast: str
    metric: str = TIME
    fixed_in: str | None = None  # the PostgreSQL that first had this fix


@dataclass(frozen=True)
class Part:
    name: str
    targets: list[Target]
    plots: list[Plot]
    threads: list[Thread]
    title: str
    summary: str

    def select(self, cells: list[str]) -> set[str]:
        """The cells under this part's name, and all of any work it names."""
        patterns = [re.escape(self.name) + "/.*",
                    *(target.cells for target in self.targets),
                    *(plot.cells for plot in self.plots),
                    *(thread.cell for thread in self.threads)]
        named = {work_of(cell) for cell in cells
                 if any(re.fullmatch(pattern, cell) for pattern in patterns)}
        return {cell for cell in cells if work_of(cell) in named}


def work_of(cell: str) -> str:
    """PART/WORK, thread/EFFECT or replay/TRACE, without variant or size."""
    return "/".join(cell.split("/")[:2])


def checked(table: Json) -> Json:
    for key, value in table.items():
        if key in NUMBER_KEYS:
            if type(value) not in (int, float):
                raise ValueError(f"{key} must be a number")
        elif key == "labels":
            checked(value)
        elif not isinstance(value, str):
            raise ValueError(f"{key} must be a string")
        elif key in REGEX_KEYS:
            re.compile(value)
    return table


def take(document: Json, key: str, kind: Callable[..., Entry]) -> list[Entry]:
    """Remove an array of tables from `document`, as objects of `kind`."""
    return [kind(**checked(table)) for table in document.pop(key, [])]


def load_toml(path: Path, build: Callable[[Json], Entry]) -> Entry:
    """`build` takes what it knows from the file. The rest is an error."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8"))
        built = build(document)
    except (ValueError, TypeError, AttributeError, re.error) as error:
        raise ReportError(f"{path}: {error}") from error
    if document:
        raise ReportError(f"{path}: unknown table '{min(document)}'")
    return built


def load_part(path: Path) -> Part:
    return load_toml(path, lambda document: Part(
        path.parent.name, take(document, "target", Target),
        take(document, "plot", Plot), take(document, "thread", Thread),
        **checked(document.pop("part", {}))))


def load_parts(folder: Path) -> list[Part]:
    return [load_part(path) for path in sorted(folder.glob("*/targets.toml"))]


def has_case(cases: list[str], cells: str, contenders: str) -> bool:
    return any(re.fullmatch(cells, cell) and re.fullmatch(contenders, name)
               for cell, _, name in (case.rpartition("/") for case in cases))


def unmatched(parts: list[Part], default_cases: list[str],
              full_cases: list[str]) -> list[str]:
    """Describe each entry that names no case, and so would vanish unseen.

    A target's rivals are exempt, as they may not be installed.
    """
    faults = []
    for part in parts:
        entries = [
            *((t.title, t.cells, t.ours, default_cases) for t in part.targets),
            *((p.title, p.cells, p.contenders, full_cases)
              for p in part.plots),
            *((t.effect, t.cell, contender, full_cases)
              for t in part.threads for contender in (t.slow, t.fast))]
        faults += [
            f"{part.name}/targets.toml: '{title}' matches no case: "
            f"{cells}/{names}"
            for title, cells, names, cases in entries
            if not has_case(cases, cells, names)]
    return faults
