"""Log-log plots of sweeps, as SVG."""

import io
import itertools
import re
from typing import Any

import matplotlib  # type: ignore
from matplotlib import figure, ticker

from . import complexity, units
from .contents import Plot
from .results import Measurement, Run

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
OUR_COLOURS = ["#0550ae", "#1a9e5c", "#8250df"]
OTHER_COLOURS = ["#cf222e", "#e16f24", "#6e7781"]
MARKERS = "osD^v"

Series = list[tuple[int, Measurement]]


def series_of(plot: Plot, run: Run, name: str, metric: str) -> Series:
    """Leaves out 0, for which a logarithmic axis has no place."""
    found = [(cell.size, cell.contenders[name])
             for cell in run.sweep(plot.cells) if name in cell.contenders]
    return [(n, m) for n, m in found
            if metric in m.repeats and m.value(metric) > 0]


def growth(plot: Plot, run: Run, name: str) -> str:
    """Only counted work is given a law: caches bend every curve of time."""
    metric = plot.metrics[0]
    points = [(n, m.value(metric))
              for n, m in series_of(plot, run, name, metric)]
    if len(points) < complexity.FEWEST_POINTS:
        return ""
    return (complexity.exponent(points) if units.is_duration(metric)
            else complexity.fit(points))


def styles_of(plot: Plot) -> dict[str, dict[str, Any]]:
    """Ours are solid. The rest are hollow and on top, so that both show."""
    ours, others = itertools.cycle(OUR_COLOURS), itertools.cycle(OTHER_COLOURS)
    return {
        name: {"color": next(others), "marker": marker, "linestyle": "--",
               "linewidth": 1.2, "fillstyle": "none", "zorder": 3}
        if at == 0 or name.startswith("postgres") else
        {"color": next(ours), "marker": marker, "linewidth": 1.9,
         "markersize": 3.5}
        for at, (name, marker)
        in enumerate(zip(plot.lines, itertools.cycle(MARKERS)))}


def draw_line(axes: Any, label: str, series: Series, metric: str,
              style: dict[str, Any]) -> None:
    """The medians, in a band that spans the repeats."""
    sizes = [n for n, _ in series]
    axes.plot(sizes, [m.value(metric) for _, m in series], label=label,
              **style)
    axes.fill_between(sizes, [min(m.repeats[metric]) for _, m in series],
                      [max(m.repeats[metric]) for _, m in series],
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


def draw_panel(axes: Any, plot: Plot, metric: str, run: Run) -> None:
    is_first = metric == plot.metrics[0]
    axes.set(xscale="log", yscale="log", xlabel=plot.x,
             ylabel=f"{units.metric_name(metric)} per {plot.per}")
    for name, style in styles_of(plot).items():
        law = growth(plot, run, name) if is_first else ""
        draw_line(axes, plot.lines[name] + (law and f": {law}"),
                  series_of(plot, run, name, metric), metric, style)
    if is_first:
        axes.set_title(plot.title, loc="left", fontsize=10, fontweight="bold")
    axes.grid(color="#e6e9ed", linewidth=0.7)
    axes.set_axisbelow(True)
    label_axis(axes.xaxis, None)
    label_axis(axes.yaxis, metric)
    below = -(MARGINS["bottom"] - 0.1) / (
        PANEL_HEIGHT - MARGINS["top"] - MARGINS["bottom"])
    axes.legend(loc="upper left", bbox_to_anchor=(0, below), frameon=False,
                fontsize=8.5, handlelength=2.6, labelspacing=0.4)


def render(plots: list[Plot], run: Run) -> str:
    """A grid with a panel for each metric, and a legend beneath each."""
    panels = [(plot, metric) for plot in plots for metric in plot.metrics]
    columns = min(COLUMNS, len(panels))
    rows = -(-len(panels) // columns)
    row_height = PANEL_HEIGHT + LEGEND_LINE * max(len(p.lines) for p in plots)
    width, height = columns * PANEL_WIDTH, rows * row_height
    output = io.StringIO()
    with matplotlib.rc_context(STYLE):
        sheet = figure.Figure(figsize=(width, height))
        for at, (plot, metric) in enumerate(panels):
            row, column = divmod(at, columns)
            draw_panel(sheet.add_axes((
                (column * PANEL_WIDTH + MARGINS["left"]) / width,
                1 - (row * row_height + PANEL_HEIGHT - MARGINS["bottom"])
                / height,
                (PANEL_WIDTH - MARGINS["left"] - MARGINS["right"]) / width,
                (PANEL_HEIGHT - MARGINS["top"] - MARGINS["bottom"]) / height,
            )), plot, metric, run)
        sheet.savefig(output, format="svg", facecolor="white",
                      metadata={"Date": None, "Creator": None})
    return re.sub(r"\s+", " ", output.getvalue()).strip() + "\n"
