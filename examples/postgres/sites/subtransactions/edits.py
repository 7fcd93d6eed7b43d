"""End a subtransaction by visiting only the relations that it touched."""

from __future__ import annotations

import contextlib

from vendoring.places import File
from vendoring.site import Site, Wiring, writes
from vendoring.tree import Refusal

RELCACHE = "src/backend/utils/cache/relcache.c"
HEADER = "icpg_site_subtransactions.h"
STORAGE = {14: "Relfilenode", 16: "Relfilelocator"}
LISTING = "EOXactListAdd($relation);"
TOUCH = "icpg_subtransactions_touch($relation->rd_id);"

COMMANDS = "src/backend/commands"

# Neither value is the id of a subtransaction.
NOT_HARMLESS = r"(?!(?:Invalid|Top)SubTransactionId ; )"


def wire_cleanup(tree: Wiring) -> None:
    file = tree.file(RELCACHE)
    file.know("AtEOSubXact_RelationCache", "AtEOSubXact_cleanup")
    function = file.function("AtEOSubXact_RelationCache")
    _, ending, parent = function.parameters(
        "bool", "SubTransactionId", "SubTransactionId")
    function.declare("struct icpg_subtransactions_scan icpg_scan;")
    loop = function.find("while (... hash_seq_search(&$all) ...)")
    loop.before(f"icpg_subtransactions_begin(&icpg_scan, {ending});")
    loop.substitute("hash_seq_search(&$all)",
                    "icpg_subtransactions_next(&icpg_scan, &$all)")
    loop.find("AtEOSubXact_cleanup($entry->reldesc, ...);").before(
        "icpg_subtransactions_verify(&icpg_scan, $entry->reldesc);")
    function.at_end(f"icpg_subtransactions_end({ending}, {parent});")


def wire_copies(file: File, function: str, fields: tuple[str, ...]) -> None:
    """One touch serves a run of assignments to the same relation."""
    copies = [copy for field in fields for copy in
              file.function(function).find_all(f"$relation->{field} = ...;")]
    for copy in copies:
        if any(other.names == copy.names
               and file.source.text[copy.code.end:other.code.start].isspace()
               for other in copies):
            copy.allow()
        else:
            copy.after(TOUCH)


def wire_touches(tree: Wiring) -> None:
    storage = tree.since(STORAGE)
    fields = ("rd_createSubid", f"rd_new{storage}Subid",
              f"rd_first{storage}Subid", "rd_droppedSubid")
    file = tree.file(RELCACHE)

    # The new entry does not know its own id yet.
    build = file.function("RelationBuildLocalRelation")
    relid = build.find("RelationGetRelid($relation) = $id;").names["id"]
    build.find("$relation->rd_createSubid = ...;").after(
        f"icpg_subtransactions_touch({relid});")

    assume = file.function(f"RelationAssumeNew{storage}")
    assume.find(LISTING).after(TOUCH)
    with contextlib.suppress(Refusal):
        relation = assume.always_run(LISTING).names["relation"]
        for field in fields:
            for write in assume.find_all(f"{relation}->{field} = ...;"):
                write.allow()
    file.function("RelationForgetRelation").find(
        "$relation->rd_droppedSubid = ...;").after(TOUCH)

    # These copy one relation's ids to another. 19 renamed cluster.c.
    rewrite = "repack" if f"{COMMANDS}/repack.c" in tree.files else "cluster"
    for stem, name in ((rewrite, "swap_relation_files"),
                       ("tablecmds", "ATExecAddIndex")):
        copier = tree.file(f"{COMMANDS}/{stem}.c")
        copier.include(HEADER)
        wire_copies(copier, name, fields)

    for field in fields:
        tree.guard(field, f"(?:{writes(field)}){NOT_HARMLESS}")


def wire(tree: Wiring) -> None:
    tree.file(RELCACHE).include(HEADER)
    wire_cleanup(tree)
    wire_touches(tree)


SITE = Site(summary="end a subtransaction without scanning the relcache",
            stall="after much DDL, each subtransaction scans the relcache",
            parts=("revmap",), wire=wire,
            by_hand=("icpg_subtransactions_touch",))
