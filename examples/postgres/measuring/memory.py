"""Shrinks the scenarios until two servers fit in the machine's memory."""

from __future__ import annotations

import os
import re
from pathlib import Path

from cluster import Settings

MEGABYTE = 1 << 20
POOLS = ("shared_buffers", "temp_buffers")
SHARE_OF_A_POOL = 3 / 8
MEGABYTES_FOR_ALL_TABLES = 3072


def megabytes_of_machine() -> int:
    """Or of the container, if that has a limit."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        file = Path("/sys/fs/cgroup", name)
        if file.exists():
            limits += map(int, re.findall(r"\d+", file.read_text()))
    return min(limits) // MEGABYTE


def _megabytes(size: object) -> int:
    text = str(size)
    return int(text[:-2]) * {"MB": 1, "GB": 1024}[text[-2:]]


class Fit:
    def __init__(self, megabytes: int) -> None:
        self._megabytes = megabytes
        self._largest_pool = int(megabytes * SHARE_OF_A_POOL)
        self.scale = min(1, megabytes / MEGABYTES_FOR_ALL_TABLES)

    def overrides(self, settings: Settings) -> Settings:
        return {pool: f"{self._largest_pool}MB" for pool in POOLS
                if _megabytes(settings.get(pool, "0MB")) > self._largest_pool}

    def describe(self, all_settings: list[Settings]) -> str:
        cuts = []
        if any(map(self.overrides, all_settings)):
            cuts.append(f"buffer pools are cut to {self._largest_pool:,} MB")
        if self.scale < 1:
            cuts.append(f"tables and transactions are cut to {self.scale:.0%}")
        return (f"With {self._megabytes / 1024:.1f} GB of memory, "
                + (f"{' and '.join(cuts)}, which makes the gains smaller."
                   if cuts else "the scenarios run at their full size."))
