"""Decoding, which maps each change's file to its relation."""

from cluster import Cluster
from scenarios import TEMP_TABLE, Decoding, Sample, create_tables, for_tables


class Decode(Decoding):
    """decode DML on 20,000 tables, then 1,000 temp-table transactions"""

    name = "decode"
    target = 20

    def prepare(self, cluster: Cluster) -> None:
        tables = self.scaled(20_000)
        create_tables(cluster, tables, rows=0)
        self.record(
            cluster, for_tables(tables, "INSERT INTO {} VALUES (1, 2)")
            + TEMP_TABLE * self.scaled(1000))

    def run(self, cluster: Cluster) -> Sample:
        return self.decode(cluster, self.scaled(20_000))
