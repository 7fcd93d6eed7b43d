"""The operator's controls, shown on a site that every server has."""

import re
import subprocess
import sys

from wired import EXAMPLE, ClusterError, WiredTest

GUIDE = (EXAMPLE.parents[1] / "docs/postgres.md").read_text()
[TOTALS] = re.findall(r"(?s)```sql\n([^`]*invalcore\.totals.*?)```", GUIDE)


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

    def test_a_misspelt_setting_is_reported(self):
        name = "invalcore.disable_sites"
        if self.cluster.major < 15:
            self.assertRegex(self.companion({name: "plans"}).log(),
                             f'WARNING: +unrecognized .* "{name}"')
        else:
            with self.assertRaisesRegex(ClusterError, "reserved prefix"):
                self.cluster.sql(f"SET {name} = 'plans'")

    def test_workloads_gives_no_verdict_on_a_server_with_assertions(self):
        row = subprocess.check_output(
            [sys.executable, EXAMPLE / "workloads", self.bindir, self.bindir,
             "--scale=0.004", "--repeats=1", "--only=prepare-discard"],
            text=True).splitlines()[-1]
        self.assertEqual(
            row.endswith("x MISLEADING: assertions are on in stock, patched"),
            self.cluster.sql("SHOW debug_assertions") == "on", row)

    def test_a_session_cannot_change_them(self):
        for name in ("mode", "disabled_sites", "status", "totals"):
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


class Totals(WiredTest):
    """The guide's query, always on a new connection."""

    site = "buffers"

    def totals(self, cluster):
        rows = (row.split("|") for row in cluster.sql(TOTALS).splitlines())
        return {site: dict(zip(("lookups", "fallbacks", "misses"),
                               map(int, counts)))
                for site, _mode, *counts in rows}

    def test_they_are_the_sum_of_the_living_and_the_dead(self):
        drop = "CREATE TABLE t AS SELECT 1; DROP TABLE t;"
        before = self.totals(self.cluster)["buffers"]["lookups"]
        for _ in range(3):
            self.cluster.sql(drop * 10)
        self.session.script(drop * 20)
        self.assertEqual(self.status()["lookups"], 20)
        self.assertEqual(self.totals(self.cluster)["buffers"],
                         {"lookups": before + 50, "fallbacks": 0, "misses": 0})

    def test_each_site_has_a_row_of_its_own(self):
        cluster = self.companion()
        session = cluster.session()
        session.script(
            "PREPARE s AS SELECT 1; SELECT pg_filenode_relation(0, 1);"
            "CREATE TEMP TABLE t (id int PRIMARY KEY); DROP TABLE t;")
        own = re.findall(r"; ([\w-]+): mode=\w+ lookups=(\d+)",
                         session.sql("SHOW invalcore.status"))
        self.assertEqual([(site, str(counts["lookups"])) for site, counts
                          in self.totals(cluster).items()], own)

    def test_they_include_recovery(self):
        self.session.script("CREATE TABLE t AS SELECT 1; CHECKPOINT;"
                            "DROP TABLE t")
        self.cluster.crash()
        self.cluster.start()
        self.assertEqual(self.totals(self.cluster)["buffers"]["lookups"], 1)
