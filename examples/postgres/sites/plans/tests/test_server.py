"""A cached plan or expression is invalidated by whatever it depends on."""

from wired import ClusterError, WiredTest, needs_hook


def function(name, value):
    """One that the planner inlines."""
    return (f"CREATE OR REPLACE FUNCTION {name}() RETURNS int STABLE"
            f" LANGUAGE sql AS 'SELECT {value}'")


class Plans(WiredTest):
    site = "plans"
    settings = {"plan_cache_mode": "force_generic_plan"}

    def setUp(self):
        super().setUp()
        self.sql = self.session.sql
        self.session.script(
            "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"
            "CREATE TEMP TABLE first_of_the_session ();"
            "CREATE TABLE a AS SELECT 1 n; CREATE TABLE b AS SELECT 2 n;"
            "CREATE VIEW v AS TABLE a; PREPARE anchor AS SELECT 0;"
            f"{function('f', 1)}")
        self.churn()

    def churn(self):
        """Unrelated invalidations, at which the index catches up."""
        self.sql("CREATE TEMP TABLE scratch (id int) ON COMMIT DROP")

    def expect(self, query, answer):
        self.assertEqual(self.sql(query), str(answer))
        self.churn()

    @needs_hook("plancache.c", r"changed\(&icpg_saved_plans")
    def test_a_statement_that_was_never_run(self):
        self.sql("PREPARE s AS TABLE v")
        self.sql("CREATE OR REPLACE VIEW v AS TABLE b")
        self.expect("EXECUTE s", 2)

    def test_the_index_serves_every_lookup(self):
        self.test_a_statement_that_was_never_run()
        self.assertGreater(self.status()["lookups"], 0)
        self.assertEqual(self.status()["fallbacks"], 0)

    def test_reanalysis_without_a_generic_plan(self):
        self.sql("SET plan_cache_mode = force_custom_plan")
        self.sql("PREPARE s(int) AS SELECT n + $1 FROM v")
        for table, answer in ("b", 2), ("a", 1), ("b", 2):
            self.sql(f"CREATE OR REPLACE VIEW v AS TABLE {table}")
            self.churn()
            self.expect("EXECUTE s(0)", answer)

    @needs_hook("plancache.c", "icpg_plan_source_changed", after="gplan =")
    def test_what_only_the_generic_plan_depends_on(self):
        # Only the planner looks inside g, as it inlines it.
        self.sql(function("g", "f()"))
        self.sql("PREPARE s AS SELECT g() FROM v")
        self.churn()
        for value in 2, 3:
            self.expect("EXECUTE s", value - 1)
            self.sql(function("f", value))
            self.churn()
        # The source outlived its plans, and must still be found.
        self.sql("CREATE OR REPLACE VIEW v AS TABLE b LIMIT 0")
        self.expect("EXECUTE s", "")

    def test_many_partitions_changed_by_another_backend(self):
        self.session.script(
            "CREATE TABLE p (n int) PARTITION BY LIST (n);" + "".join(
                f"CREATE TABLE p{n} PARTITION OF p FOR VALUES IN ({n});"
                for n in range(40)) + "PREPARE s AS SELECT count(*) FROM p")
        for n in 0, 20, 39:
            self.expect("EXECUTE s", 0)
            self.cluster.sql(f"CREATE INDEX ON p{n} (n)")

    def test_reanalysis_that_throws(self):
        self.sql("PREPARE s AS TABLE v")
        self.sql("DROP VIEW v")
        self.assertRaises(ClusterError, self.sql, "EXECUTE s")
        self.sql("CREATE VIEW v AS TABLE b")
        self.expect("EXECUTE s", 2)
        self.sql("CREATE OR REPLACE VIEW v AS TABLE a")
        self.expect("EXECUTE s", 1)

    def test_discarded_statements(self):
        self.session.script("".join(f"PREPARE s{n} AS TABLE v;"
                                    for n in range(20)))
        for n in range(19):
            self.sql(f"DEALLOCATE s{n}")
            self.churn()
        self.sql("CREATE OR REPLACE VIEW v AS TABLE b")
        self.expect("EXECUTE s19", 2)

    @needs_hook("plancache.c", r"changed\(&icpg_cached_expressions")
    def test_casts_that_plpgsql_caches(self):
        assign = "DO $$ DECLARE x {}; BEGIN x := 5; END $$"
        self.session.script(
            "CREATE DOMAIN d AS int; CREATE DOMAIN e AS int;" + "".join(
                f"CREATE FUNCTION to_{name}() RETURNS {name} LANGUAGE plpgsql"
                " AS 'BEGIN RETURN 5; END';" for name in "de")
            + assign.format("bigint"))
        self.expect("SELECT to_d()", 5)
        self.expect("SELECT to_e()", 5)
        self.sql("ALTER DOMAIN e ADD CHECK (VALUE < 5)")
        self.assertRaises(ClusterError, self.sql, "SELECT to_e()")
        self.churn()
        self.expect("SELECT to_d()", 5)

    def test_changes_while_switched_off(self):
        self.configure("off")
        self.sql("PREPARE s AS TABLE v")
        self.churn()
        self.sql("PREPARE t AS SELECT f()")
        self.configure(self.mode)
        self.sql("CREATE OR REPLACE VIEW v AS TABLE b")
        self.sql(function("f", 3))
        self.expect("EXECUTE s", 2)
        self.expect("EXECUTE t", 3)

    def test_failed_allocations_even_during_abort(self):
        for period in range(1, 40, 2):
            statements = [f"s{period}_{n}" for n in range(period)]
            self.sql(f"SET invalcore.fail_allocations = {period}")
            self.session.script("DEALLOCATE ALL;" + "".join(
                f"PREPARE {name} AS SELECT n * f() FROM v;"
                for name in statements))
            run = "".join(f"EXECUTE {name};" for name in statements)
            self.sql("BEGIN")
            self.sql("CREATE OR REPLACE VIEW v AS TABLE b")
            self.sql(function("f", 3))
            self.assertEqual(set(self.session.script(run).split()), {"6"})
            self.assertRaises(ClusterError, self.sql, "SELECT 1 / 0")
            self.sql("ROLLBACK")
            self.assertEqual(set(self.session.script(run).split()), {"1"})
        self.sql("SET invalcore.fail_allocations = 0")
        fallbacks = self.status()["fallbacks"]
        self.assertGreater(fallbacks, 0)
        self.churn()
        self.assertEqual(self.status()["fallbacks"], fallbacks)
