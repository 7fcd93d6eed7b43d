"""Log-log plots of sweeps, as SVG."""

import io
import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import matplotlib  # type: ignore
from matplotlib import figure, ticker

from . import complexity, units
from .results import STEPS, TIME, Cell, Measurement, Run
from .targets import Plot

PANEL_WIDTH = 5.2  # inches, as are the next three
PANEL_HEIGHT = 2.9
MARGINS = {"left": 0.85, "right": 0.25, "top": 0.4, "bottom": 0.55}
LEGEND_LINE = 0.18
COLUMNS = 2

STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "invalcore",  # the same run gives the same file
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8c959f",
}
FIXED_COLOURS = {"invalcore": "#0550ae", "before": "#cf222e",
                 "postgres": "#e16f24"}
OUR_COLOURS = ["#1a9e5c", "#35a7e0", "#8250df", "#0f766e", "#7fa1f5"]
OTHER_COLOURS = ["#6e7781", "#bf8700", "#bf3989", "#8c564b", "#24292f",
                 "#9a9a1c", "#f08c8c"]
MARKERS = "osD^vP<>X"

Series = list[tuple[int, Measurement]]


@dataclass(frozen=True)
class Panel:
    """One metric of one sweep, with a line for each contender."""

    plot: Plot
    title: str
    metric: str
    lines: dict[str, Series]


def lines_of(cells: list[Cell], plot: Plot, metric: str) -> dict[str, Series]:
    lines = defaultdict(list)
    for cell in cells:
        for m in cell.measurements:
            if (cell.size and metric in m.repeats
                    and re.fullmatch(plot.contenders, m.contender)):
                lines[m.contender].append((cell.size, m))
    # Slowest first, so that the legend reads in the order of the lines.
    return dict(sorted(lines.items(), key=lambda line: (
        line[1][-1][0], -line[1][-1][1].value(metric))))


def panels_of(plot: Plot, run: Run) -> list[Panel]:
    families = defaultdict(list)
    for cell in run.matching(plot.cells):
        families[cell.family].append(cell)
    metrics = [TIME] if plot.counter is None else [plot.counter, TIME]
    return [Panel(plot, family, metric, lines)
            for family, cells in families.items() if len(cells) > 1
            for metric in metrics if (lines := lines_of(cells, plot, metric))]


def titled_panels(plots: list[Plot], run: Run) -> list[Panel]:
    """Plots of one sweep each, with the title over the first panel."""
    return [replace(panel, title="" if at else plot.title) for plot in plots
            for at, panel in enumerate(panels_of(plot, run))]


def styles_of(panels: list[Panel]) -> dict[str, dict[str, Any]]:
    """A contender looks the same in every panel. Ours have solid lines."""
    ours, others = itertools.cycle(OUR_COLOURS), itertools.cycle(OTHER_COLOURS)
    names = sorted({name for panel in panels for name in panel.lines})
    styles = {}
    for name, marker in zip(names, itertools.cycle(MARKERS)):
        is_ours = name.startswith("invalcore")
        styles[name] = {
            "color": FIXED_COLOURS.get(name) or next(ours if is_ours
                                                     else others),
            "linestyle": "-" if is_ours else "--",
            "linewidth": 1.9 if is_ours else 1.2,
            "marker": marker,
            # Hollow and on top, so that lines which coincide both show.
            "zorder": 2 if is_ours else 3,
            "fillstyle": "full" if is_ours else "none",
            "markersize": 3.5 if is_ours else 5.5}
    return styles


def legend_of(panel: Panel, name: str) -> str:
    """Only counted work is given a law: caches bend every curve of time."""
    label = panel.plot.labels.get(name, name)
    if panel.metric == TIME:
        return label
    points = [(n, m.value(panel.metric)) for n, m in panel.lines[name]]
    law = (complexity.fit(points) if any(value for _, value in points)
           else "none at all")
    return f"{label}: {law}" if law else label


def draw_line(axes: Any, label: str, series: Series, metric: str,
              style: dict[str, Any]) -> None:
    # A logarithmic axis has no place for 0.
    shown = [(n, m) for n, m in series if m.value(metric) > 0]
    sizes = [n for n, _ in shown]
    values = [m.value(metric) for _, m in shown]
    axes.plot(sizes, values, label=label, **style)
    axes.fill_between(sizes, [min(m.repeats[metric]) for _, m in shown],
                      [max(m.repeats[metric]) for _, m in shown],
                      color=style["color"], alpha=0.13, linewidth=0)


def label_axis(axis: Any, metric: str | None) -> None:
    """Ticks at powers of ten, and at 2 and 5 too if the range is narrow."""
    low, high = axis.get_view_interval()
    steps = (1, 2, 5) if high < 300 * low else (1,)
    if high < 4 * low:
        axis.set_major_locator(ticker.MaxNLocator(5))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=12))
    axis.set_minor_locator(ticker.NullLocator())
    spell = (units.duration if metric and units.is_duration(metric)
             else units.short_count)
    axis.set_major_formatter(lambda value, _: spell(float(value)))


def draw_panel(axes: Any, panel: Panel,
               styles: dict[str, dict[str, Any]]) -> None:
    axes.set(xscale="log", yscale="log", xlabel=panel.plot.x)
    for name, series in panel.lines.items():
        draw_line(axes, legend_of(panel, name), series, panel.metric,
                  styles[name])
    measure = units.metric_name(panel.metric)
    axes.set_ylabel(f"{measure} per {panel.plot.per}"
                    if panel.metric in (TIME, STEPS) else measure)
    axes.set_title(panel.title, loc="left", fontsize=10, fontweight="bold")
    axes.grid(color="#e6e9ed", linewidth=0.7)
    axes.set_axisbelow(True)
    label_axis(axes.xaxis, None)
    label_axis(axes.yaxis, panel.metric)
    below = -(MARGINS["bottom"] - 0.1) / (
        PANEL_HEIGHT - MARGINS["top"] - MARGINS["bottom"])
    axes.legend(loc="upper left", bbox_to_anchor=(0, below), frameon=False,
                fontsize=8.5, handlelength=2.6, labelspacing=0.4)


def render(panels: list[Panel]) -> str:
    """Lay the panels out in a grid, each with its legend beneath it."""
    columns = min(COLUMNS, len(panels))
    rows = -(-len(panels) // columns)
    row_height = PANEL_HEIGHT + LEGEND_LINE * max(len(p.lines) for p in panels)
    width, height = columns * PANEL_WIDTH, rows * row_height
    styles = styles_of(panels)
    output = io.StringIO()
    with matplotlib.rc_context(STYLE):
        sheet = figure.Figure(figsize=(width, height))
        for at, panel in enumerate(panels):
            row, column = divmod(at, columns)
            draw_panel(sheet.add_axes((
                (column * PANEL_WIDTH + MARGINS["left"]) / width,
                1 - (row * row_height + PANEL_HEIGHT - MARGINS["bottom"])
                / height,
                (PANEL_WIDTH - MARGINS["left"] - MARGINS["right"]) / width,
                (PANEL_HEIGHT - MARGINS["top"] - MARGINS["bottom"]) / height,
            )), panel, styles)
        sheet.savefig(output, format="svg", facecolor="white",
                      metadata={"Date": None, "Creator": None})
    return output.getvalue()
