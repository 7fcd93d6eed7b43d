"""The pieces of a report, each as terminal text, Markdown and HTML."""

import base64
import textwrap
from dataclasses import dataclass
from html import escape
from pathlib import Path

LINE = 80


class Loss(str):
    """A figure in which the library is behind."""


@dataclass(frozen=True)
class Heading:
    level: int
    words: str

    def text(self) -> str:
        return f"{self.words}\n{'=-'[self.level > 2] * len(self.words)}"

    def markdown(self) -> str:
        return f"{'#' * self.level} {self.words}"

    def html(self) -> str:
        return f"<h{self.level}>{escape(self.words)}</h{self.level}>"


@dataclass(frozen=True)
class Paragraph:
    words: str

    def text(self) -> str:
        return textwrap.fill(self.words, LINE)

    def markdown(self) -> str:
        return self.words

    def html(self) -> str:
        return f"<p>{escape(self.words)}</p>"


@dataclass(frozen=True)
class Facts:
    by_label: dict[str, str]

    def text(self) -> str:
        return "\n".join(
            textwrap.fill(f"{label}: {fact}", LINE, subsequent_indent="  ")
            for label, fact in self.by_label.items())

    def markdown(self) -> str:
        return "\n".join(f"- **{label}:** {fact}"
                         for label, fact in self.by_label.items())

    def html(self) -> str:
        return "<dl>{}</dl>".format("".join(
            f"<dt>{escape(label)}</dt><dd>{escape(fact)}</dd>"
            for label, fact in self.by_label.items()))


@dataclass(frozen=True)
class Picture:
    name: str  # of its file, once published
    description: str
    svg: str

    def text(self) -> str:
        return ""

    def markdown(self) -> str:
        return f"![{self.description}]({self.name})"

    def html(self) -> str:
        encoded = base64.b64encode(self.svg.encode()).decode()
        return (f'<img alt="{escape(self.description)}" '
                f'src="data:image/svg+xml;base64,{encoded}">')


@dataclass(frozen=True)
class Table:
    """All columns but the first are flush right. A row of one is a title."""

    headings: list[str]
    rows: list[list[str]]

    def text(self) -> str:
        rows = [[f"*{cell}" if isinstance(cell, Loss) else cell
                 for cell in row] for row in [self.headings, *self.rows]]
        first, *others = (max(map(len, column)) for column in
                          zip(*(row for row in rows if len(row) > 1)))
        return "\n".join(
            row[0] if len(row) == 1 else "  ".join([
                "", row[0].ljust(first), *map(str.rjust, row[1:], others)
            ]).rstrip() for row in rows)

    def markdown(self) -> str:
        rule = ["---", *["---:"] * (len(self.headings) - 1)]
        return "\n".join(
            "|{}|".format("|".join(
                f"**{cell}**" if isinstance(cell, Loss)
                else f"*{cell}*" if len(row) == 1 else cell for cell in row))
            for row in [self.headings, rule, *self.rows])

    def html(self) -> str:
        head = "".join(f"<th>{escape(title)}</th>" for title in self.headings)
        body = "\n".join(f"<tr>{self.html_row(row)}</tr>" for row in self.rows)
        return f"<table>\n<tr>{head}</tr>\n{body}\n</table>"

    def html_row(self, row: list[str]) -> str:
        if len(row) == 1:
            return f'<th colspan="{len(self.headings)}">{escape(row[0])}</th>'
        return "".join(
            f"<td><b>{escape(cell)}</b></td>" if isinstance(cell, Loss)
            else f"<td>{escape(cell)}</td>" for cell in row)


Block = Heading | Paragraph | Facts | Picture | Table


def as_text(blocks: list[Block]) -> str:
    return "\n\n".join(filter(None, (block.text() for block in blocks)))


def as_markdown(blocks: list[Block]) -> str:
    return "\n\n".join(block.markdown() for block in blocks)


def as_html(blocks: list[Block]) -> str:
    """One page, which needs no other file."""
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    body = "\n".join(block.html() for block in blocks)
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>libinvalcore benchmarks</title>
<style>
{style}</style>
<h1>libinvalcore benchmarks</h1>
{body}
</html>
"""
