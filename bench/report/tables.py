"""One table, as terminal text, Markdown or HTML."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

from .verdicts import Verdict

STYLES = {Verdict.MET.value: "met", Verdict.MISSED.value: "missed",
          Verdict.NOT_JUDGED.value: "unjudged"}


@dataclass(frozen=True)
class Table:
    """A heading that starts with '>' sets its column flush right."""

    headings: list[str]
    rows: list[list[str]]

    @property
    def titles(self) -> list[str]:
        return [heading.removeprefix(">") for heading in self.headings]

    @property
    def flush_right(self) -> list[bool]:
        return [heading.startswith(">") for heading in self.headings]

    def text(self, aligned_with: Sequence["Table"] = ()) -> str:
        lines = [line for table in (self, *aligned_with)
                 for line in (table.titles, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*lines)]
        rule = ["-" * width for width in widths]
        return "\n".join(
            "  ".join(text.rjust(width) if right else text.ljust(width)
                      for text, width, right
                      in zip(row, widths, self.flush_right)).rstrip()
            for row in [self.titles, rule, *self.rows])

    def markdown(self) -> str:
        rule = ["---:" if right else "---" for right in self.flush_right]
        return "\n".join(
            "| " + " | ".join(text.replace("|", r"\|") for text in row) + " |"
            for row in [self.titles, rule, *self.rows])

    def html(self) -> str:
        body = "\n".join(self.html_row("td", row) for row in self.rows)
        return (f'<div class="table"><table>\n'
                f'<thead>{self.html_row("th", self.titles)}</thead>\n'
                f"<tbody>\n{body}\n</tbody></table></div>")

    def html_row(self, tag: str, row: list[str]) -> str:
        cells = []
        for text, right in zip(row, self.flush_right):
            style = "figure" if right else STYLES.get(text)
            attribute = f' class="{style}"' if style else ""
            cells.append(f"<{tag}{attribute}>{html.escape(text)}</{tag}>")
        # A blank first column continues the row above.
        opening = "<tr>" if row[0] else '<tr class="continued">'
        return opening + "".join(cells) + "</tr>"


def without_repeats(rows: list[list[str]]) -> list[list[str]]:
    """Blank the first column wherever it repeats the row above."""
    return [["", *row[1:]] if at > 0 and rows[at - 1][0] == row[0] else row
            for at, row in enumerate(rows)]
