"""Statements that write one small relation out of a large pool."""

import contextlib

from cluster import Cluster
from scenarios import Sample, Scenario, create_tables, for_tables
from sites.buffers.workload import FullPool


class SetTablespace(Scenario):
    """100 moves of a table of one dirty page to another tablespace"""

    name = "set-tablespace"
    settings = {"shared_buffers": "8GB", "allow_in_place_tablespaces": "on"}
    target = 10

    def prepare(self, cluster: Cluster) -> None:
        self.count = self.scaled(100)
        create_tables(cluster, self.count, rows=10)
        cluster.sql("CREATE TABLESPACE elsewhere LOCATION ''")
        self.spaces = ["elsewhere", "pg_default"]
        self.session = cluster.session()

    def run(self, cluster: Cluster) -> Sample:
        self.session.script(for_tables(
            self.count, "UPDATE {} SET value = value + 1"))
        script = for_tables(
            self.count, f"ALTER TABLE {{}} SET TABLESPACE {self.spaces[0]}")
        self.spaces.reverse()
        sample = self.time_script(self.session, script)
        # The move copies the file, so an unflushed page loses its update.
        sample.answer = self.session.script(for_tables(
            self.count, "SELECT sum(value) FROM {}"))
        return sample


class RestartIdentity(Scenario):
    """100 TRUNCATE RESTART IDENTITY of unlogged tables"""

    name = "restart-identity"
    settings = {"shared_buffers": "8GB"}
    majors = range(15, 100)  # Sequences were always logged before.
    target = 4

    def prepare(self, cluster: Cluster) -> None:
        self.count = self.scaled(100)
        self.session = cluster.session()
        self.session.script(for_tables(
            self.count, "CREATE UNLOGGED TABLE {} (id serial)"))

    def run(self, cluster: Cluster) -> Sample:
        script = for_tables(self.count, "TRUNCATE {} RESTART IDENTITY")
        sample = self.time_script(self.session, script)
        sample.answer = self.session.script(for_tables(
            self.count, "INSERT INTO {} DEFAULT VALUES RETURNING id"))
        return sample


class WorstFlush(FullPool):
    """commit a new table that fills the pool, and is written already"""

    name = "worst-flush"

    def run(self, cluster: Cluster) -> Sample:
        with contextlib.closing(cluster.session()) as session:
            session.script(f"BEGIN; {self.fill()}; CHECKPOINT")
            sample = self.time_each(session, ["COMMIT"])
            sample.answer = session.sql("SELECT count(*) FROM big")
            session.sql("DROP TABLE big")
        return sample
