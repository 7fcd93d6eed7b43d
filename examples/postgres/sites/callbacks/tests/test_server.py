"""Callbacks beyond the server's limits fire, and in the server's order."""

from pathlib import Path

from wired import ClusterError, WiredTest, needs_hook

MANY = 200
CHANGES = {
    "syscache": "CREATE SCHEMA s; DROP SCHEMA s",
    "relcache": "ALTER TABLE t SET (fillfactor = 50)",
    "relsync": "ALTER PUBLICATION p RENAME TO q;"
               "ALTER PUBLICATION q RENAME TO p",
}


class Callbacks(WiredTest):
    site = "callbacks"
    settings = {"wal_level": "logical"}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.load_module(Path(__file__).with_name("listeners.c"),
                        {"add_listeners(cstring, int)": "void",
                         "take_calls(bool)": "text"})
        cls.cluster.sql("CREATE TABLE t (id int);"
                        "CREATE PUBLICATION p FOR TABLE t")
        cls.kinds = list(CHANGES)[:3 if cls.cluster.major >= 18 else 2]

    def add(self, kind, count=MANY):
        self.session.sql(f"SELECT add_listeners('{kind}', {count})")

    def calls(self, reset=False):
        return [tuple(map(int, line.split())) for line in self.session.sql(
            f"SELECT take_calls({reset})").splitlines()]

    def assert_all_hear(self, kind):
        """Each hears what the first does, which is in the server's array."""
        self.calls()
        self.session.sql(CHANGES[kind])
        calls = self.calls()
        values = [value for number, value in calls if number == 0]
        self.assertTrue(any(values))
        self.assertTrue(calls == [(number, value) for value in values
                                  for number in range(MANY)])

    @needs_hook("inval.c", r"callbacks\(cacheid", mended=False)
    def test_each_kind_fires_oldest_first(self):
        for kind in self.kinds:
            with self.subTest(kind):
                self.session = self.connect()
                self.add(kind)
                self.assert_all_hear(kind)

    def test_a_reset_goes_by_kind_and_then_by_age(self):
        for kind in reversed(self.kinds):
            self.add(kind)
        self.assertTrue(self.calls(reset=True) == [
            (first * MANY + number, 0)
            for first in reversed(range(len(self.kinds)))
            for number in range(MANY)])

    def test_off_keeps_those_registered_and_brings_the_limit_back(self):
        self.add("relcache")
        self.configure("off")
        self.assert_all_hear("relcache")
        with self.assertRaisesRegex(ClusterError, "FATAL.*relcache_callback"):
            self.add("relcache", 1)

    def test_firing_needs_no_memory(self):
        self.add("relcache")
        self.session.sql("SET invalcore.fail_allocations = 1")
        self.assert_all_hear("relcache")
        self.session.sql(f"BEGIN; {CHANGES['relcache']}")
        self.calls()
        self.session.sql("ROLLBACK")
        self.assertEqual({number for number, _ in self.calls()},
                         set(range(MANY)))

    def test_no_memory_is_fatal_and_not_a_lost_callback(self):
        for every in 1, 2, 3:
            self.session = self.connect()
            self.session.sql(f"SET invalcore.fail_allocations = {every}")
            with self.assertRaisesRegex(ClusterError, "FATAL"):
                self.add("relcache")
