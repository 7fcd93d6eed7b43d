"""One statement that drops very many objects."""

from cluster import Cluster
from scenarios import Sample, Scenario, WorstCase, create_tables


class Dependencies(Scenario):
    """one DROP TABLE of 10,000 tables, in a small pool"""

    name = "dependencies"
    settings = {"max_locks_per_transaction": 1024}
    target = 1.4
    tables = 10_000

    def run(self, cluster: Cluster) -> Sample:
        count = self.scaled(self.tables)
        create_tables(cluster, count, rows=0)
        names = ", ".join(f"t{n}" for n in range(count))
        session = cluster.session()
        sample = self.time_script(session, f"DROP TABLE {names};")
        sample.answer = session.sql(
            "SELECT (SELECT count(*) FROM pg_class),"
            " (SELECT count(*) FROM pg_type), count(*) FROM pg_depend")
        session.close()
        return sample


class ManyDependencies(Dependencies):
    """the same with 50,000 tables"""

    name = "dependencies-50000"
    settings = {"max_locks_per_transaction": 4096}
    target = 2
    tables = 50_000
    in_demo = False


class WorstDependencies(WorstCase):
    """drop a type with 1,600 columns of one table, which all match"""

    name = "worst-dependencies"

    def prepare(self, cluster: Cluster) -> None:
        columns = ", ".join(f"c{n} kind" for n in range(self.scaled(1600)))
        cluster.sql(f"CREATE DOMAIN kind AS int; CREATE TABLE t ({columns})")
        self.session = cluster.session()
        self.session.sql("SET client_min_messages = warning")

    def run(self, cluster: Cluster) -> Sample:
        return self.time_each(self.session, [
            "BEGIN", "DROP DOMAIN kind CASCADE", "SELECT t FROM t",
            "ROLLBACK; VACUUM"])
