"""Backends joining each other's scans of real tables."""

import harness

LARGE = 2100  # Above a quarter of the pool.


class Scanhint(harness.ServerTest):
    def table(self, name, blocks):
        self.sql(f"CREATE UNLOGGED TABLE {name} (pad char(900))"
                 " WITH (fillfactor = 10)",
                 f"INSERT INTO {name} SELECT i FROM generate_series(1, "
                 f"{blocks}) i")

    def scan(self, arguments):
        """The blocks that a new backend reads."""
        return self.column(f"SELECT scan_blocks({arguments})", self.connect())

    def test_a_scan_joins_another_and_wraps(self):
        self.table("t", LARGE)
        self.assertEqual(list(range(1000)), self.scan("'t', at_most => 1000"))
        self.assertEqual([*range(992, LARGE), *range(992)], self.scan("'t'"))

    def test_opting_out_neither_follows_nor_moves_the_hint(self):
        self.table("t", LARGE)
        self.scan("'t', at_most => 1000")
        self.assertEqual(list(range(50)), self.scan("'t', false, 50"))
        self.assertEqual([992], self.scan("'t', at_most => 1"))

    def test_small_and_empty_tables_start_at_zero(self):
        self.table("small", 100)
        self.scan("'small', at_most => 60")
        self.assertEqual(list(range(100)), self.scan("'small'"))
        self.sql("TRUNCATE small")
        self.assertEqual([], self.scan("'small'"))

    def test_a_hint_past_the_end_gives_zero(self):
        self.table("t", LARGE + 100)
        self.scan(f"'t', at_most => {LARGE + 50}")
        self.sql(f"DELETE FROM t WHERE pad::int > {LARGE}", "VACUUM FULL t")
        self.assertEqual(list(range(LARGE)), self.scan("'t'"))

    def test_concurrent_scans_each_cover_every_block_once(self):
        self.table("t", LARGE)
        scanners = [self.connect() for _ in range(4)]
        for number, scanner in enumerate(scanners):
            scanner.send(f"""
                SELECT DISTINCT count(*), count(DISTINCT block), max(block)
                FROM generate_series(1, 30) i,
                     LATERAL (SELECT count(*) FROM
                         scan_blocks('t', true, 37 * i + {number})) nudge,
                     scan_blocks('t', true, {LARGE} + nudge.count) block
                GROUP BY i""")
        for scanner in scanners:
            self.assertEqual([(LARGE, LARGE, LARGE - 1)],
                             harness.rows(scanner.receive()))

    def test_a_view_is_refused(self):
        self.assert_fails("SELECT scan_blocks('pg_tables')", "has no blocks")
