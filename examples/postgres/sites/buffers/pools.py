"""What the sites that walk a pool of buffers have in common."""

from __future__ import annotations

from collections.abc import Mapping

from vendoring.places import Function
from vendoring.site import Wiring

MANAGER = "src/backend/storage/buffer/bufmgr.c"
INTERNALS = "src/include/storage/buf_internals.h"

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


def narrow_loop(function: Function, pool_size: str, begin: str,
                arguments: str) -> None:
    """Change which buffers the loop visits, and keep what it does to them."""
    loop = function.find(f"for (... $i = 0; $i < {pool_size}; ...)")
    step = "icpg_walk_next(&icpg_cursor, &$i)"
    function.declare("struct icpg_walk icpg_cursor;")
    loop.before(f"{begin}(&icpg_cursor, {arguments});")
    loop.replace_header(f"for (int $i; {step};)" if loop.code.at(2) == "int"
                        else f"while ({step})")
