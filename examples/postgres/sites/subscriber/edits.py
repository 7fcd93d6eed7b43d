"""Index an apply worker's relation and partition maps by local relation."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from vendoring.places import File
from vendoring.site import Site, Wiring, writes
from vendoring.tree import Refusal

PATH = "src/backend/replication/logical/relation.c"


class Map(NamedTuple):
    our_index: str
    table: str
    key: str
    entry: str
    local_oid: str
    prefix: str  # Of its functions.


RELATIONS = Map("icpg_relations", "LogicalRepRelMap", "LogicalRepRelId",
                "LogicalRepRelMapEntry", "localreloid", "logicalrep_relmap")
PARTITIONS = Map("icpg_partitions", "LogicalRepPartMap", "Oid",
                 "LogicalRepPartMapEntry", "relmapentry.localreloid",
                 "logicalrep_partmap")


def _wire_callback(file: File, its: Map) -> None:
    name = f"{its.prefix}_invalidate_cb"
    file.know(name)
    file.function(f"{its.prefix}_init").find(
        f"$options.keysize = sizeof({its.key});")
    callback = file.function(name)
    _, relid = callback.parameters("Datum", "Oid")
    callback.above(f"static struct icpg_reverse {its.our_index} = "
                   f"ICPG_REVERSE(&icpg_subscriber_site, {its.key}, "
                   f"{its.entry}, {its.local_oid});")
    callback.declare("struct icpg_subscriber_scan icpg_scan;")
    one, every = callback.find_all(f"hash_seq_init(&$all, {its.table});", 2)
    one.after(f"icpg_subscriber_scan_begin(&icpg_scan, &{its.our_index}, "
              f"&$all, {relid});")
    # The scan for InvalidOid stays, and is only counted.
    every.after("icpg_site_begin(&icpg_subscriber_site, false);")
    callback.find_all("while (... hash_seq_search ...)", 2)[0].substitute(
        "hash_seq_search(&$all)", "icpg_subscriber_scan_next(&icpg_scan)")


def wire(tree: Wiring) -> None:
    file = tree.file(PATH)
    file.include("icpg_site_subscriber.h")
    for each in (RELATIONS, PARTITIONS):
        _wire_callback(file, each)

    file.function("logicalrep_rel_open").find(
        "$entry->localreloid = ...;").after(
        f"icpg_reverse_bind(&{RELATIONS.our_index}, {RELATIONS.table}, "
        "$entry);")

    opening = file.function("logicalrep_partition_open")
    enter = opening.find(f"$slot = ... hash_search({PARTITIONS.table}, ...;")
    enter.allow()
    opening.find("$entry->localreloid = ...;").after(
        f"icpg_reverse_bind(&{PARTITIONS.our_index}, {PARTITIONS.table}, "
        f"{enter.names['slot']});")

    # This wipes the entry that it adds, and no lookup is for InvalidOid.
    with contextlib.suppress(Refusal):
        update = file.function("logicalrep_relmap_update")
        enter = update.find(f"$entry = hash_search({RELATIONS.table}, ...;")
        update.always_run(f"memset({enter.names['entry']}, 0, ...;")
        enter.allow()

    tree.guard("localreloid",
               f"(?:{writes('localreloid')})(?!InvalidOid ;)")
    tree.guard_insertions(PATH)


SITE = Site(summary="relcache invalidations in an apply worker",
            stall="each invalidation visits every table of an apply worker",
            parts=["revmap"], wire=wire)
