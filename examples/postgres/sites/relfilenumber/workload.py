"""Decoding, which maps each change's file to its relation."""

import contextlib

from cluster import Cluster
from scenarios import (TEMP_TABLE, Decoding, Sample, WorstCase, create_tables,
                       for_tables)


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


class WorstRelfilenumber(WorstCase):
    """fill the map for one message; then with 20,000 entries that all match"""

    name = "worst-relfilenumber"

    def prepare(self, cluster: Cluster) -> None:
        create_tables(cluster, self.scaled(20_000), rows=0)

    def run(self, cluster: Cluster) -> Sample:
        look_up = "SELECT count(pg_filenode_relation(0, {})) FROM pg_class"
        message = "ALTER TABLE t0 SET (fillfactor = 90)"
        with contextlib.closing(cluster.session()) as session:
            return self.time_each(session, [
                look_up.format("relfilenode"), message,
                look_up.format("oid::int + 1000000"), message])
