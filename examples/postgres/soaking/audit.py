"""Checks of servers at rest. Each gives the faults that it finds."""

import re
from collections.abc import Iterator
from pathlib import Path

from cluster import Cluster

FORKS = ("", "_fsm", "_vm", "_init")
DEFAULT_TABLESPACE = 1663
GLOBAL_TABLESPACE = 1664
ALARM = re.compile(
    r'.*(?:invalcore: site ".*" missed|PANIC|TRAP|terminated by signal (?!9\b)'
    r"|could not (?:open|read|write|fsync) (?:file|block)|beyond EOF"
    r"|invalid page).*")


def alarms(cluster: Cluster) -> list[str]:
    """What a cross-check, or the server itself, has logged."""
    return ALARM.findall(cluster.log())


def _folder(cluster: Cluster, tablespace: int, database: int) -> Path:
    if tablespace == GLOBAL_TABLESPACE:
        return cluster.data / "global"
    if tablespace == DEFAULT_TABLESPACE:
        return cluster.data / "base" / str(database)
    [top] = (cluster.data / "pg_tblspc" / str(tablespace)).iterdir()
    return top / str(database)


def orphaned_buffers(cluster: Cluster) -> Iterator[str]:
    """Pages that outlived their file, or its end. No table has two files."""
    for row in cluster.sql("""
            SELECT reltablespace, reldatabase, relfilenode, relforknumber,
                   max(relblocknumber) * current_setting('block_size')::int
            FROM pg_buffercache WHERE relfilenode IS NOT NULL
            GROUP BY 1, 2, 3, 4""").splitlines():
        tablespace, database, number, fork, offset = map(int, row.split("|"))
        file = (_folder(cluster, tablespace, database)
                / f"{number}{FORKS[fork]}")
        if not file.exists() or offset >= file.stat().st_size:
            yield (f"a buffer holds a page that "
                   f"{file.relative_to(cluster.data)} does not have")


def differing_tables(source: Cluster, copy: Cluster,
                     pattern: str) -> Iterator[str]:
    """Compare the logged tables whose names are LIKE `pattern`."""
    digests = f"""
        SELECT format('SELECT %L, count(*), sum(hashtext(to_jsonb(t)::text))'
                      ' FROM %1$I t', relname)
        FROM pg_class WHERE relkind = 'r' AND relpersistence = 'p'
        AND relnamespace = 'public'::regnamespace AND relname LIKE '{pattern}'
        \\gexec"""
    wanted, found = (set(each.sql(digests).splitlines())
                     for each in (source, copy))
    for table in sorted({line.partition("|")[0] for line in wanted ^ found}):
        yield f"the rows of {table} differ from the primary's"
