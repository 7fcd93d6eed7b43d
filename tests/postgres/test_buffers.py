"""A dropset and a residency index must find what pg_buffercache shows."""

import harness

MAIN, FREE_SPACE, VISIBILITY = 0, 1, 2
DEFAULT_TABLESPACE = 1663


class Buffers(harness.ServerTest):
    def setUp(self):
        super().setUp()
        self.sql("CREATE EXTENSION pg_buffercache")
        self.database = self.value(
            "oid FROM pg_database WHERE datname = current_database()")

    def table(self, name, blocks):
        """Fill a table and its forks; return its three numbers."""
        self.sql(f"CREATE TABLE {name} (pad char(900)) WITH (fillfactor = 10)",
                 f"INSERT INTO {name} SELECT i FROM generate_series(1, "
                 f"{blocks}) i", f"VACUUM {name}")
        return (DEFAULT_TABLESPACE, self.database,
                self.value(f"pg_relation_filenode('{name}')"))

    @staticmethod
    def array(targets):
        return "ARRAY[%s]::drop_target[]" % ",".join(
            "ROW(%s)" % ",".join(map(str, (target + ("NULL",) * 5)[:5]))
            for target in targets)

    def matching(self, *targets):
        """The number of buffers, on which all three methods must agree."""
        array = self.array(targets)
        query = f"""SELECT
            ARRAY(SELECT DISTINCT bufferid
                  FROM pg_buffercache b JOIN unnest({array}) t
                  ON b.reldatabase = t.database
                  WHERE t.filenode IS NULL
                  OR b.relfilenode = t.filenode
                     AND b.reltablespace = t.tablespace
                     AND (t.fork IS NULL OR b.relforknumber = t.fork
                          AND b.relblocknumber >= t.first_block)
                  ORDER BY 1),
            ARRAY(SELECT bufferid FROM buffers_to_drop({array}, false)),
            ARRAY(SELECT bufferid FROM buffers_to_drop({array}, true))"""
        # The first run loads catalog pages as it goes.
        self.sql(query)
        [(expected, scanned, indexed)] = self.rows(query)
        self.assertEqual(expected, scanned)
        self.assertEqual(expected, indexed)
        return 0 if expected == "{}" else expected.count(",") + 1

    def test_whole_relations_match_in_every_fork(self):
        small, large = self.table("small", 10), self.table("large", 700)
        self.assertGreater(self.matching(small), 10)
        self.assertEqual(self.matching(small) + self.matching(large),
                         self.matching(small, large, small))

    def test_all_three_numbers_must_match(self):
        tablespace, database, file = self.table("t", 10)
        self.assertEqual(0, self.matching((tablespace + 1, database, file),
                                          (tablespace, database + 1, file),
                                          (tablespace, database, 4294967295)))
        self.assertEqual(0, self.matching())

    def test_cutoffs_are_per_fork_and_the_lowest_holds(self):
        t = self.table("t", 100)
        self.assertEqual(90, self.matching(t + (MAIN, 10)))
        self.assertEqual(95, self.matching(
            t + (MAIN, 10), t + (MAIN, 5), t + (MAIN, 20)))
        self.assertEqual(2, self.matching(t + (MAIN, 99), t + (VISIBILITY, 0)))
        self.assertEqual(1, self.matching(t + (FREE_SPACE, 2)))
        self.assertEqual(0, self.matching(t + (MAIN, 200)))
        self.assertEqual(self.matching(t), self.matching(t + (MAIN, 50), t))

    def test_databases_and_shared_catalogs(self):
        t = self.table("t", 20)
        shared = self.matching(("NULL", 0))
        self.assertGreater(shared, 0)
        self.assertEqual(shared + 5,
                         self.matching(("NULL", 0), t + (MAIN, 15)))
        self.assertGreater(self.matching(("NULL", self.database)), 100)

    def test_sets_of_every_size(self):
        files = self.column("""SELECT relfilenode FROM pg_buffercache
            WHERE reltablespace = 1663 GROUP BY 1 ORDER BY 1""")
        files += range(3000000000, 3000003000)
        for count in (1, 2, 3, 9, 21, 100, 300, 3000):
            with self.subTest(relations=count):
                self.assertGreater(self.matching(*(
                    (DEFAULT_TABLESPACE, self.database, file)
                    for file in files[:count])), 0)

    def test_a_pool_that_has_been_replaced(self):
        evicted = self.table("evicted", 50)
        flood = self.table("flood", 10000)
        self.assertLess(self.matching(flood), 10000)
        self.assertGreater(self.matching(flood, evicted), 4000)
        self.sql("DROP TABLE flood")
        self.assertEqual(0, self.matching(flood))

    def test_the_index_spares_most_descriptors(self):
        array = self.array([self.table("t", 10)])
        scanned, indexed = (
            self.value(f"max(descriptors_read) FROM buffers_to_drop({array},"
                       f" {method})") for method in ("false", "true"))
        self.assertEqual(8192, scanned)
        self.assertLess(indexed, scanned / 2)

    def test_malformed_targets_are_refused(self):
        for target in [(1, 2), (1, "NULL", 3), (1, 2, 3, 0), (1, 2, 3, 9, 0),
                       (1, 2, 3, 0, -1), (1, 2, 3, 0, 1 << 32)]:
            self.assert_fails(
                f"SELECT buffers_to_drop({self.array([target])}, false)",
                "could not add a drop target")
        self.assert_fails("SELECT buffers_to_drop('{NULL}', true)",
                          "could not add a drop target")
