"""Figures as people read them."""

from decimal import ROUND_DOWN, Context

from .results import BYTES, TIME


def number(value: float) -> str:
    """Three significant digits, or all the digits of a larger number."""
    if abs(value) >= 999.5:
        return f"{value:,.0f}"
    return f"{Context(prec=3).create_decimal(repr(value)).normalize():f}"


def times(ratio: float) -> str:
    """Two digits, rounded down, so that a loss never reads as a tie."""
    digits = Context(prec=2, rounding=ROUND_DOWN)
    return number(float(digits.create_decimal(repr(ratio)))) + "×"


def scaled(value: float, units: tuple[str, ...]) -> str:
    """In the first of `units`, each 1,000 times the last, that suits it."""
    for unit in units[:-1]:
        if value < 999.5:
            return number(value) + unit
        value /= 1000
    return number(value) + units[-1]


def duration(nanoseconds: float) -> str:
    return scaled(nanoseconds, (" ns", " µs", " ms", " s"))


def short_count(count: float) -> str:
    return scaled(count, ("", "k", "M", "G"))


def is_duration(metric: str) -> bool:
    return metric == TIME or metric.endswith("_ns")


def quantity(value: float, metric: str) -> str:
    if metric == BYTES:
        return scaled(value, (" B", " kB", " MB", " GB"))
    return duration(value) if is_duration(metric) else number(value)


def metric_name(metric: str) -> str:
    return metric.removesuffix("_ns").replace("_", " ").replace("cpu", "CPU")
