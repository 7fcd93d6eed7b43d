"""The models and audits of bench/replay, on small traces."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HALF = 2**19  # of the limit
TIE = f"change 7 {HALF - 1}\nchange 8 {HALF - 1}\nchange 9 2\n"


def complaint(trace, claim="", contender="invalcore", name="mine.trace.txt"):
    """What sample-bench says when a contender answers `claim`; "" if right."""
    with tempfile.TemporaryDirectory() as folder:
        if trace is not None:
            Path(folder, name).write_text(trace)
        done = subprocess.run(
            [os.environ["SAMPLE_BENCH"], "--trace", name,
             f"--benchmark_filter=^replay/mine/{contender}$",
             "--benchmark_min_time=0"], cwd=folder, text=True, check=False,
            capture_output=True, env={**os.environ, "SAMPLE_CLAIM": claim})
    own = [line for line in done.stderr.splitlines()
           if line.startswith("invalcore-bench:")]
    assert done.returncode == (1 if own else 0), done.stderr
    return "\n".join(own)


class Evictions(unittest.TestCase):
    def test_ties_are_free(self):
        self.assertEqual(complaint(TIE, "7"), "")
        self.assertEqual(complaint(TIE, "8"), "")

    def test_the_audit_follows_the_choice(self):
        trace = TIE + f"change 7 {HALF}\n"
        self.assertEqual(complaint(trace, "7 7"), "")
        self.assertEqual(complaint(trace, "8 7"), "")
        self.assertIn("eviction 2 is", complaint(trace, "7 8"))

    def test_a_smaller_missing_or_extra_eviction_fails(self):
        self.assertIn(f"1 is 2, not {HALF - 1}", complaint(TIE, "9"))
        self.assertIn("eviction 1 is 0", complaint(TIE, ""))
        self.assertIn("evictions is 2, not 1", complaint(TIE, "7 8"))

    def test_slots_are_reused_and_unknown_ends_touch_none(self):
        trace = (f"change 5 9\nchange 6 1\nend 5\nchange 7 {HALF}\nend 4\n"
                 f"change 7 {HALF}\n")
        self.assertEqual(complaint(trace, "1", "by-slot"), "")
        self.assertIn("eviction 1 is 1", complaint(trace, "2", "by-slot"))


class Answers(unittest.TestCase):
    def check_each_count(self, trace, **right):
        def claim(counts):
            return " ".join(map(str, counts.values()))

        self.assertEqual(complaint(trace, claim(right)), "")
        for name, count in right.items():
            self.assertIn(f"{name} is {count + 1}, not {count}",
                          complaint(trace, claim({**right, name: count + 1})))

    def test_inval(self):
        self.check_each_count(
            "lookup 1 1 7\nlookup 1 1 8\nlookup 1 2 0\nrelcache 8\n"
            "lookup 1 1 7\nlookup 1 2 9\nrelcache 0\nlookup 1 1 5\n"
            "relcache 7\ncatcache 38 0\ncommit\ncatcache 9 1\n",
            hits=2, misses=4, removed=3, live=1, callbacks=5)

    def test_buffers(self):
        self.check_each_count(
            "pool 9\nbuffer 1 1 1 1 0 4\nbuffer 2 1 1 1 0 5\n"
            "buffer 3 1 1 1 1 5\nbuffer 4 1 1 2 0 0\ntruncate 1 1 1 0 5\n"
            "drop 1 1 2\nbuffer 4 1 2 2 0 0\nbuffer 8 1 1 2 3 0\ncommit\n"
            "drop 1 1 1\n", dropped=2, id_sum=10, resident=3)


class BadFiles(unittest.TestCase):
    def test_faults_name_file_line_and_cause(self):
        for trace, message in [
            (None, ": No such file"),
            ("# nothing\n", ":1: the trace is empty"),
            ("end 1\nend\n", ":2: wrong field count"),
            (f"change 1 {2**64 - 1}\n", ":1: BYTES would overflow"),
            ("pool 1\ndrop 1 1 0\n", ":2: the contenders reserve"),
            ("pool 1\nbuffer 0 1 1 1 4 0\n", ":2: the contenders know only"),
        ]:
            self.assertIn("mine.trace.txt" + message, complaint(trace))

    def test_a_name_is_used_once(self):
        self.assertIn("the name 'reorder-oltp' is taken",
                      complaint("end 1\n", name="reorder-oltp.txt"))

    def test_only_a_regular_file_will_do(self):
        self.assertIn("must be a regular file", complaint(None, name="."))


if __name__ == "__main__":
    unittest.main()
