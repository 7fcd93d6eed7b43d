"""Which try of a noisy cell is reported."""

import unittest
from unittest import mock

from report.runner import run_calmly


def timed(*times):
    repeats = [{"run_name": "a/n:1/invalcore", "run_type": "iteration",
                "real_time": time, "time_unit": "ns"} for time in times]
    return {"context": {}, "benchmarks": repeats}, None


CALM = timed(99, 100, 101)
NOISY = timed(70, 100, 130)
FAST_AND_WILD = timed(10, 10, 90)


def outcome(tier, *tries, cell="a/n:1"):
    program = mock.Mock(tier=tier)
    program.run_cell.side_effect = tries
    return run_calmly(program, cell), program.run_cell.call_count


class Tries(unittest.TestCase):
    def test_a_calm_try_is_the_last(self):
        self.assertEqual(outcome("full", NOISY, CALM, NOISY), (CALM, 2))

    def test_the_calmest_counts_and_not_the_fastest(self):
        self.assertEqual(outcome("full", FAST_AND_WILD, NOISY, FAST_AND_WILD),
                         (NOISY, 3))

    def test_a_wrong_answer_is_never_tried_again(self):
        wrong = (NOISY[0], "wrong answer")
        self.assertEqual(outcome("full", NOISY, wrong, CALM), (wrong, 2))

    def test_a_default_run_repeats_only_quick_traces(self):
        self.assertEqual(outcome("default", NOISY, CALM), (NOISY, 1))
        self.assertEqual(outcome("default", NOISY, CALM, cell="replay/a"),
                         (CALM, 2))
        with mock.patch("time.monotonic", side_effect=[0, 60]):
            self.assertEqual(outcome("default", NOISY, CALM, cell="replay/a"),
                             (NOISY, 1))


if __name__ == "__main__":
    unittest.main()
