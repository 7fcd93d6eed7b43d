"""How our edits stand in a file, so that the file alone can undo them.

An added line ends in a mark; a `+` in it claims the blank line that follows.
A replaced line stays, verbatim, in a comment in column 1, where pgindent
leaves it alone. Undoing therefore needs no backup, restores every byte, and
keeps whatever else was changed since.
"""

from __future__ import annotations

import re

from .tree import split_lines

# Tells a file that we edited from one whose author borrowed the mark.
NOTICE = ("/* Lines marked invalcore belong to libinvalcore's vendor "
          "command. */")
BUILD_MARK = " # invalcore"
PATTERN_MARK = "(?# invalcore)"

ADDED = re.compile(r"(\s/\* invalcore(?P<blank>\+)? \*/|\s# invalcore"
                   r"|\(\?# invalcore\))\s*$")
REPLACED = re.compile(r"/\* invalcore replaced:(.*) \*/(\r?\n)")

TAB_WIDTH = 4
COMMENT_COLUMN = 32


def added(line: str, blank_follows: bool) -> str:
    """`line` with its mark, where pgindent would put that."""
    column = len(line.expandtabs(TAB_WIDTH))
    tab_stop = (column // TAB_WIDTH + 1) * TAB_WIDTH
    target = max(tab_stop, COMMENT_COLUMN)
    gap = (" " if target == column + 1
           else "\t" * (1 + (target - tab_stop) // TAB_WIDTH))
    return f"{line}{gap}/* invalcore{'+' * blank_follows} */"


def replaced(line: str) -> str:
    """`line` as a comment, with backslashes to break up those inside it."""
    escaped = re.sub(r"(?=\\)|(?<=/)(?=\*)|(?<=\*)(?=/)", r"\\", line)
    return f"/* invalcore replaced:{escaped} */"


def without_edits(text: str) -> str:
    kept = []
    blank_is_ours = False
    for line in split_lines(text):
        mark = ADDED.search(line)
        if original := REPLACED.fullmatch(line):
            kept.append(re.sub(r"\\(.)", r"\1", original[1]) + original[2])
        elif not (mark or line.rstrip() == NOTICE
                  or (blank_is_ours and line.isspace())):
            kept.append(line)
        blank_is_ours = bool(mark and mark["blank"])
    return "".join(kept)


def newline_of(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
