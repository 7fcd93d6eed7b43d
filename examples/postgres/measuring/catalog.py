"""Finds the scenarios: each site's own, and those that measure upkeep."""

import runpy
from abc import ABCMeta
from pathlib import Path

from scenarios import Scenario

HERE = Path(__file__).resolve().parent


def find_scenarios() -> dict[str, type[Scenario]]:
    found: dict[str, type[Scenario]] = {}
    for path in (*sorted(HERE.parent.glob("sites/*/workload.py")),
                 HERE / "upkeep.py"):
        for kind in runpy.run_path(str(path)).values():
            if (type(kind) is ABCMeta and issubclass(kind, Scenario)
                    and "name" in vars(kind)
                    and found.setdefault(kind.name, kind) is not kind):
                raise ValueError(f"{path}: the name {kind.name} is taken")
    return found
