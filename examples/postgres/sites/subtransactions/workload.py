"""Exception blocks in a backend that has a large relcache."""

import contextlib

from cluster import Cluster
from scenarios import (TEMP_TABLE, Sample, Scenario, WorstCase, create_tables,
                       for_tables)

# With their indexes and TOAST tables, more than the server's list of 32.
TEMP_TABLES = 12


class ExceptionBlocks(Scenario):
    """5,000 exception blocks after some DDL, with 10,000 relations cached"""

    name = "exception-blocks"
    target = 30

    def prepare(self, cluster: Cluster) -> None:
        tables = self.scaled(10_000)
        create_tables(cluster, tables, rows=0)
        self.session = cluster.session()
        self.session.script(TEMP_TABLE + for_tables(tables, "SELECT FROM {}"))

    def run(self, cluster: Cluster) -> Sample:
        create = "".join(TEMP_TABLE.replace("scratch", f"scratch{n}")
                         for n in range(TEMP_TABLES))
        return self.time_script(self.session, f"""
            BEGIN; {create}
            DO $$ BEGIN FOR n IN 1..{self.scaled(5000)} LOOP
                BEGIN INSERT INTO scratch0 VALUES (n);
                EXCEPTION WHEN unique_violation THEN NULL; END;
            END LOOP; END $$;
            SELECT count(*), sum(id) FROM scratch0;
            COMMIT;""")


class WorstNesting(WorstCase):
    """3,000 nested savepoints that each create a table"""

    name = "worst-nesting"
    settings = {"max_locks_per_transaction": 1024}

    def run(self, cluster: Cluster) -> Sample:
        levels = for_tables(self.scaled(3000),
                            "SAVEPOINT s; CREATE TABLE {} (id int)")
        with contextlib.closing(cluster.session()) as session:
            return self.time_each(session, [
                "BEGIN; SAVEPOINT top", *levels.splitlines(), "RELEASE top",
                "SELECT count(*) FROM t0", "ROLLBACK"])


class WorstLongList(WorstCase):
    """50,000 empty exception blocks, with the longest list that is used"""

    name = "worst-long-list"

    def prepare(self, cluster: Cluster) -> None:
        create_tables(cluster, self.scaled(500), rows=0)

    def run(self, cluster: Cluster) -> Sample:
        with contextlib.closing(cluster.session()) as session:
            session.script(
                for_tables(self.scaled(500), "SELECT FROM {}") + "BEGIN;"
                + for_tables(self.scaled(200), "CREATE TABLE new_{} ()"))
            return self.time_script(session, f"""
                DO $$ BEGIN FOR n IN 1..{self.scaled(50_000)} LOOP
                    BEGIN EXCEPTION WHEN unique_violation THEN NULL; END;
                END LOOP; END $$; ROLLBACK""")
