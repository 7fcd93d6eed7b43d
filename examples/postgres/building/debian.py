"""Downloads PostgreSQL's source from the machine's own Debian mirror.

apt works on a source list and package lists of ours, so this needs no
privilege and changes no file of the system's.
"""

from __future__ import annotations

import functools
import getpass
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .workspace import Failure, Step, Workspace

SUITES = ("bookworm", "trixie", "forky", "sid")
OTHER_NAMES = ("oldstable", "stable", "testing", "unstable")


class Package(NamedTuple):
    name: str
    version: str

    @property
    def upstream(self) -> str:
        return self.version.rpartition("-")[0]


def _newer_first(one: Package, other: Package) -> int:
    return 1 if subprocess.run(["dpkg", "--compare-versions", one.version,
                                "gt", other.version]).returncode else -1


def _configure(folder: Path, step: Step) -> None:
    sources = step.run("apt-get", "indextargets", "--no-release-info",
                       "--format", "$(RELEASE) $(COMPONENT) $(REPO_URI)")
    mirrors = re.findall(
        rf"(?m)^(?:{'|'.join(SUITES + OTHER_NAMES)}) main (\S+)$", sources)
    if not mirrors:
        raise step.failure("apt's sources name no mirror of Debian 12 or "
                           "later; give a source tree instead")
    for name in ("sources", "lists/partial", "cache"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "sources/postgresql.list").write_text("".join(
        f"deb-src {mirror} {suite} main\n"
        for mirror in dict.fromkeys(mirrors) for suite in SUITES))
    # The hooks of an update would change the system's files.
    (folder / "apt.conf").write_text(f"""\
#clear APT::Update;
APT::Sandbox::User "{getpass.getuser()}";
Dir::Etc::SourceList "/dev/null";
Dir::Etc::SourceParts "{folder}/sources";
Dir::State::Lists "{folder}/lists";
Dir::Cache "{folder}/cache";
""")


def _listed(folder: Path, step: Step, majors: Iterable[int]) -> list[Package]:
    """Newest first. Some suites, or lists from an earlier run, will do."""
    names = [f"postgresql-{major}" for major in majors]
    cause = step.failure(f"Debian lists no source for {', '.join(names)}")
    try:
        step.run("apt-get", "-c", folder / "apt.conf", "update",
                 "--error-on=any")
    except Failure as failure:
        cause = failure
    records = subprocess.run(
        ["apt-cache", "-c", folder / "apt.conf", "showsrc", "--only-source",
         *names], capture_output=True, text=True, errors="replace").stdout
    found = {Package(*each) for each in re.findall(
        r"(?ms)^Package: (\S+)$.*?^Version: (\S+)$", records)}
    if not found:
        raise cause
    return sorted(found, key=functools.cmp_to_key(_newer_first))


def _download(folder: Path, step: Step, package: Package) -> Path:
    """Upstream's archive, without Debian's patches."""
    pattern = f"{package.name}_{package.upstream}.orig.tar.*"
    if not any(folder.glob(pattern)):
        partial = folder / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        step.run("apt-get", "-c", folder / "apt.conf", "source",
                 "--only-source", "--download-only", "--tar-only",
                 "=".join(package), cwd=partial)
        archive = min(partial.glob(pattern))
        archive.rename(folder / archive.name)
    return min(folder.glob(pattern))


def newest_source(folder: Path, majors: Iterable[int]) -> tuple[str, Path]:
    """The version and the archive of the newest that downloads."""
    if not shutil.which("apt-get"):
        raise Failure("there is no apt-get to download PostgreSQL with; "
                      "give a source tree instead")
    with Workspace(folder).locked() as workspace:
        step = workspace.step("Getting Debian's source of PostgreSQL",
                              "download")
        _configure(folder, step)
        failures = []
        for package in _listed(folder, step, majors):
            try:
                return package.upstream, _download(folder, step, package)
            except Failure as failure:
                print(f"  {package.version} does not download", flush=True)
                failures.append(failure)
        raise failures[0]
