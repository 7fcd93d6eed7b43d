"""Work out what every file should hold, before any is written.

Each plan starts from the tree as it would be without us, so a second run
changes nothing, and a run from a newer library is an update.
"""

import contextlib
import re
from collections.abc import Iterator

from . import buffers, copies, relfilenumber
from .csource import Source
from .edits import Editor, without_marked_lines
from .tree import Contents, Refusal, Tree

WIRED_VERSIONS = (17, 18)
COPIED_VERSIONS = (15, 16, 17, 18)
FIRST_VERSION_WITH_MESON = 16
WIRED_FILES = (buffers.MANAGER, buffers.SET_UP, relfilenumber.MAP)
EDITED_FILES = (*WIRED_FILES, copies.MAKEFILE, copies.MESON_BUILD)

# What only our marked lines may say. Reformatting can part it from its mark.
WIRING = re.compile(r"\bicpg_(?:cursor|ticket|residency_shmem|relfilenumber)")
OWN_INCLUDE = re.compile(rf'(?m)^\s*#\s*include "lib/({copies.OWN_HEADER})"')


class Problems:
    """Gathers refusals, so that one run reports them all."""

    def __init__(self) -> None:
        self.reasons: list[str] = []

    @contextlib.contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.reasons += refusal.args

    def refuse_if_any(self) -> None:
        if self.reasons:
            raise Refusal(*dict.fromkeys(self.reasons))


def undo(tree: Tree) -> Contents:
    tree.require(copies.MAKEFILE)
    wanted = _without_us(tree)
    problems = Problems()
    for path, text in _c_files(tree, wanted).items():
        problems.reasons += [
            f"{path} still includes {header}; remove its own wiring first"
            for header in OWN_INCLUDE.findall(text)
            if f"{copies.HEADER_FOLDER}/{header}" in wanted]
        if path in WIRED_FILES and buffers.HOOK in text:
            problems.reasons.append(f"{path} still calls {buffers.HOOK}; "
                                    "remove its own wiring first")
    problems.refuse_if_any()
    return wanted


def copy_only(tree: Tree) -> Contents:
    _require_version(tree, COPIED_VERSIONS)
    wanted = _without_us(tree)
    if any(wanted.get(path) != tree.read(path) for path in WIRED_FILES):
        raise Refusal("the tree is wired: update it without --copy-only, "
                      "or use --undo first")
    problems = Problems()
    _copy(tree, wanted, problems)
    problems.refuse_if_any()
    return wanted


def copy_and_wire(tree: Tree) -> Contents:
    _require_version(tree, WIRED_VERSIONS)
    wanted = _without_us(tree)
    files = _c_files(tree, wanted)
    problems = Problems()
    _copy(tree, wanted, problems)
    for path in WIRED_FILES:
        with problems.gathered():
            editor = Editor(Source(path, _text(wanted, path)))
            if path == buffers.SET_UP:
                buffers.wire_set_up(editor)
            elif path == relfilenumber.MAP:
                relfilenumber.wire(editor)
            else:
                with problems.gathered():
                    buffers.wire_truncation(editor)
                with problems.gathered():
                    buffers.wire_drop(editor)
                buffers.wire_tag_writes(editor, files)
            wanted[path] = editor.result()
    problems.refuse_if_any()
    return wanted


def _require_version(tree: Tree, supported: tuple[int, ...]) -> None:
    version = tree.major_version()
    if version not in supported:
        raise Refusal(
            f"this is PostgreSQL {version}: wiring needs "
            f"{WIRED_VERSIONS[0]} to {WIRED_VERSIONS[-1]}, and --copy-only "
            f"{COPIED_VERSIONS[0]} to {COPIED_VERSIONS[-1]}")


def _without_us(tree: Tree) -> dict[str, str | None]:
    wanted: dict[str, str | None] = dict.fromkeys(copies.earlier_copies(tree))
    for path in EDITED_FILES:
        text = tree.read(path)
        if text is None:
            continue
        wanted[path] = restored = without_marked_lines(text)
        if restored != text and (stray := WIRING.search(restored)):
            raise Refusal(f"{path}: a line with {stray[0]} has lost its mark; "
                          "end it with /* invalcore */ or delete it")
    return wanted


def _text(wanted: Contents, path: str) -> str:
    text = wanted.get(path)
    if text is None:
        raise Refusal(f"cannot find {path}")
    return text


def _c_files(tree: Tree, wanted: Contents) -> dict[str, str]:
    """The text of all C files, were the tree as `wanted` says."""
    return {path: text for path in tree.c_files()
            if (text := wanted[path] if path in wanted else tree.read(path))}


def _copy(tree: Tree, wanted: dict[str, str | None],
          problems: Problems) -> None:
    fresh = copies.fresh_copies()
    problems.reasons += [
        f"cannot find {folder}"
        for folder in (copies.SOURCE_FOLDER, copies.HEADER_FOLDER)
        if not (tree.root / folder).is_dir()]
    problems.reasons += [
        f"{path} exists, and is not a copy of ours" for path in fresh
        if path not in wanted and tree.read(path) is not None]
    wanted.update(fresh)
    with problems.gathered():
        wanted[copies.MAKEFILE] = copies.with_make_entries(
            _text(wanted, copies.MAKEFILE), fresh)
    if tree.major_version() >= FIRST_VERSION_WITH_MESON:
        with problems.gathered():
            wanted[copies.MESON_BUILD] = copies.with_meson_entries(
                _text(wanted, copies.MESON_BUILD), fresh)
