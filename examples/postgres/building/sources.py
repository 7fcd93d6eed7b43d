"""Where a tree comes from: the user's folder, or Debian."""

from __future__ import annotations

import argparse
import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from cluster import is_open_to_all
from vendoring.site import MAJORS
from vendoring.tree import Refusal, Tree

from .debian import newest_source
from .workspace import Failure, Step, default_folder

NOT_COPIED = (".git", "tmp_install", "tmp_check")


class Source(NamedTuple):
    name: str  # Of the folder that it is built in.
    path: Path  # A tree, which is only read, or an archive.
    fingerprint: str  # While this holds, its builds can be reused.

    def unpack(self, target: Path, step: Step) -> None:
        target.mkdir()
        if self.path.is_file():
            step.run("tar", "--extract", "--no-same-owner",
                     "--strip-components=1", "--file", self.path, cwd=target)
            return
        # Links are followed, so that none leads a write to the original.
        archive = target.with_suffix(".tar")
        step.run("tar", "--create", "--dereference", "--hard-dereference",
                 "--ignore-failed-read", "--mode=u+w,go+rX",
                 *(f"--exclude={name}" for name in NOT_COPIED),
                 "--file", archive, ".", cwd=self.path)
        step.run("tar", "--extract", "--no-same-owner", "--file", archive,
                 cwd=target)
        archive.unlink()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument("tree", type=Path, metavar="TREE", nargs="?",
                        help="build a copy of this source tree")
    origin.add_argument("--major", type=int, choices=MAJORS, metavar="N",
                        help="take Debian's source of this major version")
    parser.add_argument("--folder", type=lambda text: Path(text).resolve(),
                        default=default_folder(),
                        help="for downloads, builds and logs (%(default)s)")


def find(arguments: argparse.Namespace) -> Source:
    folder: Path = arguments.folder
    if not re.fullmatch(r"[\w/.,+@-]+", str(folder)):
        raise Failure(f"make cannot build in {folder}, which has a space or "
                      "another special character; choose a --folder")
    if os.geteuid() == 0 and not is_open_to_all(folder):
        raise Failure(f"under root the server runs as nobody, who cannot "
                      f"reach {folder}; choose another --folder")
    if arguments.tree:
        return _of_tree(arguments.tree.resolve(), folder)
    version, archive = newest_source(
        folder / "debian", [arguments.major] if arguments.major else MAJORS)
    return Source(version.replace("~", ""), archive, archive.name)


def _of_tree(root: Path, folder: Path) -> Source:
    try:
        if not root.is_dir():
            raise Refusal("no such folder")
        major = Tree(root).major_version()
        for path in ("configure", "src/backend/Makefile"):
            Tree(root).require(path)
    except Refusal as refusal:
        raise Failure(f"{root} is not the top of a PostgreSQL source tree: "
                      f"{refusal}") from refusal
    if major not in MAJORS:
        raise Failure(f"{root} is PostgreSQL {major}, and only {MAJORS[0]} to "
                      f"{MAJORS[-1]} can be patched")
    if folder.is_relative_to(root) or root.is_relative_to(folder):
        raise Failure(f"building in {folder} could change {root}; choose "
                      "another --folder")
    place = hashlib.sha256(bytes(root)).hexdigest()[:8]
    return Source(f"{major}-copy-{place}", root, _fingerprint(root))


def _fingerprint(root: Path) -> str:
    stamps = []
    for folder, folders, files in os.walk(root, followlinks=True):
        folders[:] = set(folders).difference(NOT_COPIED)
        for path in filter(Path.exists, (Path(folder, n) for n in files)):
            status = path.stat()
            stamps.append((bytes(path), status.st_size, status.st_mtime_ns))
    return hashlib.sha256(repr(sorted(stamps)).encode()).hexdigest()
