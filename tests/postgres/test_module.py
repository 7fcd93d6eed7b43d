"""The module as a whole: its symbols, its privileges, loading it late."""

import subprocess
import sys

import harness


class Module(harness.ServerTest):
    def test_exports_only_what_the_server_calls(self):
        if sys.platform != "linux":
            self.skipTest("reads ELF symbols")
        names = subprocess.check_output(
            ["nm", "--dynamic", "--defined-only", "--just-symbols",
             harness.module], text=True).split()
        self.assertIn("invalcore_gated", names)
        self.assertEqual([], [name for name in names if not name.startswith(
            ("invalcore_", "pg_finfo_invalcore_", "Pg_magic_func", "_"))])

    def test_ordinary_roles_may_call_nothing(self):
        self.sql("BEGIN", "CREATE ROLE visitor",
                 "GRANT USAGE ON SCHEMA invalcore TO visitor",
                 "SET ROLE visitor")
        self.assert_fails("SELECT batch_broadcast()", "permission denied")

    def test_without_preloading_only_shared_memory_is_missing(self):
        preload = "shared_preload_libraries"
        self.addCleanup(harness.cluster.restart,
                        {preload: harness.SETTINGS[preload]})
        harness.cluster.restart({preload: ""})
        self.session = self.connect()
        self.assertEqual("pg_class", self.value(
            "filenode_relation(0, pg_relation_filenode('pg_class'))"))
        for call in ("watermark_refresh()", "scan_blocks('pg_class')",
                     "gated(0, '')", "gate_invalidate(0)"):
            self.assert_fails(f"SELECT {call}", preload)
