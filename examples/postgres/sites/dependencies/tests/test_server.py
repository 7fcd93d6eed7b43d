"""A DROP reaches each object once, and in the stock order."""

from wired import WiredTest, needs_hook

# Each view is reached by two columns and by another view, so lookups hit.
SCHEMA = "CREATE SCHEMA s; CREATE DOMAIN s.d AS int;" + "".join(
    f"CREATE TABLE s.t{n} (a s.d, b s.d); CREATE VIEW s.v{n} AS SELECT a, b"
    f" FROM s.t{n} UNION SELECT * FROM s.{'t0' if n == 0 else f'v{n // 2}'};"
    for n in range(40))
RECORDER = """
    CREATE TABLE dropped (n serial, what text);
    CREATE FUNCTION record() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO dropped (what) SELECT (object_identity, original, normal)
        FROM pg_event_trigger_dropped_objects(); END $$;
    CREATE EVENT TRIGGER record ON sql_drop EXECUTE FUNCTION record()"""


class Dependencies(WiredTest):
    site = "dependencies"

    def dropped(self, statement):
        self.session.sql(f"BEGIN; {statement} CASCADE")
        listed = self.session.sql("SELECT what FROM dropped ORDER BY n")
        self.session.sql("ROLLBACK")
        return listed

    @needs_hook("dependency.c", "icpg_index.map = NULL", mended=False)
    def test_the_same_objects_and_flags_as_the_scan(self):
        self.cluster.sql(SCHEMA + RECORDER)
        for statement in ("DROP SCHEMA s", "DROP DOMAIN s.d"):
            self.configure("off")
            expected = self.dropped(statement)
            self.configure(self.mode)
            served = {}
            for every in (0, 1, 3):
                before = self.status()
                self.session.sql(f"SET invalcore.fail_allocations = {every}")
                self.assertEqual(self.dropped(statement), expected)
                lookups, fallbacks = (self.status()[name] - before[name]
                                      for name in ("lookups", "fallbacks"))
                served[every] = lookups - fallbacks
            self.assertEqual(served[1], 0)
            self.assertGreater(served[0], served[3])
