"""The map from a file to its relation forgets what has changed."""

from wired import WiredTest, needs_hook


class Relfilenumber(WiredTest):
    site = "relfilenumber"

    def owner(self, file):
        return self.session.sql(f"SELECT pg_filenode_relation(0, {file})")

    def churn(self):
        """Cache a file's owner, and see that go on commit and on abort."""
        sql = self.session.sql
        sql("CREATE TABLE moved ()")
        file = sql("SELECT pg_relation_filenode('moved')")
        self.assertEqual(self.owner(file), "moved")
        sql("BEGIN; TRUNCATE moved")
        rolled_back = sql("SELECT pg_relation_filenode('moved')")
        self.assertEqual([self.owner(file), self.owner(rolled_back)],
                         ["", "moved"])
        sql("ROLLBACK")
        self.assertEqual([self.owner(file), self.owner(rolled_back)],
                         ["moved", ""])
        sql("DROP TABLE moved")
        self.assertEqual(self.owner(file), "")

    @needs_hook("relfilen*map.c", "icpg_relfilenumber_added")
    def test_the_index_serves_every_lookup(self):
        self.churn()
        self.assertGreater(self.status()["lookups"], 0)
        self.assertEqual(self.status()["fallbacks"], 0)

    def test_failed_allocations_fall_back(self):
        for every in range(1, 6):
            self.session = self.connect()
            self.session.sql(f"SET invalcore.fail_allocations = {every}")
            self.churn()
            if every == 1:
                self.assertEqual(self.status()["fallbacks"],
                                 self.status()["lookups"])

    def test_what_was_cached_while_off_is_found_once_on_again(self):
        self.churn()
        self.session.sql("CREATE TABLE unseen ()")
        file = self.session.sql("SELECT pg_relation_filenode('unseen')")
        self.configure("off")
        before = self.status()
        self.assertEqual(self.owner(file), "unseen")
        self.configure("verify")
        self.assertEqual(self.status(), before)
        self.session.sql("DROP TABLE unseen")
        self.assertEqual(self.owner(file), "")

    def test_very_many_negative_entries_all_go_by_one_scan(self):
        self.session.sql("CREATE TABLE last ()")
        first = int(self.session.sql("SELECT 'last'::regclass::oid")) + 1
        owners = ("SELECT count(pg_filenode_relation(0, n)) FROM"
                  f" generate_series({first + 500}, {first}, -1) n")
        self.assertEqual(self.session.sql(owners), "0")
        self.session.sql("CREATE TABLE next ()")
        self.assertEqual(self.session.sql(owners), "1")
        self.assertEqual(self.status()["fallbacks"], 1)
