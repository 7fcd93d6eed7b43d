"""From measurements to ratios, fits and text."""

import math
import unittest
from unittest import mock

from report import complexity, peers, plots, threads, units
from report.contents import Plot, Row
from report.document import Loss, Table
from report.results import parse_run
from report.runner import Outcome, add_steps, calmest_try


def repeat(case, microseconds, **more):
    return {"run_name": case, "run_type": "iteration", "iterations": 9,
            "real_time": microseconds, "time_unit": "us", **more}


def run_of(*repeats, **context):
    return parse_run({"context": context, "benchmarks": list(repeats)})


class Reading(unittest.TestCase):
    def test_median_and_spread_per_operation(self):
        run = run_of(*(repeat("a/x", t, operations=500)
                       for t in (4, 9, 5, 1, 90)),
                     {**repeat("a/x", 1), "run_type": "aggregate"})
        only = run.cells["a"].contenders["x"]
        self.assertEqual((only.value(), only.spread()), (10, 0.5))

    def test_a_case_that_ever_failed_has_no_time(self):
        run = run_of(repeat("a/x", 1), repeat("a/x", 0, error_occurred=True))
        self.assertEqual((run.cells, run.context["failures"]), ({}, ["a"]))


def outcome(*times, fault=None, **counters):
    repeats = [repeat("a/x", time, **counters) for time in times]
    return Outcome({"context": {}, "benchmarks": repeats}, fault, seconds=3)


class Tries(unittest.TestCase):
    CALM, NOISY = outcome(99, 100, 101), outcome(70, 100, 130)
    FAST_AND_WILD = outcome(10, 10, 90)

    def chosen(self, *tries, tier="full"):
        program = mock.Mock(tier=tier, **{"run_cell.side_effect": tries})
        return calmest_try(program, "a"), program.run_cell.call_count

    def test_a_calm_or_wrong_try_is_the_last(self):
        for last in (self.CALM, outcome(10, 10, 90, fault="wrong")):
            self.assertEqual(self.chosen(self.NOISY, last), (last, 2))

    def test_when_time_is_up_the_calmest_counts_and_not_the_fastest(self):
        self.assertEqual(
            self.chosen(self.FAST_AND_WILD, self.NOISY, self.FAST_AND_WILD),
            (self.NOISY, 3))
        self.assertEqual(self.chosen(self.NOISY, tier="default")[1], 1)

    def test_the_instrumented_run_gives_its_steps_and_faults_alone(self):
        both = add_steps(outcome(1), outcome(50, steps=7, bytes=1))
        self.assertEqual(both, outcome(1, steps=7))
        self.assertEqual(
            add_steps(outcome(1), outcome(1, fault="wrong")).fault, "wrong")


class Peers(unittest.TestCase):
    RUN = run_of(
        repeat("a/invalcore", 10, bytes=64, worst_ns=500, cpu_ns=1),
        repeat("a/invalcore-other", 1, cpu_ns=1),
        repeat("a/before", 2, cpu_ns=1),
        repeat("a/postgres", 20, bytes=8, worst_ns=9, cpu_ns=2),
        repeat("a/boost", 8, bytes=32, worst_ns=4000, cpu_ns=3),
        repeat("replay/b/invalcore", 10),
        repeat("replay/b/postgres", 9.9))

    def table(self, *rows):
        return peers.answer(list(rows), self.RUN)[-1].rows

    def test_each_rival_has_a_column_and_the_fastest_peer_its_footprint(self):
        row = self.table(Row("part", "work", "a"))[1]
        self.assertEqual(row, ["work", "10 µs", "0.2×", "2×", "0.8×", "boost",
                               "64 B / 32 B", "500 ns / 4 µs"])
        self.assertEqual([cell for cell in row if isinstance(cell, Loss)],
                         ["0.2×", "0.8×", "64 B / 32 B"])

    def test_the_best_peer_follows_the_metric_and_may_be_postgresql(self):
        row = self.table(Row("part", "work", "a", metric="cpu_ns"))[1]
        self.assertEqual(row[1:6], ["1 ns", "1×", "2×", "2×", "postgres"])

    def test_traces_come_first_and_a_near_tie_is_no_loss(self):
        rows = self.table(Row("p", "work", "a"), Row("p", "not run", "c"),
                          Row("q", "b", "replay/b"))
        self.assertEqual([row[0] for row in rows],
                         ["Recorded traces", "q: b", "p", "work"])
        self.assertEqual((rows[1][4], type(rows[1][4])), ("0.99×", str))


class Threads(unittest.TestCase):
    RUN = run_of(*(case for n in (1000, 10, 100) for case in (
        repeat(f"a/n:{n}/before", n, steps=n),
        repeat(f"a/n:{n}/invalcore", math.sqrt(n / 10), steps=3))))

    def plot(self, *metrics):
        return Plot("Title", [], "a", "items", "call", list(metrics),
                    {"before": "Loop", "invalcore": "Ours"})

    def test_growth_is_of_counted_work_and_cost_is_at_the_largest_n(self):
        self.assertEqual(
            threads.rows_of(self.plot("steps", "time"), self.RUN),
            [["Title: time per call at 1,000 items"],
             ["Loop", "O(n)", "1 ms", "1×"],
             ["Ours", "O(1)", "10 µs", "100×"]])

    def test_time_gets_an_exponent_and_two_points_get_nothing(self):
        plot = self.plot("time")
        self.assertEqual(plots.growth(plot, self.RUN, "invalcore"), "n^0.50")
        short = run_of(repeat("a/n:1/before", 1), repeat("a/n:2/before", 2))
        self.assertEqual(plots.growth(plot, short, "before"), "")

    def test_only_the_first_panel_names_laws_and_a_run_gives_one_picture(self):
        both = [self.plot("steps", "time")]
        picture = plots.render(both, self.RUN)
        for legend in (">Ours<", ">Ours: O(1)<", ">Loop: O(n)<"):
            self.assertEqual(picture.count(legend), 1, legend)
        self.assertEqual(picture, plots.render(both, self.RUN))


class Complexity(unittest.TestCase):
    def fit(self, law):
        noise = {10: 1.1, 100: 0.9, 1000: 1.05, 10000: 0.95, 100000: 1}
        return complexity.fit([(n, 7 * law(n) * noise[n]) for n in noise])

    def test_each_law_is_told_from_the_others(self):
        self.assertEqual(
            [self.fit(law) for law in (lambda n: 1, math.log, lambda n: n,
                                       lambda n: n * math.log(n),
                                       lambda n: n * n, math.sqrt)],
            ["O(1)", "O(log n)", "O(n)", "O(n log n)", "O(n²)", "n^0.49"])

    def test_a_fixed_cost_does_not_hide_the_law(self):
        sizes = (10, 100, 1000, 10000)
        self.assertEqual(
            [complexity.fit([(n, 500 + law(n)) for n in sizes])
             for law in (lambda n: 20 * math.log2(n), lambda n: n)],
            ["O(log n)", "O(n)"])

    def test_counts_as_they_come(self):
        sizes = (2**14, 2**16, 2**18, 2**20, 2**22)
        for law, steps in [("O(1)", (9, 9, 22, 23, 22)),
                           ("O(log n)", (35, 36, 38, 40, 41)),
                           ("O(n)", (618, 531, 640, 1548, 4101))]:
            self.assertEqual(complexity.fit(list(zip(sizes, steps))), law)

    def test_one_small_jump_is_no_polynomial(self):
        points = [(10, 40), (100, 40), (1000, 40), (10000, 55)]
        self.assertEqual(complexity.fit(points), "O(log n)")


class Presentation(unittest.TestCase):
    def test_a_loss_never_reads_as_a_tie(self):
        self.assertEqual([units.times(r) for r in (0.9999, 1.1, 12999)],
                         ["0.99×", "1.1×", "12,000×"])

    def test_durations(self):
        self.assertEqual(
            [units.duration(ns) for ns in (0.5, 100.0, 999.7, 2.5e6, 3e12)],
            ["0.5 ns", "100 ns", "1 µs", "2.5 ms", "3,000 s"])

    def test_tables_align_escape_and_mark_losses(self):
        table = Table(["a", "b"], [["A long title"], ["<x>", Loss("100")]])
        self.assertEqual(table.text(),
                         "  a       b\nA long title\n  <x>  *100")
        self.assertIn("\n|*A long title*|\n|<x>|**100**|", table.markdown())
        self.assertIn("<td>&lt;x&gt;</td><td><b>100</b></td>", table.html())


if __name__ == "__main__":
    unittest.main()
