"""Commits that empty temporary tables in a large local pool."""

import contextlib

from cluster import Cluster
from scenarios import Sample, Scenario, for_tables
from sites.buffers.workload import FullPool

TABLES = 5


class OnCommitDeleteRows(Scenario):
    """500 commits with five ON COMMIT DELETE ROWS tables, in 1 GB"""

    name = "on-commit-delete"
    settings = {"temp_buffers": "1GB"}
    target = 3.5

    def prepare(self, cluster: Cluster) -> None:
        self.session = cluster.session()
        self.session.script(for_tables(
            TABLES, "CREATE TEMP TABLE {} (id int PRIMARY KEY, note text)"
            " ON COMMIT DELETE ROWS"))

    def run(self, cluster: Cluster) -> Sample:
        # A page that survived its commit would hold the key already.
        script = (f"BEGIN; {for_tables(TABLES, 'INSERT INTO {} VALUES (1)')}"
                  "SELECT count(*) FROM t0; COMMIT;\n") * self.scaled(500)
        return self.time_script(self.session, script)


class WorstLocalBuffers(FullPool):
    """begin a 1 GB local pool, fill it with one table, and truncate that"""

    name = "worst-local-buffers"
    settings = {"temp_buffers": "1GB"}
    kind = "TEMP"
    pages = 120_000

    def run(self, cluster: Cluster) -> Sample:
        with contextlib.closing(cluster.session()) as session:
            return self.time_each(session, [
                "BEGIN", "CREATE TEMP TABLE first AS SELECT 1", self.fill(),
                "TRUNCATE big", "SELECT count(*) FROM big", "ROLLBACK"])
