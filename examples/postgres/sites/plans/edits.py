"""Index saved plans and cached expressions by what they depend on."""

from __future__ import annotations

import re

from vendoring.csource import Code
from vendoring.places import File
from vendoring.site import Site, Wiring, writes

PATH = "src/backend/utils/cache/plancache.c"
# Each of the server's lists, and its index.
INDEXES = {"saved_plan_list": "icpg_saved_plans",
           "cached_expression_list": "icpg_cached_expressions"}
WALKS = ("dlist_foreach", "dlist_reverse_foreach", "dlist_foreach_modify")
HOOK = "icpg_plan_source_changed"
SOURCE_CHANGED = f"{HOOK}($source);"
EXTRACT = "extract_query_dependencies(... &$source->invalItems ...);"
COPY_LISTS = ("$new->relationOids = ...;", "$new->invalItems = ...;")
# Writes to an entry that is not yet listed or valid, or a plan not yet linked.
COVERED_BY_A_LATER_HOOK = {
    "CompleteCachedPlan": (EXTRACT, "$source->is_valid = true;"),
    "BuildCachedPlan": ("$plan->stmt_list = ...;", "$plan->is_valid = true;"),
    "CopyCachedPlan": (*COPY_LISTS, "$new->is_valid = ...;"),
    "GetCachedExpression": (*COPY_LISTS, "$new->is_valid = true;"),
}


def wire_callback(tree: Wiring, name: str, begin: str, *types: str) -> None:
    file = tree.file(PATH)
    file.know(name)
    callback = file.function(name)
    subject = ", ".join(callback.parameters("Datum", *types)[1:])
    callback.declare("struct icpg_plan_scan icpg_scan;")
    for entries, index in INDEXES.items():
        loop = callback.find(f"dlist_foreach($iter, &{entries})")
        loop.before(f"{begin}(&icpg_scan, &{index}, &{entries}, {subject});")
        loop.replace_header("while (icpg_plan_scan_next(&icpg_scan, &$iter))")


def allow_walks(file: File, entries: str) -> None:
    """A walk that takes only each node's entry cannot change the list.

    What it then does to that entry is for guard_writes.
    """
    for function in file.source.functions:
        code = function.body
        for index in code.indexes(entries):
            if str(code.part(index - 3, index)) == "dlist_is_empty ( &" or (
                    code.at(index - 5) in WALKS
                    and takes_only_entries(code, code.at(index - 3))):
                file.allow(code.part(index - 1, index))


def takes_only_entries(code: Code, iterator: str) -> bool:
    harmless = (rf"dlist_(?:mutable_)?iter {iterator} ;"
                rf"|(?:{'|'.join(WALKS)}) \( {iterator} ,"
                rf"|dlist_container \( \w+ , node , {iterator} \. cur \)")
    return len(re.findall(harmless, str(code))) == len(code.indexes(iterator))


def wire_list(tree: Wiring, entries: str, adder: str, remover: str) -> None:
    file = tree.file(PATH)
    index = INDEXES[entries]
    file.function(adder).find(
        f"dlist_push_tail(&{entries}, &$entry->node);").after(
        f"icpg_plan_changed(&{index}, &$entry->node);")
    file.function(remover).find("dlist_delete(&$entry->node);").after(
        f"icpg_plan_removed(&{index}, &$entry->node);")
    allow_walks(file, entries)
    tree.guard(entries, f"& {entries} ", under=[PATH])


def guard_writes(tree: Wiring) -> None:
    """Any other way to gain a dependency or become valid must be reviewed."""
    for name, patterns in COVERED_BY_A_LATER_HOOK.items():
        function = tree.file(PATH).function(name)
        for pattern in patterns:
            function.find(pattern).allow()
    # The structures are public, so a fork's language may write to them too.
    users = [path for path, text in tree.files.items()
             if "CachedPlan" in text or "CachedExpression" in text]
    for member in ("is_valid", "gplan", "stmt_list", "relationOids",
                   "invalItems"):
        tree.guard(member, f"(?:{writes(member)})(?!(?:false|NIL|NULL) ;)",
                   under=users)
    # A dependency that is rewritten where it stands is a new one.
    tree.guard("relationOids", r"l(?:first|initial|last)_oid \( \S+ \) = ",
               under=[PATH])
    tree.guard("invalItems", f"{writes('cacheId')}|{writes('hashValue')}",
               under=[PATH])
    # Whatever puts an entry on a list or takes it off needs this address.
    tree.guard("node", writes("node"), under=[PATH])


def wire(tree: Wiring) -> None:
    file = tree.file(PATH)
    file.include("icpg_site_plans.h")
    wire_callback(tree, "PlanCacheRelCallback", "icpg_plan_scan_relation",
                  "Oid")
    wire_callback(tree, "PlanCacheObjectCallback", "icpg_plan_scan_object",
                  tree.since({14: "int", 19: "SysCacheIdentifier"}), "uint32")
    wire_list(tree, "saved_plan_list", "SaveCachedPlan", "DropCachedPlan")
    wire_list(tree, "cached_expression_list", "GetCachedExpression",
              "FreeCachedExpression")

    # Re-analysis can recurse, so the source may be valid again by the time
    # that its lists are replaced.
    revalidate = file.function("RevalidateCachedQuery")
    revalidate.find(EXTRACT).after(SOURCE_CHANGED)
    revalidate.find("$source->is_valid = true;").after(SOURCE_CHANGED)
    file.function("GetCachedPlan").find("$source->gplan = $plan;").after(
        SOURCE_CHANGED)
    guard_writes(tree)


SITE = Site(summary="invalidations in a backend with many cached plans",
            stall="each invalidation visits every cached plan",
            parts=["depmap"], wire=wire, by_hand=(HOOK,))
