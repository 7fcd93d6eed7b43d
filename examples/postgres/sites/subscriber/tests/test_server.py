"""An apply worker notices local changes to tables and to partitions."""

from wired import WiredTest, needs_hook


class Subscriber(WiredTest):
    site = "subscriber"
    settings = {"wal_level": "logical"}

    def replicate(self, settings):
        source, copy = self.companion(), self.companion(settings)
        source.sql("CREATE TABLE plain (a int); CREATE TABLE split (a int);"
                   "CREATE TABLE early (a int);"
                   "CREATE PUBLICATION p FOR ALL TABLES")
        copy.sql("CREATE TABLE plain (a int); CREATE TABLE early (a int);"
                 "CREATE TABLE split (a int) PARTITION BY LIST (a);"
                 "CREATE TABLE part1 PARTITION OF split FOR VALUES IN (1);"
                 "CREATE TABLE part2 PARTITION OF split DEFAULT;"
                 "ALTER TABLE split REPLICA IDENTITY FULL;"
                 "ALTER TABLE part1 REPLICA IDENTITY FULL;"
                 "ALTER TABLE part2 REPLICA IDENTITY FULL;"
                 f"CREATE SUBSCRIPTION s CONNECTION $${source.conninfo}$$"
                 " PUBLICATION p WITH (copy_data = off)")
        source.sql("ALTER TABLE split REPLICA IDENTITY FULL")

        def apply(statements):
            """Changes arrive in order, so `early` says when they are in."""
            source.sql(f"{statements}; INSERT INTO early VALUES (0)")
            rows = source.sql("SELECT count(*) FROM early")
            copy.wait_for(f"SELECT count(*) = {rows} FROM early", 30)

        # Make both maps, have both indexes built, and only then add to them.
        apply("INSERT INTO split VALUES (1); UPDATE split SET a = 1")
        copy.sql("CREATE TABLE unrelated ()")
        apply("INSERT INTO plain VALUES (2); INSERT INTO split VALUES (2);"
              "UPDATE split SET a = 2 WHERE a = 2")
        # The column moves, which a stale entry would not know.
        copy.sql("ALTER TABLE plain RENAME a TO old;"
                 "ALTER TABLE plain ADD a int;"
                 "ALTER TABLE part2 SET (fillfactor = 50)")
        apply("INSERT INTO plain VALUES (3); UPDATE split SET a = 3"
              " WHERE a = 2")
        self.assertEqual(copy.sql("TABLE plain; TABLE part2"), "2|\n|3\n3")
        self.assertNotRegex(copy.log(), "ERROR|PANIC")

    @needs_hook("logical/relation.c", "icpg_reverse_bind")
    def test_local_changes_are_noticed(self):
        self.replicate({})

    def test_failed_allocations_fall_back(self):
        for every in (1, 3):
            self.replicate({"invalcore.fail_allocations": every})
