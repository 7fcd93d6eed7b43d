"""Only code that lists a relation, or removes its entry, needs a review."""

from trees import TreeTest

RELCACHE = "src/backend/utils/cache/relcache.c"


class Guards(TreeTest):
    sites = ("subtransactions",)

    def test_another_way_onto_the_list_is_refused(self):
        self.assert_each_refused(RELCACHE, "Relation table", [
            "EOXactListAdd(table);", "eoxact_list_overflowed = true;"])

    def test_another_way_out_of_the_relcache_is_refused(self):
        self.assert_each_refused(RELCACHE, "Relation table", [
            "RelationCacheDelete(table);",
            "hash_search(Relations, table, HASH_REMOVE, NULL);"])

    def test_giving_a_relation_an_id_needs_no_review(self):
        self.assert_all_pass(RELCACHE, "Relation table",
                             ["table->rd_createSubid = 7;"])
