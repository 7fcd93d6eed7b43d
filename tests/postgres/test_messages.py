"""A batch must merge and order messages by the server's rules."""

import harness

OURS, OTHER = 5, 6


def relcache(relation, database=OURS):
    return ("relcache", 0, database, relation)


def catcache(key, database=OURS):
    return ("catcache", 7, database, key)


class Messages(harness.ServerTest):
    def add(self, *messages):
        for message in messages:
            self.assertEqual("t", self.value(f"batch_add{message}"))

    def run_since(self, mark=0):
        return self.rows(f"SELECT * FROM batch_run({mark})")

    def test_a_real_transaction_runs_each_message_once(self):
        self.sql("BEGIN", "CREATE TABLE t (i int PRIMARY KEY, note text)",
                 "ALTER TABLE t ADD j int DEFAULT 1", "TRUNCATE t",
                 "COMMENT ON TABLE t IS 'x'", "CREATE INDEX ON t (j)")
        sent = self.rows("SELECT * FROM transaction_messages()")
        self.assertIn(relcache(self.value("'t'::regclass::oid")), sent)
        self.assertEqual({"catcache", "relcache", "snapshot"},
                         {kind for kind, *_ in sent})
        self.assertEqual(len(sent), self.value("batch_add_transaction()"))

        expected = sorted(dict.fromkeys(sent),
                          key=lambda message: message[0] != "catcache")
        self.assertLess(len(expected), len(sent))
        self.assertEqual(expected, self.run_since())
        self.assertEqual([], self.run_since())
        self.sql("INSERT INTO t VALUES (1)", "COMMIT")

    def test_catcache_and_catalog_messages_come_first(self):
        catalog = ("catalog", 0, OURS, 1259)
        self.add(relcache(9), catcache(1), relcache(9), catalog, catcache(1),
                 catalog)
        self.assertEqual([catcache(1), catalog, relcache(9)], self.run_since())

    def test_zero_is_no_wildcard_for_catcaches_or_snapshots(self):
        messages = [catcache(0), catcache(1), catcache(1, OTHER),
                    ("snapshot", 0, OURS, 0), ("snapshot", 0, OURS, 1)]
        self.add(*messages)
        self.assertEqual(messages, self.run_since())

    def test_whole_relcache_stands_only_for_later_messages(self):
        self.add(relcache(1), relcache(0), relcache(2), relcache(3, OTHER),
                 relcache(0, 0), relcache(4, OTHER))
        self.assertEqual(
            [relcache(1), relcache(0), relcache(3, OTHER), relcache(0, 0)],
            self.run_since())

    def test_smgr_and_relmap_messages_are_never_deferred(self):
        for kind in ("smgr", "relmap"):
            self.assertEqual("f", self.value(f"batch_add('{kind}', 0, 0, 0)"))
        self.assertEqual([], self.run_since())

    def test_a_repeat_of_an_executed_message_is_kept(self):
        for _ in range(2):
            self.add(relcache(1))
            self.assertEqual([relcache(1)], self.run_since())

    def test_abort_replays_what_ran_and_discards_the_rest(self):
        self.add(relcache(1))
        outer = self.value("batch_set_mark()")
        inner = self.value("batch_set_mark()")
        self.add(relcache(1), catcache(2))
        self.assertEqual([catcache(2), relcache(1)], self.run_since(inner))
        self.sql(f"SELECT batch_merge_mark({inner})")
        self.add(relcache(3))
        self.assertEqual([catcache(2), relcache(1)],
                         self.rows(f"SELECT * FROM batch_rollback({outer})"))
        self.assertEqual([relcache(1)], self.run_since())
        for call in ("run", "rollback", "merge_mark", "run_callbacks"):
            self.assert_fails(f"SELECT batch_{call}({outer})", "could not")

    def test_commit_broadcasts_to_other_backends(self):
        other = self.connect()
        other.sql("SELECT listen('relcache')")
        self.add(relcache(70001))
        self.run_since()
        self.add(relcache(70002), catcache(3), relcache(70003, OTHER))
        self.assertEqual(
            [catcache(3), relcache(70001), relcache(70002),
             relcache(70003, OTHER)],
            self.rows("SELECT * FROM batch_broadcast()"))
        self.assertEqual([70001, 70002],
                         self.column("SELECT value FROM heard()", other))

    def test_an_error_leaves_the_remaining_messages_pending(self):
        self.sql("SELECT listen('relcache', 'throw')")
        self.add(relcache(1), relcache(2))
        self.assert_fails("SELECT batch_run()", "threw")
        self.assertEqual([relcache(2)], self.run_since())

    def test_overflow_resets_the_receiver_and_cannot_be_broadcast(self):
        self.sql("SELECT batch_reset(cap => 2), listen('relcache')")
        self.add(relcache(1), relcache(2), relcache(3))
        self.assert_fails("SELECT batch_broadcast()", "could not export")
        self.assertEqual([("reset", 0, 0, 0)], self.run_since())
        self.assertEqual([0], self.column("SELECT value FROM heard()"))

    def test_malformed_messages_are_refused(self):
        for message in [("catcache", 127, 0, 0), ("catcache", -1, 0, 0),
                        ("relcache", 1, 0, 0), ("relcache", 0, 0, 1 << 32)]:
            self.assert_fails(f"SELECT batch_add{message}", "could not make")
        self.assert_fails("SELECT batch_add('x', 0, 0, 0)", "unknown kind")
        self.assertEqual([], self.run_since())
        self.sql("BEGIN", "SAVEPOINT s")
        self.assert_fails("SELECT transaction_messages()", "subtransaction")
