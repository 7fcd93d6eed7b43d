"""The operator's controls, shown on a site that every server has."""

from wired import ClusterError, WiredTest


class Settings(WiredTest):
    site = "relfilenumber"

    def churn(self):
        self.session.script("SELECT pg_filenode_relation(0, 1);"
                            "CREATE TABLE brief (); DROP TABLE brief;")

    def test_disabled_sites(self):
        change = "ALTER SYSTEM SET invalcore.disabled_sites = "
        with self.assertRaisesRegex(ClusterError, 'No site is named "plan"'):
            self.cluster.sql(change + "'flush, plan'")
        self.configure("on")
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
