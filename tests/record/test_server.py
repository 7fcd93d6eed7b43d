"""The record command against a scratch server, and its traces replayed."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from cluster import PORT, Cluster

RECORD = Path(__file__).resolve().parents[2] / "examples/postgres/record"
PYTHON = os.environ.get("RECORD_PYTHON", sys.executable)
PROGRAMS = os.environ["SERVER_PROGRAMS"]
ALL = ["buffers", "inval", "reorder"]


class Recorded(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(Cluster(PROGRAMS, {
            "fsync": "off", "autovacuum": "off", "shared_buffers": "16MB",
            "max_prepared_transactions": 2, "wal_level": "logical",
            "logical_decoding_work_mem": "64kB"}))
        cls.cluster.sql("""
            CREATE SCHEMA "odd ""schema";
            CREATE EXTENSION pg_buffercache SCHEMA "odd ""schema";
            CREATE ROLE visitor LOGIN;
            CREATE DATABASE bare;
            CREATE TABLE secret_table (secret_column text)""")

    def setUp(self):
        scratch = self.enterContext(tempfile.TemporaryDirectory())
        self.folder = Path(scratch, "new folder")
        self.start = self.position()

    def position(self):
        return self.cluster.sql("SELECT pg_current_wal_insert_lsn()")

    def launch(self, *arguments, **variables):
        kept = {name: value for name, value in os.environ.items()
                if not name.startswith("PG")}
        return subprocess.Popen(
            [PYTHON, RECORD, *arguments, self.folder], text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={**kept, "PGHOST": str(self.cluster.directory),
                 "PGPORT": str(PORT), "PGUSER": "postgres",
                 "PGDATABASE": "postgres", "PATH": PROGRAMS, **variables})

    def finish(self, process, status=0):
        printed = process.communicate(timeout=60)[0]
        self.assertEqual(process.returncode, status, printed)
        self.assertNotIn("Traceback", printed)
        return " ".join(printed.split())

    def record(self, status=0, **variables):
        return self.finish(self.launch("--since", self.start, **variables),
                           status)

    def watch(self, script):
        process = self.launch("--seconds", "600")
        self.addCleanup(process.kill)
        self.assertIn("Watching", process.stdout.readline())
        self.cluster.sql(script)
        process.send_signal(signal.SIGINT)
        return self.finish(process)

    def made(self):
        return sorted(path.stem for path in self.folder.iterdir())

    def replay(self, kind):
        result = subprocess.check_output(
            [os.environ["REPLAY"], self.folder / f"{kind}.trace"], text=True)
        return {name: int(count)
                for name, count in re.findall(r"(\w+)=(\d+)", result)}

    def insert(self, database="postgres"):
        self.cluster.sql("CREATE TABLE IF NOT EXISTS plain (n int);"
                         "INSERT INTO plain VALUES (1)", database=database)

    def test_a_workload_replays_and_passes_the_cross_checks(self):
        self.cluster.sql("""
            CREATE TABLE doomed AS SELECT generate_series(1, 1000) n;
            CREATE TABLE shrunk AS SELECT generate_series(1, 1000) n;
            DELETE FROM shrunk WHERE n > 10""")
        pages = int(self.cluster.sql(
            "SELECT (pg_relation_size('doomed') + pg_relation_size('shrunk'))"
            " / 8192 - 1"))
        printed = self.watch("""
            INSERT INTO secret_table VALUES ('secret value');
            INSERT INTO doomed VALUES (1);
            DROP TABLE doomed;
            VACUUM shrunk""")
        self.assertIn("2 commits that drop or truncate; a pool of 2,048 "
                      "buffers (16 MB)", printed)
        self.assertIn("2 tables written", printed)
        self.assertIn("buffers nothing to gain", printed)
        self.assertEqual(self.made(), ALL)
        self.assertGreaterEqual(self.replay("buffers")["dropped"], pages)
        self.assertEqual(self.replay("inval")["removed"], 1)
        traces = list(self.folder.iterdir())
        for trace in traces:
            text = trace.read_text()
            self.assertNotIn("secret", text)
            self.assertRegex(text, r"\A(#.*\n)*# Observed: .*\n(#.*\n)*"
                             r"# Derived: .*\n(#.*\n)*([a-z]+( \d+)*\n)+\Z")
        subprocess.run(
            [os.environ["BENCH"], "--smoke", "--limit=100",
             *(f"--trace={trace}" for trace in traces),
             "--benchmark_filter=^replay/(reorder|inval|buffers)/",
             "--benchmark_min_time=0"], check=True, capture_output=True)

    def test_subtransactions_aborts_and_prepared_transactions_all_end(self):
        self.cluster.sql("""
            DO $$ BEGIN FOR i IN 1..1500 LOOP
                BEGIN INSERT INTO secret_table VALUES ('a');
                EXCEPTION WHEN OTHERS THEN NULL; END;
            END LOOP; END $$;
            BEGIN; INSERT INTO secret_table VALUES ('b'); ROLLBACK;
            BEGIN; INSERT INTO secret_table VALUES ('c');
            PREPARE TRANSACTION 'secret; rels: base/1/2';
            COMMIT PREPARED 'secret; rels: base/1/2'""")
        printed = self.record()
        self.assertIn("at most 1,500 open", printed)
        self.assertIn(" 0 commits that drop", printed)
        self.assertRegex(printed, "eviction (would pay if you decoded|"
                         r"nothing to gain: PostgreSQL 1[78])")
        self.assertIn("--limit=65536", printed)
        self.assertEqual(self.replay("reorder")["changes"], 1502)
        self.assertEqual(self.replay("inval")["hits"], 1500)
        events = (self.folder / "reorder.trace").read_text()
        self.assertEqual(set(re.findall(r"\nchange (\d+)", events)),
                         set(re.findall(r"\nend (\d+)", events)))

    def test_a_rewritten_table_is_known_by_its_oid(self):
        oid, file = self.cluster.sql("""
            TRUNCATE secret_table; INSERT INTO secret_table VALUES ('a');
            SELECT oid, relfilenode FROM pg_class
            WHERE relname = 'secret_table'""").split("|")
        self.record()
        self.assertIn(f"lookup 1663 {file} {oid}\n",
                      (self.folder / "inval.trace").read_text())

    def test_it_changes_nothing(self):
        self.insert()
        state = ("SELECT pg_snapshot_xmax(pg_current_snapshot()), "
                 "(SELECT count(*) FROM pg_replication_slots)")
        before = self.cluster.sql(state)
        self.record()
        self.assertEqual(self.cluster.sql(state), before)

    def test_an_idle_server_has_nothing_to_gain(self):
        printed = self.finish(self.launch("--seconds", "1"))
        self.assertIn("No row changed", printed)
        self.assertEqual(printed.count("nothing to gain"), 3)
        self.assertEqual(self.made(), ["buffers"])

    def test_other_databases_are_left_out_and_counted(self):
        self.insert("bare")
        self.assertRegex(self.record(), r"\d+ row changes in other databases")
        self.assertEqual(self.made(), ["buffers"])

    def test_without_pg_buffercache(self):
        self.insert("bare")
        self.assertIn("lacks pg_buffercache", self.record(PGDATABASE="bare"))
        self.assertEqual(self.made(), ["inval", "reorder"])

    def test_without_privileges(self):
        self.insert()
        printed = self.record(1, PGUSER="visitor")
        self.assertIn("pg_monitor", printed)
        self.assertIn("pg_read_all_settings", printed)
        self.assertEqual(self.made(), [])
        self.record(PGUSER="visitor", PGDATA=str(self.cluster.data))
        self.assertEqual(self.made(), ["inval", "reorder"])

    def test_another_clusters_directory_is_not_read(self):
        other = self.folder.parent / "other"
        self.assertIn("on the server's machine",
                      self.record(1, PGUSER="visitor", PGDATA=str(other)))
        (other / "global").mkdir(parents=True)
        (other / "global/pg_control").write_bytes(bytes(8192))
        self.assertIn("belongs to another cluster",
                      self.record(1, PGUSER="visitor", PGDATA=str(other)))

    def test_without_a_wal_segment(self):
        self.insert()
        self.cluster.sql("SELECT pg_switch_wal(); CHECKPOINT;"
                         "SELECT pg_switch_wal(); CHECKPOINT")
        self.insert()
        self.assertRegex(self.record(), "WAL segment 0000000100000000000000.. "
                         "is gone, so the traces begin at 0/")
        self.assertEqual(self.replay("reorder")["changes"], 1)

    def test_without_the_servers_pg_waldump(self):
        programs = self.folder.parent / "bin"
        programs.mkdir()
        (programs / "psql").symlink_to(Path(PROGRAMS, "psql"))
        self.assertIn("pg_waldump is not on PATH",
                      self.record(PATH=str(programs)))
        self.assertEqual(self.made(), ["buffers"])
        shutil.rmtree(self.folder)
        (programs / "pg_waldump").write_text(
            "#!/bin/sh\necho 'pg_waldump (PostgreSQL) 13.15'\n")
        (programs / "pg_waldump").chmod(0o755)
        self.assertIn("needs its own pg_waldump",
                      self.record(PATH=str(programs)))

    def test_bad_requests_lose_nothing(self):
        for arguments in (["--since", "12"], ["--seconds", "0"],
                          ["--since", "0/0", "--seconds", "1"]):
            self.finish(self.launch(*arguments), 2)
        self.assertIn("does not exist", self.record(1, PGDATABASE="absent"))
        self.assertFalse(self.folder.exists())
        self.assertIn("is ahead of the server",
                      self.finish(self.launch("--since", "FF/0"), 1))
        (self.folder / "inval.trace").write_text("mine")
        self.assertIn("exists already", self.record(1))
        self.assertEqual((self.folder / "inval.trace").read_text(), "mine")


if __name__ == "__main__":
    unittest.main()
