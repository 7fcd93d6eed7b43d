"""Fitting a growth law to a sweep."""

import math
import statistics
from collections.abc import Callable

LAWS: dict[str, Callable[[float], float]] = {
    "O(1)": lambda n: 1.0,
    "O(log n)": lambda n: math.log2(n + 1),
    "O(n)": lambda n: n,
    "O(n log n)": lambda n: n * math.log2(n + 1),
    "O(n²)": lambda n: n * n,
}
FEWEST_POINTS = 3
WORST_MISFIT = math.log(1.35)  # root mean square, as a factor


def fit(points: list[tuple[int, float]]) -> str | None:
    """Name the law that fits (n, value) best, or else give the exponent.

    Errors are relative, so that the largest n does not decide alone.
    """
    logs = [(n, math.log(value)) for n, value in points if n > 0 and value > 0]
    if len({n for n, _ in logs}) < FEWEST_POINTS:
        return None
    misfit = {name: statistics.pstdev(y - math.log(law(n)) for n, y in logs)
              for name, law in LAWS.items()}
    best = min(misfit, key=misfit.__getitem__)
    if best == "O(n log n)" and misfit["O(n)"] <= WORST_MISFIT:
        return "O(n)"  # any scan slows a little as it outgrows the caches
    if misfit[best] <= WORST_MISFIT:
        return best
    line = statistics.linear_regression([math.log(n) for n, _ in logs],
                                        [y for _, y in logs])
    return f"n^{line.slope:.2f}"
