"""Recognise a piece of code without holding its text.

A piece is all that one file defines under one name. Its digest covers its
tokens, directives included, so comments and layout do not count. A list of
known pieces has a line for each: digest, site, path, name.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from .csource import Code, Source
from .tree import Refusal, encode

# Where a fork lists the pieces that its maintainer has reviewed.
ACCEPTED = "src/backend/lib/invalcore.accepted"


class Piece(NamedTuple):
    site: str
    source: Source
    name: str
    definitions: list[Code]
    digest: str

    def entry(self) -> str:
        return f"{self.digest} {self.site} {self.source.path} {self.name}"

    def place(self) -> str:
        return self.source.place(self.definitions[0].tokens[0])


def digest(source: Source, definitions: Iterable[Code]) -> str:
    words = []
    for code in definitions:
        parts = {token.start: token.text for token in code.tokens}
        parts.update((each.start, f"{each}\n") for each in source.directives
                     if code.start < each.start < code.end)
        words += [parts[start] for start in sorted(parts)]
    return hashlib.sha256(encode(" ".join(words))).hexdigest()[:16]


def entries(path: str, text: str) -> set[str]:
    found = set()
    for number, line in enumerate(text.splitlines(), 1):
        if fields := line.partition("#")[0].split():
            if len(fields) != 4:
                raise Refusal(f"{path}:{number}: expected a line as "
                              "--digests prints it")
            found.add(" ".join(fields))
    return found
