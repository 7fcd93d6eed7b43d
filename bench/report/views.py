"""The report's tables, whichever format they end up in."""

import re
from collections import defaultdict

from . import units
from .headlines import Group, Row
from .results import TIME, Cell, Measurement, Run
from .tables import Table, without_repeats
from .targets import BEST_PEER, PEER_LIBRARIES, PEERS, Part, Target
from .verdicts import (Comparison, Verdict, compare, judge, losses, overall,
                       ratio)

ABSENT = "–"
TRACE_PREFIX = "replay/"

RATIO_NOTE = ("A ratio is the rival's figure divided by ours: above 1×, the "
              "library is ahead.")
PEER_NOTE = ("The best peer is whichever was fastest of PostgreSQL's own "
             "structures, Boost, Abseil, pb_ds, uthash, khash and GLib.")
TRACES_NOTE = ("Workloads recorded from PostgreSQL 18, against the loop that "
               "a mailing-list thread found slow (before) and our rendering "
               "of PostgreSQL 18's algorithm (postgres). Times are per event, "
               "or per commit for buffers.")
FLOORS_NOTE = ("These rivals do less work than we must, so they show how near "
               "we come to a floor and set no target.")
THREADS_NOTE = ("The threads timed a whole server, on their own hardware. We "
                "time the loop alone, without the work around it, so the two "
                "ratios show the same effect but are not comparable. Where "
                "PostgreSQL has the fix, a current server has nothing more to "
                "gain from it; some fixes also went into older majors.")
LOSSES_NOTE = ("Every cell in which the old loop, PostgreSQL's structure or a "
               "peer beat the library's defaults by more than 5%, whether or "
               "not a target covers it.")


def measured(measurement: Measurement | None, metric: str = TIME) -> str:
    """The median and its spread. An exact count has no spread."""
    if measurement is None or metric not in measurement.repeats:
        return ABSENT
    text = units.quantity(measurement.value(metric), metric)
    if units.is_duration(metric) or measurement.spread(metric) >= 0.005:
        return f"{text} ±{measurement.spread(metric):.0%}"
    return text


def figure_text(target: Target, figure: float | None) -> str:
    if figure is None:
        return ABSENT
    if target.against is None:
        return units.quantity(figure, target.metric)
    return units.times(figure)


def figure_of(comparison: Comparison) -> str:
    return figure_text(comparison.target, comparison.figure)


def figure_range(comparisons: list[Comparison]) -> str:
    figures = [c.figure for c in comparisons if c.figure is not None]
    ends = (figure_text(comparisons[0].target, end(figures, default=None))
            for end in (min, max))
    return " to ".join(dict.fromkeys(ends))


def goal(target: Target) -> str:
    if target.at_least is not None:
        return "≥ " + units.times(target.at_least)
    if target.at_most is not None:
        return "≤ " + units.quantity(target.at_most, target.metric)
    return ""


def judged(part: Part, run: Run) -> list[list[Comparison]]:
    """For each of the part's targets that ran, its cells."""
    return [found for target in part.targets if (found := judge(target, run))]


def score(parts: list[Part], run: Run) -> str:
    verdicts = [overall(found) for part in parts
                for found in judged(part, run)
                if goal(found[0].target)]
    if not verdicts:
        return "No target covers these cells."
    others = "".join(
        f", {verdicts.count(verdict)} {verdict.value.lower()}"
        for verdict in (Verdict.MISSED, Verdict.NOT_JUDGED)
        if verdict in verdicts)
    return (f"{verdicts.count(Verdict.MET)} of {len(verdicts)} targets "
            f"met{others}.")


def targets(part: Part, run: Run) -> Table:
    """A row for each target, over all of its cells."""
    rows = [[found[0].target.title, figure_range(found), goal(found[0].target),
             overall(found).value] for found in judged(part, run)
            if not found[0].target.floor]
    return Table([part.title, ">measured", ">target", "verdict"], rows)


def floors(parts: list[Part], run: Run) -> Table:
    rows = [[part.title, found[0].target.title, spared, figure_range(found)]
            for part in parts for found in judged(part, run)
            if (spared := found[0].target.floor)]
    return Table(["part", "floor", "the rival", ">measured"],
                 without_repeats(rows))


def library_of(peer: Measurement) -> str:
    return PEER_LIBRARIES.get(peer.contender.partition("-")[0], "PostgreSQL")


def headline_row(row: Row, run: Run) -> list[str]:
    postgres, best = (
        judge(Target(row.work, row.cells, row.ours, rivals, row.metric), run)
        for rivals in ("postgres", BEST_PEER))
    libraries = sorted({library_of(c.rival) for c in best if c.rival})
    return [row.work, row.part, figure_range(postgres),
            f"{figure_range(best)} ({', '.join(libraries)})"
            ] if libraries else []


def headline(group: Group, run: Run) -> Table:
    """The library against its peers, in a newcomer's words."""
    rows = [headline_row(row, run) for row in group.rows]
    return Table([group.title, "part", ">vs PostgreSQL 18", ">vs best peer"],
                 [row for row in rows if row])


def target_cells(comparisons: list[Comparison]) -> Table:
    """A row for each cell of some targets."""
    rows = [[c.target.title, c.cell.name, measured(c.ours, c.target.metric),
             c.rival.contender if c.rival else "",
             measured(c.rival, c.target.metric) if c.target.against else "",
             figure_of(c), goal(c.target), c.verdict.value]
            for c in comparisons]
    return Table(["target", "cell", ">ours", "best rival", ">theirs",
                  ">measured", ">target", "verdict"], without_repeats(rows))


def sweeps(comparisons: list[Comparison]) -> list[list[Comparison]]:
    by_family = defaultdict(list)
    for comparison in comparisons:
        by_family[comparison.cell.family].append(comparison)
    return list(by_family.values())


def sweep_row(sweep: list[Comparison]) -> list[str]:
    """The work, its sizes, the rival of its worst cell, and its figures."""
    worst = min(sweep, key=lambda comparison: comparison.figure or 0.0)
    sizes = ", ".join(units.short_count(c.cell.size) for c in sweep
                      if c.cell.size is not None)
    against = (worst.rival.contender if worst.rival
               else units.metric_name(worst.target.metric))
    return [worst.cell.family, sizes, against, figure_range(sweep)]


def misses(parts: list[Part], run: Run) -> Table:
    missed = [[c for c in found if c.verdict is Verdict.MISSED]
              for part in parts for found in judged(part, run)]
    rows = [[*sweep_row(sweep), goal(sweep[0].target)]
            for found in missed for sweep in sweeps(found)]
    return Table(["missed in", "at n", "against", ">measured", ">target"],
                 rows)


def trace_row(cell: Cell, ours: Measurement) -> list[str]:
    rivals = (cell.best(name) for name in ("before", "postgres", PEERS))
    return [cell.name.removeprefix(TRACE_PREFIX), ours.contender,
            units.duration(ours.value()),
            *(units.times(ratio(rival, ours)) if rival else ABSENT
              for rival in rivals)]


def traces(cells: list[Cell], contenders: str) -> Table:
    """Our `contenders` on each trace among `cells`."""
    rows = [trace_row(cell, ours)
            for cell in cells if cell.name.startswith(TRACE_PREFIX)
            for ours in cell.measurements
            if re.fullmatch(contenders, ours.contender)]
    return Table(["trace", "contender", ">time", ">vs before", ">vs postgres",
                  ">vs best peer"], without_repeats(rows))


def threads(parts: list[Part], run: Run) -> Table:
    by_thread = defaultdict(list)
    for entry in (entry for part in parts for entry in part.threads):
        target = Target(entry.effect, entry.cell, entry.fast, entry.slow,
                        entry.metric)
        if found := [compare(target, c) for c in run.matching(entry.cell)]:
            by_thread[entry.thread].append(
                [entry.thread, entry.effect, entry.published,
                 figure_range(found), entry.fixed_in or ABSENT])
    rows = [row for group in by_thread.values() for row in group]
    return Table(["thread", "effect", "published", ">here",
                  ">in PostgreSQL since"], without_repeats(rows))


def lost(run: Run) -> Table:
    return Table(["work", "at n", "lost to", ">ratio"],
                 [sweep_row(sweep) for sweep in sweeps(losses(run))])


def counter(cells: list[Cell], metric: str) -> Table:
    """One counter: ours in each cell that has it, beside the best other."""
    rows = []
    for cell in cells:
        other = cell.best("(?!invalcore).*", metric)
        rows += [[cell.name, ours.contender, measured(ours, metric),
                  other.contender if other else "", measured(other, metric)]
                 for ours in cell.measurements if metric in ours.repeats
                 and ours.contender.startswith("invalcore")]
    return Table(["cell", "contender", f">{units.metric_name(metric)}",
                  "best other", ">theirs"], without_repeats(rows))


def measurements(cells: list[Cell]) -> Table:
    """Everything, fastest first within each cell."""
    rows = []
    for cell in cells:
        ranked = sorted(cell.measurements, key=Measurement.value)
        rows += [[cell.name, m.contender, measured(m),
                  units.times(ratio(m, ranked[0])),
                  ", ".join(f"{units.metric_name(name)} {measured(m, name)}"
                            for name in m.counters)] for m in ranked]
    return Table(["cell", "contender", ">per operation", ">vs fastest",
                  "counted"], without_repeats(rows))
