"""Open transactions must see DDL that commits while they are decoded."""

from wired import WiredTest, needs_hook

PEEK = ("SELECT count(*) FILTER (WHERE get_byte(data, 0) = ascii('I'))"
        " FROM pg_logical_slot_peek_binary_changes('slot', NULL, NULL,"
        " 'proto_version', '1', 'publication_names', 'news')")
ROUNDS = 3


class Distribution(WiredTest):
    site = "distribution"
    settings = {"wal_level": "logical"}

    @classmethod
    def setUpClass(cls):
        """Tables are published between a writer's two inserts.

        The second is decoded only if the writer hears of the change.
        """
        super().setUpClass()
        cls.cluster.sql(
            "".join(f"CREATE TABLE t{n} (id int);" for n in range(ROUNDS))
            + "CREATE PUBLICATION news;"
            "SELECT pg_create_logical_replication_slot('slot', 'pgoutput')")
        writers = [cls.cluster.session() for _ in range(2)]
        for n in range(ROUNDS):
            for writer in writers:
                writer.sql(f"BEGIN; INSERT INTO t{n} VALUES (1)")
            cls.cluster.sql(
                "BEGIN; CREATE TEMP TABLE scratch (id int PRIMARY KEY, b text)"
                f" ON COMMIT DROP; ALTER PUBLICATION news ADD TABLE t{n};"
                "COMMIT")
            for writer in writers:
                writer.sql(f"INSERT INTO t{n} VALUES (2); COMMIT")
        cls.cluster.sql("CHECKPOINT")

    def decode(self):
        self.assertEqual(self.session.sql(PEEK), str(2 * ROUNDS))

    @needs_hook("snapbuild.c", "icpg_distribution_merge", mended=False)
    def test_each_commit_is_merged_once(self):
        self.decode()
        self.assertEqual(self.status(),
                         {"lookups": ROUNDS, "fallbacks": 0, "misses": 0})

    def test_each_allocation_may_fail(self):
        for every in range(1, 10):
            self.session.sql(f"SET invalcore.fail_allocations = {every}")
            self.decode()
        self.assertGreater(self.status()["fallbacks"], 0)

    def test_the_mode_changes_on_reload(self):
        for mode, lookups in ("off", 0), ("verify", ROUNDS):
            self.configure(mode)
            self.decode()
            self.assertEqual(self.status()["lookups"], lookups)
