"""Edits that only add lines, each ending in a mark.

Nothing of the tree's own is removed: code that we replace stays, under
`#if 0`. Deleting the marked lines therefore restores a file byte for byte,
needs no backup, and keeps whatever else was changed since.
"""

import re
from collections import defaultdict

from .csource import Code, Source
from .tree import Refusal, split_lines

C_MARK = "\t/* invalcore */"
BUILD_MARK = " # invalcore"
MARKED = re.compile(r"\s(/\* invalcore \*/|# invalcore)\s*$")


def without_marked_lines(text: str) -> str:
    return "".join(line for line in split_lines(text)
                   if not MARKED.search(line))


def newline_of(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


class Editor:
    """Collects additions to one C file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._lines = split_lines(source.text)
        self._added: defaultdict[int, list[str]] = defaultdict(list)
        self._disabled: set[int] = set()

    def include(self, header: str) -> None:
        """Add to the #includes that open the file, outside any #if."""
        code_start = self.source.code.tokens[0].start
        last = None
        depth = 0
        for directive in self.source.directives:
            if directive.tokens[0].start > code_start:
                break
            word = directive.at(1)
            depth += word.startswith("if") - (word == "endif")
            if word == "include" and depth == 0:
                last = directive
        if last is None:
            raise Refusal(f"{self.source.path}: cannot find an #include")
        self._added[self._line_after(last)].append(f'#include "{header}"')

    def before(self, code: Code, *lines: str) -> None:
        self._add(self._first_line(code), code, lines)

    def after(self, code: Code, *lines: str) -> None:
        self._add(self._line_after(code), code, lines)

    def replace(self, code: Code, *lines: str) -> None:
        """Disable `code`, and put `lines`, if any, in its place."""
        start, stop = code.tokens[0].start, code.tokens[-1].start
        for directive in self.source.directives:
            if start < directive.tokens[0].start < stop:
                raise Refusal(f"{self.source.place(directive.tokens[0])}: "
                              "a directive interrupts code to be replaced")
        self.before(code, *lines)
        self._disabled.update(range(self._first_line(code),
                                    self._line_after(code)))

    def remaining(self, code: Code) -> Code:
        """What of `code` has not been replaced."""
        return Code([token for token in code.tokens
                     if self.source.line_of(token.start)
                     not in self._disabled])

    def result(self) -> str:
        ending = C_MARK + newline_of(self.source.text)
        pieces = []
        for number, line in enumerate([*self._lines, ""]):
            added = self._added[number]
            was_off = number - 1 in self._disabled
            is_off = number in self._disabled
            if was_off and (added or not is_off):
                added = ["#endif", *added]
                was_off = False
            if is_off and not was_off:
                added = [*added, "#if 0"]
            pieces += [each + ending for each in added] + [line]
        return "".join(pieces)

    def _add(self, number: int, like: Code, lines: tuple[str, ...]) -> None:
        model = self._lines[self.source.line_of(like.tokens[0].start)]
        indent = model[:len(model) - len(model.lstrip())]
        self._added[number] += [indent + line for line in lines]

    def _first_line(self, code: Code) -> int:
        start = code.tokens[0].start
        self._require_gap(code, self.source.text.rfind("\n", 0, start) + 1,
                          start)
        return self.source.line_of(start)

    def _line_after(self, code: Code) -> int:
        end = code.tokens[-1].end
        self._require_gap(code, end, self.source.text.find("\n", end))
        return self.source.line_of(end) + 1

    def _require_gap(self, code: Code, start: int, stop: int) -> None:
        """Only blanks and whole comments may share a line with `code`."""
        gap = self.source.text[start:stop]
        for comment in self.source.comments:
            if start <= comment.start and comment.end <= stop:
                gap = gap.replace(comment.text, "", 1)
        if gap.strip() or stop < start:
            raise Refusal(f"{self.source.place(code.tokens[0])}: "
                          "expected this code on lines of its own")
