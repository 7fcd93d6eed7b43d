"""Temporary tables, in and beside a backend that has many cached plans."""

from __future__ import annotations

from cluster import Cluster, Settings
from scenarios import TEMP_TABLE, Sample, Scenario, create_tables

TABLES = 100


class CachedPlans(Scenario):
    """Keeps one backend whose plans are all generic and valid."""

    settings: Settings = {"plan_cache_mode": "force_generic_plan"}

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
