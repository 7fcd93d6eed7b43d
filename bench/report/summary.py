"""The report as it ends a run in the terminal."""

from . import machine, views
from .headlines import Headlines
from .results import Run
from .targets import Part


def render(parts: list[Part], run: Run, headlines: Headlines) -> str:
    targets = [views.targets(part, run) for part in parts]
    # A filter may have picked only cells that no other table would show.
    untargeted = [] if any(table.rows for table in targets) else run.cells
    tables = [views.misses(parts, run),
              views.measurements(untargeted),
              views.traces(run.cells, headlines.contenders),
              views.traces(run.own_traces, "invalcore.*")]
    facts = machine.describe(run.context)
    closing = [views.RATIO_NOTE, views.score(parts, run)]
    if "Peers not installed" in facts:
        closing.append(f"Peers not installed: {facts['Peers not installed']}.")
    return "\n\n".join([*(table.text(targets) for table in targets
                          if table.rows),
                        *(table.text() for table in tables if table.rows),
                        "\n".join(closing)])
