"""Runs one scenario on the stock and the patched server in turn."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from statistics import median

from cluster import Cluster, ClusterError, Settings
from measuring.profile import Profile
from scenarios import Sample, Scenario

# Keep the disk and background work out of the timings.
QUIET: Settings = {"fsync": "off", "autovacuum": "off", "jit": "off",
                   "checkpoint_timeout": "1d", "max_wal_size": "8GB"}


@dataclass
class Result:
    stock: list[Sample]
    patched: list[Sample]
    share: float | None = None  # Our code's, of the patched server's profile.

    def wall(self) -> list[list[float]]:
        """The seconds of each repeat, for each server."""
        return [[each.seconds for each in samples]
                for samples in (self.stock, self.patched)]

    def cpu(self) -> list[list[float]] | None:
        cpu = [[each.cpu_seconds for each in samples]
               for samples in (self.stock, self.patched)]
        return cpu if all(map(median, cpu)) else None

    def statements(self) -> list[tuple[float, float]]:
        """Each statement's median CPU, stock and patched."""
        stock, patched = (
            [median(times)
             for times in zip(*(each.statements for each in samples))]
            for samples in (self.stock, self.patched))
        return list(zip(stock, patched))


def measure(kind: type[Scenario], templates: list[Cluster], scale: float,
            overrides: Settings, repeats: int, *,
            profile: bool = False) -> Result:
    """`templates` are stopped clusters of the stock and the patched server."""
    settings = {**QUIET, **kind.settings, **overrides}
    result = Result([], [])
    with contextlib.ExitStack() as stack:
        turns = []
        for template, samples in zip(templates,
                                     (result.stock, result.patched)):
            cluster = stack.enter_context(
                Cluster(template.bindir, settings, template=template))
            scenario = kind(scale)
            scenario.prepare(cluster)
            turns.append((scenario, cluster, samples))
        for repeat in range(repeats):
            for scenario, cluster, samples in turns[::-1 if repeat % 2 else 1]:
                samples.append(scenario.run(cluster))
            stock, patched = result.stock[-1].answer, result.patched[-1].answer
            if stock != patched:
                raise ClusterError("the servers' results differ: "
                                   f"{stock[:80]!r} and {patched[:80]!r}")
        if profile:
            # A repeat of its own, since sampling slows the process.
            scenario, cluster, _ = turns[1]
            scenario.profile = Profile(cluster.bindir / "postgres")
            scenario.run(cluster)
            result.share = scenario.profile.share()
    return result
