"""From measurements to ratios, verdicts, fits and text."""

import math
import tempfile
import unittest
from pathlib import Path

from report import ReportError, complexity, plots, units, views
from report.headlines import Group, Row
from report.results import parse_run
from report.tables import Table
from report.targets import Part, Plot, Target, Thread, load_part
from report.verdicts import Verdict, judge, overall


def repeat(case, microseconds, **more):
    return {"run_name": case, "run_type": "iteration", "iterations": 9,
            "real_time": microseconds, "time_unit": "us", **more}


def run_of(*repeats, **context):
    return parse_run({"context": context, "benchmarks": list(repeats)})


RUN = run_of(
    repeat("a/n:1000/invalcore", 10, bytes=64),
    repeat("a/n:1000/boost-heap", 30, bytes=32),
    repeat("a/n:1000/postgres", 20),
    repeat("a/n:200/invalcore", 10, bytes=65),
    repeat("a/n:200/boost-heap", 8),
    repeat("a/n:200/invalcore-other", 1),
    repeat("b/invalcore", 10),
    repeat("b/before", 9.9))


def part_of(*targets, threads=()):
    return Part("a", list(targets), [], list(threads), "A", "")


def outcomes(**target):
    return [(c.figure, c.verdict)
            for c in judge(Target("t", "a/.*", **target), RUN)]


class Reading(unittest.TestCase):
    def test_median_and_spread_per_operation(self):
        run = run_of(*(repeat("a/x", t, operations=500) for t in (4, 9, 5)),
                     {**repeat("a/x", 1), "run_type": "aggregate"})
        only = run.cells[0].measurements[0]
        self.assertEqual((only.value(), only.spread(), only.counters),
                         (10, 0.5, []))

    def test_a_case_that_ever_failed_has_no_time(self):
        run = run_of(repeat("a/x", 1), repeat("a/x", 0, error_occurred=True))
        self.assertEqual((run.cells, run.context["failures"]), ([], ["a"]))

    def test_own_traces_are_not_judged(self):
        run = run_of(repeat("replay/x/invalcore", 1), own_traces=["replay/x"])
        self.assertEqual(run.matching("replay/.*"), [])
        self.assertEqual(len(run.own_traces), 1)


class Verdicts(unittest.TestCase):
    def test_the_fastest_rival_counts_and_the_bound_is_inclusive(self):
        self.assertEqual(outcomes(against="boost.*|postgres", at_least=2),
                         [(0.8, Verdict.MISSED), (2, Verdict.MET)])

    def test_regexes_match_in_full(self):
        self.assertEqual(judge(Target("t", "a/n:100", against="x"), RUN), [])
        self.assertEqual(outcomes(against="boost"),
                         [(None, Verdict.NOT_JUDGED)] * 2)

    def test_counters(self):
        self.assertEqual(outcomes(metric="bytes", at_most=64),
                         [(65, Verdict.MISSED), (64, Verdict.MET)])
        self.assertEqual(outcomes(metric="bytes", against="boost.*"),
                         [(None, Verdict.NOT_JUDGED), (0.5, Verdict.SHOWN)])

    def test_none_against_some_is_infinite(self):
        run = run_of(repeat("a/invalcore", 1, n=0), repeat("a/x", 1, n=3))
        found = judge(Target("t", "a", against="x", metric="n"), run)
        self.assertEqual(views.figure_range(found), "∞")

    def test_a_target_takes_its_worst_cell(self):
        part = part_of(
            Target("missed", "a/.*", against="boost.*", at_least=1),
            Target("met", "a/.*", against="boost.*", at_least=0.8),
            Target("half run", "a/.*", against="postgres", at_least=1),
            Target("shown", "b", against="before"),
            Target("filtered out", "c", against="before", at_least=1))
        self.assertEqual([overall(found) for found in views.judged(part, RUN)],
                         [Verdict.MISSED, Verdict.MET, Verdict.NOT_JUDGED,
                          Verdict.SHOWN])
        self.assertEqual(views.score([part], RUN),
                         "1 of 3 targets met, 1 missed, 1 not judged.")
        self.assertEqual(
            views.misses([part], RUN).rows,
            [["a", "200", "boost-heap", "0.8×", "≥ 1×"]])

    def test_losses_need_no_target_and_ignore_noise(self):
        self.assertEqual(views.lost(RUN).rows,
                         [["a", "200", "boost-heap", "0.8×"]])

    def test_a_variant_can_lose_where_the_default_does_not_run(self):
        run = run_of(repeat("a/invalcore-x", 2), repeat("a/absl-y", 1))
        self.assertEqual(views.lost(run).rows, [["a", "", "absl-y", "0.5×"]])

    def test_a_thread_stands_beside_our_ratio(self):
        thread = Thread("T", "E", "26x", "a/n:1000", "postgres", "invalcore")
        self.assertEqual(views.threads([part_of(threads=[thread])], RUN).rows,
                         [["T", "E", "26x", "2×", "–"]])

    def test_the_best_peer_may_be_postgresqls(self):
        self.assertEqual(outcomes(against="best-peer"),
                         [(0.8, Verdict.SHOWN), (2, Verdict.SHOWN)])
        group = Group([Row("Small", "p", "a/n:200"), Row("Gone", "p", "c"),
                       Row("Large", "p", "a/n:1000")], "G")
        self.assertEqual(views.headline(group, RUN).rows,
                         [["Small", "p", "–", "0.8× (Boost)"],
                          ["Large", "p", "2×", "2× (PostgreSQL)"]])

    def test_a_floor_is_shown_apart_and_not_scored(self):
        part = part_of(Target("t", "b", against="before", floor="handles"))
        self.assertEqual(views.floors([part], RUN).rows,
                         [["A", "t", "handles", "0.99×"]])
        self.assertEqual(views.targets(part, RUN).rows, [])
        self.assertEqual(views.score([part], RUN),
                         "No target covers these cells.")


class TargetFiles(unittest.TestCase):
    def test_a_part_has_its_own_cells_and_every_variant_of_its_effects(self):
        own = ["a/x", "thread/e/p/n:1", "thread/e/q/n:2"]
        part = part_of(Target("t", "thread/e/p/n:1", against="x"))
        self.assertEqual(part.select([*own, "ab/x", "thread/f/n:1"]), set(own))

    def test_mistakes_are_named(self):
        part = '[part]\ntitle = "a"\nsummary = "b"\n'
        target = part + '[[target]]\ntitle = "t"\n'
        for text, message in [
            ("[part", "a.toml"),
            ("", "title"),
            (part + "[[targets]]", "unknown table 'targets'"),
            (target + 'cells = "a"\natleast = 1', "atleast"),
            (target + 'cells = "("\nagainst = "x"', "unterminated"),
            (target + 'cells = "a"\nat_least = "2"', "must be a number"),
            (target + 'cells = 1', "must be a string"),
            (target + 'cells = "a"', "needs against"),
            (target + 'cells = "a"\nmetric = "m"\nat_least = 2', "needs ag"),
            (target + 'cells = "a"\nagainst = "x"\nat_most = 2', "excludes"),
            (target + 'cells = "a"\nagainst = "x"\nfloor = "f"\nat_least = 2',
             "a floor needs"),
        ]:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "a.toml").write_text(text)
                with self.assertRaisesRegex(ReportError, message):
                    load_part(Path(folder, "a.toml"))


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

    def test_two_points_are_too_few(self):
        self.assertIsNone(complexity.fit([(1, 1), (2, 2), (3, 0)]))


class Presentation(unittest.TestCase):
    def test_a_miss_never_reads_as_its_target(self):
        self.assertEqual([units.times(r) for r in (1.9999, 0.833, 1.1, 12399)],
                         ["1.99×", "0.833×", "1.1×", "12,300×"])

    def test_durations(self):
        self.assertEqual(
            [units.duration(ns) for ns in (0.5, 100.0, 999.7, 2.5e6, 3e12)],
            ["0.5 ns", "100 ns", "1 µs", "2.5 ms", "3,000 s"])

    def test_tables_align_and_escape(self):
        table = Table(["a", ">b"], [["<x|y>", "100"]])
        self.assertEqual(table.text(), "a        b\n-----  ---\n<x|y>  100")
        self.assertIn(r"| <x\|y> | 100 |", table.markdown())
        self.assertIn("<td>&lt;x|y&gt;</td>", table.html())

    def test_each_sweep_gets_a_panel_of_work_with_a_law_and_one_of_time(self):
        run = run_of(*(repeat(f"a/{keys}/n:{n}/x", n, steps=1)
                       for keys in "pq" for n in (1, 10, 100)))
        panels = plots.panels_of(Plot("t", "a/.*", counter="steps"), run)
        self.assertEqual([(panel.title, panel.metric) for panel in panels],
                         [("a/p", "steps"), ("a/p", "time"),
                          ("a/q", "steps"), ("a/q", "time")])
        picture = plots.render(panels)
        self.assertEqual(picture.count(">x<"), 2)
        self.assertEqual(picture.count("x: O(1)<"), 2)
        self.assertEqual(picture, plots.render(panels))


if __name__ == "__main__":
    unittest.main()
