"""Which sites a tree is to have. The tree keeps the choice between runs.

Each line of the file is an option and one site, such as `--skip flush`, and
`#` starts a comment. Every later version must read that.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from .site import all_sites
from .tree import Refusal, Tree

KEPT = "src/backend/lib/invalcore.sites"
HEADING = ("# The choice of sites that libinvalcore's vendor command keeps.\n"
           "# Delete this file to return to the default.\n")


class Choice(NamedTuple):
    """Sites, as the options name them. `skip` outranks the others."""

    only: Collection[str] = ()
    skip: Collection[str] = ()
    also: Collection[str] = ()

    def insists_on(self, site: str) -> bool:
        return site in (*self.only, *self.also) and site not in self.skip

    def amended(self, given: Choice) -> Choice:
        """`only` starts afresh; the others change just the sites they name."""
        if given.only:
            return given
        # An empty `only` would mean every site.
        return Choice(only={*self.only} - {*given.skip} or self.only,
                      skip={*self.skip, *given.skip} - {*given.also},
                      also={*self.also, *given.also} - {*given.skip})

    def text(self) -> str:
        return HEADING + "".join(
            f"--{option} {site}\n" for option, sites in self._asdict().items()
            for site in sorted(set(sites)))


def kept_lines(tree: Tree) -> dict[int, list[str]]:
    """The words of each line that has any, by its number."""
    lines = (tree.read(KEPT) or "").splitlines()
    return {number: words for number, line in enumerate(lines, 1)
            if (words := line.partition("#")[0].split())}


def kept_in(tree: Tree) -> Choice:
    sites: dict[str, list[str]] = {f"--{each}": [] for each in Choice._fields}
    for number, words in kept_lines(tree).items():
        if len(words) != 2 or words[0] not in sites:
            raise Refusal(f"{KEPT}:{number}: expected --only, --skip or "
                          "--also, and one site")
        if words[1] not in all_sites():
            raise Refusal(f"{KEPT}:{number}: this version has no site named "
                          f"{words[1]}")
        sites[words[0]].append(words[1])
    return Choice(*sites.values())
