"""Merge a decoded commit's invalidations before they are handed round."""

from __future__ import annotations

from vendoring.site import NothingToGain, Site, Wiring

SNAPBUILD = "src/backend/replication/logical/snapbuild.c"
REORDERBUFFER = "src/backend/replication/logical/reorderbuffer.c"
DISTRIBUTE = "SnapBuildDistributeSnapshotAndInval"
PREDECESSOR = "SnapBuildDistributeNewCatalogSnapshot"


def wire(tree: Wiring) -> None:
    code = tree.source(SNAPBUILD).code
    if PREDECESSOR in code and DISTRIBUTE not in code:
        raise NothingToGain(f"{SNAPBUILD}: this minor release does not "
                            "distribute invalidations, so there are none "
                            "to merge")
    file = tree.file(SNAPBUILD)
    file.know(DISTRIBUTE)
    tree.file(REORDERBUFFER).know("ReorderBufferGetInvalidations",
                                  "ReorderBufferExecuteInvalidations")
    # A field that a fork added to one of these would be lost in the merge.
    tree.file("src/include/storage/sinval.h").know(
        "SharedInvalCatcacheMsg", "SharedInvalCatalogMsg",
        "SharedInvalRelcacheMsg", "SharedInvalSnapshotMsg",
        *tree.since({14: (), 18: ("SharedInvalRelSyncMsg",)}))

    file.include("icpg_site_distribution.h")
    function = file.function(DISTRIBUTE)
    function.declare("struct icpg_distribution icpg_merged = {0};")
    function.find(
        "$count = ReorderBufferGetInvalidations(..., &$messages);").after(
        "icpg_distribution_merge(&icpg_merged, &$count, &$messages);")
    function.at_end("icpg_distribution_end(&icpg_merged);")


SITE = Site(summary="merge a decoded commit's invalidations before they are "
                    "copied to open transactions",
            stall="decoding repeats invalidations in every open transaction",
            parts=("batch",), wire=wire)
