"""A scratch cluster must stay private and never outlive its owner."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import harness
from cluster import Cluster, ClusterError

EXAMPLE = harness.CHECKOUT / "examples/postgres"
OWNER = """
import sys
from cluster import Cluster
with Cluster(sys.argv[1], {"shared_buffers": "1MB"}) as cluster:
    print(cluster.directory, flush=True)
    sys.stdin.read()
    raise RuntimeError
"""


class ScratchCluster(harness.ServerTest):
    def setUp(self):
        super().setUp()
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)

    def start_owner(self):
        """A process that holds a cluster, and that cluster's directory."""
        misleading = {"PGPORT": "1", "PGDATA": "/nonexistent",
                      "PGOPTIONS": "--nonsense", "PGSERVICE": "none"}
        owner = self.stack.enter_context(subprocess.Popen(
            [sys.executable, "-B", "-c", OWNER, harness.server.bindir],
            cwd=EXAMPLE, env={**os.environ, **misleading}, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL))
        directory = Path(owner.stdout.readline().strip())
        self.assertTrue((directory / "data" / "postmaster.pid").exists())
        return owner, directory

    def test_is_private_and_unprivileged(self):
        self.assertEqual("", self.sql("SHOW listen_addresses"))
        status = harness.cluster.directory.stat()
        self.assertEqual(0o700, status.st_mode & 0o777)
        self.assertNotEqual(0, status.st_uid)

    def test_stops_on_a_failure_and_on_a_signal(self):
        for end in (lambda owner: owner.stdin.close(),
                    subprocess.Popen.terminate):
            owner, directory = self.start_owner()
            lock_file = directory / "data" / "postmaster.pid"
            server = int(lock_file.read_text().split()[0])
            end(owner)
            self.assertNotEqual(0, owner.wait())
            self.assertFalse(directory.exists())
            self.assertRaises(ProcessLookupError, os.kill, server, 0)

    def test_stops_when_its_owner_is_killed(self):
        if sys.platform != "linux":
            self.skipTest("needs the parent-death signal")
        owner, directory = self.start_owner()
        self.addCleanup(shutil.rmtree, directory)
        owner.send_signal(signal.SIGKILL)
        self.wait_until(
            lambda: not (directory / "data" / "postmaster.pid").exists())

    def test_says_why_it_could_not_start(self):
        cluster = Cluster(harness.server.bindir, {"no_such_setting": 1})
        with self.assertRaisesRegex(ClusterError, "no_such_setting"):
            self.stack.enter_context(cluster)
        self.assertFalse(cluster.directory.exists())
        with self.assertRaisesRegex(ClusterError, "has no initdb"):
            self.stack.enter_context(Cluster(EXAMPLE))
