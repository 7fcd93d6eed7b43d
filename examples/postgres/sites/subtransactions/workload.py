"""Exception blocks in a backend that has a large relcache."""

from cluster import Cluster
from scenarios import TEMP_TABLE, Sample, Scenario, create_tables, for_tables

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
