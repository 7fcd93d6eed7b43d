"""Backends sharing one rebuild, with leaders that fail, die and stall."""

import os
import signal

import harness
from cluster import ClusterError

CAPACITY = 8


class Gate(harness.ServerTest):
    """A build takes the next number, then waits at a barrier of the test's."""

    def setUp(self):
        super().setUp()
        self.sql("SELECT gate_invalidate(key) FROM generate_series(0, 63) key",
                 "CREATE SEQUENCE builds", """
                 CREATE FUNCTION build() RETURNS bigint LANGUAGE plpgsql AS $$
                 DECLARE number bigint := nextval('builds');
                 BEGIN
                     PERFORM pg_advisory_xact_lock(number);
                     RETURN number;
                 END $$""")

    def hold(self, build):
        self.sql(f"SELECT pg_advisory_lock({build})")

    def release(self, build):
        self.sql(f"SELECT pg_advisory_unlock({build})")

    def builds(self):
        return self.value("coalesce(pg_sequence_last_value('builds'), 0)")

    def start(self, options="", key=0, until=None):
        """Ask for a key in a new backend, until it waits in this way."""
        session = self.connect()
        session.send(f"SELECT * FROM gated({key}, 'SELECT build()' {options})")
        if until:
            self.wait_until(lambda: until == self.sql(
                "SELECT wait_event_type FROM pg_stat_activity"
                f" WHERE pid = {session.pid}"))
        return session

    def results(self, *sessions):
        return sorted(harness.rows(each.receive())[0] for each in sessions)

    def ask(self, options="", key=0):
        return self.results(self.start(options, key))[0]

    def stalled_leader(self, options=""):
        self.hold(1)
        return self.start(options, until="Lock")

    def waiters(self, count=3):
        return [self.start(until="Extension") for _ in range(count)]

    def assert_one_takes_over(self, waiters):
        self.assertEqual([("published", 2), ("reused", 2), ("reused", 2)],
                         self.results(*waiters))
        self.assertEqual(2, self.builds())

    def test_eight_backends_share_one_build(self):
        leader, waiters = self.stalled_leader(), self.waiters(7)
        self.release(1)
        self.assertEqual([("published", 1)] + [("reused", 1)] * 7,
                         self.results(leader, *waiters))
        self.assertEqual(1, self.builds())

    # field report 15
    def test_one_waiter_replaces_a_terminated_leader(self):
        leader, waiters = self.stalled_leader(), self.waiters()
        self.sql(f"SELECT pg_terminate_backend({leader.pid})")
        with self.assertRaisesRegex(ClusterError, "terminating connection"):
            leader.receive()
        self.assert_one_takes_over(waiters)

    def test_one_waiter_replaces_a_leader_that_throws(self):
        leader, waiters = self.stalled_leader(), self.waiters()
        self.sql(f"SELECT pg_cancel_backend({leader.pid})")
        with self.assertRaisesRegex(ClusterError, "canceling statement"):
            leader.receive()
        self.assert_one_takes_over(waiters)

    def test_a_stalled_leader_is_replaced_and_its_result_refused(self):
        leader = self.stalled_leader(", lease_ms => 300")
        self.assert_one_takes_over([self.start() for _ in range(3)])
        self.release(1)
        self.assertEqual([("refused", 1)], self.results(leader))
        self.assertEqual(("reused", 2), self.ask())

    def test_invalidation_voids_a_build_and_a_result(self):
        leader = self.stalled_leader()
        self.sql("SELECT gate_invalidate(0)")
        self.release(1)
        self.assertEqual([("refused", 1)], self.results(leader))
        self.assertEqual(("published", 2), self.ask())
        self.sql("SELECT gate_invalidate(0)")
        self.assertEqual(("published", 3), self.ask())

    def test_waiters_that_give_up_leave_the_leader_alone(self):
        leader, [cancelled] = self.stalled_leader(), self.waiters(1)
        self.sql(f"SELECT pg_cancel_backend({cancelled.pid})")
        with self.assertRaisesRegex(ClusterError, "canceling statement"):
            cancelled.receive()
        self.assertEqual(("alone", 2), self.ask(", patience_ms => 20"))
        self.release(1)
        self.assertEqual([("published", 1)], self.results(leader))

    def test_other_keys_and_cheap_rebuilds_do_not_wait(self):
        self.stalled_leader()
        self.assertEqual(("published", 2), self.ask(key=1))
        self.assertEqual(("alone", 3), self.ask(", cheap => true"))

    def test_a_full_table_builds_alone(self):
        self.assertEqual(["published"] * CAPACITY + ["alone"], self.column(f"""
            SELECT outcome FROM generate_series(0, {CAPACITY}) key,
                                gated(key, 'SELECT build()')"""))

    def test_a_killed_leader_is_forgotten_with_all_shared_memory(self):
        leader = self.stalled_leader()
        ready = "ready to accept connections"
        starts = harness.cluster.log().count(ready)
        os.kill(leader.pid, signal.SIGKILL)
        self.wait_until(lambda: harness.cluster.log().count(ready) > starts)
        self.assertEqual("published", self.ask()[0])

    def test_bad_requests_are_refused_and_hold_no_claim(self):
        self.assert_fails("SELECT gated(64, '')", "numbered from 0 to 63")
        self.assert_fails("SELECT gated(0, '', 0)", "could not claim")
        for query in ("SELECT 1", "SELECT NULL::bigint", "SELECT", ""):
            self.assert_fails(f"SELECT gated(0, '{query}')", "must select")
        self.assertEqual(("published", 1), self.ask())
