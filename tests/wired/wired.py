"""Tests of a server that was built from a wired tree, with assertions.

    WIRED_BINDIR=PREFIX/bin python3 -m unittest discover -s tests/wired

A site that the server does not have is skipped.
"""

import os
import re
import sys
import time
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples/postgres"))

from cluster import Cluster, ClusterError  # noqa: E402

__all__ = ["ClusterError", "WiredTest"]


class WiredTest(unittest.TestCase):
    """Each class gets a cluster, and each test a session."""

    site = None
    settings = {}

    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(Cluster(
            os.environ["WIRED_BINDIR"],
            {"fsync": "off", "autovacuum": "off",
             "client_min_messages": "warning", **cls.settings}))
        if f"; {cls.site}:" not in cls.cluster.sql("SHOW invalcore.status"):
            raise unittest.SkipTest(f"{cls.site} is not wired")

    def setUp(self):
        self.session = self.connect()
        self.configure("on")

    def connect(self):
        session = self.cluster.session()
        self.addCleanup(session.close)
        return session

    def status(self):
        """The site's counters in the test's session."""
        line = re.search(rf"; {self.site}:([^;]*)",
                         self.session.sql("SHOW invalcore.status"))[1]
        return {name: int(count)
                for name, count in re.findall(r"(\w+)=(\d+)", line)}

    def configure(self, mode):
        """Reload with this mode, and wait until the test's session has it."""
        self.cluster.sql(f"ALTER SYSTEM SET invalcore.mode = '{mode}';"
                         "SELECT pg_reload_conf()")
        deadline = time.monotonic() + 60
        while self.session.sql("SHOW invalcore.mode") != mode:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)
