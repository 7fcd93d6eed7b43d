"""Builds the extension, serves it, and gives the tests their base class."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import time
import unittest
from pathlib import Path

from cluster import Cluster, ClusterError

CHECKOUT = Path(__file__).resolve().parents[2]
SCRIPT = "pg_invalcore--1.0.sql"
OLDEST_SERVER = 15

SETTINGS = {
    "shared_preload_libraries": "pg_invalcore",
    "shared_buffers": "64MB",
    "search_path": "public, invalcore",
    "client_min_messages": "warning",
    "allow_in_place_tablespaces": "on",
    "fsync": "off",
    "jit": "off",
    # Tests compare two readings of the pool, and count invalidations.
    "autovacuum": "off",
}

# Set while serving() is active.
server = None
cluster = None
module = None


class Server:
    """An installation of PostgreSQL, with its development files."""

    def __init__(self, pg_config):
        found = shutil.which(pg_config)
        if not found:
            raise ClusterError(f"cannot run {pg_config}: install PostgreSQL"
                               " and its headers, or set PG_CONFIG")
        self.pg_config = os.path.abspath(found)
        self.bindir = Path(self.config("bindir"))
        headers = Path(self.config("includedir-server"))
        for needed in (self.bindir / "postgres", headers / "postgres.h",
                       Path(self.config("pgxs"))):
            if not needed.exists():
                raise ClusterError(f"{needed} is missing: install the server"
                                   " and its development files")
        version = (headers / "pg_config.h").read_text().partition(
            "#define PG_VERSION_NUM ")[2]
        self.major = int(version.split()[0]) // 10000
        if self.major < OLDEST_SERVER:
            raise ClusterError(f"PostgreSQL {self.major} is too old: the"
                               f" extension needs {OLDEST_SERVER} or later")

    def config(self, item):
        result = subprocess.run([self.pg_config, f"--{item}"], text=True,
                                capture_output=True)
        if result.returncode != 0:
            raise ClusterError(f"{self.pg_config}: {result.stderr.strip()}")
        return result.stdout.strip()


def choose_compiler(server):
    """A compiler, and those of the server's flags that it does not know."""
    original = server.config("cc")
    present = shutil.which(shlex.split(original)[0])
    compiler = os.environ.get("CC") or (original if present else "cc")
    unknown = [flag for flag in server.config("cflags").split()
               if compiler != original and flag.startswith(("-W", "-f"))
               and subprocess.run(
                   [*shlex.split(compiler), "-Wall", "-Werror", flag, "-E",
                    "-xc", os.devnull], capture_output=True).returncode]
    return compiler, " ".join(unknown)


def build(server, folder):
    """Run `make install` into `folder`; return the staged files by name."""
    compiler, unknown = choose_compiler(server)
    # Headers configured for gcc name a format attribute that clang lacks.
    (folder / "flags.mk").write_text(
        f"override CFLAGS := $(filter-out {unknown},$(CFLAGS))"
        " -Werror -Wno-ignored-attributes -idirafter fallback\n")
    # A server built on an old glibc includes this header, which is now gone.
    (folder / "fallback").mkdir()
    (folder / "fallback" / "xlocale.h").write_text("#include <locale.h>\n")
    # make cannot take a path with spaces.
    (folder / "checkout").symlink_to(CHECKOUT)
    result = subprocess.run(
        ["make", "--silent", f"--jobs={os.cpu_count()}", "install",
         "--file=checkout/tests/postgres/extension/Makefile",
         "--file=flags.mk",
         f"PG_CONFIG={server.pg_config}", f"CC={compiler}", "with_llvm=no",
         f"PYTHON3={shlex.quote(sys.executable)}", "DESTDIR=staged"],
        cwd=folder, env={**os.environ, "MAKEFLAGS": ""})
    if result.returncode != 0:
        raise ClusterError("the extension did not build")
    return {path.name: path for path in (folder / "staged").rglob("*.*")
            if path.is_file()}


def create_extension(cluster, staged):
    if server.major >= 18:
        (cluster.directory / "extension").mkdir(mode=0o755)
        (cluster.directory / "extension").chmod(0o755)
        for name in (SCRIPT, "pg_invalcore.control"):
            cluster.install(staged[name]).rename(
                cluster.directory / "extension" / name)
        cluster.sql(f"SET extension_control_path = '{cluster.directory}';"
                    "CREATE EXTENSION pg_invalcore")
        return
    # Older servers look for extensions only in their own folder.
    lines = staged[SCRIPT].read_text().splitlines(keepends=True)
    script = "".join(line for line in lines if not line.startswith("\\echo"))
    cluster.sql("CREATE SCHEMA invalcore; SET search_path = invalcore;"
                + script.replace("MODULE_PATHNAME", "pg_invalcore"))


@contextlib.contextmanager
def serving(chosen, folder):
    global server, cluster, module
    server = chosen
    staged = build(server, folder)
    with Cluster(server.bindir, SETTINGS, start=False) as cluster:
        module = cluster.install(staged.get("pg_invalcore.so")
                                 or staged["pg_invalcore.dylib"])
        cluster.start({"dynamic_library_path": f"{cluster.directory}:$libdir"})
        create_extension(cluster, staged)
        yield


def rows(output):
    """psql's output as tuples, with whole numbers converted."""
    return [tuple(int(field) if field.isdigit() else field
                  for field in line.split("|"))
            for line in output.splitlines()]


class ServerTest(unittest.TestCase):
    """Each test gets new backends and an empty public schema."""

    maxDiff = 2000

    def setUp(self):
        # Cleanups run last first, so this follows the sessions' ends.
        self.addCleanup(cluster.sql, timeout=60, script="""
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE backend_type = 'client backend' AND pid <> pg_backend_pid();
            DROP SCHEMA public CASCADE; CREATE SCHEMA public""")
        self.session = self.connect()

    def connect(self):
        session = cluster.session()
        self.addCleanup(session.close)
        return session

    def sql(self, *statements):
        """Run statements in the first session; return the last one's text."""
        return [self.session.sql(statement) for statement in statements][-1]

    def rows(self, query, session=None):
        return rows((session or self.session).sql(query))

    def column(self, query, session=None):
        return [value for value, in self.rows(query, session)]

    def value(self, expression, session=None):
        [value] = self.column(f"SELECT {expression}", session)
        return value

    def assert_fails(self, statement, pattern, session=None):
        with self.assertRaisesRegex(ClusterError, pattern):
            (session or self.session).sql(statement)

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.005)
