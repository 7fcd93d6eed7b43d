"""Index the relfilenumber map by relation. The catalog search is untouched."""

from __future__ import annotations

from vendoring.site import Site, Wiring, writes

# The word in the names of its file, functions and types.
STEM = {14: "Relfilenode", 16: "Relfilenumber"}


def wire(tree: Wiring) -> None:
    stem = tree.since(STEM)
    path = f"src/backend/utils/cache/{stem.lower()}map.c"
    table, key, entry = f"{stem}MapHash", f"{stem}MapKey", f"{stem}MapEntry"
    file = tree.file(path)
    file.know(f"{stem}MapInvalidateCallback", key, entry)
    file.include("icpg_site_relfilenumber.h")

    callback = file.function(f"{stem}MapInvalidateCallback")
    _, relid = callback.parameters("Datum", "Oid")
    callback.above("static struct icpg_reverse icpg_index = ICPG_REVERSE("
                   f"&icpg_relfilenumber_site, {key}, {entry}, relid);")
    callback.declare("struct icpg_relfilenumber_scan icpg_scan;")
    callback.find(f"hash_seq_init(&$all, {table});").after(
        "icpg_relfilenumber_scan_begin(&icpg_scan, &icpg_index, &$all, "
        f"{relid});")
    callback.find("while (... hash_seq_search ...)").substitute(
        "hash_seq_search(&$all)", "icpg_relfilenumber_scan_next(&icpg_scan)")

    file.function(f"Initialize{stem}Map").find(
        f"$options.keysize = sizeof({key});")
    lookup = file.function(f"RelidBy{stem}")
    lookup.find(f"$entry = hash_search({table}, ... HASH_ENTER, ...;").allow()
    lookup.find("$entry->relid = ...;").after(
        f"icpg_relfilenumber_added(&icpg_index, {table}, $entry);")

    tree.guard("relid", writes("relid"), under=[path])
    tree.guard_insertions(path)


SITE = Site(summary="relcache invalidations during logical decoding",
            stall="each invalidation visits every table that was decoded",
            parts=["revmap"], wire=wire, required=True)
