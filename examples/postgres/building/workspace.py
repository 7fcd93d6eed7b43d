"""A folder that one run works in at a time, with a log for each step."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cluster import FATAL_SIGNALS, StrPath

# From the most telling kind of line to the least.
CAUSES = (r"\berror:|No space left|Killed|undefined reference",
          r"^E: |^not ok|\bFAILED\b", r"^vendor: (?s:.*)", r"\*\*\*",
          r"\S.*\n*\Z")
LINES_OF_CAUSE = 5


class Failure(Exception):
    """What went wrong, in words for the user."""


def default_folder() -> Path:
    """Not in root's home, where the server's own user could not read it."""
    if os.geteuid() == 0:
        return Path("/var/cache/invalcore")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
                "invalcore")


def cause_in(output: str) -> list[str]:
    for pattern in CAUSES:
        if lines := re.findall(rf"(?m)^.*?(?:{pattern}).*", output):
            return "\n".join(lines).strip().splitlines()[:LINES_OF_CAUSE]
    return ["it printed nothing"]


class Step:
    def __init__(self, title: str, log: Path) -> None:
        self.title = title
        self.log = log
        self._started = time.monotonic()

    def run(self, *command: StrPath, **options: Any) -> str:
        """Return what it added to the log. `options` are those of Popen."""
        with open(self.log, "a") as log:
            print("$", shlex.join(map(str, command)), file=log, flush=True)
            start = log.tell()
            try:
                child = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log,
                    stderr=subprocess.STDOUT, start_new_session=True,
                    **options)
            except OSError as error:
                raise self.failure(str(error)) from error
        self._wait(child)
        output = self.log.read_bytes()[start:].decode(errors="replace")
        if child.returncode != 0:
            raise self.failure("\n".join(cause_in(output)))
        return output

    def failure(self, cause: str) -> Failure:
        return Failure("\n  ".join([f"{self.title} failed:",
                                    *cause.splitlines()])
                       + f"\nThe log is {self.log}")

    def _wait(self, child: subprocess.Popen[bytes]) -> None:
        try:
            while child.returncode is None:
                self._show(f"  {time.monotonic() - self._started:.0f} s")
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(1)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)
            child.wait()
            raise
        finally:
            self._show("")

    @staticmethod
    def _show(text: str) -> None:
        if sys.stdout.isatty():
            print(f"\r{text:<12}\r", end="", flush=True)


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.logs = folder / "logs"

    @contextlib.contextmanager
    def locked(self) -> Iterator[Workspace]:
        self.logs.mkdir(parents=True, exist_ok=True)
        with open(self.folder / "lock", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print(f"Waiting for another run in {self.folder}", flush=True)
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield self

    def step(self, title: str, name: str) -> Step:
        log = self.logs / f"{name}.log"
        log.write_text("")
        print(f"{title} (log: {log})", flush=True)
        return Step(title, log)


def run_command(name: str, main: Callable[[], bool]) -> None:
    """Exit with main's verdict. A signal unwinds it, to end its children."""
    for number in FATAL_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    os.umask(0o022)  # Under root, the server runs as another user.
    try:
        sys.exit(0 if main() else 1)
    except (Failure, OSError) as failure:
        sys.exit(f"{name}: {failure}")
    except KeyboardInterrupt:
        print(f"\n{name}: interrupted; run it again to go on", file=sys.stderr)
        sys.exit(130)
