"""A PostgreSQL source tree, changed all at once or not at all."""

import contextlib
import difflib
import os
import re
import shutil
import signal
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

# What each file should hold, by its path in the tree. None means no file.
Contents = Mapping[str, str | None]

FATAL_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}


class Refusal(Exception):
    """Why the tree must stay as it is; one reason for each argument."""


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
        except (FileNotFoundError, NotADirectoryError):
            return None
        return data.decode("utf-8", "surrogateescape")

    def require(self, path: str) -> str:
        text = self.read(path)
        if text is None:
            raise Refusal(f"cannot find {path}")
        return text

    def major_version(self) -> int:
        found = re.search(r"^AC_INIT\(\[[^]]*\],\s*\[(\d+)",
                          self.require("configure.ac"), re.MULTILINE)
        if not found:
            raise Refusal("configure.ac: cannot find a version in AC_INIT")
        return int(found[1])

    def c_files(self) -> Iterator[str]:
        """The C and C++ files of the server and its bundled modules."""
        for top in ("src", "contrib"):
            for path in sorted((self.root / top).rglob("*")):
                if (path.suffix in (".c", ".h", ".cc", ".cpp", ".hpp")
                        and path.is_file()):
                    yield path.relative_to(self.root).as_posix()

    def differences(self, wanted: Contents) -> Contents:
        return {path: text for path, text in sorted(wanted.items())
                if text != self.read(path)}

    def diff(self, path: str, text: str) -> str:
        return "".join(difflib.unified_diff(
            split_lines(self.require(path)), split_lines(text),
            f"a/{path}", f"b/{path}"))

    def write(self, changes: Contents) -> None:
        """Make every change, or none if any of them fails."""
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, FATAL_SIGNALS)
        try:
            with contextlib.ExitStack() as scratch:
                swaps = [_Swap((self.root / path).resolve(), text, scratch)
                         for path, text in changes.items()]
                with contextlib.ExitStack() as rollback:
                    for swap in swaps:
                        swap.commit()
                        rollback.callback(swap.revert)
                    rollback.pop_all()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Swap:
    """Both versions of a file, written beside it so that renames suffice."""

    def __init__(self, path: Path, text: str | None,
                 scratch: contextlib.ExitStack) -> None:
        folder = Path(scratch.enter_context(tempfile.TemporaryDirectory(
            prefix=".invalcore-", dir=path.parent)))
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
