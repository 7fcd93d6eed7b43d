"""A PostgreSQL source tree, changed all at once or not at all."""

from __future__ import annotations

import contextlib
import difflib
import fcntl
import functools
import os
import re
import shutil
import signal
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Optional

# What each file should hold, by its path in the tree. None means no file.
Contents = Mapping[str, Optional[str]]

FATAL_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
SCRATCH_PREFIX = ".invalcore-"
C_SUFFIXES = (".c", ".h", ".cc", ".cpp", ".hpp", ".y", ".l")
INCLUDE = re.compile(r'#[ \t]*include[ \t]*["<](?:[^">\n]*/)?([^">\n]+)')


class Refusal(Exception):
    """Why the tree must stay as it is; one reason for each argument."""


class Problems:
    """Gathers refusals, so that one run reports them all."""

    def __init__(self) -> None:
        self.reasons: list[str] = []

    @contextlib.contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.reasons += refusal.args

    def refuse_if_any(self) -> None:
        if self.reasons:
            raise Refusal(*dict.fromkeys(self.reasons))


def split_lines(text: str) -> list[str]:
    """Split at newlines alone, as a compiler does, and keep them."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, path: str) -> str | None:
        """Return a file's text, which encodes back to the same bytes."""
        try:
            data = (self.root / path).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        return data.decode("utf-8", "surrogateescape")

    def require(self, path: str) -> str:
        text = self.read(path)
        if text is None:
            raise Refusal(f"cannot find {path}")
        return text

    def require_inside(self, path: str) -> None:
        target = (self.root / path).resolve()
        if not target.is_relative_to(self.root.resolve()):
            raise Refusal(f"{path} links outside the tree, to {target}")

    def major_version(self) -> int:
        # Until 13 the file had the older name.
        text = self.read("configure.ac") or self.read("configure.in")
        found = re.search(r"^AC_INIT\(\[[^]]*\],\s*\[(\d+)",
                          text or self.require("configure.ac"), re.MULTILINE)
        if not found:
            raise Refusal("configure.ac: cannot find a version in AC_INIT")
        return int(found[1])

    def c_files(self) -> list[str]:
        """The C and C++ files of the server and its bundled modules."""
        return [path for path in self._paths if path.endswith(C_SUFFIXES)]

    def leftovers(self) -> list[str]:
        """The scratch folders of a run that was killed."""
        return [path for path in self._paths
                if Path(path).name.startswith(SCRATCH_PREFIX)
                and (self.root / path).is_dir()
                and set(os.listdir(self.root / path)) <= {"old", "new"}]

    @functools.cached_property
    def _paths(self) -> list[str]:
        """All under src and contrib, each once however it is linked to."""
        tops = [self.root / "src", self.root / "contrib"]
        walked = [top.resolve() for top in tops]
        found = []
        for top in tops:
            for folder, folders, files in os.walk(top):
                inside = os.path.relpath(folder, self.root)
                for name in folders + files:
                    if os.path.islink(link := os.path.join(folder, name)):
                        target = Path(os.path.realpath(link))
                        if any(map(target.is_relative_to, walked)):
                            continue
                        walked.append(target)
                        tops.append(Path(link))
                    found.append(f"{inside}/{name}")
        return sorted(found)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other run, whose scratch folders are no leftovers."""
        folder = os.open(self.root, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)

    def differences(self, wanted: Contents) -> Contents:
        return {path: text for path, text in sorted(wanted.items())
                if text != self.read(path)}

    def diff(self, path: str, text: str) -> str:
        return "".join(difflib.unified_diff(
            split_lines(self.read(path) or ""), split_lines(text),
            f"a/{path}", f"b/{path}"))

    def stale_sources(self, changes: Contents) -> list[Path]:
        """The unchanged sources that include a changed header, at any depth.

        PostgreSQL's make tracks no headers unless it is configured to.
        """
        names = [Path(path).name for path in changes if path.endswith(".h")]
        includers: dict[str, list[str]] = {}
        for path in self.c_files() if names else ():
            for name in INCLUDE.findall(self.read(path) or ""):
                includers.setdefault(name, []).append(path)
        by_stem: dict[Path, list[Path]] = {}
        for name in names:
            for path in includers.pop(name, []):
                file = self.root / path
                names.append(file.name)
                if path not in changes and file.suffix not in (".h", ".hpp"):
                    by_stem.setdefault(file.with_suffix(""), []).append(file)
        # Of a grammar and its output, the newer must stay so.
        return [max(files, key=lambda file: (file.stat().st_mtime_ns,
                                             file.suffix == ".c"))
                for files in by_stem.values()]

    def write(self, changes: Contents) -> None:
        """Make every change, or none if any of them fails."""
        leftovers = self.leftovers()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, FATAL_SIGNALS)
        try:
            with contextlib.ExitStack() as scratch:
                swaps = [_Swap((self.root / path).resolve(), text, scratch)
                         for path, text in changes.items()]
                # First, since the run after a killed one would not know to.
                for source in self.stale_sources(changes):
                    os.utime(source)
                with contextlib.ExitStack() as rollback:
                    for swap in swaps:
                        swap.commit()
                        rollback.callback(swap.revert)
                    rollback.pop_all()
            for path in leftovers:
                shutil.rmtree(self.root / path, ignore_errors=True)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Swap:
    """Both versions of a file, written beside it so that renames suffice."""

    def __init__(self, path: Path, text: str | None,
                 scratch: contextlib.ExitStack) -> None:
        folder = Path(scratch.enter_context(tempfile.TemporaryDirectory(
            prefix=SCRATCH_PREFIX, dir=path.parent)))
        self._path = path
        self._old = folder / "old"
        self._new = folder / "new"
        if text is not None:
            self._new.write_bytes(encode(text))
        if path.exists():
            shutil.copy2(path, self._old)
            if text is not None:
                shutil.copymode(path, self._new)
        if os.geteuid() == 0:
            owner = (path if path.exists() else path.parent).stat()
            for version in folder.iterdir():
                os.chown(version, owner.st_uid, owner.st_gid)

    def commit(self) -> None:
        self._become(self._new)

    def revert(self) -> None:
        self._become(self._old)

    def _become(self, version: Path) -> None:
        if version.exists():
            os.replace(version, self._path)
        else:
            self._path.unlink()
