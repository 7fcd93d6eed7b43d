"""A flush writes every dirty page of its relations."""

from sites.buffers.tests.pools import SMALL_POOLS, Pool, fill
from wired import ClusterError, needs_hook


class Flush(Pool):
    site = "flush"
    # A commit then syncs the files that it made, and logs none of their rows.
    settings = {**SMALL_POOLS, "wal_level": "minimal", "max_wal_senders": 0,
                "wal_skip_threshold": 0}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster.sql("CREATE TABLESPACE elsewhere LOCATION ''")

    @needs_hook("buf_table.c", "icpg_page_mapped")
    def test_a_move_copies_pages_that_were_added_or_read(self):
        self.session.script(self.create("t", 100))
        self.read_back("t")
        self.assert_counts("lookups", "DELETE FROM t WHERE id = 1;"
                           + fill("t", 100)
                           + "ALTER TABLE t SET TABLESPACE elsewhere")
        self.assertEqual(self.count("t"), 189)

    def test_a_commit_survives_a_crash_with_memory_or_without(self):
        for failing, counter in ((0, "lookups"), (1, "fallbacks")):
            create, names = self.create_many(counter)
            self.session.sql(f"SET invalcore.fail_allocations = {failing}")
            self.assert_counts(counter, f"BEGIN; {create} COMMIT")
            self.cluster.crash()
            self.cluster.start()
            self.session = self.connect()
            self.assertEqual({self.count(name) for name in names}, {3})

    def test_a_write_that_throws_abandons_the_walk(self):
        self.session.script(self.create("broken", 100) + "DELETE FROM broken")
        file = self.cluster.data / self.session.sql(
            "SELECT pg_relation_filepath('broken')")
        move = "ALTER TABLE broken SET TABLESPACE elsewhere"
        self.session = self.connect()  # Which has not opened the file.
        hidden = file.rename(file.with_suffix(".hidden"))
        with self.assertRaisesRegex(ClusterError, "writing block"):
            self.session.sql(move)
        hidden.rename(file)
        self.assert_counts("lookups", move)
        self.assertEqual(self.count("broken"), 0)
