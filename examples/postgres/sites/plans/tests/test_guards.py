"""Only code that changes the list of saved plans needs a review."""

from trees import TreeTest

CACHE = "src/backend/utils/cache/plancache.c"
LANGUAGE = "src/pl/extra/extra.c"
SOURCE = "CachedPlanSource *source"


def walk(body, entries="saved_plan_list"):
    return (f"dlist_iter each; dlist_foreach(each, &{entries}) {{"
            " source = dlist_container(CachedPlanSource, node, each.cur);"
            f" {body} }}")


class Guards(TreeTest):
    sites = ("plans",)

    def test_a_gain_of_dependencies_needs_no_review(self):
        self.assert_all_pass(LANGUAGE, SOURCE, [
            "source->invalItems = lappend(source->invalItems, package);",
            "AddTables(&source->relationOids);", "source->gplan = made;"])

    def test_any_other_change_to_a_list_is_refused(self):
        self.assert_each_refused(CACHE, SOURCE, [
            "dlist_delete(&source->node);",
            "dlist_delete_thoroughly(&source->node);",
            "dlist_insert_after(last, &source->node);",
            "dlist_init(&saved_plan_list);",
            "Splice(&saved_plan_list);",
            walk("dlist_delete(each.cur);"), walk("Keep(&each);")])

    def test_a_walk_that_reads_or_invalidates_needs_no_review(self):
        self.assert_all_pass(CACHE, SOURCE, [
            walk("if (source->dependsOnRole) source->is_valid = false;"
                 " if (source->gplan) source->gplan->is_valid = false;"),
            walk("Count(source->is_valid);", "cached_expression_list"),
            "if (dlist_is_empty(&saved_plan_list)) return;"])

    def test_a_replaced_loop_that_matches_more_is_refused(self):
        self.change(CACHE, "JudgeEntry(walk.cur, -1, table);",
                    "JudgeEntry(walk.cur, -1, ParentOf(table));")
        self.assert_refused("PlanCacheRelCallback is not code")
