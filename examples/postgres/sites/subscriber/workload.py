"""An apply worker that has seen many tables, amid local DDL."""

import time

from cluster import Cluster, ClusterError
from scenarios import (TEMP_TABLE, Sample, Scenario, WorstCase, create_tables,
                       for_tables)

TEMPS_PER_ROW = 10
WORKER = "SELECT pid FROM pg_stat_subscription WHERE relid IS NULL"


class Subscriber(Scenario):
    """an apply worker of 10,000 tables sees 1,000 temp-table transactions"""

    name = "subscriber"
    settings = {"wal_level": "logical", "max_locks_per_transaction": 1024,
                "wal_retrieve_retry_interval": "100ms"}
    target = 10

    def prepare(self, cluster: Cluster) -> None:
        tables = self.scaled(10_000)
        subscriber = cluster.companion()
        for each in (cluster, subscriber):
            create_tables(each, tables, rows=0)
        cluster.sql("CREATE PUBLICATION everything FOR ALL TABLES")
        subscriber.sql(
            f"CREATE SUBSCRIPTION copy CONNECTION $${cluster.conninfo}$$"
            " PUBLICATION everything WITH (copy_data = off)")
        cluster.sql("BEGIN;" + for_tables(tables, "INSERT INTO {} VALUES (0)")
                    + "COMMIT")
        subscriber.wait_for(f"SELECT count(*) = 1 FROM t{tables - 1}", 600)
        self.subscriber = subscriber
        self.worker = int(subscriber.sql(WORKER))
        self.source = cluster.session()
        self.local = subscriber.session()
        self.rows = 1

    def run(self, cluster: Cluster) -> Sample:
        # A row after every few keeps the worker from falling so far behind
        # that it is sent a reset, which would spare it the scans.
        with self.timing(self.worker) as sample:
            for _ in range(self.scaled(1000 // TEMPS_PER_ROW)):
                self.local.script(TEMP_TABLE * TEMPS_PER_ROW)
                self.source.sql(f"INSERT INTO t0 VALUES ({self.rows})")
                self.rows += 1
                self._wait_for_rows()
        sample.answer = self.local.sql("SELECT count(*), sum(id) FROM t0")
        return sample

    def _wait_for_rows(self) -> None:
        """On the open session, since a new one would take longer than this."""
        deadline = time.monotonic() + 120
        while self.local.sql("SELECT count(*) FROM t0") != str(self.rows):
            if time.monotonic() > deadline:
                raise ClusterError("the apply worker has stopped")
            time.sleep(0.002)


class WorstSubscriber(WorstCase, Subscriber):
    """a new apply worker meets 10,000 tables, and one local change"""

    name = "worst-subscriber"

    def run(self, cluster: Cluster) -> Sample:
        self.local.sql(f"SELECT pg_terminate_backend({self.worker})")
        self.subscriber.wait_for(f"SELECT ({WORKER}) <> {self.worker}")
        self.worker = int(self.local.sql(WORKER))
        with self.timing(self.worker) as sample:
            for tables in self.scaled(10_000), 1:
                self.source.script("BEGIN;" + for_tables(
                    tables, "INSERT INTO {} VALUES (0)") + "COMMIT")
                self.rows += 1
                self._wait_for_rows()
                self.local.script(TEMP_TABLE)
        sample.answer = self.local.sql("SELECT count(*) FROM t0")
        return sample
