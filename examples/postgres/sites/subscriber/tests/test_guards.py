"""Only code that gives an entry a local relation needs a review."""

from trees import TreeTest

PATH = "src/backend/replication/logical/relation.c"
ENTRY = "LogicalRepRelMapEntry *item"


class Guards(TreeTest):
    sites = ("subscriber",)

    def test_reading_or_invalidating_needs_no_review(self):
        self.assert_all_pass(PATH, ENTRY, [
            "Open(item->localreloid);", "item->fresh = false;",
            "item->localreloid = InvalidOid;"])

    def test_an_addition_is_refused(self):
        self.assert_each_refused(PATH, ENTRY, [
            "item->localreloid = 7;", "Fill(&item->localreloid);",
            "hash_search(LogicalRepRelMap, key, HASH_ENTER, NULL);"])

    def test_an_entry_that_is_added_must_be_wiped(self):
        self.change(PATH, "    memset(item", "    if (odd)\n    memset(item")
        self.assert_refused("logicalrep_relmap_update is not code")
