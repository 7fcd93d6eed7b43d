"""Find a temporary table's buffers by an index private to its backend."""

from __future__ import annotations

from sites.buffers.pools import (CLEARS_TAG, INTERNALS, LOCATOR, SETS_TAG,
                                 hook_writes, know_matching, narrow_loop)
from sites.buffers.tagwrites import LOCAL_BUFFERS, find_writes
from vendoring.site import Site, Wiring

HOOK = "icpg_local_tag_changed"

DROPS = {14: ("DropRelFileNodeLocalBuffers", "DropRelFileNodeAllLocalBuffers"),
         16: ("DropRelationLocalBuffers", "DropRelationAllLocalBuffers")}
SETTERS = {14: ("LocalBufferAlloc",),
           16: ("LocalBufferAlloc", "ExtendBufferedRelLocal")}
CLEARERS = {14: ("LocalBufferAlloc", *DROPS[14]),
            16: ("GetLocalVictimBuffer", *DROPS[16]),
            18: ("InvalidateLocalBuffer",)}

# A truncation's parameters, and how they are passed on.
CUTOFFS = {14: (("ForkNumber", "BlockNumber"), "&{}, &{}, 1, &{}"),
           19: (("ForkNumber *", "int", "BlockNumber *"), "&{}, {}, {}, {}")}


def wire(tree: Wiring) -> None:
    file = tree.file(LOCAL_BUFFERS)
    file.include("icpg_site_local_buffers.h")
    file.know(*tree.since(DROPS))
    tree.file(INTERNALS).know("GetLocalBufferDescriptor")
    know_matching(tree)
    # The index is made once, for a pool that keeps its size and its place.
    for variable in ("NLocBuffer", "LocalBufferDescriptors"):
        tree.guard(variable, rf"(?<=[;{{}})] ){variable} (?:\S?=|\+\+|--) ")

    truncate, drop = map(file.function, tree.since(DROPS))
    locator = tree.since(LOCATOR)
    types, arguments = tree.since(CUTOFFS)
    narrow_loop(truncate, "NLocBuffer", "icpg_walk", "icpg_local_begin_forks",
                arguments.format(*truncate.parameters(locator, *types)))
    narrow_loop(drop, "NLocBuffer", "icpg_walk", "icpg_local_begin",
                f"&{drop.parameters(locator)[0]}")

    clears_tag = tree.since(CLEARS_TAG)
    writers = [*((name, SETS_TAG) for name in tree.since(SETTERS)),
               *((name, clears_tag) for name in tree.since(CLEARERS))]
    writes = [each for each in find_writes(tree) if each.may_be_local]
    hook_writes(tree, writes, HOOK, LOCAL_BUFFERS, writers, locked=False)


SITE = Site(summary="empty a temporary table without reading every local "
            "buffer",
            stall="emptying a temporary table reads every local buffer",
            parts=("residency",), wire=wire, needs=("buffers",),
            by_hand=(HOOK,))
