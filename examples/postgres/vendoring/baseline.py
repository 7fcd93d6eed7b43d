"""The tree as it would be without us, from which every plan starts.

So a second run changes nothing, and a run from a newer library is an update.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from . import copies, damage, marks
from .csource import Source, Token
from .tree import Contents, Problems, Tree, split_lines

# Version 1.0 edited just these, and left no notice in them.
EDITED_WITHOUT_NOTICE = ("src/backend/storage/buffer/bufmgr.c",
                         "src/backend/storage/buffer/buf_init.c",
                         "src/backend/utils/cache/relfilenumbermap.c")
# The glue offers these, but a wired file may not call them a second time.
CALLED_ONCE = re.compile(r"icpg_(?:residency_shmem|relfilenumber)_\w+")

OWN_INCLUDE = re.compile(rf'(?m)^\s*#\s*include ["<]lib/({copies.OWN_HEADER})')
CONFLICT = re.compile(r"(?m)^(?:<{7}|>{7})(?: |\r?$)")


class Baseline:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.copies = copies.earlier_copies(tree)
        # What to write to get there.
        self.changes: dict[str, str | None] = dict.fromkeys(self.copies)
        self.files: dict[str, str] = {}  # Every C file.
        self.conflicts: dict[str, str] = {}
        self._damage = Problems()
        for path in (*tree.c_files(), *copies.BUILD_FILES):
            if path not in self.copies and (text := tree.read(path)):
                self._add(path, text)
        self._damage.refuse_if_any()
        self.wired = [path for path in self.changes if path in self.files]
        # The names of ours that the tree's own code uses, by file.
        self.uses = {path: _our_names(Source(path, text))
                     for path, text in self.files.items()
                     if "icpg_" in text or "invalcore.h" in text
                     or path in self.wired}
        self.names_used = {name for names in self.uses.values()
                           for name in names}
        self.headers_used = {header for path in self.uses for header
                             in OWN_INCLUDE.findall(self.files[path])}

    def _add(self, path: str, text: str) -> None:
        if ("<<<<<<<" in text or ">>>>>>>" in text) and (
                marker := CONFLICT.search(text)):
            line = text.count("\n", 0, marker.start()) + 1
            self.conflicts[path] = f"{path}:{line}: a conflict marker"
        if (marks.NOTICE in text or path in EDITED_WITHOUT_NOTICE
                or path in copies.BUILD_FILES):
            restored = marks.without_edits(text)
            if restored != text:
                if path not in (*copies.BUILD_FILES, *self.conflicts):
                    self._damage.reasons += damage.in_file(path, text)
                self.changes[path] = text = restored
        elif "/* invalcore" in text:
            self._damage.reasons += damage.without_notice(path, text)
        if path not in copies.BUILD_FILES:
            self.files[path] = text

    def require_marks(self, offered: Iterable[str], wanted: Contents,
                      problems: Problems) -> None:
        """A line is ours if it has a private name, or we would add it anew."""
        for path in self.wired:
            private = {name for name in self.uses[path]
                       if name.startswith("icpg_")
                       and (name not in offered or CALLED_ONCE.match(name))}
            text = self.tree.require(path)
            anew = _added(wanted.get(path) or "") - _added(text)
            for number, line in enumerate(split_lines(text), 1):
                if "icpg_" in line and not marks.ADDED.search(line) and (
                        "".join(line.split()) in anew
                        or private.intersection(re.findall(r"\w+", line))):
                    problems.reasons.append(
                        f"{path}:{number}: this line has lost its mark; "
                        "end it with /* invalcore */")

    def require_own_wiring_kept(self, wanted: Contents,
                                problems: Problems) -> None:
        """The fork's own calls must keep the headers that they rely on."""
        advice = "remove your own use of it first"
        for path, names in self.uses.items():
            text = wanted.get(path) or self.files[path]
            headers = OWN_INCLUDE.findall(text)
            problems.reasons += [
                f"{path} still includes {header}; {advice}"
                for header in headers
                if wanted.get(f"{copies.HEADER_FOLDER}/{header}", "") is None]
            if path in self.wired and names and not headers:
                problems.reasons.append(
                    f"{path} still calls {min(names)}; {advice}")


def _added(text: str) -> set[str]:
    """The marked lines, without their marks or layout."""
    return {"".join(line[:mark.start()].split()) for line in split_lines(text)
            if (mark := marks.ADDED.search(line))}


def _our_names(source: Source) -> set[str]:
    tokens: list[Token] = list(source.code.tokens)
    for directive in source.directives:
        tokens += directive.tokens
    return {token.text for token in tokens
            if token.text.startswith(("icpg_", "ic_", "IC_"))}
