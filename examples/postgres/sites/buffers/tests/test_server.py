"""A drop or a truncation leaves none of its pages in the shared pool."""

from wired import needs_hook

from . import pools


class Buffers(pools.Discarding, pools.Pool):
    site = "buffers"

    @needs_hook("buf_table.c", "icpg_page_mapped")
    def test_pages_that_were_added_or_read_are_all_dropped(self):
        self.drop_what_was_added_or_read()

    def test_without_memory_a_commit_and_an_abort_scan(self):
        create, names = self.create_many("many")
        self.session.sql("SET invalcore.fail_allocations = 1")
        self.assert_counts("fallbacks", f"BEGIN; {create} ROLLBACK")
        self.assert_counts("fallbacks",
                           f"{create} DROP TABLE {', '.join(names)}")
        self.session.sql("CHECKPOINT")


class SummarisedBuffers(pools.Discarding, pools.Pool):
    """The pool is large enough for the index to have a summary."""

    site = "buffers"
    settings = {**pools.SMALL_POOLS, "shared_buffers": "4GB"}
