"""invalcore-replay as a user runs it. Arguments: [LAUNCHER...] PROGRAM."""

import os
import resource
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMMAND = sys.argv[1:]
INSTRUMENTED = len(COMMAND) > 1 or bool(os.environ.get("SANITIZERS"))
ROOT = Path(__file__).resolve().parents[2]
RIGHT_ANSWERS = {
    "reorder-subxacts": "changes=50000 evictions=33555",
    "reorder-oltp": "changes=192000 evictions=0",
    "reorder-bulk": "changes=429609 evictions=343",
    "inval-tenant-drop":
        "hits=97974 misses=20005 removed=5000 live=15005 callbacks=60030",
    "inval-temp-churn":
        "hits=60728 misses=5006 removed=0 live=5006 callbacks=62406",
    "inval-partition-maintenance":
        "hits=49511 misses=2779 removed=785 live=1994 callbacks=24000",
    "buffers-mass-drop": "dropped=108281 id_sum=12751067157 resident=153863",
    "buffers-mixed-truncate": "dropped=63463 id_sum=4271008742 resident=67609",
}


def bundled(name):
    return ROOT / "bench" / "traces" / f"{name}.trace.zst"


def replay(*arguments, trace=b"", stdout=subprocess.PIPE, **options):
    done = subprocess.run([*COMMAND, *arguments], input=trace, stdout=stdout,
                          stderr=subprocess.PIPE, check=False, **options)
    return done.returncode, (done.stdout or b"").decode(), done.stderr.decode()


class Results(unittest.TestCase):
    def test_bundled_traces_give_their_documented_answers(self):
        manual = (ROOT / "docs" / "traces.md").read_text(encoding="utf-8")
        for name, answer in RIGHT_ANSWERS.items():
            with self.subTest(name):
                self.assertEqual(replay(bundled(name)), (0, answer + "\n", ""))
                self.assertRegex(manual, f"{name}.*`{answer}`")

    def test_zstd_on_standard_input(self):
        name = "reorder-subxacts"
        status, output, _ = replay("--log", "-",
                                   trace=bundled(name).read_bytes())
        *log, result = output.splitlines()
        self.assertEqual((status, len(log), result),
                         (0, 33555, RIGHT_ANSWERS[name]))

    def test_limit_and_log(self):
        trace = b"change 7 6\nchange 8 4\n"
        self.assertEqual(replay("--limit", "10", "-", trace=trace),
                         (0, "changes=2 evictions=1\n", ""))
        self.assertEqual(replay("-", "--limit=10", "--log", trace=trace),
                         (0, "evict 7 6\nchanges=2 evictions=1\n", ""))

    def test_content_decides_the_format_and_names_may_be_odd(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "--log.zst").write_text("change 1 1\n")
            self.assertEqual(replay("--", "--log.zst", cwd=folder),
                             (0, "changes=1 evictions=0\n", ""))

    def test_help(self):
        status, output, errors = replay("--help")
        self.assertEqual((status, errors), (0, ""))
        self.assertIn("[--limit BYTES] [--log] TRACE", output)


class Refusals(unittest.TestCase):
    def assert_refused(self, outcome, status, message):
        self.assertEqual(outcome[:2], (status, ""))
        self.assertRegex(outcome[2], f"^invalcore-replay: {message}")

    def test_bad_command_lines(self):
        for arguments, message in [
            ([], "no TRACE"),
            (["a", "b"], "one TRACE at a time; unexpected 'b'"),
            (["--lug", "-"], "unknown option '--lug'"),
            (["-", "--limit"], "--limit needs"),
            (["--limit", "0", "-"], "--limit must be .* not '0'"),
            (["--limit", "-1", "-"], "--limit must be .* not '-1'"),
            (["--limit=", "-"], "--limit must be .* not ''"),
            ([f"--limit={2**64 + 1}", "-"], "--limit must be"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(replay(*arguments), 2, message)

    def test_file_line_and_cause(self):
        self.assert_refused(replay("-", trace=b"end 1\n\nstop\n"), 1,
                            "<stdin>:3: unknown verb 'stop'")
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "cut").write_bytes(
                bundled("reorder-subxacts").read_bytes()[:30000])
            for name, message in [("cut", r"cut:\d+: .* cut off"),
                                  ("absent", "absent: No such file"),
                                  (".", r"\.:1: cannot read: Is a directory")]:
                self.assert_refused(replay(name, cwd=folder), 1, message)

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_a_full_disk(self):
        with open("/dev/full", "wb") as full:
            for evictions in (1, 10000):
                outcome = replay("--log", "--limit=1", "-", stdout=full,
                                 trace=b"change 1 1\n" * evictions)
                self.assert_refused(outcome, 1, "cannot write .*: No space")

    @unittest.skipIf(INSTRUMENTED, "too slow with instruments")
    def test_the_longest_batch(self):
        trace = b"pool 1\n" + b"drop 1 1 1\n" * (2**24 + 1)
        self.assert_refused(
            replay("-", trace=trace), 1,
            f"<stdin>:{2**24 + 2}: the batch is too long: .* {2**24} events")

    @unittest.skipIf(INSTRUMENTED or sys.platform != "linux",
                     "needs a limit on the address space")
    def test_running_out_of_memory(self):
        def confine():
            resource.setrlimit(resource.RLIMIT_AS, (32 << 20, 32 << 20))

        many_xids = b"".join(b"change %d 0\n" % i for i in range(2000000))
        zstd_window_of_128_mib = b"\x28\xb5\x2f\xfd\x00\x88\x01\0\0"
        for trace in (many_xids, zstd_window_of_128_mib):
            self.assert_refused(replay("-", trace=trace, preexec_fn=confine),
                                1, r"<stdin>:\d+: out of memory\n$")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
