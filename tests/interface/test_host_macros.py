"""The library calls nothing by a name that postgres.h takes on Windows."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent

# These become macros there, which break a call through a member or parameter.
CALL = re.compile(r"\b(accept|bind|connect|kill|listen|recv|rename|select|send"
                  r"|socket|stat|unlink)\(")


class HostMacros(unittest.TestCase):
    def test_no_call_would_be_expanded(self):
        files = [*ROOT.glob("src/*/*.[ch]"), *ROOT.glob("include/*/*.h")]
        self.assertTrue(files)
        self.assertEqual([(file.name, name) for file in files
                          for name in CALL.findall(file.read_text())], [])


if __name__ == "__main__":
    unittest.main()
