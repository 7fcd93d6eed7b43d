"""Messages in a backend whose callbacks all fit in the server's arrays."""

from cluster import Cluster
from scenarios import Sample, WorstCase


class WorstCallbacks(WorstCase):
    """a backend reads the messages as another makes and drops wide tables"""

    name = "worst-callbacks"

    def prepare(self, cluster: Cluster) -> None:
        columns = ", ".join(f"c{n} int" for n in range(self.scaled(500)))
        self.create = f"CREATE TABLE t ({columns})"
        self.session = cluster.session()

    def run(self, cluster: Cluster) -> Sample:
        writer = cluster.session()
        with self.timing(self.session.pid) as sample:
            for _ in range(self.scaled(200)):
                writer.sql(self.create)
                sample.answer += self.session.sql("SELECT 1")
                writer.sql("DROP TABLE t")
                sample.answer += self.session.sql("SELECT 2")
        return sample
