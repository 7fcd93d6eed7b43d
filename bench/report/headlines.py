"""What the summaries put first: bench/headlines.toml."""

from dataclasses import dataclass
from pathlib import Path

from .results import TIME, Json
from .targets import Part, Plot, checked, has_case, load_toml, take


@dataclass(frozen=True)
class Row:
    """Some work, on which we are set beside PostgreSQL and the best peer."""

    work: str
    part: str
    cells: str
    ours: str = "invalcore"
    metric: str = TIME


@dataclass(frozen=True)
class Group:
    rows: list[Row]
    title: str


@dataclass(frozen=True)
class Headlines:
    groups: list[Group]
    panels: list[Plot]  # of the published plot
    order: list[str]  # of the parts; any others follow
    contenders: str  # ours, in the table of traces

    def arranged(self, parts: list[Part]) -> list[Part]:
        places = {name: at for at, name in enumerate(self.order)}
        return sorted(parts, key=lambda p: places.get(p.name, len(places)))

    def unmatched(self, cases: list[str]) -> list[str]:
        """Describe each row or line that names no case."""
        entries = [
            *((row.work, row.cells, contender) for group in self.groups
              for row in group.rows for contender in (row.ours, "postgres")),
            *((plot.title, plot.cells, contender) for plot in self.panels
              for contender in (plot.contenders, *plot.labels))]
        return [f"headlines.toml: '{title}' matches no case: {cells}/{names}"
                for title, cells, names in entries
                if not has_case(cases, cells, names)]


def group_of(table: Json) -> Group:
    return Group(take(table, "row", Row), **checked(table))


def load_headlines(path: Path) -> Headlines:
    return load_toml(path, lambda document: Headlines(
        [group_of(table) for table in document.pop("group", [])],
        take(document, "panel", Plot), document.pop("order", []),
        **checked(document.pop("traces", {}))))
