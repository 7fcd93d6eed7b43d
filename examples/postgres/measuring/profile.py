"""The share of a process's perf samples that falls in invalcore's code.

That leaves out what is inlined into the server's own functions, and what
invalcore calls, such as palloc.
"""

import contextlib
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cluster import ClusterError

OUR_NAME = re.compile(r"ic_|icpg_|invalcore")
SAMPLES_A_SECOND = 10_000


def _output(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise ClusterError(f"{command[0]} failed: {result.stderr.strip()}")
    return result.stdout


def our_functions(program: Path) -> set[tuple[str, int]]:
    """Each one's name and size, since a static one's name may recur.

    Static functions have no prefix, but the symbol table lists them after
    the name of their source file.
    """
    found = set()
    source = None
    for size, kind, binding, name in re.findall(
            r"(?m)^ *\d+: \w+ +(\w+) (FILE|FUNC) +(\w+) +\w+ +\w+ ?(\S*)",
            _output("readelf", "--syms", "--wide", str(program))):
        if kind == "FILE":
            source = name
        elif OUR_NAME.match(name) or (binding == "LOCAL"
                                      and OUR_NAME.match(source or "")):
            found.add((name, int(size, 0)))
    if source is None:
        raise ClusterError(f"{program} is stripped, so cannot be profiled")
    return found


class Profile:
    """Counts the samples of `program`'s processes, the kernel's included."""

    def __init__(self, program: Path) -> None:
        self._functions = our_functions(program)
        self._ours = 0
        self._total = 0

    def share(self) -> float:
        if not self._total:
            raise ClusterError("perf took no samples")
        return self._ours / self._total

    @contextlib.contextmanager
    def recording(self, pid: int) -> Iterator[None]:
        """Sample a process, and the children that it starts meanwhile."""
        with tempfile.TemporaryDirectory(prefix="invalcore-perf-") as folder:
            data = f"{folder}/perf.data"
            # perf starts cat once it is sampling, and stops when cat ends.
            with subprocess.Popen(
                    ["perf", "record", "--event=cpu-clock", "--no-buildid",
                     "--no-bpf-event", f"--freq={SAMPLES_A_SECOND}",
                     f"--pid={pid}", f"--output={data}", "--", "cat"],
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE, text=True) as perf:
                assert perf.stdin and perf.stdout and perf.stderr
                print(file=perf.stdin, flush=True)
                if not perf.stdout.readline():
                    raise ClusterError(f"perf failed: {perf.stderr.read()}")
                yield
                perf.communicate()
            self._count(_output("perf", "report", f"--input={data}", "--stdio",
                                "--fields=sample,symbol_size,symbol"))

    def _count(self, report: str) -> None:
        for samples, size, name in re.findall(
                r"(?m)^ *(\d+) +(\w+) +\[.\] (\S+)", report):
            self._total += int(samples)
            if size.isdigit() and (name, int(size)) in self._functions:
                self._ours += int(samples)
