"""The operator's controls, and the relfilenumber map, which shows them."""

from wired import ClusterError, WiredTest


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

    def test_disabled_sites(self):
        change = "ALTER SYSTEM SET invalcore.disabled_sites = "
        with self.assertRaisesRegex(ClusterError, 'No site is named "plan"'):
            self.cluster.sql(change + "'flush, plan'")
        self.cluster.sql(change + "'flush, relfilenumber'")
        self.configure("verify")
        self.churn()
        self.assertIn("relfilenumber: mode=off lookups=0 ",
                      self.session.sql("SHOW invalcore.status"))
        self.cluster.sql(change + "''")
        self.configure("on")
        self.churn()
        self.assertGreater(self.status()["lookups"], 0)

    def test_a_misspelt_setting_is_refused(self):
        if self.cluster.major < 15:
            self.skipTest("14 cannot reserve a prefix")
        with self.assertRaisesRegex(ClusterError, "reserved prefix"):
            self.cluster.sql("SET invalcore.disable_sites = 'plans'")

    def test_a_session_cannot_change_them(self):
        for name in ("mode", "disabled_sites", "status"):
            with self.assertRaisesRegex(ClusterError, "cannot be changed"):
                self.cluster.sql(f"SET invalcore.{name} = off")

    def test_a_parallel_worker_has_the_mode(self):
        self.configure("verify")
        force = ("force_parallel_mode" if self.cluster.major < 16
                 else "debug_parallel_query")
        self.assertIn("relfilenumber: mode=verify", self.session.sql(
            f"SET {force} = on; SELECT current_setting('invalcore.status')"))

    def test_one_line_is_logged_at_start(self):
        self.assertEqual(self.cluster.log().count("invalcore: version"), 1)
