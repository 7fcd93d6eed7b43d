"""Notice lost marks, without which undoing would drop a line or leave one.

This reads the file alone, since the release that patched it may be older, and
its sites may no longer fit. A line that names something of ours is checked in
baseline.py.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import marks
from .csource import LEXEME
from .tree import split_lines

# Every added line that takes another's place, and what that other must be.
REPLACEMENT = re.compile(
    r"(?:while|for|for_each_from) ?\(|if ?\(icpg_role_set_takes_over")
ORIGINAL = re.compile(r"(?:for ?\((?:[^;]*;){2}|(?!for\b)\w+ ?\()[^;]*\) ?\{?"
                      r"|\w+ ?=.*;")
LOST_MARK = "a line that belongs with this one has lost its mark, or is gone"


def in_file(path: str, text: str) -> list[str]:
    return [f"{path}:{number}: {cause}; restore it from version control"
            for number, cause in _faults(text)]


def without_notice(path: str, text: str) -> list[str]:
    """For a file that has no notice. Its author may have borrowed the mark."""
    return [f"{path}:{number}: the notice above this line is gone; restore "
            f"it: {marks.NOTICE}"
            for number, line in enumerate(split_lines(text), 1)
            if marks.REPLACED.fullmatch(line)
            or ("icpg_" in line and marks.ADDED.search(line))][:1]


def _code(text: str) -> list[str]:
    """Each line, without comments or layout."""
    bare = LEXEME.sub(lambda lexeme: "\n" * lexeme[0].count("\n")
                      if lexeme["comment"] else lexeme[0], text)
    return [" ".join(line.split()) for line in bare.split("\n")]


def _is_whole(replaced: str) -> bool:
    code = " ".join(filter(None, _code(marks.without_edits(replaced))))
    return (code.count("(") == code.count(")")
            and bool(ORIGINAL.fullmatch(code)))


def _faults(text: str) -> Iterator[tuple[int, str]]:
    # Version 1.0 kept what it replaced under #if 0.
    has_comments = not re.search(r"#if 0\s+/\* invalcore \*/", text)
    replaced = above = ""  # `above` is the last code, if we added it.
    opened: list[int] = []
    lines = split_lines(text)
    for number, (line, code) in enumerate(zip(lines, _code(text)), 1):
        if marks.REPLACED.fullmatch(line):
            continues = marks.REPLACED.fullmatch(lines[number - 2])
            replaced = replaced + line if continues else line
        elif code and not marks.ADDED.search(line):
            if (above and not above.endswith((";", "{", "}"))
                    or above.endswith(";") and code == "else"):
                yield number, "this line has lost its mark, or one is gone"
            above = ""
        elif REPLACEMENT.match(code):
            if has_comments and not _is_whole(replaced):
                yield number, ("a /* invalcore replaced: */ line above this "
                               "one is gone or damaged")
            replaced = above = ""
        elif code:
            above = "" if code.startswith("#") else code
            for bracket in re.findall(r"[(){}]|#if|#endif", code):
                if bracket in ("(", "{", "#if"):
                    opened.append(number)
                elif opened:
                    opened.pop()
                else:
                    yield number, LOST_MARK
    for number in opened:
        yield number, LOST_MARK
