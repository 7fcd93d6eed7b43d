"""One tree, built in place, from which several servers are installed.

After vendor has changed the tree, make rebuilds only what that touched.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vendoring.choice import KEPT

from .sources import Source
from .workspace import Step, Workspace

VENDOR = Path(__file__).resolve().parent.parent / "vendor"
PREFIX = "postgres"
# Nothing that is measured or tested needs the optional libraries.
OPTIONS = (f"--prefix=/{PREFIX}", "--disable-rpath", "--enable-depend",
           "--without-icu", "--without-readline", "--without-zlib")
MODULES = ("contrib/test_decoding", "contrib/pg_buffercache")


def _environment() -> dict[str, str]:
    """An installation finds its libraries wherever it is put."""
    kept = {name: value for name, value in os.environ.items()
            if not name.startswith(("PG", "MAKE"))}
    return {**kept, "LC_ALL": "C", "LD_RUN_PATH": "$ORIGIN/../lib"}


class Build:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.tree = workspace.folder / "tree"
        self._servers = workspace.folder / "servers"
        self._choice = workspace.folder / "choice-of-sites"

    def configure(self, source: Source, options: Sequence[str]) -> None:
        """Start afresh, unless an earlier run had this source and options."""
        stamp = self.workspace.folder / "configured"
        wanted = repr((source.fingerprint, *OPTIONS, *options))
        if stamp.exists() and stamp.read_text() == wanted:
            return
        for file in (stamp, self._choice):
            file.unlink(missing_ok=True)
        for folder in filter(Path.exists, (self.tree, self._servers)):
            shutil.rmtree(folder)
        step = self.workspace.step(f"Configuring a copy of {source.path}",
                                   "configure")
        source.unpack(self.tree, step)
        if (self.tree / KEPT).exists():
            shutil.copy(self.tree / KEPT, self._choice)
        step.run("sh", "configure", *OPTIONS, *options, cwd=self.tree,
                 env=_environment())
        self.make(step, "clean")  # The user may have built it.
        stamp.write_text(wanted)

    def make(self, step: Step, *arguments: str, **options: Any) -> str:
        return step.run("make", f"-j{os.cpu_count()}", *arguments,
                        cwd=self.tree, env=_environment(), **options)

    def unwire(self, step: Step) -> None:
        step.run(sys.executable, VENDOR, "--undo", self.tree)

    def wire(self, step: Step, *options: str) -> str:
        """With the choice of sites that the source had, if it was wired."""
        if self._choice.exists():
            shutil.copy(self._choice, self.tree / KEPT)
        return step.run(sys.executable, VENDOR, *options, self.tree)

    def bindir(self, name: str) -> Path:
        """It exists only once that server is wholly installed."""
        return self._servers / name / "bin"

    def install(self, step: Step, name: str) -> Path:
        """Build the tree as it stands, and return the server's programs."""
        partial = self._servers / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        self.make(step)
        for folder in (".", *MODULES):
            self.make(step, "-C", folder, "install", f"DESTDIR={partial}")
        with contextlib.suppress(FileNotFoundError):
            self.bindir(name).parent.rename(partial / "replaced")
        (partial / PREFIX).rename(self.bindir(name).parent)
        shutil.rmtree(partial)
        return self.bindir(name)


@contextlib.contextmanager
def configured(folder: Path, source: Source,
               options: Sequence[str]) -> Iterator[Build]:
    with Workspace(folder).locked() as workspace:
        build = Build(workspace)
        build.configure(source, options)
        yield build
