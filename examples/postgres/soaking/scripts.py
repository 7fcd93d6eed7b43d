"""What the soak's clients run. Each script knows what it must print.

A script locks at most one shared table, and `versions` before its view, so
none can deadlock. Each starts by clearing up after itself, since a crash may
have cut it short.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from scenarios import TEMP_TABLE

LEDGERS = [f"ledger{n}" for n in range(3)]

# On the primary and on the subscriber.
LEDGER_SCHEMA = "".join(f"CREATE TABLE {name} (id int, note text);"
                        for name in LEDGERS)

# A plan holds the view's and the function's numbers as constants, so it
# disagrees with the table once it has missed an invalidation.
PRIMARY_SCHEMA = f"""
    CREATE TABLESPACE elsewhere LOCATION '';
    CREATE TABLE versions AS SELECT 0 AS of_view, 0 AS of_function;
    CREATE VIEW version_view AS SELECT 0 AS n;
    CREATE FUNCTION version_function() RETURNS int IMMUTABLE RETURN 0;
    CREATE FUNCTION plans_are_fresh() RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
        RETURN (SELECT n = of_view FROM version_view, versions)
           AND (SELECT version_function() = of_function FROM versions);
    END $$;
    CREATE PUBLICATION ledgers FOR TABLE {", ".join(LEDGERS)};"""

PREPARE = """
    BEGIN; LOCK versions IN ACCESS SHARE MODE;
    PREPARE by_view AS SELECT n = of_view FROM version_view, versions;
    PREPARE by_function AS
        SELECT version_function() = of_function FROM versions;
    COMMIT;"""


class Script(NamedTuple):
    text: str
    prints: Sequence[object] = ()  # A line each.


# Given the dice and a name for the client's own table.
Writer = Callable[[Random, str], Script]


def _rows(dice: Random) -> int:
    """From one page to more than temp_buffers holds."""
    return dice.choice((2, 50, 500, 2500))


def _fill(table: str, rows: int) -> str:
    return (f"INSERT INTO {table} SELECT n, lpad(n::text, 400)"
            f" FROM generate_series(1, {rows}) n;")


def _count(table: str) -> str:
    return f"SELECT count(*) FROM {table};"


def _create(table: str, rows: int, kind: str = "") -> str:
    return (f"DROP TABLE IF EXISTS {table};"
            f"CREATE {kind} TABLE {table} (id int PRIMARY KEY, note text);"
            + _fill(table, rows))


def _any_table(dice: Random, own: str, rows: int) -> str:
    return _create(own, rows, dice.choice(("", "", "UNLOGGED", "TEMP")))


def truncate(dice: Random, own: str) -> Script:
    """A table that its transaction made keeps its file; another does not."""
    work = _any_table(dice, own, _rows(dice)) + f"TRUNCATE {own};"
    return Script(dice.choice((work, f"BEGIN; {work} COMMIT;"))
                  + _fill(own, 60) + _count(own), [60])


def vacuum(dice: Random, own: str) -> Script:
    rows = _rows(dice)
    kept = dice.randrange(rows)
    return Script(_any_table(dice, own, rows)
                  + f"DELETE FROM {own} WHERE id > {kept}; VACUUM {own};"
                  f"INSERT INTO {own} SELECT -id, note FROM {own};"
                  + _count(own), [2 * kept])


def abort(dice: Random, own: str) -> Script:
    rows = _rows(dice)
    return Script(f"BEGIN; {_any_table(dice, own, rows)} SAVEPOINT filled;"
                  f"TRUNCATE {own}; {_fill(own, 9)} ROLLBACK TO filled;"
                  f"{_count(own)} ROLLBACK;", [rows])


def move(dice: Random, own: str) -> Script:
    rows = _rows(dice)
    return Script(_any_table(dice, own, rows)
                  + f"ALTER TABLE {own} SET TABLESPACE elsewhere;"
                  + _count(own), [rows])


def restart_identity(_dice: Random, own: str) -> Script:
    insert = f"INSERT INTO {own} DEFAULT VALUES RETURNING id;"
    return Script(f"DROP TABLE IF EXISTS {own};"
                  f"CREATE UNLOGGED TABLE {own} (id serial); {insert}"
                  f"TRUNCATE {own} RESTART IDENTITY; {insert}", [1, 1])


def delete_on_commit(dice: Random, own: str) -> Script:
    rows = _rows(dice)
    table = f"{own}_rows"
    return Script(f"CREATE TEMP TABLE IF NOT EXISTS {table} (id int PRIMARY"
                  " KEY, note text) ON COMMIT DELETE ROWS;"
                  f"BEGIN; {_fill(table, rows)} {_count(table)} COMMIT;"
                  + _count(table), [rows, 0])


def many_tables(dice: Random, own: str) -> Script:
    """Enough, at times, to overflow the server's short lists and ours."""
    tables = [f"{own}_{n}" for n in range(dice.choice((2, 8, 20)))]
    return Script(f"""
        BEGIN; {"".join(_create(table, 30) for table in tables)}
        DO $$ BEGIN FOR n IN 1..6 LOOP BEGIN
            TRUNCATE {tables[0]}; CREATE TABLE {own}_undone ();
            RAISE division_by_zero;
        EXCEPTION WHEN division_by_zero THEN NULL; END; END LOOP; END $$;
        COMMIT; {_count(tables[0])} DROP TABLE {", ".join(tables)};""", [30])


def map_files(_dice: Random, own: str) -> Script:
    look_up = f"SELECT pg_filenode_relation(0, :file) = '{own}'::regclass;"
    return Script(f"{_create(own, 1)} SELECT pg_relation_filenode('{own}')"
                  f" AS file \\gset\n{look_up} TRUNCATE {own};"
                  "SELECT pg_filenode_relation(0, :file) IS NULL;", "tt")


def redefine(dice: Random, _own: str) -> Script:
    column, definition = dice.choice((
        ("of_view", "VIEW version_view AS SELECT :version AS n"),
        ("of_function", "FUNCTION version_function() RETURNS int IMMUTABLE"
                        " RETURN :version")))
    return Script(f"BEGIN; LOCK versions; UPDATE versions SET {column} ="
                  f" {column} + 1 RETURNING {column} AS version \\gset\n"
                  f"CREATE OR REPLACE {definition}; COMMIT;")


def use_plans(_dice: Random, _own: str) -> Script:
    return Script("BEGIN; LOCK versions IN ACCESS SHARE MODE; EXECUTE by_view;"
                  "EXECUTE by_function; SELECT plans_are_fresh(); COMMIT;",
                  "ttt")


def publish(dice: Random, _own: str) -> Script:
    ledger = dice.choice(LEDGERS)
    return Script(dice.choice((
        _fill(ledger, _rows(dice)),
        f"BEGIN; TRUNCATE {ledger}; {_fill(ledger, 20)} COMMIT;",
        f"VACUUM FULL {ledger}; {_fill(ledger, 20)}",
        f"DO $$ BEGIN FOR n IN 1..200 LOOP BEGIN INSERT INTO {ledger}"
        " VALUES (n, lpad('', 400)); EXCEPTION WHEN unique_violation"
        " THEN NULL; END; END LOOP; END $$;")))


def read_ledger(dice: Random, _own: str) -> Script:
    return Script(f"SELECT count(*) FROM {dice.choice(LEDGERS)}"
                  " WHERE length(note) IS DISTINCT FROM 400;"
                  "DO $$ BEGIN PERFORM pg_sleep(0.05); END $$;", [0])


def replace_column(dice: Random, _own: str) -> Script:
    """An apply worker that missed this would write to the dropped column."""
    ledger = dice.choice(LEDGERS)
    return Script(f"""{TEMP_TABLE} DO $$ BEGIN
        -- A table may have had only so many columns.
        IF relnatts < 200 FROM pg_class WHERE relname = '{ledger}' THEN
            ALTER TABLE {ledger} RENAME note TO former;
            ALTER TABLE {ledger} ADD note text;
            UPDATE {ledger} SET note = former;
            ALTER TABLE {ledger} DROP former;
        END IF; END $$;""")


ON_PRIMARY: Sequence[Writer] = (
    truncate, vacuum, abort, move, restart_identity, delete_on_commit,
    many_tables, map_files, redefine, use_plans, use_plans, publish, publish)
ON_STANDBY: Sequence[Writer] = (read_ledger,)
ON_SUBSCRIBER: Sequence[Writer] = (read_ledger, read_ledger, replace_column)
