"""The CPU time of a server's processes, from Linux's /proc."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path

from cluster import Cluster

# Fields of /proc/PID/stat, counted from the one after the command's name.
STATE = 0
PARENT = 1
OWN_TICKS = slice(11, 13)
REAPED_TICKS = slice(13, 15)


def _stat(pid: int) -> list[bytes]:
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()


def _ticks_of_children(parent: int) -> dict[int, int]:
    ticks = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):  # It has just ended.
            stat = _stat(pid)
            if int(stat[PARENT]) == parent:
                ticks[pid] = sum(map(int, stat[OWN_TICKS]))
    return ticks


def _seconds_of_new_children(parent: int, old: set[int]) -> float:
    while True:
        reaped = _stat(parent)[REAPED_TICKS]
        living = _ticks_of_children(parent)
        if reaped == _stat(parent)[REAPED_TICKS]:
            ticks = sum(living[pid] for pid in living.keys() - old)
            return (ticks + sum(map(int, reaped))) / os.sysconf("SC_CLK_TCK")


def wait_until_idle(pid: int) -> None:
    """A running process's clock lags by up to a tick."""
    while sys.platform == "linux" and _stat(pid)[STATE] == b"R":
        os.sched_yield()


def cpu_clock(affected: int | Cluster) -> Callable[[], float]:
    """A clock, in seconds, of a process or of a cluster's future backends.

    The first counts nanoseconds, and the second the kernel's 10 ms ticks.
    On other systems both stand still.
    """
    if sys.platform != "linux":
        return lambda: 0
    if isinstance(affected, int):
        counters = Path(f"/proc/{affected}/schedstat")
        return lambda: int(counters.read_text().split()[0]) / 1e9
    postmaster = affected.pid
    old = set(_ticks_of_children(postmaster))
    return lambda: _seconds_of_new_children(postmaster, old)
