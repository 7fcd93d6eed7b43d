"""Each part can be lifted out alone by amalgamate.py --parts. Needs $CC."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
PARTS = {path.name for path in (ROOT / "src").iterdir()} - {"base"}
NEEDS = {"batch": {"registry"}, "residency": {"dropset"}}


def amalgamate(folder, parts):
    return subprocess.run(
        [sys.executable, ROOT / "tools" / "amalgamate.py", folder,
         "--parts", parts], capture_output=True, text=True)


class Parts(unittest.TestCase):
    def test_each_links_alone_and_brings_only_what_it_needs(self):
        for part in sorted(PARTS):
            with self.subTest(part), tempfile.TemporaryDirectory() as folder:
                self.assertEqual(amalgamate(folder, part).stderr, "")
                subprocess.check_call(
                    [os.environ["CC"], "-std=c99", "-Wall", "-Wextra",
                     "-Wmissing-prototypes", "-Werror", "-shared",
                     "-fPIC", "-DIC_API=", "-Wl,--no-undefined",
                     "invalcore.c", "-o", "part.so"], cwd=folder)
                symbols = subprocess.check_output(
                    ["nm", "-D", "part.so"], cwd=folder, text=True)
                self.assertEqual(
                    PARTS.intersection(re.findall(r" ic_([a-z]+)_", symbols)),
                    {part, *NEEDS.get(part, ())})

    def test_unknown_part_is_refused_and_nothing_written(self):
        with tempfile.TemporaryDirectory() as folder:
            result = amalgamate(folder, "heap,pile")
            self.assertEqual(result.returncode, 1)
            self.assertIn("no part is named 'pile'", result.stderr)
            self.assertEqual(os.listdir(folder), [])


if __name__ == "__main__":
    unittest.main()
