"""The sites that walk a pool of buffers, whose cross-checks are on here."""

from wired import ClusterError, WiredTest

SMALL_POOLS = {"shared_buffers": "2MB", "temp_buffers": "800kB",
               "allow_in_place_tablespaces": "on"}
MORE_THAN_A_POOL = 6000  # Rows.
MORE_THAN_FIT_INLINE = 40  # Relations.


def fill(table, rows):
    return (f"INSERT INTO {table} SELECT n, lpad('', 400)"
            f" FROM generate_series(1, {rows}) n;")


class Pool(WiredTest):
    settings = SMALL_POOLS
    kind = ""

    def create(self, table, rows):
        return (f"CREATE {self.kind} TABLE {table} (id int, note text);"
                + fill(table, rows))

    def create_many(self, prefix):
        names = [f"{prefix}{n}" for n in range(MORE_THAN_FIT_INLINE)]
        return "".join(self.create(name, 3) for name in names), names

    def count(self, table):
        return int(self.session.sql(f"SELECT count(*) FROM {table}"))

    def assert_counts(self, counter, script):
        before = self.status()[counter]
        self.session.script(script)
        self.assertGreater(self.status()[counter], before)

    def read_back(self, table):
        """Evict the table's pages, and then read and dirty them again."""
        self.session.script(
            self.create("other", MORE_THAN_A_POOL) + "SELECT sum(id) FROM"
            f" other; DELETE FROM {table} WHERE id % 10 = 0; DROP TABLE other")


class Discarding:
    """What holds for both pools. A file is reused, so old pages would show."""

    def test_pages_that_were_added_or_read_are_all_dropped(self):
        self.session.script("BEGIN;" + self.create("t", 300))
        self.assert_counts("lookups", "TRUNCATE t;" + fill("t", 200))
        self.read_back("t")
        self.assert_counts("lookups", "TRUNCATE t;" + fill("t", 100))
        self.assertEqual(self.count("t"), 100)
        self.assert_counts("lookups", "ROLLBACK")
        self.assertEqual(self.status()["fallbacks"], 0)

    def test_vacuum_keeps_the_pages_before_its_cutoff(self):
        self.session.script(self.create("cut", 900)
                            + "DELETE FROM cut WHERE id > 50")
        self.assert_counts("lookups", "VACUUM cut")
        self.session.script(fill("cut", 900))
        self.assertEqual(self.count("cut"), 950)

    def test_pages_loaded_while_it_was_off_are_found(self):
        self.session.script(self.create("early", 10))
        self.configure("off")
        self.session.script(self.create("unseen", 300))
        self.configure("on")
        self.assert_counts("lookups", "DROP TABLE unseen, early; CHECKPOINT")


class Buffers(Discarding, Pool):
    site = "buffers"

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


class LocalBuffers(Discarding, Pool):
    site = "local-buffers"
    kind = "TEMP"

    def test_it_scans_until_memory_returns(self):
        self.session.sql("SET invalcore.fail_allocations = 1")
        self.assert_counts("fallbacks",
                           f"BEGIN; {self.create('t', 300)} ROLLBACK")
        self.session.script(self.create("t", 300))
        self.session.sql("RESET invalcore.fail_allocations")
        fallbacks = self.status()["fallbacks"]
        self.assert_counts("lookups", "DROP TABLE t")
        self.assertEqual(self.status()["fallbacks"], fallbacks)


class Flush(Pool):
    site = "flush"
    # A commit then syncs the files that it made, and logs none of their rows.
    settings = {**SMALL_POOLS, "wal_level": "minimal", "max_wal_senders": 0,
                "wal_skip_threshold": 0}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster.sql("CREATE TABLESPACE elsewhere LOCATION ''")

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
