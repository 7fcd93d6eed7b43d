"""The tables of `workloads` and `demo`, a row as each scenario ends."""

from __future__ import annotations

from statistics import median

from measuring.compare import Result
from scenarios import Scenario

COLUMNS = {"scenario": "<22", "stock ms (range)": ">23",
           "patched ms (range)": ">21", "ratio": ">8",
           "stock CPU ms": ">23", "patched CPU ms": ">21", "CPU ratio": ">10",
           "verdict": ""}

# A worst case may take so many times the stock CPU, plus so many seconds.
LIMIT, GRACE = 1.2, 0.001

GAINS_ROW = "{:<21} {:>8} {:>10} {:>7} {:>8}  {}"
GAINS_HEAD = GAINS_ROW.format("scenario", "stock ms", "patched ms", "gain",
                              "CPU gain", "load")
GAINS_LEGEND = """\
Times are medians of {repeats} runs, which alternate between the servers and
must give the same results. A gain is stock over patched; the CPU is that of
the process which stalls. Gains between 0.8x and 1.2x can be noise."""


def summary(seconds: list[float]) -> str:
    return (f"{median(seconds) * 1000:,.0f} "
            f"({min(seconds) * 1000:,.0f}-{max(seconds) * 1000:,.0f})")


def comparison(stock: list[float], patched: list[float]) -> list[str]:
    return [summary(stock), summary(patched),
            f"{median(stock) / median(patched):.2f}x"]


def verdict(target: float | None, stock: list[float],
            patched: list[float]) -> str:
    if target is not None:
        met = median(stock) / median(patched) >= target
        return f"target {target:g}x {'met' if met else 'MISSED'}"
    if len(stock) < 3:
        return ""
    if min(patched) > max(stock):
        return "SLOWER beyond noise"
    return "faster" if max(patched) < min(stock) else "within noise"


def limit_verdict(whole: tuple[float, float],
                  statements: list[tuple[float, float]]) -> str:
    """Each pair is a stock and a patched time."""
    def used(pair: tuple[float, float]) -> float:
        return pair[1] / (LIMIT * pair[0] + GRACE)

    met = max(map(used, (whole, *statements))) <= 1
    text = f"limit {'met' if met else 'MISSED'}"
    if not statements:
        return text
    stock, patched = worst = max(statements, key=used)
    return (f"{text}; statement {statements.index(worst) + 1:,} is worst, "
            f"{stock * 1000:,.1f} to {patched * 1000:,.1f} ms")


def share_verdict(limit: float | None, share: float) -> str:
    text = f"our share {share:.2%}"
    if limit is None:
        return text
    return f"{text}, limit {limit:.0%} {'met' if share < limit else 'MISSED'}"


def gains_row(kind: type[Scenario], result: Result) -> str:
    def gain(times: list[list[float]] | None) -> str:
        return f"{median(times[0]) / median(times[1]):.1f}x" if times else "-"

    wall = result.wall()
    return GAINS_ROW.format(
        kind.name, *(f"{median(each) * 1000:,.0f}" for each in wall),
        gain(wall), gain(result.cpu()), kind.summary())


class Table:
    def __init__(self, markdown: bool, with_assertions: list[str]) -> None:
        self._markdown = markdown
        self._with_assertions = with_assertions

    def print_head(self) -> None:
        self._print(list(COLUMNS))
        if self._markdown:
            self._print(["--:" if ">" in layout else "---"
                         for layout in COLUMNS.values()])

    def print_row(self, kind: type[Scenario], result: Result, *,
                  judged: bool) -> None:
        """Targets are `judged` only for the load that they were set for."""
        wall, cpu = result.wall(), result.cpu()
        stock, patched = cpu or wall
        notes = [limit_verdict((median(stock), median(patched)),
                               result.statements()) if kind.is_worst_case
                 else verdict(kind.target if judged else None, stock, patched)]
        if result.share is not None:
            notes.append(share_verdict(kind.share_limit if judged else None,
                                       result.share))
        if self._with_assertions:
            notes = ["MISLEADING: assertions are on in "
                     + ", ".join(self._with_assertions)]
        self._print([f"`{kind.name}`" if self._markdown else kind.name,
                     *comparison(*wall),
                     *(comparison(*cpu) if cpu else ["-"] * 3),
                     "; ".join(filter(None, notes))])

    def _print(self, cells: list[str]) -> None:
        if self._markdown:
            print("|", " | ".join(cells), "|", flush=True)
        else:
            print(" ".join(map(format, cells, COLUMNS.values())).rstrip(),
                  flush=True)
