"""Find the shared buffers of a dropped or truncated relation by an index."""

from __future__ import annotations

from vendoring.site import Site, Wiring

from .pools import COMPARATOR, INTERNALS, MANAGER, know_matching, narrow_loop

MAPPING = "src/backend/storage/buffer/buf_table.c"
SET_UP = "src/backend/storage/buffer/buf_init.c"
HEADER = "icpg_bufmgr.h"

# PostgreSQL 18 renamed both.
INIT_FUNCTIONS = ("InitBufferPool", "BufferManagerShmemInit")
SIZE_FUNCTIONS = ("BufferShmemSize", "BufferManagerShmemSize")
# From 19 on, the function that initialises is one of three callbacks.
REQUEST_FUNCTION = "BufferManagerShmemRequest"
ATTACH_FUNCTION = "BufferManagerShmemAttach"

DROPS = {14: ("DropRelFileNodeBuffers", "DropRelFileNodesAllBuffers"),
         16: ("DropRelationBuffers", "DropRelationsAllBuffers")}


def _wire_set_up(tree: Wiring) -> None:
    """Every way to start a process, or to reset memory, passes through it."""
    file = tree.file(SET_UP)
    file.include(HEADER)
    create = file.function(*INIT_FUNCTIONS)
    if REQUEST_FUNCTION in file.source.code:
        file.function(REQUEST_FUNCTION).at_end(
            "icpg_residency_shmem_request();")
        create.at_end("icpg_residency_shmem_create();")
        file.function(ATTACH_FUNCTION).at_end("icpg_residency_shmem_attach();")
    else:
        create.always_run("StrategyInitialize(...);").after(
            "icpg_residency_shmem_init();")
        file.function(*SIZE_FUNCTIONS).always_run("return $size;").before(
            "$size = add_size($size, icpg_residency_shmem_size());")


def _wire_drops(tree: Wiring) -> None:
    file = tree.file(MANAGER)
    file.know(*tree.since(DROPS), tree.since(COMPARATOR))
    tree.file(INTERNALS).know("GetBufferDescriptor")
    know_matching(tree)
    truncate, drop = map(file.function, tree.since(DROPS))
    narrow_loop(truncate, "NBuffers", "icpg_drop_begin_forks",
                ", ".join(truncate.parameters("SMgrRelation", "ForkNumber *",
                                              "int", "BlockNumber *")))
    narrow_loop(drop, "NBuffers", "icpg_drop_begin_relations",
                ", ".join(drop.parameters("SMgrRelation *", "int")))


def _wire_tidying(tree: Wiring) -> None:
    """The background writer does it, so that no query waits for it."""
    tree.file(MANAGER).function("BgBufferSync").find(
        "$hand = StrategySyncStart(&$passes, &$allocated);").after(
        "icpg_residency_tidy($allocated);")


def _wire_mapping(tree: Wiring) -> None:
    file = tree.file(MAPPING)
    file.include("icpg_buftable.h")
    file.know("SharedBufHash", "BufTableInsert", "BufTableDelete")
    insert = file.function("BufTableInsert")
    tag, _, buffer = insert.parameters("BufferTag *", "uint32", "int")
    insert.find(f"$entry->id = {buffer};").after(
        f"icpg_page_mapped({tag}, {buffer});")
    delete = file.function("BufTableDelete")
    tag, _ = delete.parameters("BufferTag *", "uint32")
    delete.at_end(f"icpg_page_unmapped({tag});")
    tree.guard_insertions(MAPPING)


def wire(tree: Wiring) -> None:
    tree.file(MANAGER).include(HEADER)
    for step in (_wire_set_up, _wire_drops, _wire_tidying, _wire_mapping):
        with tree.problems.gathered():
            step(tree)


SITE = Site(summary="drop or truncate without reading every shared buffer",
            stall="each drop or truncation reads every shared buffer",
            parts=("residency",), wire=wire, required=True)
