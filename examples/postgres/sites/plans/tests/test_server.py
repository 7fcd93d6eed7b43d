"""A cached plan is invalidated by whatever it depends on."""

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
        self.index_plans()

    def expect(self, query, answer):
        self.assertEqual(self.sql(query), str(answer))
        self.index_plans()

    @needs_hook("plancache.c", "icpg_plan_index_add")
    def test_a_statement_that_was_never_run(self):
        self.sql("PREPARE s AS TABLE v")
        self.sql("CREATE OR REPLACE VIEW v AS TABLE b")
        self.expect("EXECUTE s", 2)

    def test_a_plan_is_scanned_before_it_is_indexed(self):
        before = self.status()["fallbacks"]
        self.session.script("".join(f"PREPARE s{n} AS TABLE v;"
                                    for n in range(100)))
        self.index_plans()
        self.assertGreater(self.status()["fallbacks"], before + 10)

    def test_a_message_about_everything_is_a_fallback(self):
        before = self.status()["fallbacks"]
        self.sql("CREATE PUBLICATION everything FOR ALL TABLES")
        self.assertGreater(self.status()["fallbacks"], before)
        self.sql("DROP PUBLICATION everything")

    def test_reanalysis_without_a_generic_plan(self):
        self.sql("SET plan_cache_mode = force_custom_plan")
        self.sql("PREPARE s(int) AS SELECT n + $1 FROM v")
        for table, answer in ("b", 2), ("a", 1), ("b", 2):
            self.sql(f"CREATE OR REPLACE VIEW v AS TABLE {table}")
            self.index_plans()
            self.expect("EXECUTE s(0)", answer)

    def test_what_only_the_generic_plan_depends_on(self):
        # Only the planner looks inside g, as it inlines it.
        self.sql(function("g", "f()"))
        self.sql("PREPARE s AS SELECT g() FROM v")
        self.index_plans()
        for value in 2, 3:
            self.expect("EXECUTE s", value - 1)
            self.sql(function("f", value))
            self.index_plans()
        # The source outlived its plans, and must still be found.
        self.sql("CREATE OR REPLACE VIEW v AS TABLE b LIMIT 0")
        self.expect("EXECUTE s", "")

    def test_many_partitions_changed_by_another_backend(self):
        self.session.script(
            "CREATE TABLE p (n int) PARTITION BY LIST (n);" + "".join(
                f"CREATE TABLE p{n} PARTITION OF p FOR VALUES IN ({n});"
                for n in range(40)) + "SET enable_seqscan = off;"
            "PREPARE s AS SELECT count(*) FROM p WHERE n + 0 = 1 AND n > -1")
        for n in range(0, 40, 3):
            self.expect("EXECUTE s", 0)
            self.cluster.sql(f"CREATE INDEX ON p{n} (n)")
            self.assertIn(f"p{n}_n_idx", self.sql("EXPLAIN EXECUTE s"))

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
            self.index_plans()
        self.sql("CREATE OR REPLACE VIEW v AS TABLE b")
        self.expect("EXECUTE s19", 2)

    def test_changes_while_switched_off(self):
        self.configure("off")
        self.sql("PREPARE s AS TABLE v")
        self.index_plans()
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
        self.index_plans()

    def test_a_plan_that_there_is_no_room_for(self):
        names = [f"s{n}" for n in range(40)]
        self.session.script("SET invalcore.fail_allocations = 1;" + "".join(
            f"PREPARE {name} AS TABLE v;" for name in names))
        run = "".join(f"EXECUTE {name};" for name in names)
        for table, answer in ("b", "2"), ("a", "1"):
            self.sql(f"CREATE OR REPLACE VIEW v AS TABLE {table}")
            self.assertEqual(set(self.session.script(run).split()), {answer})
            self.sql("RESET invalcore.fail_allocations")
            self.index_plans()
