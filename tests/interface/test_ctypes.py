"""The library as another language sees it, through ctypes. Needs $CC."""

import ctypes
import os
import subprocess
import sys
import tempfile
import unittest
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path

from test_interface import public_functions

HERE = Path(__file__).resolve().parent
AMALGAMATE = HERE.parent.parent / "tools" / "amalgamate.py"
IC_OK = 0


def shared_library(folder):
    """Built as docs/linking.md says."""
    subprocess.check_call([sys.executable, AMALGAMATE, folder])
    subprocess.check_call([os.environ["CC"], "-shared", "-fPIC", "-DIC_API=",
                           "invalcore.c", "-o", "libinvalcore.so"], cwd=folder)
    return ctypes.CDLL(f"{folder}/libinvalcore.so")


class Ctypes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            cls.library = shared_library(folder)

    def test_every_function_can_be_looked_up(self):
        self.assertIn("ic_revmap_find", public_functions())
        self.assertEqual(
            [name for name in public_functions()
             if not hasattr(self.library, name)], [])

    def test_inline_functions_can_be_called(self):
        library = self.library
        library.ic_revmap_find.restype = c_void_p
        library.ic_revmap_value.restype = c_uint64
        library.ic_revmap_evict.restype = c_size_t
        revmap, key, value = c_void_p(), byref(c_uint64(7)), c_uint64(1 << 40)

        self.assertEqual(library.ic_revmap_create(None, byref(revmap)), IC_OK)
        self.addCleanup(library.ic_revmap_destroy, revmap)
        self.assertEqual(library.ic_revmap_insert(revmap, key, value, None),
                         IC_OK)
        entry = c_void_p(library.ic_revmap_find(revmap, key))
        self.assertEqual(library.ic_revmap_value(entry), 1 << 40)
        self.assertEqual(library.ic_revmap_evict(revmap, value, None, None), 1)
        self.assertIsNone(library.ic_revmap_find(revmap, key))


if __name__ == "__main__":
    unittest.main()
