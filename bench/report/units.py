"""Figures as people read them."""

import math
from decimal import ROUND_DOWN, Context

from .results import TIME


def number(value: float) -> str:
    """Three significant digits, or all the digits of a larger number."""
    if abs(value) >= 999.5:
        return f"{value:,.0f}"
    return f"{Context(prec=3).create_decimal(repr(value)).normalize():f}"


def times(ratio: float) -> str:
    """Rounded down, so that a miss never reads as its target."""
    if math.isinf(ratio):
        return "∞"
    digits = Context(prec=3, rounding=ROUND_DOWN)
    return number(float(digits.create_decimal(repr(ratio)))) + "×"


def duration(nanoseconds: float) -> str:
    for unit in ("ns", "µs", "ms"):
        if nanoseconds < 999.5:
            return f"{number(nanoseconds)} {unit}"
        nanoseconds /= 1000
    return f"{number(nanoseconds)} s"


def short_count(count: float) -> str:
    """For an axis: 20k, 1M."""
    for suffix in ("", "k", "M"):
        if count < 999.5:
            return number(count) + suffix
        count /= 1000
    return number(count) + "G"


def is_duration(metric: str) -> bool:
    return metric == TIME or metric.endswith("_ns")


def quantity(value: float, metric: str) -> str:
    return duration(value) if is_duration(metric) else number(value)


def metric_name(metric: str) -> str:
    if metric == "worst_ns":
        return "worst operation"
    return metric.removesuffix("_ns").replace("_", " ")
