"""The files that we put into the tree, and their entries in its builds."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from amalgamate import amalgamate

from .edits import BUILD_MARK, newline_of
from .tree import Refusal, Tree, encode

GLUE = Path(__file__).resolve().parent.parent / "glue"
SOURCE_FOLDER = "src/backend/lib"
HEADER_FOLDER = "src/include/lib"
MAKEFILE = f"{SOURCE_FOLDER}/Makefile"
MESON_BUILD = f"{SOURCE_FOLDER}/meson.build"

OWN_HEADER = r"(?:invalcore|icpg_\w+)\.h"
STAMP = "/* Copied by libinvalcore's vendor command; checksum {}. */\n"
STAMPED = re.compile(re.escape(STAMP).replace(r"\{\}", r"(\w+)") + "(.*)",
                     re.DOTALL)


def fresh_copies() -> dict[str, str]:
    """The amalgamation and the glue, by their paths in the tree."""
    files = amalgamate(prelude="postgres.h")
    for path in GLUE.glob("icpg_*.[ch]"):
        files[path.name] = path.read_text(encoding="utf-8")
    copies = {}
    for name, text in sorted(files.items()):
        folder = HEADER_FOLDER if name.endswith(".h") else SOURCE_FOLDER
        text = re.sub(rf'(?m)^#include "({OWN_HEADER})"', r'#include "lib/\1"',
                      text)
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
                if stamped.start() or stamped[1] != _checksum(stamped[2]):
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


def _checksum(text: str) -> str:
    return hashlib.sha256(encode(text)).hexdigest()[:16]


def _stems(copies: Iterable[str]) -> list[str]:
    return [Path(path).stem for path in copies if path.endswith(".c")]


def _insert(text: str, offset: int, lines: list[str]) -> str:
    added = "".join(line + BUILD_MARK + newline_of(text) for line in lines)
    return text[:offset] + added + text[offset:]
