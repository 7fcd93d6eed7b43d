"""A site: one place in the server that we speed up, and one folder here.

    sites/NAME/edits.py     SITE, whose `wire` is given a Wiring
    sites/NAME/known.txt    digests of the code that the site was written for
    sites/NAME/icpg_*.[ch]  its glue, which defines icpg_NAME_site
    sites/NAME/workload.py  what shows its gain
    sites/NAME/tests/       test_server.py, run on a patched server;
                            test_guards.py, run on the mock that mock.txt makes
"""

from __future__ import annotations

import functools
import importlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from . import known
from .csource import Code, Source, Token
from .places import File
from .tree import Problems, Refusal, Tree

SITES = Path(__file__).resolve().parent.parent / "sites"
MAJORS = range(14, 20)

Value = TypeVar("Value")


class NothingToGain(Refusal):
    """The tree lacks the scan, so skipping the site loses nothing."""


@dataclass(frozen=True)
class Site:
    summary: str
    stall: str  # What a server without the site does.
    parts: Sequence[str]
    wire: Callable[[Wiring], None]
    majors: range = MAJORS
    on_request: bool = False
    required: bool = False  # If it does not fit, refuse rather than skip.
    needs: Sequence[str] = ()  # Other sites.
    name: str = ""  # The folder's.

    @property
    def folder(self) -> Path:
        return SITES / self.name


def all_sites() -> dict[str, Site]:
    """By name, each after those that it needs."""
    sites = [replace(importlib.import_module(
        f"sites.{path.parent.name}.edits").SITE, name=path.parent.name)
        for path in sorted(SITES.glob("*/edits.py"))]
    sites.sort(key=lambda site: bool(site.needs))
    return {site.name: site for site in sites}


def writes(member: str) -> str:
    """For a guard: whatever changes a member, or takes its address."""
    change = r"(?:(?:[-+*/%&|^]|<<|>>)?=|\+\+|--)"
    operand = r"(?:\( )*(?:\w+ (?:\[ [^]]* \] )?(?:->|\.) )+"
    return (rf"(?:->|\.) {member} (?:\) )*{change} "
            rf"|(?<!\S)(?:\+\+|--|&) {operand}{member} (?!->)")


@functools.lru_cache(maxsize=None)
def _parse(path: str, text: str) -> Source:
    return Source(path, text)


class Wiring:
    """A tree without our edits, and what one site would do to it."""

    def __init__(self, site: Site, tree: Tree,
                 files: Mapping[str, str]) -> None:
        self.site = site
        self.major = tree.major_version()
        self.files = files
        self.opened: dict[str, File] = {}
        self.pieces: dict[tuple[str, str], known.Piece] = {}
        self.problems = Problems()
        self._tree = tree
        self._guards: list[tuple[str, str, tuple[str, ...]]] = []
        self.has_scan = True
        try:
            site.wire(self)
            self._know_redefinitions()
            for guard in self._guards:
                self._know_unhooked(*guard)
        except Refusal as refusal:
            self.problems.reasons += refusal.args
            self.has_scan = not isinstance(refusal, NothingToGain)

    def since(self, by_first_major: Mapping[int, Value]) -> Value:
        """The value that holds for this tree."""
        return by_first_major[max(major for major in by_first_major
                                  if major <= self.major)]

    def source(self, path: str) -> Source:
        if path not in self.files:
            raise Refusal(f"cannot find {path}")
        return _parse(path, self.files[path])

    def file(self, path: str) -> File:
        if path not in self.opened:
            self._tree.require_inside(path)
            self.opened[path] = File(self.source(path), self._know)
        return self.opened[path]

    def guard(self, word: str, pattern: str | None = None,
              under: Sequence[str] = ("src/", "contrib/")) -> None:
        """Insist that code which uses `word` is hooked, or else known.

        `pattern`, a regular expression over tokens that are each followed by
        a space, narrows which uses count.
        """
        self._guards.append((word, pattern or rf"(?<!\S){word} ",
                             tuple(under)))

    def guard_insertions(self, path: str) -> None:
        """Guard every way in which a file can add to a hash table."""
        for word in ("HASH_ENTER", "HASH_ENTER_NULL", "hash_update_hash_key"):
            self.guard(word, under=[path])

    def unknown_pieces(self) -> list[known.Piece]:
        if not self.pieces:
            return []
        shipped = self.site.folder / "known.txt"
        entries = known.entries(known.ACCEPTED,
                                self._tree.read(known.ACCEPTED) or "")
        if shipped.exists():
            entries |= known.entries(str(shipped), shipped.read_text("utf-8"))
        return [piece for piece in self.pieces.values()
                if piece.entry() not in entries]

    def reasons_against(self) -> list[str]:
        return self.problems.reasons + [
            f"{piece.place()}: {piece.name} is not code that site "
            f"{self.site.name} knows" for piece in self.unknown_pieces()]

    def _know(self, source: Source, name: str) -> None:
        found = [each.code for each in source.definitions
                 if name in (each.names or ["-"])]
        if not found:
            self.problems.reasons.append(f"{source.path}: cannot find {name}")
            return
        self.pieces[source.path, name] = known.Piece(
            self.site.name, source, name, found, known.digest(source, found))

    def _know_redefinitions(self) -> None:
        """A macro elsewhere could give a known name another meaning."""
        names = "|".join(name for _, name in self.pieces)
        macro = re.compile(rf"#[ \t]*(?:define|undef)[ \t]+({names})\b")
        for path, text in self.files.items():
            if self.pieces and (path in self.opened
                                or path.startswith("src/include/")):
                for name in macro.findall(text):
                    source = self.source(path)
                    if any(name in each.names for each in source.definitions):
                        self._know(source, name)

    def _know_unhooked(self, word: str, pattern: str,
                       under: tuple[str, ...]) -> None:
        for path, text in self.files.items():
            if (path.startswith(under) and word in text
                    and re.search(rf"\b{word}\b", text)):
                source = self.source(path)
                file = self.opened.get(path)
                hooked = file.hooked if file else []
                for names, code in source.definitions:
                    if any(not any(each.start <= use.start < each.end
                                   for each in hooked)
                           for use in _matches(code, word, pattern)):
                        self._know(source, names[-1] if names else "-")


def _matches(code: Code, word: str, pattern: str) -> Iterator[Token]:
    """The first token of each match."""
    if word in code:
        spaced = code.spaced()
        for match in re.finditer(pattern, spaced):
            yield code.tokens[spaced.count(" ", 0, match.start())]
