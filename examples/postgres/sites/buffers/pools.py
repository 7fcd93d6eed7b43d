"""What the sites that walk a pool of buffers have in common."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from vendoring.places import Function, Statement
from vendoring.site import Wiring
from vendoring.tree import Refusal

from .tagwrites import Write

MANAGER = "src/backend/storage/buffer/bufmgr.c"
INTERNALS = "src/include/storage/buf_internals.h"

SETS_TAG = "$buffer->tag = $tag;"
CLEARS_TAG = {14: "CLEAR_BUFFERTAG($buffer->tag);",
              16: "ClearBufferTag(&$buffer->tag);"}
LOCATOR = {14: "RelFileNode", 16: "RelFileLocator"}

# What a loop's body relies on to say whether a buffer is a relation's.
MATCHING: Mapping[int, Mapping[str, tuple[str, ...]]] = {
    14: {"src/include/storage/relfilenode.h": ("RelFileNode",
                                               "RelFileNodeEquals"),
         INTERNALS: ("BufferTag",)},
    16: {"src/include/storage/relfilelocator.h": ("RelFileLocator",),
         INTERNALS: ("BufferTag", "BufTagMatchesRelFileLocator",
                     "BufTagGetRelFileLocator", "BufTagGetRelNumber",
                     "BufTagGetForkNum")},
}
COMPARATOR = {14: "rnode_comparator", 16: "rlocator_comparator"}


def know_matching(tree: Wiring) -> None:
    for path, names in tree.since(MATCHING).items():
        tree.file(path).know(*names)


def narrow_loop(function: Function, pool_size: str, cursor: str,
                begin: str, arguments: str) -> None:
    """Change which buffers the loop visits, and keep what it does to them."""
    loop = function.find(f"for (... $i = 0; $i < {pool_size}; ...)")
    step = f"{cursor}_next(&icpg_cursor, &$i)"
    function.declare(f"struct {cursor} icpg_cursor;")
    loop.before(f"{begin}(&icpg_cursor, {arguments});")
    loop.replace_header(f"for (int $i; {step};)" if loop.code.at(2) == "int"
                        else f"while ({step})")


def hook_writes(tree: Wiring, writes: Iterable[Write], hook: str, path: str,
                writers: Iterable[tuple[str, str]], *, locked: bool) -> None:
    """Put `hook` after the writes in `path`, and refuse any other.

    `writers` has a function and a pattern for each write that is expected.
    With `locked`, each must be made under the buffer's header lock.
    """
    unhooked = list(writers)
    by_hand = set()
    problems = []
    for write in writes:
        name = write.function.name if write.function else "a macro"
        if _is_reported(write, hook):
            by_hand.add((write.source.path, name))
            continue
        for writer in unhooked:
            if ((write.source.path, name) == (path, writer[0])
                    and (found := statement_of(tree, write, writer[1]))
                    and (not locked or _is_locked(write, found))):
                found.after(f"{hook}($buffer);")
                unhooked.remove(writer)
                break
        else:
            problems.append(f"{write.source.place(write.token)}: {name} may "
                            "write a buffer's tag in a way that is not known")
    problems += [f"{path}: {name}: cannot find its write of a buffer's tag"
                 for name, _ in unhooked if (path, name) not in by_hand]
    if problems:
        raise Refusal(*problems)


def statement_of(tree: Wiring, write: Write, pattern: str) -> Statement | None:
    assert write.function
    function = tree.file(write.source.path).function(write.function.name)
    return next((each for each in function.find_all(pattern)
                 if write.token in each.code.tokens), None)


def _rest_of_function(write: Write) -> str:
    """The code from the written descriptor on; empty in a macro."""
    if write.function is None or write.token not in write.function.body.tokens:
        return ""
    body = write.function.body
    return str(body.part(body.tokens.index(write.token) - 2, len(body)))


def _is_reported(write: Write, hook: str) -> bool:
    """Has the tree's maintainer put the hook after this run of writes?"""
    return bool(re.match(rf"(\w+) -> tag [^;{{}}]*; (\1 -> tag [^;{{}}]*; )*"
                         rf"{hook} \( \1 \) ;", _rest_of_function(write)))


def _is_locked(write: Write, statement: Statement) -> bool:
    """Is the write followed by an unlock of the header, before any lock?"""
    call = re.search(
        rf"\b(Lock|Unlock)BufHdr(?:Ext)? \( {statement.names['buffer']} ",
        _rest_of_function(write))
    return call is not None and call[1] == "Unlock"
