"""Writing a run's figures into the README and docs/."""

from pathlib import Path

from . import ReportError, machine, peers, threads
from .contents import Contents
from .document import Block, Facts, Heading, Paragraph, Picture, as_markdown
from .results import Run

BEGIN = "<!-- figures:begin -->"
END = "<!-- figures:end -->"
DOCUMENTS = ("README.md", "docs/benchmarks.md")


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


def check_run(contents: Contents, run: Run) -> None:
    if run.context.get("tier") != "full" or not run.context.get("complete"):
        raise ReportError("--publish needs a --full run with no filter, "
                          "--trace or --limit")
    if run.context["failures"]:
        raise ReportError("a run that failed cannot be published")
    contents.check([f"{cell.name}/{name}" for cell in run.cells.values()
                    for name in cell.contenders])


def publish(root: Path, contents: Contents, run: Run) -> None:
    check_run(contents, run)
    facts = machine.describe(run.context)
    readme: list[Block] = [
        peers.headlines(contents.rows, run),
        Paragraph(f"Measured by `bench/run --full` ({facts['Processor']}).")]
    manual: list[Block] = [
        *threads.answer(contents.threads, run),
        *peers.answer(contents.rows, run),
        Heading(3, "Where this was measured"), Facts(facts)]

    for name, blocks in zip(DOCUMENTS, (readme, manual)):
        before, after = surroundings(root / name)
        (root / name).write_text(
            f"{before}\n\n{as_markdown(blocks)}\n\n{after}", encoding="utf-8")
    for block in manual:
        if isinstance(block, Picture):
            (root / "docs" / block.name).write_text(block.svg,
                                                    encoding="utf-8")
