"""Which try of a noisy cell is reported, and how steps join it."""

import math
import time
import unittest
from unittest import mock

from report.results import parse_run
from report.runner import Outcome, add_steps, calm_down


def timed(*times, fault=None, seconds=1, **counters):
    repeats = [{"run_name": "a/n:1/invalcore", "run_type": "iteration",
                "real_time": time, "time_unit": "ns", **counters}
               for time in times]
    return Outcome({"context": {}, "benchmarks": repeats}, fault, seconds)


CALM = timed(99, 100, 101)
NOISY = timed(70, 100, 130)
FAST_AND_WILD = timed(10, 10, 90)


def outcome(first, *tries):
    program = mock.Mock()
    program.run_cell.side_effect = tries
    outcomes = {"a/n:1": first}
    calm_down(program, outcomes, math.inf)
    return outcomes["a/n:1"], 1 + program.run_cell.call_count


class Tries(unittest.TestCase):
    def test_a_calm_try_is_the_last(self):
        self.assertEqual(outcome(NOISY, CALM, NOISY), (CALM, 2))

    def test_the_calmest_counts_and_not_the_fastest(self):
        self.assertEqual(outcome(FAST_AND_WILD, NOISY, FAST_AND_WILD),
                         (NOISY, 3))

    def test_a_wrong_answer_is_never_tried_again(self):
        wrong = timed(10, 10, 90, fault="wrong answer")
        self.assertEqual(outcome(NOISY, wrong, CALM), (wrong, 2))

    def test_traces_go_first_and_nothing_passes_the_deadline(self):
        program = mock.Mock(**{"run_cell.return_value": CALM})
        calm_down(program, {"long": timed(1, 9, seconds=200),
                            "middling": timed(1, 9, seconds=5), "quick": NOISY,
                            "replay/a": timed(1, 9, seconds=9)},
                  time.monotonic() + 100)
        tried = [call.args[0] for call in program.run_cell.mock_calls]
        self.assertEqual(tried, ["replay/a", "quick", "middling"])


class Steps(unittest.TestCase):
    def test_only_the_steps_of_the_instrumented_run_are_kept(self):
        both = add_steps(CALM, timed(5000, steps=7, worst_ns=1))
        only = parse_run(both.results).cells[0].measurements[0]
        self.assertEqual(only.repeats,
                         {"time": [99, 100, 101], "steps": [7, 7, 7]})

    def test_a_wrong_answer_there_fails_the_cell(self):
        self.assertEqual(add_steps(CALM, timed(1, fault="wrong")).fault,
                         "wrong")


if __name__ == "__main__":
    unittest.main()
