"""Decoding that must often choose a transaction to spill."""

from cluster import Cluster
from scenarios import Decoding, Sample, WorstCase, create_tables

SUBTRANSACTIONS = 50_000
LIMIT_KB = 4096


class Subtransactions(Decoding):
    """decode 50,000 subtransactions in 4 MB

    The first 30,000 or so fill the limit. Each of the rest makes one spill,
    for which a stock server scans all so far: some 800 million visits.
    """

    name = "subtransactions"
    majors = range(14, 17)
    target = 12

    @property
    def count(self) -> int:
        """Enough to spill at any scale, since the least limit is 64 kB."""
        return max(1000, self.scaled(SUBTRANSACTIONS))

    def prepare(self, cluster: Cluster) -> None:
        if "logical_decoding_work_mem" not in cluster.settings:  # By --set.
            limit = LIMIT_KB * self.count // SUBTRANSACTIONS
            cluster.restart({"logical_decoding_work_mem": f"{limit}kB"})
        create_tables(cluster, 1, rows=0)
        self.record(cluster, f"""
            DO $$ BEGIN FOR n IN 1..{self.count} LOOP
                BEGIN INSERT INTO t0 VALUES (n, n);
                EXCEPTION WHEN unique_violation THEN NULL; END;
            END LOOP; END $$;""")

    def run(self, cluster: Cluster) -> Sample:
        return self.decode(cluster, self.count)


class WorstEviction(WorstCase, Decoding):
    """decode one transaction of 500,000 rows, whose spills find only itself"""

    name = "worst-eviction"
    majors = Subtransactions.majors
    settings = {**Decoding.settings, "logical_decoding_work_mem": "64kB"}

    def prepare(self, cluster: Cluster) -> None:
        create_tables(cluster, 1, rows=0)
        self.record(cluster, "INSERT INTO t0 SELECT"
                    f" generate_series(1, {self.scaled(500_000)});")

    def run(self, cluster: Cluster) -> Sample:
        return self.decode(cluster, self.scaled(500_000))
