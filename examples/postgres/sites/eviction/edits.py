"""Keep the reorder buffer's transactions in a heap by size."""

from __future__ import annotations

from vendoring.accesses import has_other_owner, typedefs
from vendoring.places import File
from vendoring.site import Site, Wiring, writes

SOURCE = "src/backend/replication/logical/reorderbuffer.c"
HEADER = "src/include/replication/reorderbuffer.h"
TRANSACTION = "ReorderBufferTXN"


def allow_other_sizes(tree: Wiring, file: File) -> None:
    """A `size` is a transaction's unless its owner has another type."""
    transactions = {TRANSACTION, "auto", *typedefs(tree.files, TRANSACTION)}
    code = file.source.code
    for member in code.indexes("size"):
        if has_other_owner(file.source, code, member, transactions):
            file.allow(code.part(member - 3, member))


def wire(tree: Wiring) -> None:
    # At the end, and of no type of ours: output plugins see these structs.
    header = tree.file(HEADER)
    header.add_fields(TRANSACTION, "uint64_t icpg_handle;")
    header.add_fields("ReorderBuffer",
                      "struct icpg_eviction_index *icpg_index;")

    file = tree.file(SOURCE)
    file.know("ReorderBufferLargestTXN", "ReorderBufferTXNByIdEnt")
    file.include("icpg_site_eviction.h")
    file.function("ReorderBufferAllocate").find("$buffer->size = 0;").after(
        "$buffer->icpg_index = NULL;")

    update = file.function("ReorderBufferChangeMemoryUpdate")
    update.declare("Size icpg_before;")
    for pattern in ("txn->size += ...;", "txn->size -= ...;"):
        write = update.find(pattern)
        write.before("icpg_before = txn->size;")
        write.after("icpg_eviction_resize(rb->icpg_index, txn->xid, "
                    "&txn->icpg_handle, icpg_before, txn->size);")

    largest = file.function("ReorderBufferLargestTXN")
    largest.declare("struct icpg_eviction_scan icpg_scan;")
    largest.find("hash_seq_init(&$all, $rb->by_txn);").after(
        "icpg_eviction_scan_begin(&icpg_scan, &$rb->icpg_index, "
        "$rb->context, &$all);")
    loop = largest.find("while (... hash_seq_search ...)")
    loop.substitute("hash_seq_search(&$all)",
                    "icpg_eviction_scan_next(&icpg_scan)")
    loop.find("if (... $txn->size > ...)").before(
        "icpg_eviction_scan_see(&icpg_scan, $txn->xid, &$txn->icpg_handle, "
        "$txn->size);")

    allow_other_sizes(tree, file)
    tree.guard("size", writes("size"), under=[SOURCE])
    tree.guard("size", r"txn -> size [-+]?= ",
               under=["src/backend/replication/"])


SITE = Site(summary="choosing a transaction to spill in logical decoding",
            stall="each spill in logical decoding visits every transaction",
            parts=["heap"], wire=wire, majors=range(14, 17))
