"""The benchmark must run every contender; it checks their answers itself."""

import harness

TABLES = ["invalcore", "dynahash", "dynahash stand-in", "simplehash"]
PAIRING = ["invalcore", "pairingheap", "pairingheap stand-in"]
CONTENDERS = {
    **{f"table {work}": TABLES
       for work in ("insert", "find", "miss", "invalidate", "remove")},
    "heap drain": PAIRING + ["binaryheap", "binaryheap stand-in"],
    "heap mix": PAIRING,
}


class Benchmark(harness.ServerTest):
    def test_every_contender_runs_and_agrees(self):
        expected = [(work, name) for work, names in CONTENDERS.items()
                    for name in names]
        for entries in (100, 5000):
            self.assertEqual(expected, self.rows(
                f"SELECT work, contender FROM benchmark({entries}, 2)"
                " WHERE nanoseconds > 0 AND against_invalcore > 0"))

    def test_impossible_sizes_are_refused(self):
        for arguments in ("99", "10000001", "1000, -1", "1000, 10001"):
            self.assert_fails(f"SELECT benchmark({arguments})",
                              "a benchmark takes")
