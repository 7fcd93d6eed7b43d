"""End a subtransaction by visiting only the relations that are listed."""

from __future__ import annotations

from vendoring.site import Site, Wiring

RELCACHE = "src/backend/utils/cache/relcache.c"
STORAGE = {14: "Relfilenode", 16: "Relfilelocator"}


def wire(tree: Wiring) -> None:
    file = tree.file(RELCACHE)
    file.include("icpg_site_subtransactions.h")
    file.know("EOXactListAdd", "AtEOSubXact_RelationCache",
              "AtEOSubXact_cleanup")

    for name in ("RelationBuildLocalRelation",
                 f"RelationAssumeNew{tree.since(STORAGE)}"):
        file.function(name).find("EOXactListAdd($relation);").after(
            "icpg_subtransactions_add($relation->rd_id);")
    file.function("AtEOXact_RelationCache").find(
        "eoxact_list_overflowed = false;").after(
        "icpg_subtransactions_reset();")
    tree.guard("EOXactListAdd", under=[RELCACHE])
    tree.guard("eoxact_list_overflowed",
               "(?<!bool )eoxact_list_overflowed = ", under=[RELCACHE])

    file.know("RelationCacheDelete")
    for removal in file.function("RelationClearRelation").find_all(
            "RelationCacheDelete($relation);"):
        removal.after("icpg_subtransactions_removed();")
    tree.guard("RelationCacheDelete", under=[RELCACHE])
    tree.guard("HASH_REMOVE", under=[RELCACHE])

    function = file.function("AtEOSubXact_RelationCache")
    _, ending, _ = function.parameters(
        "bool", "SubTransactionId", "SubTransactionId")
    function.declare("struct icpg_subtransactions_scan icpg_scan;")
    loop = function.find("while (... hash_seq_search(&$all) ...)")
    loop.before(f"icpg_subtransactions_begin(&icpg_scan, &$all, {ending});")
    loop.substitute("hash_seq_search(&$all)",
                    "icpg_subtransactions_next(&icpg_scan, &$all)")
    loop.find("AtEOSubXact_cleanup($entry->reldesc, ...);").before(
        "icpg_subtransactions_verify(&icpg_scan, $entry->reldesc);")


SITE = Site(summary="end a subtransaction without scanning the relcache",
            stall="after much DDL, each subtransaction scans the relcache",
            parts=(), wire=wire)
