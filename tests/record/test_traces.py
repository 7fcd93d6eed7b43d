"""From pg_waldump's lines to traces and a verdict, without a server."""

import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from recording import verdict, wal
from recording.server import Facts
from recording.traces import Recording

FACTS = Facts(major=16, database=5, buffers=2**20, block_bytes=8192,
              segment_bytes=2**24, decoding_limit=65536, logical_slots=1,
              wal_level="logical", data_directory=None)


def line(manager, xid, description):
    return (f"rmgr: {manager:11} len (rec/tot):     70/  8262, tx: {xid:10}, "
            f"lsn: 0/01000028, prev 0/00000000, desc: {description}\n")


def change(xid, file, action="INSERT", database=5):
    return line("Heap", xid, f"{action} off: 1, flags: 0x08, blkref #0: rel "
                f"1663/{database}/{file} blk 0 FPW")


def ending(xid, lists="", action="COMMIT", second=0):
    return line("Transaction", xid,
                f"{action} 2026-01-01 00:00:{second:02}.000001 UTC{lists}")


def recorded(lines, tables=0, **facts):
    """Each trace's events, and the verdict."""
    with (tempfile.TemporaryDirectory() as folder,
          Recording(replace(FACTS, **facts), Path(folder)) as recording):
        recording.relations = {(1, file): file for file in range(tables)}
        recording.take_pool([], before=True)
        recording.read(filter(None, map(wal.parse, lines)))
        written = recording.save()
        traces = {path.stem: [event for event in path.read_text().splitlines()
                              if not event.startswith("#")]
                  for path in written}
    return traces, " ".join(verdict.render(recording, written).split())


class Traces(unittest.TestCase):
    def test_lookups_follow_commit_order_and_aborts_make_none(self):
        traces, _ = recorded([
            change(1, 20000), change(2, 20001, "INSERT+INIT"),
            change(3, 20002, "DELETE"), change(4, 20001, "HOT_UPDATE"),
            change(2, 20001, "LOCK"), ending(3, action="ABORT"),
            ending(2, "; subxacts: 4; inval msgs: catcache 7 snapshot 2608 "
                   "relcache 20001; sync"),
            ending(0, action="COMMIT_PREPARED 1:")])
        self.assertEqual(traces["reorder"], [
            "change 1 70", "change 2 70", "change 3 70", "change 4 70",
            "end 3", "end 4", "end 2", "end 1"])
        self.assertEqual(traces["inval"], [
            *["lookup 1663 20001 20001"] * 2, "catcache 7 0", "relcache 20001",
            "commit", "lookup 1663 20000 20000", "commit"])

    def test_only_this_databases_messages_count(self):
        traces, _ = recorded([
            change(1, 1259, database=6), ending(1, "; inval msgs: relcache 8"),
            change(2, 1259), ending(2, "; inval msgs: relcache 9")])
        self.assertEqual(traces["inval"], ["relcache 9", "commit"])
        self.assertNotIn("reorder", traces)

    def test_drops_in_every_kind_of_tablespace(self):
        traces, _ = recorded([
            ending(1, "; rels: base/6/7 global/8 pg_tblspc/9/PG_16_2023/5/10; "
                   "dropped stats: 2/5/11", "ABORT"),
            line("Storage", 0, "CREATE base/5/12"),
            line("Storage", 0, "TRUNCATE base/5/12 to 0 blocks flags 2"),
            line("Storage", 0, "TRUNCATE base/5/12 to 3 blocks flags 7")])
        self.assertEqual(traces["buffers"], [
            "pool 1048576", "drop 1663 6 7", "drop 1664 0 8", "drop 9 5 10",
            "commit", "truncate 1663 5 12 0 3", "commit"])


class Verdicts(unittest.TestCase):
    def test_drops_pay_if_they_are_frequent_in_a_large_pool(self):
        drops = [ending(n, "; rels: base/5/7", second=n) for n in range(51)]
        self.assertIn("buffers nothing to gain", recorded(drops)[1])
        self.assertIn("buffers would pay: its scans take roughly 3.74 s, 7% ",
                      recorded(drops, buffers=10 * 2**20)[1])

    def test_invalidations_pay_behind_many_tables(self):
        ddl = [change(2, 1259),
               ending(2, "; inval msgs:" + " relcache 9" * 500)]
        tables = [*(change(1, 20000 + n) for n in range(2000)), ending(1)]
        self.assertIn("relfilenumber nothing to gain",
                      recorded(ddl + tables)[1])
        self.assertIn("relfilenumber would pay:", recorded(tables + ddl)[1])
        self.assertIn("relfilenumber would pay if you decoded",
                      recorded(tables + ddl, logical_slots=0)[1])
        self.assertIn("would pay for a decoder that had met all 2,000 tables",
                      recorded(ddl, tables=2000)[1])
        self.assertIn("relfilenumber cannot judge",
                      recorded(tables, wal_level="minimal")[1])

    def test_eviction_pays_before_17_if_many_outgrow_the_limit(self):
        many = [change(xid, 20000) for xid in range(1000)]
        self.assertIn("eviction would pay", recorded(many)[1])
        self.assertIn("eviction nothing to gain", recorded(many[1:])[1])
        self.assertIn("eviction nothing to gain", recorded(many, major=17)[1])
        self.assertIn("eviction cannot judge",
                      recorded(many, decoding_limit=2**20)[1])


if __name__ == "__main__":
    unittest.main()
