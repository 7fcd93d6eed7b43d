"""Fitting a growth law to the counted work of a sweep."""

import math
import statistics
from collections.abc import Callable

Law = Callable[[float], float]
Points = list[tuple[int, float]]

LAWS: dict[str, Law] = {  # from the slowest growth to the fastest
    "O(log n)": lambda n: math.log2(n + 1),
    "O(n)": lambda n: n,
    "O(n log n)": lambda n: n * math.log2(n + 1),
    "O(n²)": lambda n: n * n,
}
FEWEST_POINTS = 3
# Each of these is a factor.
FLAT = 1.03  # over the upper half of a sweep, for work to be constant
AS_GOOD = 1.05  # a law that grows more slowly wins if it fits so nearly
LEAST_POLYNOMIAL_GROWTH = 3  # less is a table's load or a change of method
WORST_MISFIT = 1.35  # root mean square


def misfit(law: Law, points: Points) -> float:
    """How far the points lie from the best a + b law(n), with a, b ≥ 0.

    Errors are relative, so that the largest n does not decide alone.
    """
    # Least squares of a u + b v = 1.
    rows = [(1 / work, law(n) / work) for n, work in points]
    uu, uv, vv = (sum(row[i] * row[j] for row in rows)
                  for i, j in ((0, 0), (0, 1), (1, 1)))
    u, v = map(sum, zip(*rows))
    a = min(max((u * vv - v * uv) / (uu * vv - uv * uv), 0), u / uu)
    b = (v - a * uv) / vv
    return math.exp(math.sqrt(statistics.fmean(
        math.log(a * row[0] + b * row[1]) ** 2 for row in rows)))


def exponent(points: Points) -> str:
    """The slope on a log-log plot."""
    line = statistics.linear_regression(
        [math.log(n) for n, _ in points], [math.log(w) for _, w in points])
    return f"n^{line.slope:z.2f}"


def fit(points: Points) -> str:
    """Name the law that fits (n, work) best, or else give the exponent.

    There are at least FEWEST_POINTS, in order, and all above 0.
    """
    if points[-1][1] <= FLAT * points[(len(points) - 1) // 2][1]:
        return "O(1)"
    growth = points[-1][1] / points[0][1]
    misfits = {name: misfit(law, points) for name, law in LAWS.items()
               if name == "O(log n)" or growth >= LEAST_POLYNOMIAL_GROWTH}
    least = min(misfits.values())
    if least <= WORST_MISFIT:
        return next(law for law in misfits if misfits[law] <= AS_GOOD * least)
    return exponent(points)
