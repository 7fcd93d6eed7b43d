"""Build PostgreSQL stock and patched, and show what the patch gains.

With no TREE, this takes the newest PostgreSQL whose source Debian has. A TREE
is copied, and never changed. A second run reuses the builds. The servers
listen on private sockets only, and end with this command. A buffer pool is cut
to 3/8 of the machine's memory, and under 3 GB the loads shrink too.
docs/measuring.md is the guide.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from building import sources
from building.build import Build, configured
from building.workspace import Step, run_command
from cluster import Cluster, ClusterError
from measuring import memory, report
from measuring.catalog import find_scenarios
from measuring.compare import measure

# Aligned, or code that the patch merely shifts would change speed.
OPTIONS = ("CFLAGS=-O2 -falign-functions=64",)
REPEATS = 3
SCENARIOS = {name: kind for name, kind in find_scenarios().items()
             if kind.in_demo}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="demo", description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter)
    sources.add_arguments(parser)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS,
                        metavar="SCENARIO",
                        help="run these alone, of: %(choices)s")
    return parser.parse_args()


def build_both(build: Build) -> tuple[list[Path], list[str]]:
    """Each server's programs, and what vendor says of sites that it skips."""
    workspace = build.workspace
    # First, so that a tree which vendor refuses costs no build.
    output = build.wire(workspace.step("Checking that the patch fits",
                                       "vendor"), "--dry-run")
    if build.bindir("stock").exists():
        print(f"Reusing the builds in {workspace.folder}", flush=True)
    else:
        step = workspace.step("Building the stock server, for some minutes",
                              "stock")
        build.unwire(step)
        build.install(step, "stock")
    step = workspace.step("Building the patched server", "patched")
    build.wire(step)
    return ([build.bindir("stock"), build.install(step, "patched")],
            [line for line in output.splitlines() if " is SKIPPED, " in line])


def show_gains(templates: list[Cluster], names: list[str], step: Step) -> bool:
    """Print a row as each scenario ends; return whether all of them ran."""
    kinds = [SCENARIOS[name] for name in names
             if templates[1].major in SCENARIOS[name].majors]
    fit = memory.Fit(memory.megabytes_of_machine())
    print(fit.describe([kind.settings for kind in kinds]))
    print(f"\n{report.GAINS_HEAD}", flush=True)
    all_ran = True
    with open(step.log, "a") as log:
        for kind in kinds:
            try:
                result = measure(kind, templates, fit.scale,
                                 fit.overrides(kind.settings), REPEATS)
            except (ClusterError, OSError) as error:
                print(kind.name, error, file=log, flush=True)
                print("demo:", step.failure(f"{kind.name}: {error}"),
                      file=sys.stderr, flush=True)
                all_ran = False
            else:
                print(kind.name, result, file=log, flush=True)
                print(report.gains_row(kind, result), flush=True)
    print(f"\n{report.GAINS_LEGEND.format(repeats=REPEATS)}")
    return all_ran


def main() -> bool:
    arguments = parse_arguments()
    source = sources.find(arguments)
    with configured(arguments.folder / f"demo-{source.name}", source,
                    OPTIONS) as build:
        bindirs, skips = build_both(build)
        step = build.workspace.step("Timing the scenarios", "workloads")
        try:
            with Cluster(bindirs[0], start=False) as stock:
                with Cluster(bindirs[1], start=False) as patched:
                    all_ran = show_gains([stock, patched],
                                         arguments.only or [*SCENARIOS], step)
        except ClusterError as error:
            step.log.write_text(f"{error}\n")
            raise step.failure(str(error)) from error
    print("The two servers, for `workloads`:", *bindirs, sep="\n  ")
    for line in skips:
        print(line)
    return all_ran


if __name__ == "__main__":
    run_command("demo", main)
