"""The library as a linker and a compiler see it. Needs $CC and $OBJECTS."""

import os
import re
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
HEADERS = sorted((INCLUDE / "invalcore").glob("*.h"))

FUNCTION = re.compile(
    r"^(?:IC_API|IC_INLINE|static inline)\b[^;(]*?\b(ic_\w+)\(",
    re.MULTILINE)
# What the library may take from libc. Names that start with an underscore
# belong to the compiler's own runtime.
IMPORTS = re.compile(r"malloc|free|mem(cpy|move|set|cmp)|bcmp|_\w+")


def public_functions():
    return {name for header in HEADERS
            for name in FUNCTION.findall(header.read_text())
            if "internal" not in name}


def symbols():
    """Return (name, nm's letter, section) for everything in the objects."""
    table = subprocess.check_output(
        ["nm", "--format=sysv", *os.environ["OBJECTS"].split(":")],
        text=True)
    rows = [[cell.strip() for cell in line.split("|")]
            for line in table.splitlines() if "|" in line]
    return [(row[0], row[2], row[6]) for row in rows]


def exported():
    return {name for name, letter, _ in symbols()
            if letter.isupper() and letter != "U"}


class Symbols(unittest.TestCase):
    def test_every_public_function_has_a_symbol(self):
        declared = public_functions()
        self.assertGreater(len(declared), len(HEADERS))
        self.assertEqual(declared - exported(), set())

    def test_every_export_is_prefixed(self):
        self.assertEqual({name for name in exported()
                          if not name.startswith("ic_")}, set())

    def test_no_mutable_globals(self):
        writable = re.compile(r"\.t?(data|bss)(?!\.rel\.ro)|\*COM\*")
        self.assertEqual([name for name, _, section in symbols()
                          if writable.match(section)], [])

    def test_nothing_prints_or_aborts(self):
        imported = {name for name, letter, _ in symbols() if letter == "U"}
        self.assertIn("malloc", imported)
        self.assertEqual({name for name in imported - exported()
                          if not IMPORTS.fullmatch(name)}, set())


class Headers(unittest.TestCase):
    def test_each_compiles_alone_as_c_and_cplusplus(self):
        for header in HEADERS:
            for language, standard in ("c", "c99"), ("c++", "c++11"):
                with self.subTest(header=header.name, language=language):
                    result = subprocess.run(
                        [os.environ["CC"], "-x", language, f"-std={standard}",
                         "-pedantic", "-Wall", "-Wextra", "-Wconversion",
                         "-Werror", "-fsyntax-only", f"-I{INCLUDE}", "-"],
                        input=f"#include <invalcore/{header.name}>\n",
                        capture_output=True, text=True)
                    self.assertEqual(result.returncode, 0, result.stderr)

    def test_an_ignored_confirmation_draws_a_warning(self):
        for call in ("ic_revmap_confirm_fill(map, 1)",
                     "ic_revmap_confirm_fill_value(map, 1, 2)",
                     "ic_revmap_store(map, 1, map, 0, 0, 0)",
                     "ic_depmap_confirm_fill(map, 1, 0, 0)"):
            with self.subTest(call):
                result = subprocess.run(
                    [os.environ["CC"], "-x", "c", "-c", "-o", os.devnull,
                     f"-I{INCLUDE}", "-"],
                    input="#include <invalcore/invalcore.h>\n"
                          f"void use(void *map) {{ {call}; }}\n",
                    capture_output=True, text=True, check=True)
                self.assertIn("unused-result", result.stderr)

    def test_one_header_includes_all(self):
        everything = (INCLUDE / "invalcore" / "invalcore.h").read_text()
        self.assertEqual(
            set(re.findall(r'#include "invalcore/(.*)"', everything)),
            {header.name for header in HEADERS
             if not header.stem.endswith("_inline")} - {"invalcore.h"})


if __name__ == "__main__":
    unittest.main()
