"""The first question: does each thread's effect reproduce?"""

from . import plots, units
from .contents import Plot, Thread
from .document import Block, Facts, Heading, Paragraph, Picture, Table
from .results import Run

NOTE = ("The threads timed whole servers. These plots take the loop alone, so "
        "they show the same effect at another ratio. A step is one straight "
        "run of instructions, counted as the code runs.")


def rows_of(plot: Plot, run: Run) -> list[list[str]]:
    """Each line's growth, and its cost at the largest n."""
    cells = run.sweep(plot.cells)
    if not cells:
        return []
    largest, metric = cells[-1], plot.metrics[-1]
    costs = {name: largest.contenders[name].value(metric)
             for name in plot.lines if name in largest.contenders}
    loop_cost = costs.get(next(iter(plot.lines)))
    measure = f"{units.metric_name(metric)} per {plot.per}"
    return [[f"{plot.title}: {measure} at {largest.size:,} {plot.x}"],
            *([plot.lines[name], plots.growth(plot, run, name),
               units.quantity(cost, metric),
               units.times(loop_cost / cost) if loop_cost else ""]
              for name, cost in costs.items())]


def section(thread: Thread, run: Run) -> list[Block]:
    rows = [row for plot in thread.plots for row in rows_of(plot, run)]
    if not rows:
        return []
    swept = [plot for plot in thread.plots if len(run.sweep(plot.cells)) > 1]
    picture = [Picture(f"thread-{thread.year}.svg",
                       "; ".join(plot.title for plot in swept),
                       plots.render(swept, run))] if swept else []
    return [Heading(3, f"{thread.title} ({thread.year})"),
            Facts({"Reported": thread.reported, "The loop": thread.loop,
                   "PostgreSQL": thread.postgres, "Ours": thread.ours}),
            *picture, Table(["Method", "Growth", "Cost", "Gain"], rows)]


def answer(threads: list[Thread], run: Run) -> list[Block]:
    sections = [block for thread in threads for block in section(thread, run)]
    return [Heading(2, "Does each thread's effect reproduce?"),
            Paragraph(NOTE), *sections] if sections else []
