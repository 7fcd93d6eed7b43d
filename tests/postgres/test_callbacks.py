"""Listeners on the registry must hear the server's real invalidations."""

import harness


class Callbacks(harness.ServerTest):
    def listen(self, cache, reaction="stay"):
        return self.value(f"listen('{cache}', '{reaction}')")

    def heard(self):
        return self.rows("SELECT * FROM heard()")

    def schema_changer(self):
        """A function that sends one schema message, and that one's hash."""
        other = self.connect()
        [(cache, key)] = self.rows("SELECT * FROM syscache_key('schemas', 11)")

        def send():
            other.sql(f"SELECT batch_add('catcache', {cache}, 0, {key})")
            other.sql("SELECT batch_broadcast()")
        return send, key

    def test_each_listener_hears_its_own_cache(self):
        self.sql("CREATE FUNCTION f() RETURNS int RETURN 1",
                 "CREATE TYPE mood AS ENUM ()", "CREATE TABLE t (i int)")
        types, functions, relations = map(
            self.listen, ["types", "functions", "relcache"])
        other = self.connect()
        for change, listener, expected in [
            ("ALTER FUNCTION f COST 5", functions,
             "hash FROM syscache_key('functions', 'f'::regproc)"),
            ("REVOKE ALL ON TYPE mood FROM PUBLIC", types,
             "hash FROM syscache_key('types', 'mood'::regtype)"),
            ("ALTER TABLE t ADD j int", relations, "'t'::regclass::oid"),
        ]:
            other.sql(change)
            self.assertEqual({(listener, self.value(expected))},
                             set(self.heard()), change)

    def test_an_abort_replays_invalidations(self):
        self.sql("CREATE TABLE t (i int)")
        table = self.value("'t'::regclass::oid")
        expected = [(self.listen("relcache"), table)]
        self.sql("BEGIN", "ALTER TABLE t SET (fillfactor = 50)")
        self.assertEqual(expected, self.heard())
        self.sql("ROLLBACK")
        self.assertEqual(expected, self.heard())

    # field report 11
    def test_no_limit_on_slots_and_oldest_first(self):
        send, key = self.schema_changer()
        self.sql("SELECT listen('schemas') FROM generate_series(1, 999)")
        send()
        self.assertEqual([(i, key) for i in range(999)], self.heard())
        self.assertEqual("t", self.value(
            "bool_and(unlisten(i)) FROM generate_series(0, 998, 2) i"))
        self.assertEqual("f", self.value("unlisten(0)"))
        send()
        self.assertEqual([(i, key) for i in range(1, 999, 2)], self.heard())

    def test_a_listener_may_leave_or_register_another(self):
        send, _ = self.schema_changer()
        for reaction in ("leave", "recruit", "stay"):
            self.listen("schemas", reaction)
        for expected in ([0, 1, 2], [1, 2, 3]):
            send()
            self.assertEqual(expected, [who for who, _ in self.heard()])

    def test_an_error_loses_no_listener_behind_it(self):
        for reaction in ("stay", "throw", "stay"):
            self.listen("relcache", reaction)
        self.sql("SELECT batch_add('relcache', 0, 0, 99999)")
        self.assert_fails("SELECT batch_run_callbacks()", "listener 1 threw")
        self.assertEqual([(0, 99999), (1, 99999)], self.heard())
        self.sql("SELECT batch_run_callbacks()")
        self.assertEqual([(2, 99999)], self.heard())
        self.sql("SELECT batch_add('relcache', 0, 0, 99999), batch_run()")
        self.assertEqual([0, 1, 2], [who for who, _ in self.heard()])

    def test_an_error_loses_no_later_message_of_a_batch(self):
        listener = self.listen("relcache", "throw")
        self.sql("SELECT batch_add('relcache', 0, 0, i)"
                 " FROM generate_series(1, 3) i")
        self.assert_fails("SELECT batch_run_callbacks()", "threw")
        self.sql("SELECT batch_run_callbacks()")
        self.assertEqual([(listener, i) for i in (1, 2, 3)], self.heard())

    def test_reset_is_in_global_order_with_syscaches_first(self):
        for cache in ("relsync", "relcache", "types", "schemas", "types"):
            self.listen(cache)
        self.sql("SELECT batch_reset(cap => 1)",
                 "SELECT batch_add('relcache', 0, 0, i)"
                 " FROM generate_series(1, 2) i",
                 "SELECT batch_run_callbacks()")
        self.assertEqual([(i, 0) for i in (2, 3, 4, 1, 0)], self.heard())

    def test_a_batch_is_routed_by_kind_and_filtered_by_database(self):
        types, relations = self.listen("types"), self.listen("relcache")
        cache = self.value("id FROM syscache_key('types', 0)")
        ours = self.value("oid FROM pg_database WHERE datname = 'postgres'")
        for message in [("relcache", 0, ours, 1), ("relcache", 0, 0, 2),
                        ("relcache", 0, ours + 1, 3), ("snapshot", 0, ours, 4),
                        ("catcache", cache, ours, 5), ("catcache", 0, ours, 6),
                        ("catcache", cache, ours + 1, 7),
                        ("catalog", 0, ours, 8)]:
            self.sql(f"SELECT batch_add{message}")
        self.sql("SELECT batch_run_callbacks()")
        self.assertEqual(
            [(types, 5), (types, 0), (relations, 1), (relations, 2)],
            self.heard())

    def test_relsync_needs_the_exact_database(self):
        if harness.server.major < 18:
            self.assert_fails("SELECT batch_add('relsync', 0, 0, 1)",
                              "could not convert")
            return
        listener = self.listen("relsync")
        ours = self.value("oid FROM pg_database WHERE datname = 'postgres'")
        for runner in ("batch_run_callbacks", "batch_run"):
            self.sql("SELECT batch_add('relsync', 0, 0, 1)",
                     f"SELECT batch_add('relsync', 0, {ours}, 2)",
                     f"SELECT batch_add('relsync', 0, {ours}, 0)",
                     f"SELECT batch_add('relsync', 0, {ours}, 3)",
                     f"SELECT {runner}()")
            self.assertEqual([(listener, 2), (listener, 0)], self.heard())

    def test_unknown_names_are_refused(self):
        self.assert_fails("SELECT listen('tables')", 'unknown cache "tables"')
        self.assert_fails("SELECT listen('types', 'x')", "unknown reaction")
        self.assert_fails("SELECT syscache_key('relcache', 1)",
                          "unknown syscache")
