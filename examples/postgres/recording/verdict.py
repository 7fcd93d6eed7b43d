"""Which of vendor's sites would pay, as far as a recording can tell."""

from __future__ import annotations

import shlex
import textwrap
from pathlib import Path

from .traces import Recording

# What a stock server spent on one item of each scan, in the `drop` and
# `decode` scenarios of `workloads`.
SECONDS_PER_BUFFER = 7e-9
SECONDS_PER_MAP_ENTRY = 4e-8
WORTHWHILE_SHARE = 0.01  # of one core
MANY_TRANSACTIONS = 1000
FIRST_MAJOR_WITH_HEAP = 17
UNSEEN_SITES = ("plans, subtransactions, subscriber, flush, local-buffers, "
                "distribution, dependencies, savepoints, roles, channels, "
                "types, catalog-lists, callbacks")
NO_GAIN = "nothing to gain"
WIDTH = 79


def by_cost(recording: Recording, cost: float, condition: str = "") -> str:
    share = cost / max(recording.seconds, 1)
    if share < WORTHWHILE_SHARE:
        return NO_GAIN
    return (f"would pay{condition}: its scans take roughly {cost:,.2f} s, "
            f"{share:.0%} of one core")


def if_decoded(recording: Recording) -> str:
    return ("" if recording.facts.logical_slots
            else " if you decoded this database")


def buffers(recording: Recording) -> str:
    return by_cost(recording, recording.tally.pool_scans
                   * recording.facts.buffers * SECONDS_PER_BUFFER)


def relfilenumber(recording: Recording) -> str:
    if recording.facts.wal_level == "minimal":
        return "cannot judge: wal_level = minimal logs no invalidations"
    tally, tables = recording.tally, len(recording.relations)
    seen = by_cost(recording, tally.entries_scanned * SECONDS_PER_MAP_ENTRY,
                   if_decoded(recording))
    if seen != NO_GAIN:
        return seen
    # A decoder outlives a recording, and its map goes on growing.
    return by_cost(recording,
                   tally.invalidations * tables * SECONDS_PER_MAP_ENTRY,
                   f" for a decoder that had met all {tables:,} tables")


def eviction(recording: Recording) -> str:
    facts, tally = recording.facts, recording.tally
    if facts.major >= FIRST_MAJOR_WITH_HEAP:
        return f"{NO_GAIN}: PostgreSQL {facts.major} has a heap already"
    if tally.most_open < MANY_TRANSACTIONS:
        return NO_GAIN
    if tally.most_bytes < facts.decoding_limit:
        return (f"cannot judge: their {tally.most_bytes / 2**20:,.1f} MB of "
                "WAL pays only if it outgrows logical_decoding_work_mem")
    return (f"would pay{if_decoded(recording)}: they outgrow "
            "logical_decoding_work_mem")


def observations(recording: Recording) -> list[tuple[str, str]]:
    facts, tally = recording.facts, recording.tally
    megabytes = facts.buffers * facts.block_bytes // 2**20
    rows = [
        ("Drops", f"{tally.pool_scans:,} commits that drop or truncate; a "
         f"pool of {facts.buffers:,} buffers ({megabytes:,} MB)"),
        ("Invalidations", f"{tally.invalidations:,} of relations; "
         f"{len(tally.tables):,} tables written"),
        ("Transactions", f"at most {tally.most_open:,} open, counting "
         "subtransactions")]
    if tally.changes_elsewhere:
        rows.append(("Left out", f"{tally.changes_elsewhere:,} row changes in "
                     "other databases; PGDATABASE chooses one"))
    return rows


def section(title: str, rows: list[tuple[str, str]]) -> str:
    return "\n".join([title, *(
        textwrap.fill(text, WIDTH, initial_indent=f"  {label:15}",
                      subsequent_indent=" " * 17, break_on_hyphens=False)
        for label, text in rows)])


def judgement(recording: Recording) -> list[str]:
    if not recording.saw_wal:
        return ["No site can be judged without the WAL."]
    sites = [(site.__name__, site(recording))
             for site in (buffers, relfilenumber, eviction)]
    return [section(f"In {recording.seconds:,.0f} s of PostgreSQL "
                    f"{recording.facts.major}:", observations(recording)),
            section("Sites:", [*sites, ("cannot judge", UNSEEN_SITES)])]


def render(recording: Recording, written: list[Path]) -> str:
    files = [f"Wrote {path}" for path in written]
    if recording.saw_wal and not recording.tally.changes:
        files.append("No row changed in this database, so there is no "
                     "reorder trace.")
    if written:
        files += ["To time them:", "  " + shlex.join([
            "bench/run", f"--limit={recording.facts.decoding_limit}",
            *(f"--trace={path.absolute()}" for path in written),
            f"replay/({'|'.join(path.stem for path in written)})$"])]
    return "\n\n".join(filter(None, ["\n".join(files),
                                     *judgement(recording)]))
