"""The files that we put into the tree, and their entries in its builds."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from amalgamate import all_parts, amalgamate

from .marks import BUILD_MARK, PATTERN_MARK, newline_of
from .tree import Refusal, Tree, encode

HERE = Path(__file__).resolve().parent
GLUE = HERE.parent / "glue"
SOURCE_FOLDER = "src/backend/lib"
HEADER_FOLDER = "src/include/lib"
MAKEFILE = f"{SOURCE_FOLDER}/Makefile"
MESON_BUILD = f"{SOURCE_FOLDER}/meson.build"
NOT_INDENTED = "src/tools/pgindent/exclude_file_patterns"
BUILD_FILES = (MAKEFILE, MESON_BUILD, NOT_INDENTED)

OWN_HEADER = r"(?:invalcore|icpg_\w+)\.h"
STAMP = "/* Copied by libinvalcore's vendor command; checksum {}. */\n"
STAMPED = re.compile(re.escape(STAMP).replace(r"\{\}", r"(\w+)") + "(.*)",
                     re.DOTALL)


def glue_in(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8")
            for path in sorted(folder.glob("icpg_*.[ch]"))}


def with_needed_glue(files: Mapping[str, str], headers: Iterable[str],
                     available: Mapping[str, str]) -> dict[str, str]:
    """`files`, `headers`, what they include, and each header's C file."""
    chosen = dict(files)
    names = [*files, *headers]
    for name in names:
        if name in available:
            chosen[name] = available[name]
        if name in chosen:
            needed = re.findall(rf'#include "({OWN_HEADER})"', chosen[name])
            names += {*needed, name[:-1] + "c"}.difference(names)
    return chosen


def parts_in(glue: Mapping[str, str]) -> list[str]:
    return [part for part in all_parts()
            if any(f"ic_{part}" in text for text in glue.values())]


def fresh_copies(glue: Mapping[str, str],
                 parts: Iterable[str]) -> dict[str, str]:
    """The amalgamation and the glue, by their paths in the tree."""
    files = {**amalgamate(prelude="postgres.h", parts=parts), **glue}
    copies = {}
    for name, text in sorted(files.items()):
        folder = HEADER_FOLDER if name.endswith(".h") else SOURCE_FOLDER
        text = re.sub(rf'(?m)^#include "({OWN_HEADER})"', r'#include "lib/\1"',
                      text)
        # The tree's .gitattributes call an indent of spaces an error.
        text = re.sub(r"(?m)^(?:    )+",
                      lambda indent: "\t" * (len(indent[0]) // 4), text)
        copies[f"{folder}/{name}"] = STAMP.format(_checksum(text)) + text
    return copies


def earlier_copies(tree: Tree) -> list[str]:
    """What any earlier run copied. Refuses if somebody edited one since."""
    found = []
    edited = []
    for folder in (SOURCE_FOLDER, HEADER_FOLDER):
        for file in sorted((tree.root / folder).glob("i*.[ch]")):
            path = f"{folder}/{file.name}"
            # Git may have converted the line ends.
            text = (tree.read(path) or "").replace("\r\n", "\n")
            if stamped := STAMPED.search(text):
                found.append(path)
                if stamped.start() or not _is_intact(stamped[1], stamped[2]):
                    edited.append(f"{path} was edited after it was copied; "
                                  "move it away to continue")
    if edited:
        raise Refusal(*edited)
    return found


def with_make_entries(text: str, copies: Iterable[str]) -> str:
    """Extend OBJS before common.mk reads it."""
    rules = re.search(r"(?m)(?<!\\\n)(?<!\\\r\n)^include .*/common\.mk", text)
    if not rules or not re.search(r"(?m)^OBJS\b", text[:rules.start()]):
        raise Refusal(f"{MAKEFILE}: cannot find OBJS and then common.mk")
    return _insert(text, rules.start(),
                   [f"OBJS += {stem}.o" for stem in _stems(copies)])


def with_meson_entries(text: str, copies: Iterable[str]) -> str:
    sources = re.search(r"(?m)^backend_sources\s*\+=", text)
    if not sources:
        raise Refusal(f"{MESON_BUILD}: cannot find backend_sources")
    return _insert(text, sources.start(),
                   [f"backend_sources += files('{stem}.c')"
                    for stem in _stems(copies)])


def with_indent_exemption(text: str) -> str:
    return _insert(text, 0, [r"(^|/)(invalcore|icpg_\w+)\.[ch]$"],
                   PATTERN_MARK)


def _is_intact(checksum: str, text: str) -> bool:
    """Version 1.0 let pgindent at its copies, so know those in any layout."""
    if checksum == _checksum(text):
        return True
    layouts = (HERE / "reindented.txt").read_text(encoding="utf-8")
    return f"{checksum} {checksum_without_layout(text)}\n" in layouts


def checksum_without_layout(text: str) -> str:
    bare = re.sub(r"(?s)/\*(.*?)\*/",
                  lambda comment: f"/*{comment[1].replace('*', '')}*/", text)
    return _checksum("".join(bare.split()))


def _checksum(text: str) -> str:
    return hashlib.sha256(encode(text)).hexdigest()[:16]


def _stems(copies: Iterable[str]) -> list[str]:
    return [Path(path).stem for path in copies if path.endswith(".c")]


def _insert(text: str, offset: int, lines: list[str],
            mark: str = BUILD_MARK) -> str:
    added = "".join(line + mark + newline_of(text) for line in lines)
    return text[:offset] + added + text[offset:]
