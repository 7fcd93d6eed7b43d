"""What the server is asked, each time in a read-only transaction."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass

from . import Unavailable, output_of

MAJORS = range(14, 19)


@dataclass(frozen=True)
class Facts:
    major: int
    database: int
    buffers: int
    block_bytes: int
    segment_bytes: int
    decoding_limit: int  # logical_decoding_work_mem, in bytes
    logical_slots: int  # in this database
    wal_level: str
    data_directory: str | None  # hidden from a role that may not read it


def ask(query: str) -> Iterator[str]:
    return output_of(
        "psql", "--no-psqlrc", "--no-password", "--quiet", "--no-align",
        "--tuples-only", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse",
        "--command=BEGIN READ ONLY; SET LOCAL search_path = pg_catalog",
        f"--command={query}", "--command=ROLLBACK")


def answer(query: str) -> str:
    return "".join(ask(query)).strip()


def facts() -> Facts:
    major = int(answer("SHOW server_version_num")) // 10000
    if major not in MAJORS:
        raise Unavailable(f"the server is PostgreSQL {major}, and only "
                          f"{MAJORS[0]} to {MAJORS[-1]} are understood")
    return Facts(major, **json.loads(answer("""
        WITH s AS (SELECT json_object_agg(name, setting) AS s FROM pg_settings)
        SELECT json_build_object(
            'database', d.oid::bigint,
            'buffers', (s->>'shared_buffers')::bigint,
            'block_bytes', (s->>'block_size')::bigint,
            'segment_bytes', (s->>'wal_segment_size')::bigint,
            'decoding_limit', (s->>'logical_decoding_work_mem')::bigint * 1024,
            'logical_slots', (SELECT count(*) FROM pg_replication_slots
                              WHERE datoid = d.oid),
            'wal_level', s->>'wal_level',
            'data_directory', s->>'data_directory')
        FROM s, pg_database d WHERE datname = current_database()""")))


def system_identifier() -> int:
    signed = answer("SELECT system_identifier FROM pg_control_system()")
    return int(signed) % 2**64


def wal_position(function: str = "pg_current_wal_lsn") -> int:
    """By default, how far the WAL can be read from its files."""
    return int(answer(f"""
        SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()
                    ELSE {function}() END - '0/0'"""))


def timeline() -> int:
    return int(answer("""
        SELECT CASE WHEN pg_is_in_recovery()
                    THEN to_hex(greatest(timeline_id,
                                         min_recovery_end_timeline))
                    ELSE left(pg_walfile_name(pg_current_wal_lsn()), 8) END
        FROM pg_control_checkpoint(), pg_control_recovery()"""), 16)


def relations() -> dict[tuple[int, int], int]:
    """The OID of each table in this database, by tablespace and file."""
    rows = (map(int, line.split("|")) for line in ask("""
        SELECT coalesce(nullif(reltablespace, 0), dattablespace), file, c.oid
        FROM pg_class c, pg_relation_filenode(c.oid) file, pg_database
        WHERE datname = current_database() AND file IS NOT NULL
            AND relkind IN ('r', 't', 'm') AND relpersistence = 'p'"""))
    return {(tablespace, file): oid for tablespace, file, oid in rows}


def buffers() -> Iterator[str]:
    """The fields of a `buffer` event, for each buffer that holds a page."""
    schema = answer("SELECT extnamespace::regnamespace FROM pg_extension "
                    "WHERE extname = 'pg_buffercache'")
    if not schema:
        raise Unavailable("this database lacks pg_buffercache; a superuser "
                          "can run CREATE EXTENSION pg_buffercache")
    if answer("""
            SELECT has_table_privilege(c.oid, 'SELECT')
            FROM pg_class c JOIN pg_extension ON relnamespace = extnamespace
            WHERE relname = extname AND extname = 'pg_buffercache'""") != "t":
        raise Unavailable("reading pg_buffercache needs the privileges of "
                          "pg_monitor")
    return ask(f"""
        COPY (SELECT bufferid - 1, reltablespace, reldatabase, relfilenode,
                     relforknumber, relblocknumber
              FROM {schema}.pg_buffercache WHERE relfilenode IS NOT NULL)
        TO STDOUT (DELIMITER ' ')""")
