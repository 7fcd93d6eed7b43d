"""The SQL scenarios that `workloads` times on two servers."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cluster import Cluster, ClusterError, Settings

TABLES_PER_COMMIT = 500


@dataclass
class Sample:
    seconds: float = 0
    answer: str = ""  # The same for any correct server.

    @contextmanager
    def timing(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds = time.perf_counter() - start


def for_tables(count: int, statement: str) -> str:
    """A script that runs `statement` once for each table, named by {}."""
    return "".join(statement.replace("{}", f"t{n}") + ";\n"
                   for n in range(count))


def create_tables(cluster: Cluster, count: int, rows: int) -> None:
    script = for_tables(count, "CREATE TABLE {} AS SELECT n AS id, n AS value "
                        f"FROM generate_series(1, {rows}) n").splitlines()
    cluster.sql("".join(
        f"BEGIN; {''.join(script[start:start + TABLES_PER_COMMIT])} COMMIT;\n"
        for start in range(0, count, TABLES_PER_COMMIT)))


def expect(cluster: Cluster, query: str, wanted: object) -> None:
    """Fail if the scenario did not do the work that it is named for."""
    found = cluster.sql(query)
    if found != str(wanted):
        raise ClusterError(f"{query} gave {found}, not {wanted}")


class Scenario(ABC):
    """Timed work, repeated on one cluster for each server."""

    name: str
    target: float | None = None  # The least ratio that is aimed for.
    settings: Settings = {}

    def __init__(self, scale: float) -> None:
        self._scale = scale

    def scaled(self, count: int) -> int:
        return max(1, round(count * self._scale))

    def prepare(self, cluster: Cluster) -> None:
        """Do what all repeats share."""

    @abstractmethod
    def run(self, cluster: Cluster) -> Sample:
        """Do one repeat, and leave the cluster ready for the next."""


class Decoding(Scenario):
    """Decodes the same WAL in a new backend each time."""

    settings: Settings = {"wal_level": "logical", "shared_buffers": "512MB"}

    def record(self, cluster: Cluster, script: str) -> None:
        cluster.sql("SELECT pg_create_logical_replication_slot("
                    f"'workload', 'test_decoding');\n{script}CHECKPOINT;")

    def decode(self, cluster: Cluster, rows: int) -> Sample:
        sample = Sample()
        with sample.timing():
            sample.answer = cluster.sql(
                "SELECT count(*) FILTER (WHERE data LIKE 'table %'),"
                " md5(string_agg(data, ',')) FROM"
                " pg_logical_slot_peek_changes('workload', NULL, NULL,"
                " 'include-xids', '0', 'skip-empty-xacts', '1')")
        if not sample.answer.startswith(f"{rows}|"):
            raise ClusterError(f"decoded {sample.answer}, not {rows} rows")
        return sample


class Decode(Decoding):
    """decode DML on 20,000 tables, then 1,000 temp-table transactions"""

    name = "decode"
    target = 20

    def prepare(self, cluster: Cluster) -> None:
        tables = self.scaled(20_000)
        create_tables(cluster, tables, rows=0)
        self.record(
            cluster, for_tables(tables, "INSERT INTO {} VALUES (1, 2)")
            + "CREATE TEMP TABLE scratch (id int PRIMARY KEY, note text)"
              " ON COMMIT DROP;\n" * self.scaled(1000))

    def run(self, cluster: Cluster) -> Sample:
        return self.decode(cluster, self.scaled(20_000))


class Subtransactions(Decoding):
    """decode 50,000 subtransactions in 4 MB (not wired: a control)"""

    name = "subtransactions"
    settings = {**Decoding.settings, "logical_decoding_work_mem": "4MB"}

    def prepare(self, cluster: Cluster) -> None:
        create_tables(cluster, 1, rows=0)
        self.record(cluster, f"""
            DO $$ BEGIN FOR n IN 1..{self.scaled(50_000)} LOOP
                BEGIN INSERT INTO t0 VALUES (n, n);
                EXCEPTION WHEN unique_violation THEN NULL; END;
            END LOOP; END $$;""")

    def run(self, cluster: Cluster) -> Sample:
        return self.decode(cluster, self.scaled(50_000))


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
        script = for_tables(count, self.statement)
        sample = Sample()
        with sample.timing():
            cluster.sql(script)
        return sample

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
        if len(times) < 2:
            raise ClusterError("the log does not say when redo ran")
        return Sample(max(float(times[-1]) - float(times[-2]), 0.001))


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

    def discard(self, cluster: Cluster, count: int) -> Sample:
        names = ", ".join(f"t{n}" for n in range(count))
        sample = Sample()
        with sample.timing():
            cluster.sql(f"DROP TABLE {names}")
        return sample


class Pgbench(Scenario):
    """pgbench with 300 MB of data and a 16 MB pool (the cost of upkeep)"""

    name = "pgbench"
    settings = {"shared_buffers": "16MB"}
    script = "tpcb-like"
    transactions = 20_000

    def prepare(self, cluster: Cluster) -> None:
        cluster.run("pgbench", "--initialize", "--quiet",
                    f"--scale={max(2, self.scaled(20))}")

    def run(self, cluster: Cluster) -> Sample:
        cluster.sql("VACUUM; CHECKPOINT")
        sample = Sample()
        with sample.timing():
            cluster.run("pgbench", "--no-vacuum", "--protocol=prepared",
                        "--client=2", "--jobs=2", "--random-seed=1",
                        f"--builtin={self.script}",
                        f"--transactions={self.scaled(self.transactions)}")
        sample.answer = cluster.sql(
            "SELECT count(*), sum(aid::bigint * abalance)"
            " FROM pgbench_accounts; SELECT count(*) FROM pgbench_history")
        return sample


class PgbenchSelect(Pgbench):
    """the same, read-only, so that buffers are replaced most often"""

    name = "pgbench-select"
    script = "select-only"
    transactions = 100_000


KINDS: list[type[Scenario]] = [
    Decode, Drop, Truncate, ReplayDrop, ReplayTruncate, Vacuum, Pgbench,
    PgbenchSelect, MassDrop, Subtransactions]
SCENARIOS = {kind.name: kind for kind in KINDS}
