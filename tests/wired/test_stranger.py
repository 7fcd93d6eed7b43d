"""A module that knows nothing of us behaves as it does on a stock server.

Each test also runs with the sites off, which shows that what it expects is
what the server's own scans give.
"""

import time
from pathlib import Path

from wired import WiredTest, needs_hook

FUNCTIONS = {
    "evict_page(regclass)": "void",
    "load_page(regclass, regclass, cstring)": "void",
    "add_dependency(cstring, regclass, to_plan bool, overwrite bool)": "void",
    "times_planned(cstring)": "int",
    "is_valid(cstring)": "bool",
    "is_simply_valid(cstring)": "bool",
    "copy_is_valid(cstring)": "bool",
    "swap_storage(regclass, regclass)": "void",
    "subids_held(regclass)": "int",
    "messages_about(regclass)": "int",
}
# Steps of load_page(), and whose page the second table then shows.
AS_15_DOES = "ONITD"
FOLLOWED = {"OCDoNIT": "1", AS_15_DOES: "1", "ONIB": "2"}
UNFOLLOWED = {"ONDIT": "1", "ONIDT": "1", "ONTID": "1", "ODoNIT": "1",
              "ONTIBR": "2"}


class Stranger(WiredTest):
    settings = {"bgwriter_lru_maxpages": 0, "bgwriter_delay": "10ms"}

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

    @needs_hook("buf_table.c", "icpg_page_unmapped", mended=False)
    def test_a_page_that_it_loads_or_leaves_is_dropped(self):
        for steps, answer in FOLLOWED.items():
            for _ in self.each_mode():
                self.assert_dropped(steps, answer)
        self.assertEqual(self.status()["fallbacks"], 0)

    def test_a_page_that_it_loads_is_flushed(self):
        self.session.script("SET allow_in_place_tablespaces = on;"
                            "CREATE TABLESPACE elsewhere LOCATION ''")
        for _ in self.each_mode():
            self.load(AS_15_DOES)
            self.session.sql("ALTER TABLE b SET TABLESPACE elsewhere")
            self.assertEqual(self.session.sql("TABLE b"), "1")

    def test_a_tag_that_it_clears_is_no_miss(self):
        for _ in self.each_mode():
            self.session.script("CHECKPOINT; SELECT evict_page('a');"
                                "DROP TABLE a")
        self.assertEqual(self.status()["misses"], 0)

    def test_an_order_that_cannot_be_followed_means_scans(self):
        for number, (steps, answer) in enumerate(UNFOLLOWED.items(), 1):
            for _ in self.each_mode(self.mode):
                self.assert_dropped(steps, answer)
            self.assertGreater(self.status()["fallbacks"], 0)
            deadline = time.monotonic() + 60
            while self.cluster.log().count("cannot follow") != number:
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.01)
            self.cluster.restart()
            self.session = self.connect()


class Plans(Stranger):
    site = "plans"
    settings = {"plan_cache_mode": "force_generic_plan"}

    def prepare(self, *, to_plan=False, overwrite=False):
        """Give an indexed plan a dependency on b."""
        self.index_plans()  # A first temporary table would invalidate it.
        self.session.script("PREPARE s AS TABLE a; EXECUTE s")
        self.index_plans()
        self.session.sql("EXECUTE s; SELECT add_dependency("
                         f"'s', 'b', {to_plan}, {overwrite})")

    def each_mode(self):
        """Only `on` leaves the noticing to the plan's next use."""
        return super().each_mode("off", "verify", "on")

    def times_planned(self):
        self.assertEqual(self.session.sql("EXECUTE s"), "1")
        return int(self.session.sql("SELECT times_planned('s')"))

    def test_a_dependency_that_it_adds_or_overwrites(self):
        for to_plan, overwrite in (False, False), (True, False), (True, True):
            for _ in self.each_mode():
                self.prepare(to_plan=to_plan, overwrite=overwrite)
                self.cluster.sql("ALTER TABLE b ADD late int")
                self.assertEqual(self.times_planned(), 2)

    def test_each_way_to_ask_about_a_plan(self):
        for question in "is_valid", "is_simply_valid", "copy_is_valid":
            for _ in self.each_mode():
                self.prepare()
                self.assertEqual(self.session.sql(
                    f"ALTER TABLE b ADD late int; SELECT {question}('s')"),
                    "f")

    def test_a_query_that_only_gets_custom_plans(self):
        for _ in self.each_mode():
            self.index_plans()
            self.session.script("SET plan_cache_mode = force_custom_plan;"
                                "PREPARE s(int) AS SELECT $1 FROM a")
            self.index_plans()
            self.assertEqual(self.session.sql(
                "SELECT add_dependency('s', 'b', false, false);"
                "ALTER TABLE b ADD late int; EXECUTE s(1);"
                "SELECT is_valid('s')"), "1\nt")

    @needs_hook("plancache.c", "icpg_plan_use", after="AcquireExecutorLocks",
                mended=False)
    def test_a_message_that_comes_while_a_plan_takes_its_locks(self):
        other = self.connect()
        for _ in self.each_mode():
            self.session.sql("CREATE TABLE c () INHERITS (a)")
            self.prepare(to_plan=True)
            other.sql("BEGIN; LOCK c")
            self.session.send("EXECUTE s")
            self.cluster.wait_for("SELECT bool_or(NOT granted) FROM pg_locks")
            other.sql("ALTER TABLE b ADD late int; COMMIT")
            self.session.receive()
            self.assertEqual(self.session.sql("SELECT times_planned('s')"),
                             "2")

    def test_only_a_message_about_the_dependency_costs_a_plan(self):
        for _ in self.each_mode():
            self.prepare()
            self.session.sql("CREATE TABLE c ()")
            self.assertEqual(self.times_planned(), 1)
            self.index_plans()
            self.session.sql("ALTER TABLE b ADD late int")
            self.assertEqual(self.times_planned(), 2)

    def test_a_message_that_many_more_have_followed(self):
        for _ in self.each_mode():
            self.prepare()
            self.session.script(
                "ALTER TABLE b ADD late int; CREATE TABLE c ();"
                + "GRANT ALL ON c TO public;" * 1100)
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
