"""A module that knows nothing of us behaves as it does on a stock server.

Each test also runs with the sites off, which shows that what it expects is
what the server's own scans give.
"""

from pathlib import Path

from wired import WiredTest, needs_hook

FUNCTIONS = {
    "evict_page(regclass)": "void",
    "load_page(regclass, regclass, cstring)": "void",
    "add_dependency(cstring, regclass, to_plan bool, overwrite bool)": "void",
    "times_planned(cstring)": "int",
    "is_valid(cstring)": "bool",
    "swap_storage(regclass, regclass)": "void",
    "subids_held(regclass)": "int",
    "messages_about(regclass)": "int",
}
# The steps of load_page().
ORDERS = {"as 16 does": "OCDoNIT", "as 15 does": "ONITD",
          "unmapping first": "ONDIT", "tagging last": "ONIDT",
          "tagging first": "ONTID"}
BACKING_OUT = "ONIB"
UNSEEN_ORDER = "ODoNIT"


class Stranger(WiredTest):
    settings = {"bgwriter_lru_maxpages": 0}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.load_module(Path(__file__).with_name("stranger.c"), FUNCTIONS)

    def each_mode(self, *modes):
        for mode in modes or ("off", self.mode):
            self.configure(mode)
            self.session.script("DEALLOCATE ALL; DROP TABLE IF EXISTS a, b, c;"
                                "CREATE TABLE a AS SELECT 1 n;"
                                "CREATE TABLE b AS SELECT 2 n;")
            yield mode


class Pages(Stranger):
    site = "buffers"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster.sql("CREATE EXTENSION pg_buffercache")

    def load(self, steps):
        """Return a query for the buffers of the two tables."""
        self.session.script(
            "VACUUM FREEZE a, b; CHECKPOINT; SELECT evict_page('b');"
            f"SELECT load_page('a', 'b', '{steps}')")
        files = self.session.sql(
            "SELECT pg_relation_filenode('a'), pg_relation_filenode('b')")
        return ("SELECT count(*) FROM pg_buffercache WHERE relfilenode IN "
                f"({files.replace('|', ', ')})")

    def assert_dropped(self, steps, answer):
        buffers = self.load(steps)
        self.assertEqual(self.session.sql("TABLE b"), answer)
        # One at a time, or each would be found by the other's fingerprint.
        self.session.script("DROP TABLE b; DROP TABLE a" if answer == "1"
                            else "DROP TABLE a; DROP TABLE b")
        self.assertEqual(self.session.sql(buffers), "0")
        self.session.sql("CHECKPOINT")

    @needs_hook("buf_table.c", "icpg_page_unmapped")
    def test_a_page_that_it_loads_is_dropped(self):
        for steps in ORDERS.values():
            for _ in self.each_mode():
                self.assert_dropped(steps, "1")
        self.assertEqual(self.status()["fallbacks"], 0)

    def test_a_page_that_it_leaves_after_all_is_dropped(self):
        for _ in self.each_mode():
            self.assert_dropped(BACKING_OUT, "2")
        self.assertEqual(self.status()["fallbacks"], 0)

    def test_a_page_that_it_loads_is_flushed(self):
        self.session.script("SET allow_in_place_tablespaces = on;"
                            "CREATE TABLESPACE elsewhere LOCATION ''")
        for _ in self.each_mode():
            self.load(ORDERS["as 15 does"])
            self.session.sql("ALTER TABLE b SET TABLESPACE elsewhere")
            self.assertEqual(self.session.sql("TABLE b"), "1")

    def test_a_tag_that_it_clears_is_no_miss(self):
        for _ in self.each_mode():
            self.session.script("CHECKPOINT; SELECT evict_page('a');"
                                "DROP TABLE a")
        self.assertEqual(self.status()["misses"], 0)

    def test_an_order_that_cannot_be_followed_means_scans(self):
        self.addCleanup(self.cluster.restart)
        # Two pages share a partition, and so a lock, one time in 128.
        for _ in self.each_mode(*[self.mode] * 5):
            self.assert_dropped(UNSEEN_ORDER, "1")
        self.assertGreater(self.status()["fallbacks"], 0)
        self.assertEqual(self.cluster.log().count("cannot follow"), 1)


class Plans(Stranger):
    site = "plans"
    settings = {"plan_cache_mode": "force_generic_plan"}

    def prepare(self, *how):
        self.session.script("PREPARE s AS TABLE a; EXECUTE s")
        self.index_plans()
        self.session.sql("SELECT add_dependency('s', 'b', %s, %s)" % how)

    def times_planned(self):
        self.assertEqual(self.session.sql("EXECUTE s"), "1")
        return int(self.session.sql("SELECT times_planned('s')"))

    def assert_noticed(self, *how):
        # In verify mode, the scan would notice first.
        for _ in self.each_mode("off", "verify", "on"):
            self.prepare(*how)
            self.cluster.sql("ALTER TABLE b ADD late int")
            self.assertEqual(self.times_planned(), 2)

    @needs_hook("plancache.c", "icpg_plan_use", after="AcquireExecutorLocks",
                mended=False)
    def test_a_dependency_that_it_gives_a_generic_plan(self):
        self.assert_noticed(True, False)

    def test_a_dependency_that_it_gives_a_query(self):
        self.assert_noticed(False, False)

    def test_a_dependency_that_it_overwrites(self):
        self.assert_noticed(True, True)

    def test_only_a_message_about_the_dependency_costs_a_plan(self):
        for _ in self.each_mode():
            self.prepare(False, False)
            self.session.sql("CREATE TABLE c ()")
            self.assertEqual(self.times_planned(), 1)
            self.index_plans()
            self.session.sql("ALTER TABLE b ADD late int")
            self.assertEqual(self.times_planned(), 2)

    def test_a_message_that_many_more_have_followed(self):
        for _ in self.each_mode():
            self.prepare(False, False)
            self.session.script("ALTER TABLE b ADD late int; CREATE TABLE c ();"
                                + "COMMENT ON TABLE c IS ''; GRANT ALL ON c "
                                "TO public; REVOKE ALL ON c FROM public;" * 600)
            self.assertEqual(self.session.sql("SELECT is_valid('s')"), "f")


class Storage(Stranger):
    site = "subtransactions"

    def test_a_swap_is_cleaned_up_after(self):
        many = "".join(f"CREATE TABLE t{n} ();" for n in range(40))
        for _ in self.each_mode():
            for ending, answer in ("ROLLBACK TO", "1"), ("RELEASE", "3"):
                self.warm_relcache()
                self.session.script(
                    f"BEGIN; {many} CREATE TABLE c AS SELECT 3 n; SAVEPOINT s;"
                    # Each swap gives c the ids that a has, and lists only a.
                    + "SELECT swap_storage('a', 'c');" * 3 + f"{ending} s")
                self.assertEqual(self.session.sql(
                    "SELECT n, subids_held('a'), subids_held('c') FROM a"),
                    f"{answer}|0|0")
                self.session.sql("ROLLBACK")
        self.assertGreater(self.status()["lookups"], 0)
        self.assertEqual(self.status()["fallbacks"], 0)


class Messages(Stranger):
    site = "distribution"
    settings = {"wal_level": "logical"}

    def heard_in_decoding(self, with_open_writer):
        """The messages about a table, whose change follows one about all."""
        writer = self.connect()
        self.session.sql("SELECT pg_create_logical_replication_slot("
                         "'slot', 'test_decoding')")
        if with_open_writer:
            writer.sql("BEGIN; INSERT INTO a VALUES (1)")
        self.session.script("BEGIN; CREATE PUBLICATION p FOR ALL TABLES;"
                            "ALTER TABLE b SET (fillfactor = 50); COMMIT;")
        writer.sql("COMMIT")
        before, _, after = self.session.script(
            "SELECT messages_about('b'); SELECT count(*) FROM"
            " pg_logical_slot_get_changes('slot', NULL, NULL);"
            "SELECT messages_about('b'); DROP PUBLICATION p;"
            "SELECT pg_drop_replication_slot('slot')").split()
        return int(after) - int(before)

    def test_a_message_about_everything_absorbs_no_other(self):
        for _ in self.each_mode():
            self.assertGreater(self.heard_in_decoding(True),
                               self.heard_in_decoding(False))
