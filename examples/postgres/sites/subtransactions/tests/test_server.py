"""A subtransaction's end finds every relation that it changed."""

import random

from wired import WiredTest, needs_hook

# Enough relations that the server's own list gives out.
BEGIN = "BEGIN;" + "".join(
    f"CREATE TABLE t{n} (id int PRIMARY KEY, note text);"
    f"INSERT INTO t{n} VALUES (1);" for n in range(12))

# Each gives a relation the subtransaction's id in another way.
CHANGES = (
    "CREATE TABLE new_{0} (id int)",
    "TRUNCATE {0}",
    "DROP TABLE {0}",
    "CLUSTER {0} USING {0}_pkey",
    "ALTER TABLE {0} ALTER id TYPE int",
    "ALTER TABLE {0} ALTER id TYPE bigint",
)


def nested_script(seed):
    """Random changes among savepoints, and the tables that they leave."""
    choose = random.Random(seed)
    lines = [BEGIN]
    levels = [{f"t{n}": 1 for n in range(12)}]
    for _ in range(80):
        roll = choose.random()
        tables = levels[-1]
        if roll < 0.3 or len(levels) == 1:
            lines.append("SAVEPOINT s;")
            levels.append(dict(tables))
        elif roll < 0.42:
            lines.append("RELEASE s;")
            del levels[-2]
        elif roll < 0.54:
            lines.append("ROLLBACK TO s; RELEASE s;")
            levels.pop()
        else:
            name = choose.choice(sorted(t for t in tables if t[0] == "t"))
            change = choose.choice(CHANGES)
            if change.startswith("CREATE"):
                if f"new_{name}" in tables:
                    continue
                tables[f"new_{name}"] = 0
            elif change.startswith("TRUNCATE"):
                tables[name] = 0
            elif change.startswith("DROP"):
                del tables[name]
            lines.append(change.format(name) + ";")
    return "\n".join(lines), levels[-1]


class Subtransactions(WiredTest):
    site = "subtransactions"
    # Under this level the ids decide which files a commit must sync.
    settings = {"wal_level": "minimal", "max_wal_senders": 0}

    def setUp(self):
        super().setUp()
        self.warm_relcache()

    def commit_and_expect(self, tables):
        self.session.sql("COMMIT")
        self.assertEqual(self.session.sql(
            "SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace"
            " = 'public'::regnamespace ORDER BY 1").split(), sorted(tables))
        for name, rows in tables.items():
            self.assertEqual(self.session.sql(f"SELECT count(*) FROM {name}"),
                             str(rows))
        self.session.sql(f"DROP TABLE {', '.join(tables)}")

    def run_nested(self, seed):
        script, tables = nested_script(seed)
        self.session.script(script)
        self.commit_and_expect(tables)

    @needs_hook("relcache.c", "icpg_subtransactions_add")
    def test_each_change_is_found_at_every_level(self):
        for change in CHANGES:
            for ending in "RELEASE", "ROLLBACK TO":
                self.session.script(
                    f"{BEGIN} SAVEPOINT a; TRUNCATE t1; SAVEPOINT b;"
                    f"SAVEPOINT c; {change.format('t0')};"
                    f"{change.format('t1')}; {ending} c; RELEASE b;"
                    "ROLLBACK TO a; ROLLBACK;")
        self.assertGreater(self.status()["lookups"], 0)
        self.assertEqual(self.status()["fallbacks"], 0)

    @needs_hook("relcache.c", "icpg_subtransactions_removed")
    def test_a_relation_that_left_the_relcache_and_came_back(self):
        self.session.script(
            "CREATE TABLE older (); CREATE TABLE other ();"
            f"{BEGIN} SAVEPOINT a; TRUNCATE older; ROLLBACK TO a;"
            "GRANT ALL ON older TO public; SELECT FROM other;"
            "TRUNCATE older; ROLLBACK TO a; ROLLBACK; DROP TABLE older, other")

    def test_random_nesting(self):
        for seed in range(4):
            self.run_nested(seed)
        self.assertGreater(self.status()["lookups"],
                           self.status()["fallbacks"])

    def test_failed_allocations_mean_scans_until_the_next_transaction(self):
        for every in 1, 0, 2, 0:
            before = self.status()["fallbacks"]
            self.session.script(
                f"SET invalcore.fail_allocations = {every}; {BEGIN}"
                "SAVEPOINT a; TRUNCATE t0; ROLLBACK TO a; ROLLBACK")
            self.assertEqual(self.status()["fallbacks"] > before, every > 0)

    def test_repeats_do_not_lengthen_the_list_but_new_relations_do(self):
        def scans_after(change):
            self.session.script(f"""
                DO $$ BEGIN FOR n IN 1..200 LOOP BEGIN {change};
                EXCEPTION WHEN division_by_zero THEN NULL; END;
                END LOOP; END $$;""")
            return self.status()["fallbacks"]

        self.session.script(BEGIN + "SAVEPOINT a;")
        self.assertEqual(scans_after("TRUNCATE t0"), 0)
        self.assertGreater(scans_after("CREATE TABLE t (); DROP TABLE t"), 0)

    def test_an_abort_needs_no_memory(self):
        self.session.script(
            f"{BEGIN} SAVEPOINT a; SAVEPOINT b; DROP TABLE t0; TRUNCATE t1;"
            "SET invalcore.fail_allocations = 1; ROLLBACK TO a;")
        self.commit_and_expect({f"t{n}": 1 for n in range(12)})
        self.assertEqual(self.status()["fallbacks"], 0)

    def test_the_mode_may_change_inside_a_subtransaction(self):
        self.session.script(f"{BEGIN} SAVEPOINT a; TRUNCATE t0; SAVEPOINT b;")
        self.configure("off")
        self.session.script("DROP TABLE t1; RELEASE b;")
        self.assertEqual(self.status()["lookups"], 0)
        self.configure("verify")
        self.session.sql("ROLLBACK TO a")
        self.session.script("TRUNCATE t2; RELEASE a;")
        self.assertEqual(self.status()["fallbacks"], 0)
        self.commit_and_expect({f"t{n}": int(n != 2) for n in range(12)})
