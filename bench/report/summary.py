"""The report in the terminal: each target, and then one screen of results."""

from . import machine, views
from .headlines import Headlines
from .results import Run
from .tables import Table
from .targets import Part


def aligned(tables: list[Table]) -> list[str]:
    filled = [table for table in tables if table.rows]
    return [table.text(filled) for table in filled]


def details(parts: list[Part], run: Run) -> list[str]:
    judged = [*aligned([views.targets(part, run) for part in parts]),
              *aligned([views.floors(parts, run)]),
              *aligned([views.misses(parts, run)])]
    # A filter may have picked only cells that no other table would show.
    return judged or aligned([views.measurements(run.cells)])


def last_screen(parts: list[Part], run: Run,
                headlines: Headlines) -> list[str]:
    """The user's own traces, if there are any, take the headlines' place."""
    tables = (aligned([views.traces(run.own_traces, "invalcore.*")])
              or aligned([views.headline(g, run) for g in headlines.groups]))
    facts = machine.describe(run.context)
    closing = [views.RATIO_NOTE]
    if run.cells:
        closing.append(views.score(parts, run))
    if "Peers not installed" in facts:
        closing.append(f"Peers not installed: {facts['Peers not installed']}.")
    return [*tables, "\n".join(closing)]


def render(parts: list[Part], run: Run, headlines: Headlines) -> str:
    return "\n\n".join([*details(parts, run),
                        *last_screen(parts, run, headlines)])
