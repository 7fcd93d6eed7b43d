"""The WAL records that matter, read from pg_waldump's text."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Union

from . import Unavailable, output_of, server

DEFAULT_TABLESPACE = 1663
GLOBAL_TABLESPACE = 1664
TRUNCATES_MAIN_FORK = 1  # among a truncation's flags

# These match only what all of 14 to 18 print alike.
RECORD = re.compile(r"rmgr: (Heap2?|Transaction|Storage) +len \(rec/tot\): *"
                    r"(\d+)/ *\d+, tx: *(\d+), .*?desc: (\w+)\S* (.*)")
BLOCK = re.compile(r"blkref #\d+: rel (\d+)/(\d+)/(\d+)")
FILE = re.compile(r"(?:global|base/(\d+)|pg_tblspc/(\d+)/[^/ ]+/(\d+))/(\d+)")
ENDING = re.compile(r"(?:(\d+): )?(\d+-\d+-\d+ [\d:]+\.\d{6})")
TRUNCATION = re.compile(r"to (\d+) blocks flags (\d+)")
MESSAGE = re.compile(r"(relcache|catcache) (\d+)")

ROW_CHANGES = {"INSERT", "MULTI_INSERT", "UPDATE", "HOT_UPDATE", "DELETE"}
ENDINGS = {"COMMIT", "ABORT", "COMMIT_PREPARED", "ABORT_PREPARED"}


class File(NamedTuple):
    tablespace: int
    database: int
    number: int


class Change(NamedTuple):
    xid: int
    file: File
    size: int  # without any full-page image
    inserts: bool


class Ending(NamedTuple):
    xids: list[int]  # the subtransactions, then their parent
    committed: bool
    time: str  # in UTC
    dropped: list[File]
    messages: list[tuple[str, int]]


class Truncation(NamedTuple):
    file: File
    blocks: int


Record = Union[Change, Ending, Truncation]


def parse_lsn(text: str) -> int:
    halves = re.fullmatch(r"([0-9A-F]{1,8})/([0-9A-F]{1,8})",
                          text.strip().upper())
    if not halves:
        raise ValueError(f"'{text}' is not an LSN, such as 16/B374D848")
    return int(halves[1], 16) << 32 | int(halves[2], 16)


def format_lsn(lsn: int) -> str:
    return f"{lsn >> 32:X}/{lsn % 2**32:X}"


def files_in(text: str) -> list[File]:
    return [File(int(tablespace), int(database), int(number)) if tablespace
            else File(DEFAULT_TABLESPACE, int(base), int(number)) if base
            else File(GLOBAL_TABLESPACE, 0, int(number))
            for base, tablespace, database, number in FILE.findall(text)]


def parse_ending(xid: int, action: str, details: str) -> Ending | None:
    opening = ENDING.match(details)
    if not opening:
        return None
    lists = dict(field.partition(":")[::2] for field in details.split("; "))
    return Ending(
        [*map(int, lists.get("subxacts", "").split()), int(opening[1] or xid)],
        action.startswith("COMMIT"), opening[2],
        files_in(lists.get("rels", "")),
        [(kind, int(value))
         for kind, value in MESSAGE.findall(lists.get("inval msgs", ""))])


def parse(line: str) -> Record | None:
    record = RECORD.match(line)
    if not record:
        return None
    manager, size, xid, action, details = record.groups()
    if manager == "Transaction":
        return (parse_ending(int(xid), action, details) if action in ENDINGS
                else None)
    if manager == "Storage":
        cut = TRUNCATION.search(details)
        if cut and int(cut[2]) & TRUNCATES_MAIN_FORK:
            return Truncation(files_in(details)[0], int(cut[1]))
    elif action in ROW_CHANGES and (block := BLOCK.search(details)):
        return Change(int(xid), File(*map(int, block.groups())), int(size),
                      action.endswith("INSERT"))
    return None


def check_version(major: int) -> None:
    banner = "".join(output_of("pg_waldump", "--version")).strip()
    if not re.search(rf"\) {major}(?!\d)", banner):
        raise Unavailable(f"PostgreSQL {major} needs its own pg_waldump, but "
                          f"the first on PATH is {banner}")


def data_directory(facts: server.Facts) -> Path:
    folder = facts.data_directory or os.environ.get("PGDATA")
    if not folder:
        raise Unavailable("finding it needs PGDATA, or the privileges of "
                          "pg_read_all_settings")
    try:
        with open(Path(folder, "global", "pg_control"), "rb") as control:
            identifier = int.from_bytes(control.read(8), sys.byteorder)
    except OSError as error:
        raise Unavailable(
            f"{error.filename}: {error.strerror}; run this on the server's "
            "machine, as a user who may read its data directory") from error
    if identifier != server.system_identifier():
        raise Unavailable(f"{folder} belongs to another cluster than the one "
                          "that psql reaches")
    return Path(folder)


class Reader:
    """The server's WAL on its present timeline."""

    def __init__(self, facts: server.Facts) -> None:
        check_version(facts.major)
        self._folder = data_directory(facts) / "pg_wal"
        self._segment_bytes = facts.segment_bytes
        self._timeline = server.timeline()

    def _segment_name(self, lsn: int) -> str:
        return (f"{self._timeline:08X}{lsn >> 32:08X}"
                f"{lsn % 2**32 // self._segment_bytes:08X}")

    def remaining(self, start: int, end: int) -> tuple[int, str | None]:
        """Where the unbroken WAL up to `end` begins, and the gap before it."""
        while end > start:
            name = self._segment_name(end - 1)
            if not (self._folder / name).exists():
                return end, name
            end = (end - 1) // self._segment_bytes * self._segment_bytes
        return start, None

    def records(self, start: int, end: int) -> Iterator[Record]:
        if start < end:
            yield from filter(None, map(parse, output_of(
                "pg_waldump", f"--path={self._folder}",
                f"--timeline={self._timeline}", f"--start={format_lsn(start)}",
                f"--end={format_lsn(end)}")))
