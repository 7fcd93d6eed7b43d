"""The cache must agree with pg_filenode_relation, whatever happens."""

import random

import harness
from cluster import ClusterError

FILES = """SELECT reltablespace AS space, pg_relation_filenode(oid) AS file
           FROM pg_class WHERE relpersistence <> 't'
           AND pg_relation_filenode(oid) IS NOT NULL"""


class Relfilenumber(harness.ServerTest):
    def setUp(self):
        super().setUp()
        self.files = set()

    def assert_agreement(self, *sessions):
        """Ask about every file that ever existed, and the next few too."""
        sessions = sessions or [self.session]
        for session in sessions:
            self.files.update(self.rows(FILES, session))
        last = max(file for _, file in self.files)
        probes = self.files | {(0, last + step) for step in range(1, 8)}
        spaces, files = (",".join(map(str, part)) for part in zip(*probes))
        for session in sessions:
            self.assertEqual([], self.rows(f"""
                SELECT space, file, filenode_relation(space, file)
                FROM unnest('{{{spaces}}}'::oid[], '{{{files}}}'::oid[])
                     AS probes(space, file)
                WHERE filenode_relation(space, file) IS DISTINCT FROM
                      pg_filenode_relation(space, file)""", session))
            session.sql("SELECT filenode_cache()")

    def follow(self, *statements):
        self.assert_agreement()
        for statement in statements:
            self.sql(statement)
            with self.subTest(after=statement):
                self.assert_agreement()

    def file_of(self, table):
        return self.value(f"pg_relation_filenode('{table}')")

    def owner_of(self, file):
        return self.sql(f"SELECT filenode_relation(0, {file})")

    def searches(self):
        return self.value("searches FROM filenode_cache()")

    def test_finds_plain_mapped_and_shared_relations(self):
        self.assertEqual([("t", "t")], self.rows("""
            SELECT count(*) > 200, bool_and(oid IS NOT DISTINCT FROM
                filenode_relation(reltablespace, pg_relation_filenode(oid)))
            FROM pg_class WHERE pg_relation_filenode(oid) IS NOT NULL
            AND relpersistence <> 't'"""))

    def test_ignores_temporary_relations_and_file_zero(self):
        self.sql("CREATE TEMP TABLE scratch (i int)")
        self.assertEqual("", self.owner_of(self.file_of("scratch")))
        self.assertEqual("", self.owner_of(0))

    def test_default_tablespace_has_two_names_and_one_entry(self):
        self.sql("CREATE TABLE t (i int)")
        file = self.file_of("t")
        self.assertEqual("t", self.owner_of(file))
        self.assertEqual("t", self.value(f"filenode_relation(1663, {file})"))
        self.assertEqual([(1, 1)], self.rows("SELECT * FROM filenode_cache()"))

    def test_invalidation_takes_only_its_relation_and_the_negatives(self):
        self.sql("CREATE TABLE kept (i int)", "CREATE TABLE changed (i int)")
        kept, changed = self.file_of("kept"), self.file_of("changed")
        absent = 4000000000
        for file in (kept, changed, absent) * 2:
            self.owner_of(file)
        self.assertEqual(3, self.searches())
        self.sql("ALTER TABLE changed ADD j int")
        self.assertEqual(1, self.value("entries FROM filenode_cache()"))
        self.assertEqual("kept", self.owner_of(kept))
        self.assertEqual(3, self.searches())

    def test_follows_ddl(self):
        self.sql("CREATE TABLESPACE elsewhere LOCATION ''")
        self.follow(
            "CREATE TABLE t (i int PRIMARY KEY, note text)",
            "TRUNCATE t", "VACUUM FULL t", "CLUSTER t USING t_pkey",
            "REINDEX TABLE t", "REINDEX INDEX CONCURRENTLY t_pkey",
            "ALTER TABLE t ALTER i TYPE bigint", "ALTER TABLE t SET UNLOGGED",
            "ALTER TABLE t SET TABLESPACE elsewhere",
            "CREATE MATERIALIZED VIEW v AS TABLE t",
            "REFRESH MATERIALIZED VIEW v", "DROP TABLE t CASCADE",
            "DROP TABLESPACE elsewhere")

    def test_follows_rewrites_of_mapped_catalogs(self):
        self.follow("VACUUM FULL pg_class", "VACUUM FULL pg_database")

    def test_follows_rollbacks_and_savepoints(self):
        self.follow(
            "CREATE TABLE t (i int)", "BEGIN", "TRUNCATE t",
            "CREATE TABLE u (i int)", "SAVEPOINT outer_one", "DROP TABLE u",
            "SAVEPOINT inner_one", "TRUNCATE t", "RELEASE inner_one",
            "ROLLBACK TO outer_one", "TRUNCATE u", "ROLLBACK")

    def test_forgets_what_a_failed_statement_saw(self):
        self.sql("CREATE TABLE t (i int)")
        file = self.file_of("t")
        with self.assertRaises(ClusterError) as caught:
            self.sql(f"""DO $$ BEGIN
                TRUNCATE t;
                ASSERT filenode_relation(0, {file}) IS NULL;
                ASSERT filenode_relation(0, pg_relation_filenode('t'))
                    = 't'::regclass;
                RAISE 'file % ', pg_relation_filenode('t');
                END $$""")
        doomed = int(str(caught.exception).partition("file ")[2].split()[0])
        self.assertEqual("t", self.owner_of(file))
        self.assertEqual("", self.owner_of(doomed))

    def test_follows_a_queue_overflow(self):
        self.sql("CREATE TABLE t (i int)")
        self.assert_agreement()
        changer = self.connect()
        changer.sql("SELECT pg_advisory_lock(1)")
        # A backend that waits for a lock cannot catch up, so it gets a reset.
        self.session.send("SELECT pg_advisory_lock(1)")
        self.wait_until(lambda: changer.sql(
            "SELECT pid FROM pg_locks WHERE NOT granted"))
        changer.sql("""DO $$ BEGIN
            TRUNCATE t;
            FOR i IN 1..300 LOOP
                CREATE TABLE u (i int); DROP TABLE u;
            END LOOP;
            END $$""")
        changer.sql("SELECT pg_advisory_unlock(1)")
        self.session.receive()
        self.assertEqual(0, self.value("entries FROM filenode_cache()"))
        self.assert_agreement()

    # field report 8
    def test_answer_is_not_kept_if_invalidated_during_the_search(self):
        self.assert_searches_if_altered("t", (1, 2, 2))

    def test_answer_is_kept_if_another_relation_is_invalidated(self):
        self.assert_searches_if_altered("other", (1, 1))

    def assert_searches_if_altered(self, table, counts):
        self.sql("CREATE TABLE t (i int)", "CREATE TABLE other (i int)")
        file = self.file_of("t")
        changer = self.connect()
        self.owner_of(self.file_of("other"))
        before = self.searches()
        self.sql("BEGIN")
        # Opening pg_class for the search is what delivers this.
        changer.sql(f"ALTER TABLE {table} ADD j int")
        for searches in counts:
            self.assertEqual("t", self.owner_of(file))
            self.assertEqual(before + searches, self.searches())

    def test_random_ddl_in_one_backend_watched_from_another(self):
        choices = random.Random(1)
        watcher = self.connect()
        self.sql("BEGIN", "SAVEPOINT s")
        for _ in range(80):
            table = f"t{choices.randrange(4)}"
            try:
                self.sql(*choices.choice([
                    [f"CREATE TABLE {table} (i int UNIQUE)"],
                    [f"CREATE TABLE {table} (i int)"],
                    [f"TRUNCATE {table}"], [f"DROP TABLE {table}"],
                    [f"ALTER TABLE {table} ALTER i TYPE int USING i + 1"],
                    ["SAVEPOINT s"], ["ROLLBACK TO s"],
                    ["COMMIT AND CHAIN", "SAVEPOINT s"],
                    ["ROLLBACK AND CHAIN", "SAVEPOINT s"]]))
            except ClusterError as error:
                self.assertRegex(str(error), "already exists|does not exist")
                self.sql("ROLLBACK TO s")
            self.assert_agreement(self.session, watcher)
