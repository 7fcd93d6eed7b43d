"""What every wired server gets: settings, totals and a line in the log."""

from __future__ import annotations

from collections.abc import Iterable

from .site import Site, Wiring

HEADER = "icpg_settings.h"


def _wire_totals(tree: Wiring) -> None:
    file = tree.file("src/backend/storage/ipc/ipci.c")
    file.include("icpg_totals.h")
    if "RegisterBuiltinShmemCallbacks" in file.source.code:
        file.function("RegisterBuiltinShmemCallbacks").at_end(
            "icpg_totals_register();")
        return
    whole = "CreateSharedMemoryAndSemaphores"
    file.function(tree.since({14: whole, 15: "CalculateShmemSize"})).find(
        "$size = add_size($size, total_addin_request);").after(
        "$size = add_size($size, icpg_totals_shmem_size());")
    file.function(tree.since({14: whole, 17: "CreateOrAttachShmemStructs"})
                  ).find("InitShmemIndex();").after(
        "icpg_totals_shmem_init();")


def _wire(tree: Wiring) -> None:
    # Every kind of process passes here before it reads any setting.
    settings = tree.file("src/backend/utils/misc/guc.c")
    settings.include(HEADER)
    settings.function("InitializeGUCOptions").at_end("icpg_define_settings();")

    postmaster = tree.file("src/backend/postmaster/postmaster.c")
    postmaster.include(HEADER)
    postmaster.function("PostmasterMain").find(
        'ereport(LOG, ... errmsg("starting %s", ...;').after(
        "icpg_log_settings();")
    _wire_totals(tree)


SITE = Site(name="settings", summary="", stall="", parts=(), wire=_wire,
            required=True)


def object_of(site: str) -> str:
    return f"icpg_{site.replace('-', '_')}_site"


def site_list(wired: Iterable[str], every: Iterable[str]) -> str:
    """The C file that tells the settings which sites there are."""
    objects = [object_of(name) for name in wired]
    return (
        "/* icpg_sites.c - the sites that are wired into this tree. */\n"
        f'#include "postgres.h"\n\n#include "{HEADER}"\n\n'
        + "".join(f"extern icpg_site {each};\n" for each in objects)
        + "\nicpg_site *const icpg_wired_sites[] = {\n"
        + "".join(f"    &{each},\n" for each in objects)
        + "    NULL\n};\n\nconst char *const icpg_site_names[] = {\n"
        + "".join(f'    "{name}",\n' for name in every)
        + "    NULL\n};\n")
