"""Find a temporary table's buffers by an index private to its backend."""

from __future__ import annotations

from sites.buffers.pools import INTERNALS, LOCATOR, know_matching, narrow_loop
from vendoring.site import Site, Wiring

PATH = "src/backend/storage/buffer/localbuf.c"

DROPS = {14: ("DropRelFileNodeLocalBuffers", "DropRelFileNodeAllLocalBuffers"),
         16: ("DropRelationLocalBuffers", "DropRelationAllLocalBuffers")}
LOADERS = {14: ("LocalBufferAlloc",),
           16: ("LocalBufferAlloc", "ExtendBufferedRelLocal")}

# A truncation's parameters, and how they are passed on.
CUTOFFS = {14: (("ForkNumber", "BlockNumber"), "&{}, &{}, 1, &{}"),
           19: (("ForkNumber *", "int", "BlockNumber *"), "&{}, {}, {}, {}")}


def wire(tree: Wiring) -> None:
    file = tree.file(PATH)
    file.include("icpg_site_local_buffers.h")
    file.know("LocalBufHash", *tree.since(DROPS))
    tree.file(INTERNALS).know("GetLocalBufferDescriptor")
    know_matching(tree)
    # The index is made once, for a pool that keeps its size and its place.
    for variable in ("NLocBuffer", "LocalBufferDescriptors"):
        tree.guard(variable, rf"(?<=[;{{}})] ){variable} (?:\S?=|\+\+|--) ")

    truncate, drop = map(file.function, tree.since(DROPS))
    locator = tree.since(LOCATOR)
    types, arguments = tree.since(CUTOFFS)
    narrow_loop(truncate, "NLocBuffer", "icpg_local_begin_forks",
                arguments.format(*truncate.parameters(locator, *types)))
    narrow_loop(drop, "NLocBuffer", "icpg_local_begin",
                f"&{drop.parameters(locator)[0]}")

    for loader in map(file.function, tree.since(LOADERS)):
        enter = loader.find("$entry = ... hash_search(LocalBufHash, ... &$tag,"
                            " HASH_ENTER, ...;")
        enter.allow()
        entry, tag = enter.names["entry"], enter.names["tag"]
        loader.find(f"{entry}->id = $id;").after(
            f"icpg_local_page_mapped(&{tag}, $id);")
    tree.guard_insertions(PATH)


SITE = Site(summary="empty a temporary table without reading every local "
            "buffer",
            stall="emptying a temporary table reads every local buffer",
            parts=("residency",), wire=wire, needs=("buffers",))
