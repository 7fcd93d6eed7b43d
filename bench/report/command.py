"""The command line behind bench/run, which has the help text."""

import argparse
import json
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from . import ReportError, machine, peers, publish, threads
from .contents import Contents, load_contents
from .document import Block, Facts, Paragraph, as_html, as_text
from .results import (STEPS, Json, Run, load_run, natural_order, parse_run,
                      sweep_of)
from .runner import Program, run_cells

ROOT = Path(__file__).resolve().parents[2]
EXIT_INTERRUPTED = 130
MEMORY_UNITS = {"": 1, "B": 1, "kB": 2**10, "MB": 2**20, "GB": 2**30,
                "TB": 2**40}


def memory_size(text: str) -> int:
    """Bytes, or an amount as PostgreSQL's SHOW prints it."""
    size = re.fullmatch(r"([0-9]+) ?(\w*)", text.strip())
    if not size or size[2] not in MEMORY_UNITS or int(size[1]) == 0:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a size above 0, such as 65536, 64kB or 64MB")
    return int(size[1]) * MEMORY_UNITS[size[2]]


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run", usage="%(prog)s [OPTION...] [FILTER...]; see --help",
        add_help=False, allow_abbrev=False)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    tiers = parser.add_mutually_exclusive_group()
    for tier in ("smoke", "full"):
        tiers.add_argument(f"--{tier}", dest="tier", action="store_const",
                           const=tier, default="default")
    parser.add_argument("--trace", action="append", default=[])
    parser.add_argument("--limit", type=memory_size)
    parser.add_argument("--from", dest="saved", type=Path)
    parser.add_argument("--publish", action="store_true")
    parser.add_argument("filters", nargs="*")
    options = parser.parse_intermixed_args(arguments)

    narrowed = options.filters or options.trace or options.limit
    if options.saved and (narrowed or options.tier != "default"):
        parser.error("--from runs nothing, so it takes no filter, --trace, "
                     "--limit, --smoke or --full")
    if (options.publish and not options.saved
            and (narrowed or options.tier != "full")):
        parser.error("--publish needs --full, with no filter, --trace or "
                     "--limit")
    return options


def pick(word: str, contents: Contents, cells: list[str]) -> set[str]:
    """The cells that one filter chooses."""
    sweeps = contents.sweeps_of(word)
    try:
        picked = {cell for cell in cells if (
            sweep_of(cell) in sweeps if sweeps else re.match(word, cell))}
    except re.error as error:
        raise ReportError(f"'{word}' is not a regular expression: {error}") \
            from error
    if not picked:
        raise ReportError(f"'{word}' matches no cell; the parts are "
                          + ", ".join(contents.parts))
    return picked


def measure(program: Program, contents: Contents, filters: list[str]) -> Json:
    cells = program.cells()
    own = set(cells) - set(replace(program, traces=()).cells())
    chosen = own.union(*(pick(word, contents, cells) for word in filters))
    counted = {cell for cell in cells for plot in contents.plots
               if STEPS in plot.metrics and sweep_of(cell) == plot.cells}
    # The user's traces go first, so that a fault in one shows at once.
    document = run_cells(program, sorted(
        chosen if filters else cells,
        key=lambda cell: (cell not in own, natural_order(cell))), counted)
    command = ["bench/run", *(["--full"] if program.tier == "full" else []),
               *(f"--trace={Path(trace).name}" for trace in program.traces),
               *([f"--limit={program.limit}"] if program.limit else []),
               *filters]
    document["context"].update(
        machine.survey(program.cases()), command=shlex.join(command),
        complete=not (filters or own or program.limit), own_traces=sorted(own))
    return document


def report(contents: Contents, run: Run, page: Path) -> None:
    failures = ", ".join(run.context["failures"])
    warnings: list[Block] = [
        Paragraph(f"This run FAILED, in {failures}.")] if failures else []
    facts = Facts(machine.describe(run.context))
    answers = [*threads.answer(contents.threads, run),
               *peers.answer(contents.rows, run)]
    page.write_text(as_html([*warnings, facts, *answers,
                             *peers.every_measurement(run)]), encoding="utf-8")
    print(f"\n{as_text([facts, *answers])}\n\n"
          f"Plots, and every measurement: {page}")


def run_and_report(options: argparse.Namespace, root: Path) -> list[str]:
    """Returns the faults that make the run a failure."""
    contents = load_contents(root / "bench")
    if options.publish:
        publish.check_documents(root)
    if options.tier != "smoke":
        options.output.mkdir(parents=True, exist_ok=True)

    if options.saved:
        run = load_run(options.saved)
    else:
        program = Program(options.program, options.tier, tuple(options.trace),
                          options.limit)
        if not options.filters:
            # Before the run, so that a long one is not made in vain.
            contents.check(Program(options.program, "full").cases())
        document = measure(program, contents, options.filters)
        run = parse_run(document)
        if options.tier != "smoke":
            (options.output / "results.json").write_text(
                json.dumps(document, indent=1), encoding="utf-8")
    faults = [f"{cell} failed" for cell in run.context["failures"]]

    if options.tier != "smoke":
        report(contents, run, options.output / "report.html")
    elif not faults:
        cases = sum(len(cell.contenders) for cell in run.cells.values())
        print(f"All {cases} cases gave the right answer.")
    if options.publish and not faults:
        publish.publish(root, contents, run)
        print("Published the figures in " + " and ".join(publish.DOCUMENTS))
    return faults


def main(arguments: list[str], root: Path = ROOT) -> int:
    options = parse_arguments(arguments)
    try:
        faults = run_and_report(options, root)
    except (ReportError, OSError) as error:
        faults = [str(error)]
    except KeyboardInterrupt:
        print("\nbench/run: interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED
    sys.stdout.flush()
    for fault in faults:
        print(f"bench/run: {fault}", file=sys.stderr)
    return 1 if faults else 0
