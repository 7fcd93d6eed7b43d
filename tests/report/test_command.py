"""Whole runs of the report, on sample-bench in a project of its own."""

import contextlib
import io
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from report.command import ROOT, main
from report.contents import load_contents
from report.publish import BEGIN, END

THREADS = """
[[thread]]
year = 1786
title = "Sums"
reported = "A pupil finished early."
loop = "Adds."
postgres = "Has no part in it."
ours = "A formula."
[[thread.plot]]
title = "Summing"
parts = ["sums"]
cells = "sample/sum"
x = "terms"
per = "sum"
metrics = ["steps", "time"]
lines.before = "A loop"
lines.invalcore = "The formula"
"""
PEERS = """
sums = [{ work = "Ten terms", cell = "sample/sum/n:10", headline = "Few" }]
"""
DOCUMENT = f"above\n{BEGIN}\nstale figures\n{END}\nbelow\n"


class Command(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch("report.runner.SECONDS_OF_TRIES", 0))
        self.write("bench/threads.toml", THREADS)
        self.write("bench/peers.toml", PEERS)
        self.write("README.md", DOCUMENT)
        self.write("docs/benchmarks.md", DOCUMENT)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)
        return str(self.root / name)

    def read(self, name):
        return (self.root / name).read_text()

    def results(self):
        return json.loads(self.read("out/results.json"),
                          parse_constant=self.fail)

    def cells_run(self):
        return list(self.results()["context"]["cell_seconds"])

    def run_report(self, status, *arguments, **environment):
        """Returns all that it printed."""
        printed = io.StringIO()
        with (contextlib.redirect_stdout(printed),
              contextlib.redirect_stderr(printed),
              mock.patch.dict(os.environ, environment)):
            try:
                actual = main(["--program", os.environ["SAMPLE_BENCH"],
                               "--output", str(self.root / "out"),
                               *arguments], self.root)
            except SystemExit as refusal:
                actual = refusal.code
        self.assertEqual(actual, status, printed.getvalue())
        return printed.getvalue()

    def test_a_run_shows_progress_and_answers_both_questions(self):
        printed = self.run_report(0)
        self.assertRegex(printed, r"\[3/3\] .* sample/sum/n:1000\n")
        self.assertIn("Reported: A pupil finished early.", printed)
        self.assertRegex(printed, r"A loop +O\(n\) .* 1×\n")
        self.assertRegex(printed, r"The formula +O\(1\) .*×\n")
        self.assertRegex(printed, r"\nsums\n +Ten terms .*s .*×\n")
        self.assertIn("Peers not installed: Boost", printed)
        self.assertTrue(printed.endswith(f"{self.root}/out/report.html\n"))

        repeats = [entry for entry in self.results()["benchmarks"]
                   if entry["run_type"] == "iteration"]
        self.assertEqual(len(repeats), 3 * 2 * 5)
        self.assertEqual(len({r["family_index"] for r in repeats}), 3 * 2)

        page = self.read("out/report.html")
        self.assertEqual(re.findall(r'(?:src|href)="(.{5})', page), ["data:"])
        self.assertIn(self.results()["context"]["compiler"], page)

        saved = self.write("saved.json", self.read("out/results.json"))
        self.write("out/report.html", "")
        self.run_report(0, "--from", saved)
        self.assertEqual(self.read("out/report.html"), page)

    def test_steps_are_those_of_the_timed_loop_for_each_operation(self):
        self.run_report(0, "sample/sum/n:1000")
        steps = {entry["run_name"].rpartition("/")[2]: entry["steps"]
                 for entry in self.results()["benchmarks"] if "steps" in entry}
        self.assertLess(steps["invalcore"], 10)
        # An addition takes one block or two, and the operations are two.
        self.assertTrue(500 <= steps["before"] <= 1010, steps)

    def test_memory_is_the_peak_and_a_pause_is_one_that_recurs(self):
        self.run_report(0, "sample/watched", SAMPLE_WATCH="")
        found = self.results()["benchmarks"][0]
        self.assertTrue(2e6 <= found["worst_ns"] < 3e8, found)
        self.assertLess(abs(found["bytes"] - 1e6), 1e4)

    def test_a_limit_reaches_the_traces(self):
        trace = self.write("mine.trace", "change 7 65536\n")
        arguments = ["--trace", trace, "replay/mine"]
        self.run_report(0, *arguments, SAMPLE_CLAIM="")
        self.assertIn("eviction 1 is 0, not 65536", self.run_report(
            1, "--limit", "64kB", *arguments, SAMPLE_CLAIM=""))
        for limit in ("0", "-1", "1.5MB", "1mb", ""):
            self.assertIn("is not a size",
                          self.run_report(2, f"--limit={limit}"))
        self.run_report(2, "--limit=1", "--full", "--publish")

    def test_a_wrong_answer_or_a_crash_fails_after_the_other_cells(self):
        for fault, message in [("answer", "answered 5051"),
                               ("crash", "killed by signal 9")]:
            self.assertIn(message, self.run_report(1, SAMPLE_FAULT=fault))
            self.assertEqual(len(self.cells_run()), 3)
            self.assertIn("FAILED, in sample/sum/n:100.",
                          self.read("out/report.html"))

    def test_smoke_checks_answers_alone(self):
        printed = self.run_report(0, "--smoke")
        self.assertIn("All 6 cases gave the right answer", printed)
        self.assertNotIn("×", printed)
        self.assertFalse((self.root / "out").exists())
        self.run_report(1, "--smoke", SAMPLE_FAULT="answer")

    def test_all_that_is_shown_is_run_and_the_other_way_round(self):
        self.assertIn("shows sample/watched",
                      self.run_report(1, "--smoke", SAMPLE_WATCH=""))
        self.write("bench/threads.toml", THREADS.replace(".before", ".loop"))
        self.write("bench/peers.toml", PEERS.replace("n:10", "n:20"))
        printed = self.run_report(1)
        self.assertIn("no case sample/sum/n:N/loop", printed)
        self.assertIn("no case sample/sum/n:20/invalcore", printed)
        self.assertNotIn("[1/", printed)

    def test_filters(self):
        self.run_report(0, "sample/sum/n:10$", "s.*n:1000")
        self.assertEqual(self.cells_run(),
                         ["sample/sum/n:10", "sample/sum/n:1000"])
        self.assertIn("All 6 cases",
                      self.run_report(0, "--smoke", "sums", SAMPLE_CLAIM=""))
        self.assertIn("the parts are sums", self.run_report(1, "heep"))
        self.assertIn("not a regular expression", self.run_report(1, "("))

    def test_a_trace_of_the_users_runs_first_whatever_its_name(self):
        trace = self.write("my (1) <b>+[x].trace", "relcache 1\n")
        printed = self.run_report(0, "--trace", trace, "sample/sum/n:10$",
                                  SAMPLE_CLAIM="")
        self.assertEqual(self.cells_run(),
                         ["replay/my (1) <b>+[x]", "sample/sum/n:10"])
        self.assertRegex(printed,
                         r"Your traces\n +invalcore: my \(1\) <b>\+\[x\] ")
        self.assertIn("my (1) &lt;b&gt;", self.read("out/report.html"))

    def test_bad_files_get_a_message(self):
        empty = self.write("empty", "")
        self.assertIn("empty:1: the trace is empty", self.run_report(
            1, "--trace", empty, "sums", SAMPLE_CLAIM=""))
        for text in ("", "[]", "{}"):
            saved = self.write("saved.json", text)
            self.assertIn("not the results of a benchmark run",
                          self.run_report(1, "--from", saved))
        self.assertIn("No such file", self.run_report(1, "--from", "absent"))
        self.write("bench/peers.toml", PEERS.replace("headline", "title"))
        self.assertRegex(self.run_report(1), "peers.toml: .*'title'")

    def test_publishing_rewrites_only_between_the_markers(self):
        self.run_report(0, "--full", "--publish")
        names = ("README.md", "docs/benchmarks.md", "docs/thread-1786.svg")
        published = [self.read(name) for name in names]
        for text in published[:2]:
            self.assertTrue(text.startswith(f"above\n{BEGIN}\n"))
            self.assertTrue(text.endswith(f"\n{END}\nbelow\n"))
            self.assertNotIn("stale figures", text)
        self.assertIn("|sums: Few|", published[0])
        for text in ("|Ten terms|", "|A loop|O(n)|", "](thread-1786.svg)"):
            self.assertIn(text, published[1])
        for text in ("Summing", "A loop: O(n)<", "The formula: O(1)<"):
            self.assertIn(text, published[2])
        self.run_report(0, "--publish", "--from",
                        str(self.root / "out/results.json"))
        self.assertEqual([self.read(name) for name in names], published)

    def test_a_saved_run_that_lacks_a_row_is_not_published(self):
        self.run_report(0, "--full")
        self.write("bench/peers.toml", PEERS.replace("n:10", "n:20"))
        self.assertIn("no case sample/sum/n:20", self.run_report(
            1, "--publish", "--from", str(self.root / "out/results.json")))
        self.assertEqual(self.read("README.md"), DOCUMENT)

    def test_only_a_whole_sound_run_is_published(self):
        saved = str(self.root / "out/results.json")
        self.run_report(2, "--publish")
        self.run_report(2, "--publish", "--full", "sums")
        self.run_report(1, "--publish", "--full", SAMPLE_FAULT="answer")
        self.run_report(1, "--publish", "--from", saved)
        for narrowing in ("sample/sum/n:100?$", "--limit=1"):
            self.run_report(0, "--full", narrowing)
            self.assertIn("no filter",
                          self.run_report(1, "--publish", "--from", saved))
        self.write("docs/benchmarks.md", f"{END}\n{BEGIN}\n")
        self.assertIn("must have one",
                      self.run_report(1, "--publish", "--full"))
        self.assertEqual(self.read("README.md"), DOCUMENT)


class Project(unittest.TestCase):
    def test_help_names_every_option_and_part(self):
        text = subprocess.check_output([ROOT / "bench" / "run", "--help"],
                                       text=True, cwd="/")
        options = "--smoke --full --trace --limit --output --from --publish"
        for word in [*options.split(), *load_contents(ROOT / "bench").parts]:
            self.assertIn(word, text)


if __name__ == "__main__":
    unittest.main()
