"""Statements that discard a relation's buffers."""

from __future__ import annotations

import contextlib
import re

from cluster import Cluster, ClusterError, Settings
from scenarios import (Sample, Scenario, WorstCase, create_tables, expect,
                       for_tables)


class Discarding(Scenario):
    """Runs one statement on each of many tables, discarding dirty pages."""

    settings: Settings = {"shared_buffers": "8GB"}
    statement: str
    tables = 500
    rows = 100
    pages_left: int | None = None  # In each table; None if it is dropped.

    def run(self, cluster: Cluster) -> Sample:
        count = self.scaled(self.tables)
        create_tables(cluster, count, self.rows)
        cluster.sql("CREATE TABLE kept AS SELECT generate_series(1, 9999) n")
        sample = self.discard(cluster, count)
        sample.answer = self.inspect(cluster, count)
        return sample

    def discard(self, cluster: Cluster, count: int) -> Sample:
        script = self.script(count)
        with contextlib.closing(cluster.session()) as session:
            return self.time_script(session, script)

    def script(self, count: int) -> str:
        return for_tables(count, self.statement)

    def inspect(self, cluster: Cluster, count: int) -> str:
        """A page wrongly kept regrows a file; one wrongly lost drops rows."""
        cluster.sql("CHECKPOINT")
        left = "FROM pg_class WHERE relname ~ '^t[0-9]+$'"
        answer = cluster.sql("SELECT sum(n) FROM kept; DROP TABLE kept")
        if self.pages_left is None:
            expect(cluster, f"SELECT count(*) {left}", 0)
            return answer
        expect(cluster, f"SELECT count(*) {left} AND pg_relation_size(oid) = "
               f"{self.pages_left} * current_setting('block_size')::int",
               count)
        answer += cluster.sql(for_tables(
            count, "INSERT INTO {} SELECT generate_series(1, 500);"
            "SELECT count(*), sum(id) FROM {}"))
        cluster.sql(f"BEGIN; {for_tables(count, 'DROP TABLE {}')} COMMIT;")
        return answer


class Drop(Discarding):
    """500 single-table drops"""

    name = "drop"
    target: float | None = 15
    statement = "DROP TABLE {}"


class DropFromLargePool(Drop):
    """the same with a 20 GB pool"""

    name = "drop-20gb"
    settings = {"shared_buffers": "20GB"}
    target = None
    share_limit = 0.03
    in_demo = False


class Truncate(Discarding):
    """500 single-table TRUNCATEs"""

    name = "truncate"
    target = 10
    statement = "TRUNCATE {}"
    pages_left = 0


class Replayed(Discarding):
    """Times the redo of the statements after a crash, from the server log."""

    settings = {**Discarding.settings, "log_line_prefix": "%n "}

    def discard(self, cluster: Cluster, count: int) -> Sample:
        # Recovery knows the size of any table that it has had to touch, and
        # then looks its blocks up instead of scanning.
        cluster.sql("CHECKPOINT")
        super().discard(cluster, count)
        cluster.crash()
        cluster.start()
        times = re.findall(r"(?m)^([\d.]+) LOG: +redo (?:starts|done) at",
                           cluster.log())
        usage = re.findall(r"redo done at .* user: ([\d.]+) s,"
                           r" system: ([\d.]+) s", cluster.log())
        if len(times) < 2 or not usage:
            raise ClusterError("the log does not say when redo ran")
        # Neither may be less than the log can show.
        return Sample(max(float(times[-1]) - float(times[-2]), 0.001),
                      cpu_seconds=max(sum(map(float, usage[-1])), 0.01))


class ReplayDrop(Replayed, Drop):
    """crash recovery of 500 drops"""

    name = "replay-drop"
    target = 10


class ReplayTruncate(Replayed, Truncate):
    """crash recovery of 500 TRUNCATEs"""

    name = "replay-truncate"


class Vacuum(Discarding):
    """VACUUM truncating 500 tables"""

    name = "vacuum"
    target = 4
    statement = "VACUUM {}"
    rows = 1000
    pages_left = 1

    def discard(self, cluster: Cluster, count: int) -> Sample:
        cluster.sql(for_tables(count, "DELETE FROM {} WHERE id > 100"))
        return super().discard(cluster, count)


class MassDrop(Discarding):
    """10,000 tables dropped in one commit (already one scan: a control)"""

    name = "mass-drop"
    tables = 10_000
    settings = {**Discarding.settings, "max_locks_per_transaction": 1024}

    def script(self, count: int) -> str:
        return "DROP TABLE " + ", ".join(f"t{n}" for n in range(count))


class FullPool(WorstCase):
    """One new table fills most of a pool, a row to a page."""

    settings: Settings = {"shared_buffers": "4GB", "wal_level": "minimal",
                          "max_wal_senders": 0}
    kind = ""
    pages = 480_000

    def fill(self) -> str:
        return (f"CREATE {self.kind} TABLE big (id int, note text)"
                " WITH (fillfactor = 10); INSERT INTO big SELECT n,"
                f" lpad('', 500) FROM generate_series(1, "
                f"{self.scaled(self.pages)}) n")


class WorstBuffers(FullPool):
    """truncate a table that fills the pool, and then 100 times more

    Every buffer is a candidate each time, and only at first a match.
    """

    name = "worst-buffers"

    def run(self, cluster: Cluster) -> Sample:
        with contextlib.closing(cluster.session()) as session:
            session.script(f"BEGIN; {self.fill()}")
            return self.time_each(session, [*["TRUNCATE big"] * 101,
                                            "SELECT count(*) FROM big",
                                            "ROLLBACK"])


class WorstTurnover(WorstCase):
    """scan eight tables in turn, so that buffers keep changing relation"""

    name = "worst-turnover"
    settings = {"shared_buffers": "16MB"}

    def prepare(self, cluster: Cluster) -> None:
        if cluster.major >= 18:  # Or the CPU would depend on its I/O workers.
            cluster.restart({"io_method": "sync"})
        # Each is too small for a scan to keep to a ring of buffers.
        cluster.sql(for_tables(
            8, "CREATE TABLE {} WITH (fillfactor = 10) AS SELECT"
            " lpad('', 500) FROM generate_series(1, 450); VACUUM FREEZE {}"))
        self.session = cluster.session()

    def run(self, cluster: Cluster) -> Sample:
        return self.time_script(self.session, for_tables(
            8, "SELECT count(*) FROM {}") * self.scaled(100))
