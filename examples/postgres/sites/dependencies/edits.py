"""Index the list of objects that a DROP has reached."""

from __future__ import annotations

from vendoring.site import Site, Wiring, writes

from .harmless import allow_reads, allow_unsearched_lists

PATH = "src/backend/catalog/dependency.c"
SEARCH = "object_address_present_add_flags"
SEARCHERS = (SEARCH, "findDependentObjects")

# These may do anything to their list, since they start by dropping its index.
RESETTERS = ("sort_object_addresses", "eliminate_duplicate_dependencies",
             "deleteObjectsInList", "free_object_addresses")


def wire(tree: Wiring) -> None:
    file = tree.file(PATH)
    file.know(SEARCH, "ObjectAddresses")
    file.include("icpg_site_dependencies.h")
    file.add_fields("ObjectAddresses", "struct icpg_address_index icpg_index;")

    create = file.function("new_object_addresses")
    create.find("$list->numrefs = 0;").after("$list->icpg_index.map = NULL;")
    create.allow()
    for name in RESETTERS:
        function = file.function(name)
        first = function.parsed.parameters
        if str(first.part(0, 2)) != "ObjectAddresses *" or any(
                word in function.code for word in SEARCHERS):
            raise function.refusal("expected it to take a list, and not to "
                                   "search it")
        function.at_start(
            f"icpg_address_index_reset(&{first.at(2)}->icpg_index);")
        function.allow()

    search = file.function(SEARCH)
    wanted, _, _ = search.parameters("const ObjectAddress *", "int",
                                     "ObjectAddresses *")
    search.declare("struct icpg_address_scan icpg_scan;")
    search.find("for ($i = $list->numrefs - 1; ...)").replace_header(
        "icpg_address_scan_begin(&icpg_scan, &$list->icpg_index, $list->refs, "
        f"$list->numrefs, {wanted});",
        "while (($i = icpg_address_scan_next(&icpg_scan)) >= 0)")

    # The struct is private to this file.
    allow_unsearched_lists(file, SEARCH)
    allow_reads(tree, file)
    tree.guard("refs", r"(?:->|\.) refs ", under=[PATH])
    tree.guard("numrefs", writes("numrefs"), under=[PATH])


SITE = Site(summary="one DROP of very many objects", parts=["revmap"],
            stall="a DROP searches all that it has reached, for each object",
            wire=wire)
