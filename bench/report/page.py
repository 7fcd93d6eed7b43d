"""The report as one self-contained HTML page."""

import base64
import re
from html import escape
from pathlib import Path

from . import machine, plots, views
from .headlines import Headlines
from .results import Cell, Run
from .tables import Table
from .targets import Part

INTRODUCTION = (
    "libinvalcore replaces a database server's scans of everything with "
    "indexed structures. These microbenchmarks set it beside the loops that "
    "five PostgreSQL mailing-list threads found to be slow, renderings of "
    "PostgreSQL 18's own structures, and general-purpose libraries.")
METHOD = [
    "A cell is one piece of work at one size. Its contenders run in one "
    "process, in random order, built with the same flags and without "
    "link-time optimisation. Their answers are checked against each other or "
    "against a model.",
    "A figure is the median of the repeats, and ± is half their range. In a "
    "plot, the band spans the repeats and the library's lines are solid.",
    "A legend's growth law is fitted to counted work, and never to time. "
    "Steps are the basic blocks run in an instrumented build of the same "
    "code, which leaves out the optional peers.", views.PEER_NOTE]
SHOWN_COUNTERS = {"worst_ns": "The worst single operation",
                  "bytes_per_entry": "Memory"}

Section = tuple[str, str]  # title, HTML


def paragraph(text: str, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    marked_up = re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
    return f"<p{attribute}>{marked_up}</p>\n"


def table(content: Table, title: str = "", note: str = "") -> str:
    """Nothing at all, if there are no rows."""
    if not content.rows:
        return ""
    return ((f"<h3>{escape(title)}</h3>\n" if title else "")
            + (paragraph(note) if note else "") + content.html() + "\n")


def folded(summary: str, content: Table) -> str:
    if not content.rows:
        return ""
    return (f"<details><summary>{escape(summary)}</summary>\n"
            f"{content.html()}</details>\n")


def picture(title: str, panels: list[plots.Panel]) -> str:
    if not panels:
        return ""
    encoded = base64.b64encode(plots.render(panels).encode()).decode()
    return (f'<h3>{escape(title)}</h3>\n<img alt="{escape(title)}" '
            f'src="data:image/svg+xml;base64,{encoded}">\n')


def part_section(part: Part, cells: list[Cell], run: Run) -> str:
    if not cells:
        return ""
    comparisons = [c for found in views.judged(part, run) for c in found]
    return "".join([
        paragraph(part.summary),
        table(views.targets(part, run)),
        folded("The targets, cell by cell", views.target_cells(comparisons)),
        *(picture(plot.title, plots.panels_of(plot, run))
          for plot in part.plots),
        *(table(views.counter(cells, metric), title)
          for metric, title in SHOWN_COUNTERS.items()),
        folded("Every measurement", views.measurements(cells))])


def sections(parts: list[Part], run: Run,
             headlines: Headlines) -> list[Section]:
    names = [cell.name for cell in run.cells]
    chosen = [(part, part.select(names)) for part in parts]
    claimed = {name for _, own in chosen for name in own}
    return [
        ("Your traces", table(views.traces(run.own_traces, "invalcore.*"))
         + table(views.measurements(run.own_traces))),
        ("Against its peers", "".join(table(views.headline(group, run))
                                      for group in headlines.groups)),
        ("Traces", table(views.traces(run.cells, headlines.contenders),
                         note=views.TRACES_NOTE)),
        ("The threads",
         picture("How the cost grows",
                 plots.titled_panels(headlines.panels, run))
         + table(views.threads(parts, run), "Their ratios and ours",
                 views.THREADS_NOTE)),
        *((part.title, part_section(
            part, [cell for cell in run.cells if cell.name in own], run))
          for part, own in chosen),
        ("Other cells", folded("Every measurement", views.measurements(
            [cell for cell in run.cells if cell.name not in claimed]))),
        ("Losses", table(views.misses(parts, run), "Missed targets")
         + table(views.floors(parts, run), "Floors", views.FLOORS_NOTE)
         + table(views.lost(run), "Where a rival is faster",
                 views.LOSSES_NOTE)),
        ("Method", "".join(map(paragraph, METHOD)))]


def opening(parts: list[Part], run: Run) -> str:
    failures = ", ".join(run.context["failures"])
    facts = "".join(f"<dt>{escape(label)}</dt><dd>{escape(text)}</dd>\n"
                    for label, text in machine.describe(run.context).items())
    return "".join([
        paragraph(f"{INTRODUCTION} {views.RATIO_NOTE}"),
        paragraph(f"This run FAILED, in {failures}.", "failure")
        if failures else "",
        paragraph(views.score(parts, run), "score"),
        f"<dl>\n{facts}</dl>\n"])


def render(parts: list[Part], run: Run, headlines: Headlines) -> str:
    shown = [(escape(title), body)
             for title, body in sections(parts, run, headlines) if body]
    links = " ".join(f'<a href="#section-{at}">{title}</a>'
                     for at, (title, _) in enumerate(shown))
    body = "".join(f'<h2 id="section-{at}">{title}</h2>\n{body}'
                   for at, (title, body) in enumerate(shown))
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>libinvalcore benchmarks</title>
<style>
{style}</style>
</head>
<body>
<h1>libinvalcore benchmarks</h1>
{opening(parts, run)}<nav>{links}</nav>
{body}</body>
</html>
"""
