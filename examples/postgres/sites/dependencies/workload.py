"""One statement that drops very many objects."""

from cluster import Cluster
from scenarios import Sample, Scenario, create_tables


class Dependencies(Scenario):
    """one DROP TABLE of 10,000 tables, in a small pool"""

    name = "dependencies"
    settings = {"max_locks_per_transaction": 1024}
    target = 1.4

    def run(self, cluster: Cluster) -> Sample:
        count = self.scaled(10_000)
        create_tables(cluster, count, rows=0)
        names = ", ".join(f"t{n}" for n in range(count))
        session = cluster.session()
        sample = self.time_script(session, f"DROP TABLE {names};")
        sample.answer = session.sql(
            "SELECT (SELECT count(*) FROM pg_class),"
            " (SELECT count(*) FROM pg_type), count(*) FROM pg_depend")
        session.close()
        return sample
