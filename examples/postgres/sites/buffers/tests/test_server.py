"""A drop or a truncation leaves none of its pages in the shared pool."""

from wired import needs_hook

from . import pools


class Buffers(pools.Discarding, pools.Pool):
    site = "buffers"

    @needs_hook("bufmgr.c", "icpg_tag_changed")
    def test_pages_that_were_added_or_read_are_all_dropped(self):
        self.drop_what_was_added_or_read()

    def test_without_memory_a_commit_and_an_abort_scan(self):
        create, names = self.create_many("many")
        self.session.sql("SET invalcore.fail_allocations = 1")
        self.assert_counts("fallbacks", f"BEGIN; {create} ROLLBACK")
        self.assert_counts("fallbacks",
                           f"{create} DROP TABLE {', '.join(names)}")
        self.session.sql("CHECKPOINT")

    def test_an_eviction_is_reported(self):
        """Unlike a victim's, this buffer is not given a new tag at once."""
        if self.session.sql(
                "SELECT count(*) FROM pg_available_extension_versions WHERE"
                " name = 'pg_buffercache' AND version = '1.5'") != "1":
            self.skipTest("needs pg_buffercache_evict")
        self.session.script("CREATE EXTENSION pg_buffercache;"
                            "CREATE TABLE evicted AS SELECT 1 FROM"
                            " generate_series(1, 9000); DELETE FROM evicted")
        self.assertEqual(self.session.sql(
            "SELECT count(pg_buffercache_evict(bufferid)) > 20"
            " FROM pg_buffercache"
            " WHERE relfilenode = pg_relation_filenode('evicted')"), "t")
        self.assert_counts("lookups", "DROP TABLE evicted")
