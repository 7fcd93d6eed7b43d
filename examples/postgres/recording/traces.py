"""From WAL records and a snapshot of the pool to the three traces."""

from __future__ import annotations

import contextlib
import itertools
import shutil
import tempfile
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from .server import Facts
from .wal import Change, Ending, File, Record, Truncation

KINDS = ("reorder", "inval", "buffers")
FIRST_USER_OID = 16384

OBSERVED = {
    "reorder": "one database's row changes, in WAL order, and the commit and "
    "abort records of their transactions.",
    "inval": "the files that one database's committed transactions changed, "
    "and the relcache and catcache messages of their commit records, in "
    "commit order.",
    "buffers": "pg_buffercache, once, {when}; in all databases, the files "
    "that commit and abort records drop, and truncations of main forks."}
DERIVED = {
    "reorder": "BYTES is the WAL record's length without page images, which "
    "is less than a decoder holds. Inserts into catalogs are left out, as a "
    "decoder skips them. Its limit here is --limit {limit}.",
    "inval": "a lookup for each change that a decoder would queue. RELID is "
    "from pg_class, or the file's own number if the file has gone. Messages "
    "follow their transaction's lookups, once; a decoder also runs them in "
    "place. HASHVALUE is 0, as pg_waldump does not print it, and CACHEID is "
    "in this major's numbering.",
    "buffers": "BUFID is bufferid - 1, and each truncation has a commit of "
    "its own. Pages read at any other time are not recorded."}


def path_of(folder: Path, kind: str) -> Path:
    return folder / f"{kind}.trace"


@dataclass
class Transaction:
    size: int = 0
    # A bulk load is one long run, so memory does not follow its rows.
    runs: list[tuple[File, int]] = field(default_factory=list)

    def add(self, change: Change) -> None:
        continues = self.runs and self.runs[-1][0] == change.file
        earlier = self.runs.pop()[1] if continues else 0
        self.runs.append((change.file, earlier + 1))
        self.size += change.size


@dataclass
class Tally:
    """What the verdict rests on."""

    changes: int = 0
    changes_elsewhere: int = 0
    pool_scans: int = 0
    invalidations: int = 0
    tables: set[int] = field(default_factory=set)
    entries_scanned: int = 0  # by a decoder's map, for those invalidations
    most_open: int = 0
    most_bytes: int = 0


class Recording(contextlib.ExitStack):
    """Events wait in nameless files, so an interruption leaves no trace."""

    def __init__(self, facts: Facts, folder: Path) -> None:
        super().__init__()
        self.facts = facts
        self.tally = Tally()
        self.relations: dict[tuple[int, int], int] = {}
        self.saw_wal = False
        self.watched = 0.0
        self._folder = folder
        self._events = {
            kind: self.enter_context(tempfile.TemporaryFile("w+", dir=folder))
            for kind in KINDS}
        self._pool_taken = ""
        self._open: dict[int, Transaction] = {}
        self._open_bytes = 0
        self._cached: set[int] = set()
        self._first_time = self._last_time = ""

    @property
    def seconds(self) -> float:
        """The time watched, or that between the first and last commits."""
        if self.watched or not self._first_time:
            return self.watched
        return (datetime.fromisoformat(self._last_time)
                - datetime.fromisoformat(self._first_time)).total_seconds()

    def take_pool(self, buffers: Iterable[str], before: bool) -> None:
        self._write("buffers", "pool", self.facts.buffers)
        self._events["buffers"].writelines(f"buffer {row}" for row in buffers)
        self._pool_taken = ("at the start" if before else "at the end, when "
                            "the dropped pages had already gone")

    def read(self, records: Iterable[Record]) -> None:
        for record in records:
            self.saw_wal = True
            if isinstance(record, Change):
                self._change(record)
            elif isinstance(record, Ending):
                self._end(record)
            else:
                self._truncate(record)
        self.saw_wal = True

    def save(self) -> list[Path]:
        """Write each trace that has events."""
        written = []
        for kind, events in self._events.items():
            if self._pool_taken if kind == "buffers" else events.tell():
                written.append(path_of(self._folder, kind))
                with written[-1].open("x") as trace:
                    trace.write(self._heading(kind))
                    events.seek(0)
                    shutil.copyfileobj(events, trace)
        return written

    def _heading(self, kind: str) -> str:
        paragraphs = [
            f"PostgreSQL {self.facts.major}, wal_level = "
            f"{self.facts.wal_level}: " + (f"{self.seconds:.0f} s of WAL."
                                           if self.saw_wal
                                           else "its WAL could not be read."),
            "Observed: " + OBSERVED[kind].format(when=self._pool_taken),
            "Derived: " + DERIVED[kind].format(
                limit=self.facts.decoding_limit)]
        return "".join(f"# {line}\n" for paragraph in paragraphs
                       for line in textwrap.wrap(paragraph, 77))

    def _write(self, kind: str, *words: object) -> None:
        self._events[kind].write(" ".join(map(str, words)) + "\n")

    def _relation(self, file: File) -> int:
        # A relation's first file has the relation's number.
        return self.relations.get((file.tablespace, file.number), file.number)

    def _change(self, change: Change) -> None:
        tally = self.tally
        if change.file.database != self.facts.database:
            tally.changes_elsewhere += change.file.database != 0
            return
        # Even with nothing to queue, this places the transaction here.
        transaction = self._open.setdefault(change.xid, Transaction())
        if not change.inserts or self._relation(change.file) >= FIRST_USER_OID:
            transaction.add(change)
            self._open_bytes += change.size
            self._write("reorder", "change", change.xid, change.size)
            tally.changes += 1
        tally.most_open = max(tally.most_open, len(self._open))
        tally.most_bytes = max(tally.most_bytes, self._open_bytes)

    def _end(self, ending: Ending) -> None:
        self._first_time = self._first_time or ending.time
        self._last_time = ending.time
        ended = {xid: self._open.pop(xid)
                 for xid in ending.xids if xid in self._open}
        for xid, transaction in ended.items():
            self._open_bytes -= transaction.size
            if transaction.runs:
                self._write("reorder", "end", xid)
        if ending.committed and ended and (
                ending.messages or any(t.runs for t in ended.values())):
            for transaction in ended.values():
                self._look_up(transaction)
            self._invalidate(ending)
        if ending.dropped:
            for file in ending.dropped:
                self._write("buffers", "drop", *file)
            self._scan_pool()

    def _look_up(self, transaction: Transaction) -> None:
        for file, changes in transaction.runs:
            relation = self._relation(file)
            self._events["inval"].writelines(itertools.repeat(
                f"lookup {file.tablespace} {file.number} {relation}\n",
                changes))
            self._cached.add(relation)
            if relation >= FIRST_USER_OID:
                self.tally.tables.add(relation)

    def _invalidate(self, ending: Ending) -> None:
        for kind, value in ending.messages:
            if kind == "catcache":
                self._write("inval", kind, value, 0)
                continue
            self._write("inval", kind, value)
            self.tally.invalidations += 1
            self.tally.entries_scanned += len(self._cached)
            self._cached.discard(value)
            if value == 0:
                self._cached.clear()
        self._write("inval", "commit")

    def _truncate(self, truncation: Truncation) -> None:
        self._write("buffers", "truncate", *truncation.file, 0,
                    truncation.blocks)
        self._scan_pool()

    def _scan_pool(self) -> None:
        self._write("buffers", "commit")
        self.tally.pool_scans += 1
