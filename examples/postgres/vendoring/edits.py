"""The lines that are to be added to, or replaced in, one C file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import marks
from .csource import Code, Source
from .tree import Refusal, split_lines

# The order of additions that fall between the same two lines.
OPEN_BRACE, DECLARATION, AFTER, CLOSE_BRACE, BEFORE, REPLACEMENT = range(6)


class Edit(NamedTuple):
    line: int  # Counted from 0. The new lines go above it.
    order: int
    lines: tuple[str, ...]
    removed: int = 0


class Editor:
    """Turns places in the code into edits, which are of whole lines."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.edits: list[Edit] = []

    def add(self, line: int, order: int, indent: str,
            lines: Iterable[str], removed: int = 0) -> None:
        self.edits.append(Edit(line, order, tuple(
            each if each[:1] in ("", "#") else indent + each
            for each in lines), removed))

    def replace(self, code: Code, lines: Sequence[str]) -> None:
        for directive in self.source.directives:
            if code.start < directive.start < code.end:
                raise Refusal(f"{self.source.place(directive.tokens[0])}: "
                              "a directive interrupts code to be replaced")
        first = self.first_line(code)
        self.add(first, REPLACEMENT, self.indent_of(code), lines,
                 self.line_after(code) - first)

    def indent_of(self, code: Code) -> str:
        text = self.source.text
        line = text[text.rfind("\n", 0, code.start) + 1:code.start]
        return line[:len(line) - len(line.lstrip())]

    def first_line(self, code: Code) -> int:
        margin = self.source.text.rfind("\n", 0, code.start) + 1
        self._require_gap(code, margin, code.start)
        return self.source.line_of(code.start)

    def line_after(self, code: Code) -> int:
        """Below `code`, and below a comment that starts beside it."""
        stop = self.source.text.find("\n", code.end)
        for comment in self.source.comments:
            if code.end <= comment.start < stop < comment.end:
                stop = self.source.text.find("\n", comment.end)
        self._require_gap(code, code.end, stop)
        return self.source.line_of(stop) + 1

    def _require_gap(self, code: Code, start: int, stop: int) -> None:
        """Only blanks and whole comments may share a line with `code`."""
        gap = self.source.text[start:stop]
        for comment in self.source.comments:
            if start <= comment.start and comment.end <= stop:
                gap = gap.replace(comment.text, "", 1)
        if gap.strip() or stop < start:
            raise Refusal(f"{self.source.place(code.tokens[0])}: "
                          "expected this code on lines of its own")


def apply(path: str, text: str, edits: Iterable[Edit]) -> str:
    """The file with `edits`. Equal ones, such as an #include, count once."""
    old = split_lines(text)
    newline = marks.newline_of(text)
    new = []
    done = 0
    ordered = sorted(dict.fromkeys(edits), key=lambda edit: edit[:2])
    for edit in ordered:
        if edit.line < done:
            raise Refusal(f"{path}:{edit.line + 1}: two edits overlap")
        new += old[done:edit.line]
        if edit is ordered[0]:
            new.append(marks.NOTICE + newline)
        done = edit.line + edit.removed
        for line in old[edit.line:done]:
            bare = line.rstrip("\r\n")
            new.append(marks.replaced(bare) + line[len(bare):])
        lines = list(edit.lines)
        # pgindent wants a blank line above a block comment.
        if done < len(old) and re.fullmatch(r"\s+/\*\s*", old[done]):
            lines.append("")
        for line, following in zip(lines, [*lines[1:], None]):
            if line:
                blank = following == ""
                new.append(marks.added(line, blank) + newline * (1 + blank))
    return "".join(new + old[done:])
