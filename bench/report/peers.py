"""The second question: should I use this or a peer?"""

from . import units
from .contents import Row
from .document import Block, Heading, Loss, Paragraph, Table
from .results import BYTES, PAUSE, TIME, Cell, Measurement, Run

OURS = "invalcore"
POSTGRES = "postgres"
TRACES = "replay/"
NOISE = 1.05  # a rival must be ahead by this factor for a loss to be marked

HEADINGS = ["Work; entries", "Time", "vs loop", "vs PG 18", "vs peer",
            "Best peer", "Memory", "Longest pause"]
NOTE = ("Time is ours, for one operation, event or commit. A ratio says how "
        "many times faster we are than the plain loop, PostgreSQL 18's method "
        "and the fastest peer, which may be that method. Memory and pause are "
        "ours / that peer's. Losses are marked.")


def best_peer(row: Row, cell: Cell) -> str:
    peers = [name for name in cell.contenders
             if name not in (row.ours, row.loop) and not name.startswith(OURS)]
    return min(peers, default="",
               key=lambda name: cell.contenders[name].value(row.metric))


def ratio(row: Row, cell: Cell, rival: str) -> str:
    if rival not in cell.contenders:
        return ""
    ours, theirs = (cell.contenders[name].value(row.metric)
                    for name in (row.ours, rival))
    text = units.times(theirs / ours)
    return Loss(text) if ours > NOISE * theirs else text


def side_by_side(ours: Measurement, peer: Measurement | None,
                 metric: str) -> str:
    if metric not in ours.repeats:
        return ""
    text = units.quantity(ours.value(metric), metric)
    if peer is None or metric not in peer.repeats:
        return text
    text += f" / {units.quantity(peer.value(metric), metric)}"
    lost = ours.value(metric) > NOISE * peer.value(metric)
    return Loss(text) if lost else text


def figures(row: Row, cell: Cell) -> list[str]:
    ours, peer = cell.contenders[row.ours], best_peer(row, cell)
    return [units.duration(ours.value(row.metric)),
            *(ratio(row, cell, rival) for rival in (row.loop, POSTGRES, peer)),
            peer,
            *(side_by_side(ours, cell.contenders.get(peer), metric)
              for metric in (BYTES, PAUSE))]


def measured(rows: list[Row], run: Run) -> list[tuple[Row, Cell]]:
    return [(row, run.cells[row.cell]) for row in rows
            if row.cell in run.cells
            and row.ours in run.cells[row.cell].contenders]


def own_trace_rows(run: Run) -> list[Row]:
    return [Row(name, cell.removeprefix(TRACES), cell, ours=name)
            for cell in run.context.get("own_traces", []) if cell in run.cells
            for name in run.cells[cell].contenders if name.startswith(OURS)]


def answer(rows: list[Row], run: Run) -> list[Block]:
    """One table: recorded traces, each part's operations, the user's own."""
    own = own_trace_rows(run)
    groups: dict[str, list[list[str]]] = {"Recorded traces": []}
    for row, cell in measured(rows + own, run):
        group, work = row.part, row.work
        if row.cell.startswith(TRACES):
            group = "Your traces" if row in own else "Recorded traces"
            work = f"{row.part}: {row.work}"
        groups.setdefault(group, []).append([work, *figures(row, cell)])
    lines = [line for title, group in groups.items() if group
             for line in [[title], *group]]
    return [Heading(2, "Should I use this or a peer?"), Paragraph(NOTE),
            Table(HEADINGS, lines)] if lines else []


def headlines(rows: list[Row], run: Run) -> Table:
    return Table(
        ["Work", "vs the plain loop", "vs PostgreSQL 18", "vs the best peer"],
        [[f"{row.part}: {row.headline}",
          *(ratio(row, cell, rival)
            for rival in (row.loop, POSTGRES, best_peer(row, cell)))]
         for row, cell in measured(rows, run) if row.headline])


def every_measurement(run: Run) -> list[Block]:
    rows = []
    for cell in run.cells.values():
        rows.append([cell.name])
        rows += [[name, units.duration(found.value(TIME)),
                  f"±{found.spread():.0%}",
                  *(side_by_side(found, None, m) for m in (BYTES, PAUSE))]
                 for name, found in cell.contenders.items()]
    return [Heading(2, "Every measurement"), Table(
        ["Contender", "Time", "Spread", "Memory", "Longest pause"],
        rows)]
