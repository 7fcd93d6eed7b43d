"""Flush a relation by the index that the site `buffers` keeps."""

from __future__ import annotations

from sites.buffers.pools import COMPARATOR, MANAGER, know_matching, narrow_loop
from vendoring.site import Site, Wiring

LOCATOR_FIELD = {14: "rd_node", 16: "rd_locator"}


def wire(tree: Wiring) -> None:
    file = tree.file(MANAGER)
    file.include("icpg_site_flush.h")
    file.know("FlushRelationBuffers", "FlushRelationsAllBuffers",
              "SMgrSortArray", tree.since(COMPARATOR))
    know_matching(tree)

    one = file.function("FlushRelationBuffers")
    relation, = one.parameters("Relation")
    narrow_loop(one, "NBuffers", "icpg_flush_begin",
                f"&{relation}->{tree.since(LOCATOR_FIELD)}")

    many = file.function("FlushRelationsAllBuffers")
    narrow_loop(many, "NBuffers", "icpg_flush_begin_relations",
                ", ".join(many.parameters("SMgrRelation *", "int")))


SITE = Site(summary="flush a relation without reading every shared buffer",
            stall="flushing a relation reads every shared buffer",
            parts=("residency",), wire=wire, needs=("buffers",))
