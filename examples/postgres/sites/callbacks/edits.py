"""Keep the invalidation callbacks that the server has no room for."""

from __future__ import annotations

from vendoring.places import File, Function
from vendoring.site import Site, Wiring

INVAL = "src/backend/utils/cache/inval.c"
RESET = "InvalidateSystemCachesExtended"

# Each kind of relation callback: its name in functions, and who calls them.
RELCACHE = ("Relcache", "LocalExecuteInvalidationMessage")
RELATION_KINDS = {14: (RELCACHE,),
                  18: (RELCACHE, ("RelSync", "CallRelSyncCallbacks"))}
CACHE_ID_TYPE = {14: "int", 19: "SysCacheIdentifier"}
NOT_A_DECLARATION = r"(?<!int )(?<!int16 )"


def wire_limit(register: Function, kind: str, add: str) -> None:
    full = f"{kind}_callback_count >= MAX_{kind.upper()}_CALLBACKS"
    register.find(f"if ({full})").before(f"if ({full} &&", f"\t{add})",
                                         "\treturn;")


def wire_loop(function: Function, kind: str, extras: str, value: str) -> None:
    """Call the extras after the array's loop, which must pass `value`."""
    loop = function.find(f"for (... < {kind}_callback_count; ...)")
    loop.find(f"$item->function(..., {value});")
    loop.after(f"icpg_call_extra_callbacks({extras}, {value});")


def wire_syscache(file: File, id_type: str) -> None:
    file.know("CacheRegisterSyscacheCallback", "CallSyscacheCallbacks")
    register = file.function("CacheRegisterSyscacheCallback")
    arguments = register.parameters(id_type, "SyscacheCallbackFunction",
                                    "Datum")
    wire_limit(register, "syscache",
               f"icpg_extra_syscache_callback({', '.join(arguments)})")
    call = file.function("CallSyscacheCallbacks")
    cache, value = call.parameters(id_type, "uint32")
    call.at_end(f"icpg_call_extra_callbacks({cache}, {value});")
    wire_loop(file.function(RESET), "syscache", "ICPG_ALL_SYSCACHES", "0")


def wire_relation(file: File, name: str, caller: str) -> None:
    kind = name.lower()
    extras = f"ICPG_{name.upper()}_LIST"
    file.know(f"CacheRegister{name}Callback")
    register = file.function(f"CacheRegister{name}Callback")
    function, arg = register.parameters(f"{name}CallbackFunction", "Datum")
    wire_limit(register, kind,
               f"icpg_extra_relation_callback({extras}, {function}, {arg})")
    relid = ("msg->rc.relId" if kind == "relcache"
             else file.function(caller).parameters("Oid")[0])
    wire_loop(file.function(caller), kind, extras, relid)
    wire_loop(file.function(RESET), kind, extras, "InvalidOid")


def wire(tree: Wiring) -> None:
    file = tree.file(INVAL)
    file.include("icpg_site_callbacks.h")
    wire_syscache(file, tree.since(CACHE_ID_TYPE))
    ways_in = ["syscache_callback_links", "syscache_callback_count"]
    for name, caller in tree.since(RELATION_KINDS):
        wire_relation(file, name, caller)
        ways_in.append(f"{name.lower()}_callback_count")
    # Any other loop over an array would pass over the extra callbacks.
    for word in ways_in:
        tree.guard(word, rf"{NOT_A_DECLARATION}{word} ", under=(INVAL,))


SITE = Site(summary="no limit on invalidation callbacks",
            stall="one invalidation callback too many is FATAL",
            parts=("registry",), wire=wire, on_request=True)
