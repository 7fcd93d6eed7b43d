"""The largest-transaction queue, and through it the allocator and errors."""

import random
import re
import shutil
import sys
from pathlib import Path

import harness


class Transactions(harness.ServerTest):
    def largest(self, streamable_only=False):
        """(transaction, its bytes, transactions queued, total), or None."""
        [row] = self.rows(f"SELECT * FROM txn_largest({streamable_only})")
        return row if row[0] != "" else None

    def context_bytes(self):
        return self.value("total_bytes FROM pg_backend_memory_contexts"
                          " WHERE name = 'invalcore'"
                          " AND ident = 'transactions'")

    # field report 3
    def test_subtracting_twice_does_not_underflow(self):
        self.sql("SELECT txn_add(0, 100), txn_add(1, 60)")
        self.assertEqual("t", self.value("txn_subtract(0, 100)"))
        self.assertEqual("f", self.value("txn_subtract(0, 40)"))
        self.assertEqual((1, 60, 1, 60), self.largest())
        self.sql("SELECT txn_remove(0)")
        self.assertEqual((1, 60, 1, 60), self.largest())
        self.sql("SELECT txn_add(0, 70)")
        self.assertEqual((0, 70, 2, 130), self.largest())

    def test_size_zero_is_never_queued(self):
        self.sql("SELECT txn_add(0, 0)")
        self.assertEqual("t", self.value("txn_subtract(0, 0)"))
        self.assertIsNone(self.largest())

    def test_random_accounting_agrees_with_a_scan(self):
        choices = random.Random(2)
        sizes = dict.fromkeys(range(300), 0)
        for _ in range(150):
            calls = []
            for txn in choices.choices(range(300), k=20):
                amount = choices.choice([sizes[txn], choices.randrange(9999)])
                if choices.random() < 0.6:
                    calls.append(f"txn_add({txn}, {amount}, {txn % 7 == 0})")
                    sizes[txn] += amount
                else:
                    calls.append(f"txn_subtract({txn}, {amount})")
                    sizes[txn] -= amount if amount <= sizes[txn] else 0
            self.sql("SELECT " + ", ".join(calls))

            txn, *figures = self.largest()
            queued = [size for size in sizes.values() if size]
            self.assertEqual([max(queued), len(queued), sum(queued)], figures)
            self.assertEqual(figures[0], sizes[txn])
            streamable = self.largest(True)
            self.assertEqual(max(sizes[txn] for txn in range(0, 300, 7)),
                             streamable[1] if streamable else 0)
            self.sql(f"SELECT txn_remove({txn})")
            sizes[txn] = 0

    def test_statuses_become_errors_that_change_nothing(self):
        most = 2 ** 63 - 1
        self.sql("SELECT txn_add(0, 5)")
        self.session.sql("\\set VERBOSITY verbose\nSELECT")
        self.assert_fails("SELECT txn_reserve(2000000000)",
                          "54000: could not enlarge the transaction queue")
        self.assertEqual((0, 5, 1, 5), self.largest())
        self.sql(f"SELECT txn_add(1, {most})")
        self.assert_fails(f"SELECT txn_add(2, {most})", "22003: could not add")
        self.sql("SELECT txn_remove(1)")
        self.assertEqual((0, 5, 1, 5), self.largest())
        self.assert_fails("SELECT txn_add(10000, 1)", "numbered from 0")
        self.assert_fails("SELECT txn_add(0, -1)", "must not be negative")

    def test_memory_comes_from_the_context_and_goes_with_it(self):
        self.sql("SELECT txn_add(0, 5)")
        before = self.context_bytes()
        self.sql("SELECT txn_reserve(100000)")
        reserved = self.context_bytes()
        self.assertGreater(reserved, before + 1000000)
        self.sql("SELECT count(txn_add(i, i)) FROM generate_series(1, 9999) i")
        self.assertEqual(reserved, self.context_bytes())
        self.sql("SELECT txn_reset()")
        self.assertLessEqual(self.context_bytes(), before)
        self.assertIsNone(self.largest())

    def test_running_out_of_memory_leaves_the_queue_whole(self):
        if sys.platform != "linux" or not shutil.which("prlimit"):
            self.skipTest("needs prlimit")
        self.sql("SELECT count(txn_add(i, i)) FROM generate_series(1, 100) i")
        status = Path(f"/proc/{self.session.pid}/status").read_text()
        limit = (int(re.search(r"VmSize:\s*(\d+)", status)[1]) + 50000) * 1024
        # The backend's own user may lower its limits.
        self.sql("COPY (SELECT WHERE false) TO PROGRAM"
                 f" 'prlimit --pid {self.session.pid} --as={limit}'")
        self.assert_fails("SELECT txn_reserve(16000000)", "out of memory")
        self.sql("SELECT txn_add(1, 1000)")
        self.assertEqual((1, 1001, 100, 6050), self.largest())
