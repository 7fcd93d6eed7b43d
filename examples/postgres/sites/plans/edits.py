"""Index saved plans by what they depend on."""

from __future__ import annotations

import re

from vendoring.csource import Code
from vendoring.places import File
from vendoring.site import Site, Wiring, writes

PATH = "src/backend/utils/cache/plancache.c"
HEADER = "src/include/utils/plancache.h"
PLANS = "saved_plan_list"
WALKS = ("dlist_foreach", "dlist_reverse_foreach", "dlist_foreach_modify")
CHANGING = "icpg_plan_changing($source);"
# Of no type of ours, since modules see the struct. The tabs are pgindent's.
FIELDS = ("uint64\t\ticpg_messages;", "uint64\t\ticpg_query_digest;",
          "uint64\t\ticpg_plan_digest;", "int\t\t\ticpg_place;")


def wire_callback(tree: Wiring, name: str, begin: str, *types: str) -> None:
    file = tree.file(PATH)
    file.know(name)
    callback = file.function(name)
    subject = ", ".join(callback.parameters("Datum", *types)[1:])
    callback.declare("struct icpg_plan_scan icpg_scan;")
    loop = callback.find(f"dlist_foreach($iter, &{PLANS})")
    loop.before(f"{begin}(&icpg_scan, &{PLANS}, {subject});")
    loop.replace_header("while (icpg_plan_scan_next(&icpg_scan, &$iter))")


def allow_walks(file: File) -> None:
    """A walk that takes only each node's entry cannot change the list."""
    for function in file.source.functions:
        code = function.body
        for index in code.indexes(PLANS):
            if str(code.part(index - 3, index)) == "dlist_is_empty ( &" or (
                    code.at(index - 5) in WALKS
                    and takes_only_entries(code, code.at(index - 3))):
                file.allow(code.part(index - 1, index))


def takes_only_entries(code: Code, iterator: str) -> bool:
    harmless = (rf"dlist_(?:mutable_)?iter {iterator} ;"
                rf"|(?:{'|'.join(WALKS)}) \( {iterator} ,"
                rf"|dlist_container \( \w+ , node , {iterator} \. cur \)")
    return len(re.findall(harmless, str(code))) == len(code.indexes(iterator))


def wire_list(tree: Wiring) -> None:
    file = tree.file(PATH)
    file.function("SaveCachedPlan").find(
        f"dlist_push_tail(&{PLANS}, &$source->node);").after(
        "icpg_plan_index_add($source);")
    file.function("DropCachedPlan").find(
        "dlist_delete(&$source->node);").after(
        "icpg_plan_index_remove($source);")
    for name in ("GetCachedExpression", "FreeCachedExpression"):
        file.function(name).find("$call(... &$entry->node);").allow()
    allow_walks(file)
    tree.guard(PLANS, f"& {PLANS} ", under=[PATH])
    # Whatever puts an entry on a list or takes it off needs this address.
    tree.guard("node", writes("node"), under=[PATH])


def wire_changes(file: File) -> None:
    """Use would notice these too, but a module may read the flags itself."""
    file.function("RevalidateCachedQuery").find(
        "$source->is_valid = true;").before(CHANGING)
    file.function("GetCachedPlan").find("$source->gplan = $plan;").before(
        CHANGING)


def wire_uses(file: File) -> None:
    for name, locking in (("RevalidateCachedQuery", "AcquirePlannerLocks"),
                          ("CheckCachedPlan", "AcquireExecutorLocks")):
        function = file.function(name)
        # Taking locks is what reads the pending messages.
        function.find(f"{locking}(..., true);").after(
            f"icpg_plan_use({function.parsed.parameters.at(2)});")
    for name in ("CachedPlanIsValid", "CachedPlanIsSimplyValid",
                 "CopyCachedPlan"):
        function = file.function(name)
        function.at_start(
            f"icpg_plan_use({function.parsed.parameters.at(2)});")


def wire(tree: Wiring) -> None:
    tree.file(HEADER).add_fields("CachedPlanSource", *FIELDS)
    file = tree.file(PATH)
    file.include("icpg_site_plans.h")
    wire_callback(tree, "PlanCacheRelCallback", "icpg_plan_scan_relation",
                  "Oid")
    wire_callback(tree, "PlanCacheObjectCallback", "icpg_plan_scan_object",
                  tree.since({14: "int", 19: "SysCacheIdentifier"}), "uint32")
    wire_list(tree)
    wire_changes(file)
    wire_uses(file)


SITE = Site(summary="invalidations in a backend with many cached plans",
            stall="each invalidation visits every cached plan",
            parts=["depmap"], wire=wire)
