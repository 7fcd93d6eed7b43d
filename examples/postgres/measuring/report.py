"""The table that `workloads` prints, a row as each scenario ends."""

from __future__ import annotations

from statistics import median

from measuring.compare import Result
from scenarios import Scenario

COLUMNS = {"scenario": "<22", "stock ms (range)": ">23",
           "patched ms (range)": ">21", "ratio": ">8",
           "stock CPU ms": ">23", "patched CPU ms": ">21", "CPU ratio": ">10",
           "verdict": ""}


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


def share_verdict(limit: float | None, share: float) -> str:
    text = f"our share {share:.2%}"
    if limit is None:
        return text
    return f"{text}, limit {limit:.0%} {'met' if share < limit else 'MISSED'}"


class Table:
    def __init__(self, markdown: bool) -> None:
        self._markdown = markdown

    def print_head(self) -> None:
        self._print(list(COLUMNS))
        if self._markdown:
            self._print(["--:" if ">" in layout else "---"
                         for layout in COLUMNS.values()])

    def print_row(self, kind: type[Scenario], result: Result, *,
                  judged: bool) -> None:
        """Targets are `judged` only for the load that they were set for."""
        servers = (result.stock, result.patched)
        wall = [[each.seconds for each in samples] for samples in servers]
        cpu = [[each.cpu_seconds for each in samples] for samples in servers]
        has_cpu = all(map(median, cpu))
        notes = [verdict(kind.target if judged else None,
                         *(cpu if has_cpu else wall))]
        if result.share is not None:
            notes.append(share_verdict(kind.share_limit if judged else None,
                                       result.share))
        self._print([f"`{kind.name}`" if self._markdown else kind.name,
                     *comparison(*wall),
                     *(comparison(*cpu) if has_cpu else ["-"] * 3),
                     "; ".join(filter(None, notes))])

    def _print(self, cells: list[str]) -> None:
        if self._markdown:
            print("|", " | ".join(cells), "|", flush=True)
        else:
            print(" ".join(map(format, cells, COLUMNS.values())).rstrip(),
                  flush=True)
