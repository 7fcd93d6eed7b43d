"""The base of the tests on a server that is wired, and built with assertions.

tests/wired/run builds one. For a server of your own:

    WIRED_BINDIR=PREFIX/bin python3 -m unittest discover -s tests/wired

WIRED_MODE=on leaves the indexes alone to serve; by default they are verified.
A site that the server does not have is skipped.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/postgres"
sys.path.append(str(EXAMPLE))

from cluster import Cluster, ClusterError  # noqa: E402

__all__ = ["ClusterError", "WiredTest", "needs_hook"]


class Missed(AssertionError):
    """A cross-check logged what an index had missed."""


def needs_hook(file, pattern, *, after="", mended=True):
    """Mark a test that must fail without the first line of ours to match.

    The line above it must contain `after`. Where a cross-check sees the loss,
    verify mode has then `mended` every answer, and the test fails only for
    what the server logged.
    """
    def mark(test):
        test.hook = file, pattern, after, mended
        return test
    return mark


class WiredTest(unittest.TestCase):
    """Each class gets a cluster, and each test a session."""

    site = None
    settings = {}

    bindir = os.environ.get("WIRED_BINDIR")
    template = None  # A stopped cluster, which stands in for initdb.
    mode = os.environ.get("WIRED_MODE", "verify")
    panics = False  # At a miss.

    @classmethod
    def setUpClass(cls):
        if not cls.bindir:
            raise ClusterError("WIRED_BINDIR names no server")
        cls.cluster = cls.enterClassContext(Cluster(
            cls.bindir,
            {"fsync": "off", "autovacuum": "off", "invalcore.mode": cls.mode,
             "invalcore.always_verify": cls.panics,
             "client_min_messages": "warning", **cls.settings},
            template=cls.template))
        cls.log_read = {cls.cluster: 0}
        if f"; {cls.site}:" not in cls.cluster.sql("SHOW invalcore.status"):
            raise unittest.SkipTest(f"{cls.site} is not wired")

    @classmethod
    def load_module(cls, source, functions):
        """Build it outside the tree. `functions` maps each to its result."""
        headers = cls.cluster.run("pg_config", "--includedir-server").strip()
        with tempfile.TemporaryDirectory() as folder:
            built = Path(folder, f"{source.stem}.so")
            subprocess.run([os.environ.get("CC", "cc"), "-shared", "-fPIC",
                            "-Wall", "-Werror", "-D_GNU_SOURCE", "-isystem",
                            headers, "-o", built, source], check=True)
            module = cls.cluster.install(built)
        cls.cluster.sql("".join(
            f"CREATE FUNCTION {call} RETURNS {result} AS '{module}'"
            " LANGUAGE C;" for call, result in functions.items()))

    def setUp(self):
        self.addCleanup(self.assert_nothing_missed)
        self.session = self.connect()
        self.configure(self.mode)

    def assert_nothing_missed(self):
        unread = ""
        for cluster, start in self.log_read.items():
            log = cluster.log()
            unread += log[start:]
            self.log_read[cluster] = len(log)
        # Sites may share a hook, so this site's own miss is shown first.
        for site in self.site, ".*":
            if miss := re.search(rf'\w+: +invalcore: site "{site}" missed.*',
                                 unread):
                raise Missed(miss[0])

    def connect(self):
        session = self.cluster.session()
        self.addCleanup(session.close)
        return session

    def companion(self, settings=None):
        cluster = self.cluster.companion(settings)
        self.log_read[cluster] = 0
        return cluster

    def status(self, site=None):
        """The site's counters in the test's session."""
        line = re.search(rf"; {site or self.site}:([^;]*)",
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

    def index_plans(self):
        """Send unrelated messages until the session scans no plan."""
        for _ in range(100):
            scans = self.status("plans")["fallbacks"]
            self.session.sql("CREATE TEMP TABLE scratch (id int PRIMARY KEY)"
                             " ON COMMIT DROP")
            if self.status("plans")["fallbacks"] == scans:
                return
        self.fail("the plans are still scanned")

    def warm_relcache(self):
        """Until a list of 100 relations is short beside it."""
        self.session.sql("SELECT count(pg_relation_size(oid)) FROM pg_class")
