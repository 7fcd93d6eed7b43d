"""Decoding DDL while many transactions are open."""

from cluster import Cluster
from scenarios import (TEMP_TABLE, Decoding, Sample, WorstCase, create_tables,
                       for_tables)

COMMITS_PER_ROUND = 20


class OpenWriters(Decoding):
    """decode 1,000 temp-table transactions while 50 writers are open"""

    name = "open-writers"
    target = 1.8

    def prepare(self, cluster: Cluster) -> None:
        create_tables(cluster, 1, rows=0)
        self.record(cluster, "")
        writers = [cluster.session() for _ in range(self.scaled(50))]
        churner = cluster.session()
        rounds = self.scaled(1000 // COMMITS_PER_ROUND)
        for number in range(rounds):
            for writer in writers:
                writer.sql(f"BEGIN; INSERT INTO t0 VALUES ({number}, 1)")
            churner.script(TEMP_TABLE * COMMITS_PER_ROUND)
            for writer in writers:
                writer.sql("COMMIT")
        for session in (*writers, churner):
            session.close()
        cluster.sql("CHECKPOINT")
        self.rows = rounds * len(writers)

    def run(self, cluster: Cluster) -> Sample:
        return self.decode(cluster, self.rows)


class WorstDistribution(WorstCase, Decoding):
    """decode commits that repeat no message, while one writer is open"""

    name = "worst-distribution"

    def prepare(self, cluster: Cluster) -> None:
        create_tables(cluster, 1, rows=0)
        self.record(cluster, "")
        writer = cluster.session()
        writer.sql("BEGIN; INSERT INTO t0 VALUES (1, 1)")
        cluster.sql(for_tables(self.scaled(10_000), "CREATE SCHEMA {}"))
        writer.sql("COMMIT; CHECKPOINT")

    def run(self, cluster: Cluster) -> Sample:
        return self.decode(cluster, 1)
