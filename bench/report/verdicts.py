"""Ratios, and whether they meet their targets."""

import math
from dataclasses import dataclass
from enum import Enum

from .results import TIME, Cell, Measurement, Run
from .targets import PEERS, Target

RIVALS = f"before.*|{PEERS}"
NOISE = 0.05  # a smaller deficit is not called a loss


class Verdict(Enum):
    """From worst to best: a target takes the worst of its cells."""

    MISSED = "MISSED"
    NOT_JUDGED = "not judged"
    MET = "met"
    SHOWN = "shown"
    FLOOR = "floor"


@dataclass(frozen=True)
class Comparison:
    """A target in one cell. A contender that did not run is None."""

    target: Target
    cell: Cell
    ours: Measurement | None
    rival: Measurement | None

    @property
    def figure(self) -> float | None:
        """The ratio, or our own counter if the target has no rival."""
        if self.ours is None:
            return None
        if self.target.against is None:
            return self.ours.value(self.target.metric)
        if self.rival is None:
            return None
        return ratio(self.rival, self.ours, self.target.metric)

    @property
    def verdict(self) -> Verdict:
        if self.figure is None:
            return Verdict.NOT_JUDGED
        if self.target.at_least is not None:
            met = self.figure >= self.target.at_least
        elif self.target.at_most is not None:
            met = self.figure <= self.target.at_most
        else:
            return Verdict.FLOOR if self.target.floor else Verdict.SHOWN
        return Verdict.MET if met else Verdict.MISSED


def ratio(theirs: Measurement, ours: Measurement, metric: str = TIME) -> float:
    """Above 1, ours is the better."""
    if ours.value(metric) == 0:
        return math.inf if theirs.value(metric) > 0 else 1.0
    return theirs.value(metric) / ours.value(metric)


def compare(target: Target, cell: Cell) -> Comparison:
    rival = None
    if target.rivals is not None:
        rival = cell.best(target.rivals, target.metric)
    return Comparison(target, cell, cell.best(target.ours, target.metric),
                      rival)


def judge(target: Target, run: Run) -> list[Comparison]:
    return [compare(target, cell) for cell in run.matching(target.cells)]


def overall(comparisons: list[Comparison]) -> Verdict:
    return min((c.verdict for c in comparisons), key=list(Verdict).index)


def losses(run: Run) -> list[Comparison]:
    """Where a rival beats our default, or our best variant if none ran."""
    anywhere = Target("", ".*", against=RIVALS)
    comparisons = (
        Comparison(anywhere, cell,
                   cell.best("invalcore") or cell.best("invalcore-.*"),
                   cell.best(RIVALS)) for cell in run.cells)
    return [c for c in comparisons
            if c.figure is not None and c.figure < 1 - NOISE]
