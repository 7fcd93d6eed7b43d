"""A scratch PostgreSQL cluster that cannot outlive its user.

    with Cluster("/usr/lib/postgresql/15/bin", {"fsync": "off"}) as cluster:
        print(cluster.sql("SELECT version()"))

It lives in a private temporary directory, listens on a unix socket there and
nowhere else, and ignores the caller's PG* variables. Under root the server
runs as `nobody`, who needs to read the installation and nothing more. It is
stopped and deleted on success, failure and signals. After SIGKILL, Linux stops
it but the directory stays.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import FrameType
from typing import Any, Union

from session import ClusterError, Session

__all__ = ["Cluster", "ClusterError", "Session", "Settings", "StrPath"]

StrPath = Union[str, os.PathLike[str]]
Settings = Mapping[str, object]

PORT = 54715  # Only names the socket file.
SUPERUSER = "postgres"
UNPRIVILEGED_USER = "nobody"
LONGEST_SOCKET_DIRECTORY = 60
FATAL_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
PR_SET_PDEATHSIG = 1
PSQL_OPTIONS = ("--no-psqlrc", "--quiet", "--no-align", "--tuples-only")


def _exit_on_signal(number: int, _frame: FrameType | None) -> None:
    raise SystemExit(128 + number)


def _quit_with_parent() -> None:
    """Have Linux stop this child even if its parent gets SIGKILL."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGQUIT))


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, FATAL_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _setting_line(name: str, value: object) -> str:
    quoted = str(value).replace("\\", "\\\\").replace("'", "''")
    return f"{name} = '{quoted}'\n"


def server_identity() -> dict[str, Any]:
    """What Popen needs to start a server, which refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    owner = pwd.getpwnam(UNPRIVILEGED_USER)
    return {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []}


def is_open_to_all(folder: Path) -> bool:
    """Can any user reach it, or what will be made there?"""
    return all(each.stat().st_mode & 0o001
               for each in (folder, *folder.parents) if each.exists())


class Cluster:
    """Entering creates and starts it; leaving stops and deletes it.

    Enter it on the main thread. With `start=False` the server waits for
    `start()`, so that files can be put in place with `install()` first.
    A `template` stands in for initdb: the files are copied if it is stopped,
    and taken by pg_basebackup if it runs.
    """

    directory: Path

    def __init__(self, bindir: StrPath, settings: Settings | None = None, *,
                 start: bool = True, template: Cluster | None = None) -> None:
        self.bindir = Path(bindir).absolute()
        self.settings: dict[str, object] = dict(settings or {})
        self._start_on_entry = start
        self._template = template
        self._server: subprocess.Popen[bytes] | None = None
        self._sessions: list[Session] = []
        self._cleanup = contextlib.ExitStack()
        self._identity = server_identity()

    def __enter__(self) -> Cluster:
        for program in ("initdb", "postgres", "psql"):
            if not os.access(self.bindir / program, os.X_OK):
                raise ClusterError(f"{self.bindir} has no {program}")
        try:
            for number in FATAL_SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, _exit_on_signal)
                    self._cleanup.callback(signal.signal, number,
                                           signal.SIG_DFL)
            self._make_directory()
            self._make_data()
            self._cleanup.callback(self.crash)
            if self._start_on_entry:
                self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_exception: object) -> None:
        with _signals_held():
            self._cleanup.close()

    @property
    def data(self) -> Path:
        """The data directory."""
        return self.directory / "data"

    @property
    def major(self) -> int:
        """The server's major version."""
        return int((self.data / "PG_VERSION").read_text())

    @property
    def pid(self) -> int:
        """The postmaster's process."""
        if not self._server:
            raise ClusterError("the server is not running")
        return self._server.pid

    @property
    def conninfo(self) -> str:
        """How another server reaches this one. Dollar-quote it in SQL."""
        return (f"host='{self.directory}' port={PORT} user={SUPERUSER}"
                " dbname=postgres")

    def companion(self, settings: Settings | None = None) -> Cluster:
        """Start an empty cluster like this one, which ends with this one."""
        return self._cleanup.enter_context(Cluster(
            self.bindir, {**self.settings, **(settings or {})},
            template=self._template))

    def standby(self) -> Cluster:
        """Start a streaming hot standby, which ends with this cluster."""
        standby = self._cleanup.enter_context(
            Cluster(self.bindir, self.settings, start=False, template=self))
        (standby.data / "standby.signal").touch()
        self._hand_over(standby.data / "standby.signal")
        standby.start({"primary_conninfo": self.conninfo})
        return standby

    def log(self) -> str:
        """All that the server has logged, across restarts."""
        return (self.directory / "server.log").read_text(errors="replace")

    def install(self, source: StrPath) -> Path:
        """Copy a file to where the server can read it; return that path."""
        copy = Path(shutil.copy(source, self.directory))
        self._hand_over(copy)
        return copy

    def start(self, settings: Settings | None = None, *,
              timeout: float = 600) -> None:
        """Start with `settings` added, and wait until any recovery ends."""
        if self._server:
            raise ClusterError("the server is already running")
        self.settings.update(settings or {})
        (self.data / "postgresql.conf").write_text("".join(
            _setting_line(name, value) for name, value in
            {**self.settings, "listen_addresses": "", "port": PORT,
             "ivorysql.listen_addresses": "",  # That fork's second listener.
             "unix_socket_directories": f'"{self.directory}"'}.items()))
        with open(self.directory / "server.log", "ab") as log:
            server = self._spawn_as_owner("postgres", log.fileno(),
                                          "-D", self.data)
            self._server = server
        deadline = time.monotonic() + timeout
        while not self._is_ready(server):
            if server.poll() is not None or time.monotonic() > deadline:
                self.crash()
                raise ClusterError("the server did not start:\n"
                                   + self.log()[-2000:])
            time.sleep(0.005)

    def stop(self) -> None:
        """Shut down cleanly, with a checkpoint."""
        self._shut_down(signal.SIGINT)

    def crash(self) -> None:
        """Stop at once, so that the next start replays the WAL."""
        self._shut_down(signal.SIGQUIT)

    def restart(self, settings: Settings | None = None) -> None:
        """Stop cleanly, then start with `settings` added."""
        self.stop()
        self.start(settings)

    def run(self, program: str, *arguments: StrPath, stdin: str = "",
            database: str = "postgres", timeout: float | None = None) -> str:
        """Run a client, such as pgbench, and return its standard output."""
        result = subprocess.run(
            [self.bindir / program, *arguments], input=stdin, text=True,
            capture_output=True, env=self._environment(database),
            timeout=timeout)
        if result.returncode != 0:
            raise ClusterError(f"{program} failed: {result.stderr.strip()}")
        return result.stdout

    def sql(self, script: str, *, database: str = "postgres",
            timeout: float | None = None) -> str:
        """Run a psql script in a new session, stopping at the first error.

        Returns a line per row, with `|` between the columns.
        """
        return self.run("psql", *PSQL_OPTIONS, "--set=ON_ERROR_STOP=1",
                        "--file=-", stdin=script, database=database,
                        timeout=timeout).strip()

    def wait_for(self, query: str, timeout: float = 120) -> None:
        """Repeat a query, and connect again if need be, until it is true."""
        deadline = time.monotonic() + timeout
        answer = ""
        while answer != "t":
            if time.monotonic() > deadline:
                raise ClusterError(f"after {timeout} s, {query} gave {answer}")
            try:
                answer = self.sql(query)
            except ClusterError as error:
                answer = str(error)
            time.sleep(0.02)

    def session(self, database: str = "postgres") -> Session:
        """Open a session, which is closed at the latest with the server."""
        self._sessions.append(Session(subprocess.Popen(
            [self.bindir / "psql", *PSQL_OPTIONS], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env=self._environment(database))))
        return self._sessions[-1]

    def _environment(self, database: str = "postgres") -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items()
                if not name.startswith(("PG", "PSQL"))}
        return {**kept, "LC_ALL": "C", "PGHOST": str(self.directory),
                "PGPORT": str(PORT), "PGUSER": SUPERUSER,
                "PGDATABASE": database, "HOME": str(self.directory),
                "TMPDIR": str(self.directory)}

    def _make_directory(self) -> None:
        parent = Path(tempfile.gettempdir()).resolve()
        reachable = not self._identity or is_open_to_all(parent)
        # libpq splits a host at commas, and socket paths must be short.
        if (not reachable or "," in str(parent)
                or len(bytes(parent)) > LONGEST_SOCKET_DIRECTORY):
            parent = Path("/tmp")
        with _signals_held():
            self.directory = Path(tempfile.mkdtemp(prefix="invalcore-pg-",
                                                   dir=parent))
            self._cleanup.callback(shutil.rmtree, self.directory)
        self._hand_over(self.directory)

    def _hand_over(self, path: Path) -> None:
        if self._identity:
            os.chown(path, self._identity["user"], self._identity["group"])

    def _spawn_as_owner(self, program: str, output: int,
                        *arguments: StrPath) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                [self.bindir / program, *arguments], cwd=self.directory,
                env=self._environment(), stdin=subprocess.DEVNULL,
                stdout=output, stderr=subprocess.STDOUT,
                start_new_session=True, preexec_fn=_quit_with_parent,
                **self._identity)
        except PermissionError as error:
            raise ClusterError(
                f"user {UNPRIVILEGED_USER} cannot run {self.bindir / program}:"
                " install the server where all may read it, or do not run"
                " this as root") from error

    def _make_data(self) -> None:
        if not self._template:
            # IvorySQL would otherwise speak Oracle's dialect.
            dialect = (["--dbmode=pg"]
                       if "--dbmode" in self.run("initdb", "--help") else [])
            self._run_as_owner(
                "initdb", "--pgdata", self.data, "--no-sync", "--no-locale",
                "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8",
                "--username", SUPERUSER, *dialect)
        elif self._template._server:
            self._run_as_owner(
                "pg_basebackup", "--pgdata", self.data, "--no-sync",
                "--checkpoint=fast", "--dbname", self._template.conninfo)
        else:
            shutil.copytree(self._template.data, self.data)
            for path in (self.data, *self.data.rglob("*")):
                self._hand_over(path)

    def _run_as_owner(self, program: str, *arguments: StrPath) -> None:
        child = self._spawn_as_owner(program, subprocess.PIPE, *arguments)
        try:
            output = child.communicate()[0]
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)
            child.wait()
            raise
        if child.returncode != 0:
            raise ClusterError(f"{program} failed:\n{output.decode()}")

    def _is_ready(self, server: subprocess.Popen[bytes]) -> bool:
        try:
            lines = (self.data / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return (len(lines) > 7 and lines[0] == str(server.pid)
                and lines[7].strip() == "ready")

    def _shut_down(self, mode: signal.Signals) -> None:
        while self._sessions:
            self._sessions.pop().close()
        if self._server:
            self._server.send_signal(mode)
            self._server.wait()
            self._server = None
