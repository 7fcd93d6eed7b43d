"""Writing a run's figures into the README and docs/benchmarks.md."""

from pathlib import Path

from . import ReportError, machine, plots, views
from .headlines import Headlines
from .results import Run
from .tables import Table
from .targets import Part

BEGIN = "<!-- figures:begin -->"
END = "<!-- figures:end -->"
PLOT = "benchmarks.svg"
PLOT_TEXT = "Counted work and time, for the library and the loops it replaces"
DOCUMENTS = ("README.md", "docs/benchmarks.md")
README_NOTE = ("How many times faster the library is, without a server around "
               "it, than our rendering of PostgreSQL 18's method and than the "
               f"best peer; below 1× it is slower. {views.PEER_NOTE}")


def surroundings(path: Path) -> tuple[str, str]:
    """The text up to the opening marker, and from the closing one."""
    text = path.read_text(encoding="utf-8")
    before, _, rest = text.partition(BEGIN)
    if text.count(BEGIN) != 1 or text.count(END) != 1 or END not in rest:
        raise ReportError(f"{path} must have one {BEGIN}, then one {END}")
    return before + BEGIN, END + rest.partition(END)[2]


def check_documents(root: Path) -> None:
    for name in DOCUMENTS:
        surroundings(root / name)


def check_run(run: Run) -> None:
    if run.context.get("tier") != "full" or not run.context.get("complete"):
        raise ReportError("--publish needs a --full run with no filter")
    if run.context["failures"]:
        raise ReportError("a run that failed cannot be published")
    if run.own_traces:
        raise ReportError("a run with --trace or --limit cannot be published")


def picture(run: Run, headlines: Headlines) -> str:
    for plot in headlines.panels:
        panels = plots.panels_of(plot, run)
        if not panels or len(panels[0].lines) < 2:
            raise ReportError(f"headlines.toml: '{plot.title}' has no sweep "
                              "of two contenders")
    return plots.render(plots.titled_panels(headlines.panels, run))


def block(title: str, note: str, table: Table) -> list[str]:
    return [title, note, table.markdown()] if table.rows else []


def readme(parts: list[Part], run: Run, headlines: Headlines) -> list[str]:
    facts = machine.describe(run.context)
    return [README_NOTE,
            *(views.headline(group, run).markdown()
              for group in headlines.groups),
            f"![{PLOT_TEXT}](docs/{PLOT})",
            "A step is one straight run of instructions, counted as the code "
            f"runs. Measured by `bench/run --full` ({facts['Processor']}; "
            f"{facts['Compiler']}). [The benchmarks page](docs/benchmarks.md) "
            "has the rest, the method and our losses."]


def manual(parts: list[Part], run: Run, headlines: Headlines) -> list[str]:
    facts = machine.describe(run.context)
    blocks = [
        "\n".join(f"- **{label}:** {text}" for label, text in facts.items()),
        f"![{PLOT_TEXT}]({PLOT})",
        *block("### Traces", views.TRACES_NOTE,
               views.traces(run.cells, headlines.contenders)),
        *block("### The threads", views.THREADS_NOTE,
               views.threads(parts, run)),
        "### Targets",
        f"{views.score(parts, run)} A range spans the target's cells, and "
        "every one of them must meet it."]
    for part in parts:
        blocks += block(f"#### {part.title}", part.summary,
                        views.targets(part, run))
    return [*blocks,
            *block("### Floors", views.FLOORS_NOTE, views.floors(parts, run)),
            *block("### Missed targets", "The cells that fall short.",
                   views.misses(parts, run)),
            *block("### Our losses", views.LOSSES_NOTE, views.lost(run))]


def publish(root: Path, parts: list[Part], run: Run,
            headlines: Headlines) -> None:
    """Nothing is written unless all three files can be made."""
    check_run(run)
    files = {root / "docs" / PLOT: picture(run, headlines)}
    for name, compose in zip(DOCUMENTS, (readme, manual)):
        before, after = surroundings(root / name)
        files[root / name] = "\n\n".join(
            [before, *compose(parts, run, headlines), after])
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
