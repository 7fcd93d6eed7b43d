"""The parts of the record command. They run on Python 3.9."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator


class Unavailable(Exception):
    """Something cannot be seen; the text says what, and why."""


def output_of(*command: str) -> Iterator[str]:
    """A program's lines as they come, which may be more than fit in memory."""
    with tempfile.TemporaryFile("w+", errors="replace") as messages:
        try:
            program = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                stderr=messages, errors="surrogateescape",
                env={**os.environ, "TZ": "UTC"})
        except FileNotFoundError as error:
            raise Unavailable(f"{command[0]} is not on PATH; add the folder "
                              "that `pg_config --bindir` prints") from error
        with program:
            assert program.stdout
            yield from program.stdout
        if program.returncode != 0:
            messages.seek(0)
            raise Unavailable(messages.read().strip() or f"{command[0]} ended "
                              f"with status {program.returncode}")
