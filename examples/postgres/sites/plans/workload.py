"""Temporary tables, in and beside a backend that has many cached plans."""

from __future__ import annotations

import contextlib

from cluster import Cluster, Settings
from scenarios import TEMP_TABLE, Sample, Scenario, WorstCase, create_tables

TABLES = 100
GENERIC: Settings = {"plan_cache_mode": "force_generic_plan",
                     "max_locks_per_transaction": 1024}
ALTER = "ALTER TABLE {} SET (fillfactor = 90)"
FUNCTION = "CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 1;"


def create_partitions(cluster: Cluster, count: int) -> None:
    cluster.sql("CREATE TABLE wide (id int) PARTITION BY LIST (id);" + "".join(
        f"CREATE TABLE p{n} PARTITION OF wide FOR VALUES IN ({n});\n"
        for n in range(count)))


def plan_on(table: str, count: int) -> list[str]:
    """Statements that each leave a generic plan."""
    return [f"PREPARE s{n}(int) AS SELECT {n} FROM {table} WHERE id = $1;"
            f"EXECUTE s{n}(1);" for n in range(count)]


class CachedPlans(Scenario):
    """Keeps one backend whose plans are all generic and valid.

    The first repeat is the slowest, since the plans are indexed during it.
    """

    settings = GENERIC

    def prepare(self, cluster: Cluster) -> None:
        self.tables = self.scaled(TABLES)
        self.rounds = self.scaled(300)
        create_tables(cluster, self.tables, 3)
        cluster.sql("ANALYZE")
        self.session = cluster.session()
        # A backend's first temporary table invalidates everyone's plans.
        self.other = cluster.session()
        self.other.script(TEMP_TABLE)
        self.session.script(TEMP_TABLE + self.cache_plans())

    def join(self, number: int, key: str) -> str:
        """The tail of a query; each number up to TABLES squared differs."""
        return (f"FROM t{number % self.tables} a"
                f" JOIN t{number // self.tables % self.tables} b USING (id)"
                f" WHERE id = {key}")

    def cache_plans(self) -> str:
        return "".join(
            f"PREPARE s{n}(int) AS SELECT a.value {self.join(n, '$1')};"
            f"EXECUTE s{n}(1);\n" for n in range(self.scaled(5000)))


class OwnTemporaryTables(CachedPlans):
    """300 temporary tables in a backend with 5,000 prepared statements"""

    name = "plans-own"
    target = 5

    def run(self, cluster: Cluster) -> Sample:
        return self.time_script(
            self.session, TEMP_TABLE * self.rounds + "EXECUTE s0(2);")


class OthersTemporaryTables(CachedPlans):
    """that backend runs a query after each of another's temporary tables"""

    name = "plans-other"
    target = 25

    def run(self, cluster: Cluster) -> Sample:
        with self.timing(self.session.pid) as sample:
            for _ in range(self.rounds):
                self.other.sql(TEMP_TABLE)
                sample.answer += self.session.sql("EXECUTE s0(2)")
        return sample


class Functions(CachedPlans):
    """300 temporary tables beside 500 PL/pgSQL functions of ten plans"""

    name = "plans-functions"
    target = 4

    def cache_plans(self) -> str:
        def function(name: str, body: str) -> str:
            return (f"CREATE FUNCTION {name}(wanted int) RETURNS int"
                    f" LANGUAGE plpgsql AS $$ DECLARE result int := wanted;"
                    f" BEGIN {body} RETURN result; END $$;\n")

        count = self.scaled(500)
        script = function("churn", TEMP_TABLE)
        for n in range(count):
            script += function(f"f{n}", "".join(
                f"SELECT a.value INTO result {self.join(query, 'wanted')};"
                for query in range(10 * n, 10 * n + 10)))
        return script + "".join(f"SELECT f{n}(1);\n" for n in range(count))

    def run(self, cluster: Cluster) -> Sample:
        return self.time_script(
            self.session, "SELECT churn(1);\n" * self.rounds + "SELECT f0(2);")


class WidePlans(OwnTemporaryTables):
    """300 temporary tables beside 200 plans on 1,000 partitions"""

    name = "plans-wide"
    target = 4

    def prepare(self, cluster: Cluster) -> None:
        create_partitions(cluster, self.scaled(1000))
        super().prepare(cluster)

    def cache_plans(self) -> str:
        return "".join(plan_on("wide", self.scaled(200)))


class WorstPlansBrief(WorstCase):
    """300 DO blocks, whose plans come and go beside five wide ones"""

    name = "worst-plans-brief"
    settings = GENERIC

    def prepare(self, cluster: Cluster) -> None:
        create_partitions(cluster, self.scaled(3000))

    def run(self, cluster: Cluster) -> Sample:
        block = ("DO $$ DECLARE n int := 0; BEGIN " + "n := n + 1; " * 20
                 + ALTER.format("mine") + "; END $$")
        with contextlib.closing(cluster.session()) as session:
            session.script("CREATE TEMP TABLE mine (id int);"
                           + "".join(plan_on("wide", 5)))
            return self.time_each(session, [block] * self.scaled(300))


class WorstPlansWide(WorstCase):
    """100 plans on 2,000 partitions are indexed, all match, and are dropped"""

    name = "worst-plans-wide"
    settings = GENERIC
    table, partitions, plans, matching = "wide", 2000, 100, "p0"

    def prepare(self, cluster: Cluster) -> None:
        create_partitions(cluster, self.scaled(self.partitions))

    def run(self, cluster: Cluster) -> Sample:
        with contextlib.closing(cluster.session()) as session:
            session.script("CREATE TEMP TABLE mine (id int);" + "".join(
                plan_on(self.table, self.scaled(self.plans))))
            return self.time_each(session, [
                FUNCTION * self.scaled(500),
                *[ALTER.format("mine")] * self.scaled(1000),
                *[ALTER.format(self.matching)] * 10, "DEALLOCATE ALL"])


class WorstPlansMany(WorstPlansWide):
    """the same with 20,000 plans on one table"""

    name = "worst-plans-many"
    table, partitions, plans = "p0", 1, 20_000


class WorstPlansLoop(WorstCase):
    """a PL/pgSQL loop, which checks an indexed plan at each step"""

    name = "worst-plans-loop"

    def prepare(self, cluster: Cluster) -> None:
        self.session = cluster.session()
        self.session.script(
            "CREATE FUNCTION spin(steps int) RETURNS int LANGUAGE plpgsql AS"
            " $$ DECLARE n int := 0; BEGIN WHILE n < steps LOOP n := n + 1;"
            " END LOOP; RETURN n; END $$; SELECT spin(1);"
            + TEMP_TABLE * self.scaled(100))

    def run(self, cluster: Cluster) -> Sample:
        return self.time_script(self.session,
                                f"SELECT spin({self.scaled(10_000_000)})")
