"""The heap that chooses which transaction logical decoding spills."""

from wired import ClusterError, WiredTest, needs_hook

DECODE = ("SELECT count(*), md5(string_agg(data, ',')) FROM "
          "pg_logical_slot_peek_changes('slot', NULL, NULL, "
          "'stream-changes', '{streaming}')")

# Subtransactions of many sizes. Some roll back, and some rows are toasted.
WRITE = """DO $$ BEGIN FOR n IN 1..400 LOOP BEGIN
    INSERT INTO notes SELECT n, repeat('x', CASE n % 50 WHEN 0 THEN 9000
        ELSE n % 90 END) FROM generate_series(0, n % 5);
    PERFORM 1 / (n % 7);
    EXCEPTION WHEN division_by_zero THEN NULL; END; END LOOP; END $$"""
TABLE = ("CREATE TABLE notes (id int, note text);"
         "ALTER TABLE notes ALTER note SET STORAGE external")


class Eviction(WiredTest):
    site = "eviction"
    settings = {"wal_level": "logical", "logical_decoding_work_mem": "64kB"}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster.sql(TABLE)
        cls.cluster.sql("SELECT pg_create_logical_replication_slot("
                        "'slot', 'test_decoding')")
        writers = [cls.cluster.session() for _ in range(3)]
        for statement in ("BEGIN", WRITE, WRITE):
            for writer in writers:
                writer.sql(statement)
        for writer, end in zip(writers, ("COMMIT", "ROLLBACK", "COMMIT")):
            writer.sql(end)
            writer.close()
        # A row that is still in pieces cannot be streamed, and so is spilled.
        cls.cluster.sql("INSERT INTO notes SELECT n, repeat('x', CASE n % 500 "
                        "WHEN 0 THEN 200000 ELSE 9 END) "
                        "FROM generate_series(1, 2000) AS n")

    def decode(self, streaming=False):
        return self.session.sql(DECODE.format(streaming=streaming))

    def stock_answer(self):
        self.configure("off")
        answer = self.decode()
        self.assertEqual(self.status()["lookups"], 0)
        self.configure(self.mode)
        return answer

    @needs_hook("reorderbuffer.c", "icpg_eviction_resize")
    def test_it_decodes_what_a_stock_server_does(self):
        self.assertEqual(self.stock_answer(), self.decode())

    def test_only_the_first_spill_scans(self):
        self.decode()
        self.assertGreater(self.status()["lookups"], 200)
        self.assertEqual(self.status()["fallbacks"], 1)

    def test_streaming_keeps_the_sizes_right_for_the_spills_between(self):
        self.decode(streaming=True)
        self.assertGreater(self.status()["lookups"], 1)
        self.assertEqual(self.status()["fallbacks"], 1)

    def test_failed_allocations_fall_back_to_the_scan(self):
        expected = self.stock_answer()
        for period in (1, 2, 3, 4, 5, 6):
            with self.subTest(period=period):
                before = self.status()["fallbacks"]
                self.session.sql(f"SET invalcore.fail_allocations = {period}")
                self.assertEqual(self.decode(), expected)
                self.assertGreater(self.status()["fallbacks"], before + 1)

    def test_error_cleanup_runs_the_hooks_without_memory(self):
        """The output overflows while a spilled transaction is replayed."""
        expected = self.stock_answer()
        for period in (0, 1, 4):
            self.session.sql("SET work_mem = '64kB'; SET temp_file_limit = 0;"
                             f"SET invalcore.fail_allocations = {period}")
            with self.assertRaisesRegex(ClusterError,
                                        "(?s)temp_file_limit.*callback"):
                self.decode()
            self.session.sql("RESET ALL")
            self.assertEqual(self.decode(), expected)

    def test_a_walsender_changes_mode_within_a_transaction(self):
        self.cluster.sql("CREATE DATABASE source")
        self.cluster.sql(f"{TABLE}; CREATE PUBLICATION everything "
                         "FOR ALL TABLES", database="source")
        subscriber = self.companion()
        subscriber.sql(
            f"{TABLE}; CREATE SUBSCRIPTION copy CONNECTION "
            f"$${self.cluster.conninfo} dbname=source$$ "
            "PUBLICATION everything WITH (copy_data = false)")
        writer = self.cluster.session("source")
        self.addCleanup(writer.close)
        writer.sql("BEGIN")
        for mode in ("on", "off", "on", "off", "verify"):
            self.configure(mode)
            writer.sql(WRITE)
            written = self.session.sql("SELECT pg_current_wal_insert_lsn()")
            self.session.sql("SELECT pg_logical_emit_message(true, '', '')")
            self.cluster.wait_for(f"SELECT sent_lsn >= '{written}' "
                                  "FROM pg_stat_replication")
        writer.sql("COMMIT")
        summary = "SELECT (count(*), sum(id * length(note)))::text FROM notes"
        subscriber.wait_for(f"SELECT ({summary}) = '{writer.sql(summary)}'")
        self.cluster.wait_for("SELECT spill_count > 200 FROM "
                              "pg_stat_replication_slots "
                              "WHERE slot_name = 'copy'")
