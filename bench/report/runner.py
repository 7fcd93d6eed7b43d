"""Running invalcore-bench: one process for each cell."""

import json
import math
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from . import ReportError
from .results import Json, cell_of, parse_run

REPEATS = 5
SECONDS_PER_REPEAT = 0.01
TIMED_FLAGS = [f"--benchmark_repetitions={REPEATS}",
               f"--benchmark_min_time={SECONDS_PER_REPEAT}",
               "--benchmark_enable_random_interleaving=true"]
ONCE_FLAGS = ["--benchmark_min_time=0"]

# A machine whose speed changes mid-cell can give one contender a slow median
# and another a fast one. So a full run tries such a cell again. A default run
# has time to do so only for the quicker traces.
MOST_TRIES = 3
CALM_SPREAD = 0.1
QUICK_TRACE_SECONDS = 7


@dataclass(frozen=True)
class Program:
    """invalcore-bench, with the flags that decide which cases it has."""

    path: Path
    tier: str  # smoke, default or full
    traces: tuple[str, ...] = ()

    def call(self, *flags: str) -> "subprocess.CompletedProcess[str]":
        tier = [] if self.tier == "default" else [f"--{self.tier}"]
        traces = [f"--trace={trace}" for trace in self.traces]
        return subprocess.run(
            [self.path.absolute(), *tier, *traces, *flags], check=False,
            stdin=subprocess.DEVNULL, capture_output=True, errors="replace")

    def cases(self) -> list[str]:
        listing = self.call("--benchmark_list_tests=true")
        if listing.returncode != 0:
            raise ReportError(complaint(listing))
        return listing.stdout.splitlines()

    def cells(self) -> list[str]:
        return list(dict.fromkeys(map(cell_of, self.cases())))

    def run_cell(self, cell: str) -> tuple[Json | None, str | None]:
        """The results, if it got as far as writing them, and any fault."""
        # Google Benchmark's regexes are POSIX, which re.escape's are not.
        literal = re.sub(r"[.[\\()*+?{|^$]", r"\\\g<0>", cell)
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "cell.json")
            done = self.call(
                f"--benchmark_filter=^{literal}/[^/]*$",
                f"--benchmark_out={output}", "--benchmark_out_format=json",
                *(ONCE_FLAGS if self.tier == "smoke" else TIMED_FLAGS))
            fault = complaint(done) if done.returncode != 0 else None
            try:
                return json.loads(output.read_bytes()), fault
            except (OSError, ValueError):
                return None, fault or "invalcore-bench wrote no results"


def complaint(done: "subprocess.CompletedProcess[str]") -> str:
    """The program's own messages, once each, without Google's banner."""
    lines = done.stderr.splitlines()
    own = [line for line in lines if line.startswith("invalcore-bench:")]
    ending = (f"was killed by signal {-done.returncode}"
              if done.returncode < 0
              else f"exited with status {done.returncode}")
    return "\n".join(dict.fromkeys(own or [*lines[-20:],
                                           f"invalcore-bench {ending}"]))


def show_progress(done: int, total: int, seconds: float, cell: str) -> None:
    minutes, rest = divmod(int(seconds), 60)
    line = f"[{done + 1:{len(str(total))}}/{total}] {minutes}:{rest:02} {cell}"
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


def widest_spread(results: Json) -> float:
    return max((measurement.spread() for cell in parse_run(results).cells
                for measurement in cell.measurements), default=0.0)


def run_calmly(program: Program, cell: str) -> tuple[Json | None, str | None]:
    """The try with the least spread, whoever it favours; or any that fails."""
    tries = []
    started = time.monotonic()
    for _ in range(MOST_TRIES):
        results, fault = program.run_cell(cell)
        if results is None or fault is not None:
            return results, fault
        tries.append(results)
        has_time = program.tier == "full" or (
            cell.startswith("replay/")
            and time.monotonic() - started < QUICK_TRACE_SECONDS)
        if not has_time or widest_spread(results) <= CALM_SPREAD:
            break
    return min(tries, key=widest_spread), None


def run_cells(program: Program, cells: list[str]) -> Json:
    """Run each cell, and merge the results into one document."""
    context: Json = {}
    entries: list[Json] = []
    failures = []
    seconds = {}
    families: dict[str, int] = {}
    started = time.monotonic()
    for done, cell in enumerate(cells):
        cell_started = time.monotonic()
        show_progress(done, len(cells), cell_started - started, cell)
        results, fault = run_calmly(program, cell)
        seconds[cell] = round(time.monotonic() - cell_started, 3)
        if fault is not None:
            clear_progress()
            print(f"FAILED {cell}\n{fault}", file=sys.stderr)
            failures.append(cell)
        if results is not None:
            context = context or results["context"]
            entries += map(finite, results["benchmarks"])
    clear_progress()
    for entry in entries:  # each process numbered its cases from 0
        entry["family_index"] = families.setdefault(entry["run_name"],
                                                    len(families))
    context.update(tier=program.tier, failures=failures, cell_seconds=seconds)
    return {"context": context, "benchmarks": entries}
