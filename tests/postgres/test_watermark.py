"""Backends following the shared watermark, and the server's own WAL."""

import harness


class Watermark(harness.ServerTest):
    def setUp(self):
        super().setUp()
        self.epoch = self.value("epoch FROM watermark_refresh()") + 1
        self.assertEqual("t", self.value(f"watermark_switch({self.epoch}, 0)"))

    def ask(self, session, question, position, later=0):
        return self.value(
            f"watermark_{question}({self.epoch + later}, {position})", session)

    def test_available_and_caught_up_are_different_questions(self):
        reader = self.connect()
        self.ask(self.session, "advance", 1000)
        self.assertEqual("yes", self.ask(reader, "available", 1000))
        self.assertEqual("no", self.ask(reader, "available", 1001))
        self.assertEqual("yes", self.ask(reader, "caught_up", 1000))
        self.ask(self.session, "advance", 1100)
        self.assertEqual("no", self.ask(reader, "caught_up", 1000))

    # field report 14
    def test_a_new_epoch_may_lower_the_position(self):
        reader = self.connect()
        self.ask(self.session, "advance", 1000)
        self.assertEqual("yes", self.ask(reader, "available", 900))
        self.assertEqual("t", self.ask(self.session, "switch", 850, later=1))
        self.assertEqual([(self.epoch + 1, 850)], self.rows(
            "SELECT * FROM watermark_refresh()", reader))
        self.assertEqual("no", self.ask(reader, "available", 900, later=1))
        self.assertEqual("ended", self.ask(reader, "available", 900))
        self.assertEqual("f", self.ask(reader, "advance", 2000))

    def test_readers_never_get_ahead_of_the_writer(self):
        records = 300
        self.sql("CREATE TABLE log (place int PRIMARY KEY)")
        readers = [self.connect() for _ in range(3)]
        for reader in readers:
            reader.send(f"""DO $$ BEGIN FOR i IN 1..{records} LOOP
                WHILE watermark_available({self.epoch}, i) <> 'yes' LOOP
                    PERFORM pg_sleep(0.001);
                END LOOP;
                ASSERT EXISTS (SELECT FROM log WHERE place = i);
                END LOOP; END $$""")
        self.sql(f"""DO $$ BEGIN FOR i IN 1..{records} LOOP
            INSERT INTO log VALUES (i);
            COMMIT;
            PERFORM watermark_advance({self.epoch}, i), pg_sleep(0.001);
            END LOOP; END $$""")
        for reader in readers:
            reader.receive()
            self.assertEqual("yes", self.ask(reader, "caught_up", records))

    def test_the_flush_position_is_fetched_only_when_needed(self):
        flushed = self.value("pg_current_wal_flush_lsn()")
        self.assertEqual([("t", 1)], self.rows(f"""
            SELECT bool_and(flushed), max(fetches)
            FROM generate_series(0, 999) i,
                 wal_flushed('{flushed}'::pg_lsn - i)"""))
        self.assertEqual([("f", 2)], self.rows(
            "SELECT * FROM wal_flushed('FFFFFFFF/0')"))
        self.connect().sql("CREATE TABLE t (i int)")
        self.assertEqual([("t", 3)], self.rows(
            "SELECT * FROM wal_flushed(pg_current_wal_flush_lsn())"))
