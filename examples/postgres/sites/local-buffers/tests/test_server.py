"""A drop or a truncation leaves none of its pages in the local pool."""

from sites.buffers.tests import pools
from wired import needs_hook


class LocalBuffers(pools.Discarding, pools.Pool):
    site = "local-buffers"
    kind = "TEMP"

    @needs_hook("localbuf.c", "icpg_local_page_mapped")
    def test_pages_that_were_added_or_read_are_all_dropped(self):
        self.drop_what_was_added_or_read()

    def test_it_scans_until_memory_returns(self):
        self.session.sql("SET invalcore.fail_allocations = 1")
        self.assert_counts("fallbacks",
                           f"BEGIN; {self.create('t', 300)} ROLLBACK")
        self.session.script(self.create("t", 300))
        self.session.sql("RESET invalcore.fail_allocations")
        fallbacks = self.status()["fallbacks"]
        self.assert_counts("lookups", "DROP TABLE t")
        self.assertEqual(self.status()["fallbacks"], fallbacks)
