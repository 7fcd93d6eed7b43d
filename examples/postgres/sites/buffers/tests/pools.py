"""What the tests of the sites that walk a pool of buffers share."""

from wired import WiredTest

SMALL_POOLS = {"shared_buffers": "2MB", "temp_buffers": "800kB",
               "allow_in_place_tablespaces": "on"}
MORE_THAN_A_POOL = 6000  # Rows.
MORE_THAN_FIT_INLINE = 40  # Relations.


def fill(table, rows):
    return (f"INSERT INTO {table} SELECT n, lpad('', 400)"
            f" FROM generate_series(1, {rows}) n;")


class Pool(WiredTest):
    settings = SMALL_POOLS
    kind = ""

    def create(self, table, rows):
        return (f"CREATE {self.kind} TABLE {table} (id int, note text);"
                + fill(table, rows))

    def create_many(self, prefix):
        names = [f"{prefix}{n}" for n in range(MORE_THAN_FIT_INLINE)]
        return "".join(self.create(name, 3) for name in names), names

    def count(self, table):
        return int(self.session.sql(f"SELECT count(*) FROM {table}"))

    def assert_counts(self, counter, script):
        before = self.status()[counter]
        self.session.script(script)
        self.assertGreater(self.status()[counter], before)

    def read_back(self, table):
        """Evict the table's pages, and then read and dirty them again."""
        self.session.script(
            self.create("other", MORE_THAN_A_POOL) + "SELECT sum(id) FROM"
            f" other; DELETE FROM {table} WHERE id % 10 = 0; DROP TABLE other")


class Discarding:
    """What holds for both pools. A file is reused, so old pages would show."""

    def drop_what_was_added_or_read(self):
        self.session.script(self.create("t", 1) + "DROP TABLE t; BEGIN;"
                            + self.create("t", 300))
        self.assert_counts("lookups", "TRUNCATE t;" + fill("t", 200))
        self.read_back("t")
        self.assert_counts("lookups", "TRUNCATE t;" + fill("t", 100))
        self.assertEqual(self.count("t"), 100)
        self.assert_counts("lookups", "ROLLBACK")

    def test_the_index_serves_every_lookup(self):
        self.drop_what_was_added_or_read()
        self.assertEqual(self.status()["fallbacks"], 0)

    def test_vacuum_keeps_the_pages_before_its_cutoff(self):
        self.session.script(self.create("cut", 900)
                            + "DELETE FROM cut WHERE id > 50")
        self.assert_counts("lookups", "VACUUM cut")
        self.session.script(fill("cut", 900))
        self.assertEqual(self.count("cut"), 950)

    def test_pages_loaded_while_it_was_off_are_found(self):
        self.session.script(self.create("early", 10))
        self.configure("off")
        self.session.script(self.create("unseen", 300))
        self.configure(self.mode)
        self.assert_counts("lookups", "DROP TABLE unseen, early; CHECKPOINT")
