"""The command line behind bench/run, which has the help text."""

import argparse
import json
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from . import ReportError, machine, page, publish, summary
from .headlines import load_headlines
from .results import Json, load_run, natural_order, parse_run
from .runner import Program, run_cells
from .targets import Part, load_parts, unmatched

ROOT = Path(__file__).resolve().parents[2]
EXIT_INTERRUPTED = 130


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
    parser.add_argument("--from", dest="saved", type=Path)
    parser.add_argument("--publish", action="store_true")
    parser.add_argument("filters", nargs="*")
    options = parser.parse_intermixed_args(arguments)

    narrowed = options.filters or options.trace
    if options.saved and (narrowed or options.tier != "default"):
        parser.error("--from runs nothing, so it takes no filter, --trace, "
                     "--smoke or --full")
    if (options.publish and not options.saved
            and (narrowed or options.tier != "full")):
        parser.error("--publish needs --full, with no filter or --trace")
    return options


def pick(word: str, parts: list[Part], cells: list[str]) -> set[str]:
    """The cells that one filter chooses."""
    by_name = {part.name: part for part in parts}
    try:
        picked = (by_name[word].select(cells) if word in by_name
                  else {cell for cell in cells if re.match(word, cell)})
    except re.error as error:
        raise ReportError(f"'{word}' is not a regular expression: {error}") \
            from error
    if not picked:
        raise ReportError(f"'{word}' matches no cell; the parts are "
                          + ", ".join(by_name))
    return picked


def measure(program: Program, parts: list[Part], filters: list[str]) -> Json:
    cells = program.cells()
    own = set(cells) - set(replace(program, traces=()).cells())
    chosen = own.union(*(pick(word, parts, cells) for word in filters))
    # The user's traces go first, so that a fault in one shows at once.
    document = run_cells(program, sorted(
        chosen if filters else cells,
        key=lambda cell: (cell not in own, natural_order(cell))))
    command = ["bench/run", *(["--full"] if program.tier == "full" else []),
               *(f"--trace={Path(trace).name}" for trace in program.traces),
               *filters]
    document["context"].update(
        machine.survey(program.cases()), command=shlex.join(command),
        complete=not filters, own_traces=sorted(own))
    return document


def write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")
    print(f"Wrote {path}")


def run_and_report(options: argparse.Namespace, root: Path) -> list[str]:
    """Returns the faults that make the run a failure."""
    headlines = load_headlines(root / "bench" / "headlines.toml")
    parts = headlines.arranged(load_parts(root / "bench" / "targets"))
    faults = []
    if options.publish:
        publish.check_documents(root)
    if options.tier != "smoke":
        options.output.mkdir(parents=True, exist_ok=True)

    if options.saved:
        run = load_run(options.saved)
    else:
        program = Program(options.program, options.tier, tuple(options.trace))
        if not options.filters:
            faults = unmatched(parts, Program(program.path, "default").cases(),
                               Program(program.path, "full").cases())
        document = measure(program, parts, options.filters)
        run = parse_run(document)
        if options.tier != "smoke":
            write(options.output / "results.json",
                  json.dumps(document, indent=1))
    faults += [f"{cell} failed" for cell in run.context["failures"]]

    if options.tier != "smoke":
        write(options.output / "report.html",
              page.render(parts, run, headlines))
        print("\n" + summary.render(parts, run, headlines))
    elif not faults:
        cases = sum(len(c.measurements) for c in run.cells + run.own_traces)
        print(f"All {cases} cases gave the right answer.")
    if options.publish and not faults:
        publish.publish(root, parts, run, headlines)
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
