"""Running invalcore-bench: one process for each cell."""

import json
import math
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from . import ReportError
from .results import STEPS, Json, cell_of, parse_run

REPEATS = {"smoke": 1, "default": 5, "full": 15}
SECONDS_PER_REPEAT = 0.01
ONCE_FLAGS = ["--benchmark_min_time=0"]

# A machine whose speed changes mid-cell can give one contender a slow median
# and another a fast one. So a full run tries such a cell again, for a while.
CALM_SPREAD = 0.05
SECONDS_OF_TRIES = 8

STARTED = time.monotonic()


@dataclass(frozen=True)
class Outcome:
    """One run of one cell."""

    results: Json | None  # if it got as far as writing them
    fault: str | None
    seconds: float

    @property
    def spread(self) -> float:
        """The widest of any contender. A fault outranks every sound try."""
        if self.results is None or self.fault:
            return -1.0
        return max((measurement.spread()
                    for cell in parse_run(self.results).cells.values()
                    for measurement in cell.contenders.values()), default=0.0)


@dataclass(frozen=True)
class Program:
    """invalcore-bench, with the flags that decide which cases it has."""

    path: Path
    tier: str  # smoke, default or full
    traces: tuple[str, ...] = ()
    limit: int | None = None

    def call(self, *flags: str) -> "subprocess.CompletedProcess[str]":
        tier = [] if self.tier == "default" else [f"--{self.tier}"]
        traces = [f"--trace={trace}" for trace in self.traces]
        limit = [f"--limit={self.limit}"] if self.limit else []
        return subprocess.run(
            [self.path.absolute(), *tier, *traces, *limit, *flags],
            check=False, stdin=subprocess.DEVNULL, capture_output=True,
            errors="replace")

    def cases(self) -> list[str]:
        listing = self.call("--benchmark_list_tests=true")
        if listing.returncode != 0:
            raise ReportError(complaint(listing))
        return listing.stdout.splitlines()

    def cells(self) -> list[str]:
        return list(dict.fromkeys(map(cell_of, self.cases())))

    def run_cell(self, cell: str) -> Outcome:
        return self.run(cell, ONCE_FLAGS if self.tier == "smoke" else [
            f"--benchmark_repetitions={REPEATS[self.tier]}",
            f"--benchmark_min_time={SECONDS_PER_REPEAT}",
            "--benchmark_enable_random_interleaving=true"])

    def count_steps(self, cell: str) -> Outcome:
        instrumented = self.path.with_name(f"{self.path.name}-steps")
        return replace(self, path=instrumented).run(cell, ONCE_FLAGS)

    def run(self, cell: str, flags: list[str]) -> Outcome:
        # Google Benchmark's regexes are POSIX, which re.escape's are not.
        literal = re.sub(r"[.[\\()*+?{|^$]", r"\\\g<0>", cell)
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "cell.json")
            done = self.call(
                f"--benchmark_filter=^{literal}/[^/]*$",
                f"--benchmark_out={output}", "--benchmark_out_format=json",
                *flags)
            fault = complaint(done) if done.returncode != 0 else None
            try:
                results = json.loads(output.read_bytes())
            except (OSError, ValueError):
                results = None
                fault = fault or f"{self.path.name} wrote no results"
        if fault:
            clear_progress()
            print(f"FAILED {cell}\n{fault}", file=sys.stderr)
        return Outcome(results, fault, time.monotonic() - started)


def complaint(done: "subprocess.CompletedProcess[str]") -> str:
    """The program's own messages, once each, without Google's banner."""
    lines = done.stderr.splitlines()
    own = [line for line in lines if line.startswith("invalcore-bench:")]
    ending = (f"was killed by signal {-done.returncode}"
              if done.returncode < 0
              else f"exited with status {done.returncode}")
    return "\n".join(dict.fromkeys(own or [*lines[-20:],
                                           f"invalcore-bench {ending}"]))


def show_progress(done: int, total: int, cell: str) -> None:
    minutes, rest = divmod(int(time.monotonic() - STARTED), 60)
    line = (f"[{done + 1:{len(str(total))}}/{total}] "
            f"{minutes}:{rest:02} {cell}")
    if sys.stderr.isatty():
        print(f"\x1b[K{line[:79]}", end="\r", file=sys.stderr, flush=True)
    else:
        print(line, file=sys.stderr, flush=True)


def clear_progress() -> None:
    if sys.stderr.isatty():
        print("\x1b[K", end="", file=sys.stderr, flush=True)


def finite(entry: Json) -> Json:
    """Drop what JSON cannot spell, such as the variation of a zero counter."""
    return {key: value for key, value in entry.items()
            if not isinstance(value, float) or math.isfinite(value)}


def calmest_try(program: Program, cell: str) -> Outcome:
    """The try with the least spread counts, whoever it favours."""
    tries = [program.run_cell(cell)]
    while (program.tier == "full" and tries[-1].spread > CALM_SPREAD
           and sum(one.seconds for one in tries) < SECONDS_OF_TRIES):
        tries.append(program.run_cell(cell))
    return min(tries, key=lambda one: one.spread)


def add_steps(timed: Outcome, counted: Outcome) -> Outcome:
    if timed.results is None or counted.results is None or counted.fault:
        return replace(timed, fault=timed.fault or counted.fault)
    steps = {entry["run_name"]: {STEPS: entry[STEPS]}
             for entry in counted.results["benchmarks"] if STEPS in entry}
    return replace(timed, results={**timed.results, "benchmarks": [
        {**entry, **steps.get(entry["run_name"], {})}
        if entry["run_type"] == "iteration" else entry
        for entry in timed.results["benchmarks"]]})


def merged(outcomes: dict[str, Outcome]) -> Json:
    results = [o.results for o in outcomes.values() if o.results is not None]
    entries = [finite(entry) for one in results for entry in one["benchmarks"]]
    families: dict[str, int] = {}
    for entry in entries:  # each process numbered its cases from 0
        entry["family_index"] = families.setdefault(entry["run_name"],
                                                    len(families))
    return {"benchmarks": entries, "context": {
        **(results[0]["context"] if results else {}),
        "failures": [cell for cell, o in outcomes.items() if o.fault],
        "cell_seconds": {cell: round(o.seconds, 3)
                         for cell, o in outcomes.items()}}}


def run_cells(program: Program, cells: list[str], counted: set[str]) -> Json:
    """Time each cell, count the steps of some, and make one document."""
    outcomes = {}
    for done, cell in enumerate(cells):
        show_progress(done, len(cells), cell)
        outcome = calmest_try(program, cell)
        if cell in counted and not outcome.fault:
            outcome = add_steps(outcome, program.count_steps(cell))
        outcomes[cell] = outcome
    clear_progress()
    document = merged(outcomes)
    document["context"].update(
        tier=program.tier,
        repeats=f"{REPEATS[program.tier]}, interleaved, each of at least "
                f"{SECONDS_PER_REPEAT * 1000:.0f} ms")
    return document
