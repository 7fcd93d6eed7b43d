"""A connection that stays open, made by Cluster.session()."""

import contextlib
import os
import select
import subprocess
import tempfile
import time


class ClusterError(Exception):
    """A program or a statement failed; the text holds its messages."""


class Session:
    """One backend that stays connected between statements."""

    _END = b"<<end of output>>"

    def __init__(self, psql: subprocess.Popen[bytes]) -> None:
        assert psql.stdin and psql.stdout
        self._psql = psql
        self._input = psql.stdin
        self._output = psql.stdout
        self._unread = b""
        self.pid = int(self.sql("SELECT pg_backend_pid()"))

    def send(self, statement: str) -> None:
        """Start one statement without waiting for it."""
        with contextlib.suppress(BrokenPipeError):  # receive() says why.
            self._input.write(b"%s;\n\\echo %s :ERROR\n"
                              % (statement.encode(), self._END))
            self._input.flush()

    def receive(self, timeout: float = 120) -> str:
        """Wait for the oldest statement sent, and return its output."""
        deadline = time.monotonic() + timeout
        while b"\n" not in self._unread.partition(self._END)[2]:
            left = max(0, deadline - time.monotonic())
            if not select.select([self._output], [], [], left)[0]:
                raise ClusterError(f"no answer within {timeout} s")
            chunk = os.read(self._output.fileno(), 65536)
            if not chunk:
                raise ClusterError(f"session ended: {self._unread.decode()}")
            self._unread += chunk
        output, _, rest = self._unread.partition(self._END)
        failed, _, self._unread = rest.partition(b"\n")
        if failed.strip() == b"true":
            raise ClusterError(output.decode().strip())
        return output.decode().strip()

    def sql(self, statement: str) -> str:
        """Run one statement. After an error the session is still usable."""
        self.send(statement)
        return self.receive()

    def script(self, text: str, timeout: float = 3600) -> str:
        """Run many statements at psql's pace. An error ends the session."""
        # Through a file, since psql stops reading once its output is full.
        with tempfile.NamedTemporaryFile("w", prefix="invalcore-") as file:
            file.write(text)
            file.flush()
            path = file.name.replace("\\", "\\\\").replace("'", "''")
            self.send(f"\\set ON_ERROR_STOP on\n\\i '{path}'\n"
                      "\\set ON_ERROR_STOP off\n")
            return self.receive(timeout)

    def close(self) -> None:
        self._psql.kill()
        self._psql.wait()
        with contextlib.suppress(BrokenPipeError):
            self._input.close()
        self._output.close()
