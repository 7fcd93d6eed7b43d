"""Find whatever may change the tag of a buffer.

One write that the residency index does not hear of can leave a dirty page
behind a dropped file. So a use of a tag counts as a write unless it is
plainly a read, and an object counts as a descriptor unless it is declared as
something else.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from vendoring.accesses import (Callees, argument_at, callees, declarations,
                                has_other_owner, is_changed, is_name,
                                operand_start, typedefs)
from vendoring.csource import Code, Function, Source, Token
from vendoring.site import Wiring

LOCAL_BUFFERS = "src/backend/storage/buffer/localbuf.c"
DESCRIPTOR_TYPES = {"BufferDesc": 0, "BufferDescPadded": 0, "auto": 1}
SHARED_POOL = {"GetBufferDescriptor", "BufferDescriptors"}
LOCAL_POOL = {"GetLocalBufferDescriptor", "LocalBufferDescriptors"}
OVERWRITTEN = {(function, 0) for function in (
    "memcpy", "memmove", "memset", "MemSet", "MemSetAligned")}

# Arguments, counted from 0, that are only read although the tree does not
# declare them as pointers to a const BufferTag.
READ_ONLY_ARGUMENTS = {
    ("BufTableHashCode", 0), ("BufTableLookup", 0), ("BufTableInsert", 0),
    ("BufTableDelete", 0), ("ScheduleBufferTagForWriteback", 2),
    ("hash_search", 1), ("memcmp", 0), ("memcmp", 1), ("memcpy", 1),
    ("ScheduleBufferTagForWriteback", 1), ("bsearch", 0),  # Before 16.
}


class Write(NamedTuple):
    source: Source
    function: Function | None
    token: Token

    @property
    def may_be_shared(self) -> bool:
        """Temporary tables have descriptors of the same type."""
        return (self.source.path != LOCAL_BUFFERS or self.function is None
                or self._names(SHARED_POOL))

    @property
    def may_be_local(self) -> bool:
        return self.source.path == LOCAL_BUFFERS or self._names(LOCAL_POOL)

    def _names(self, pool: set[str]) -> bool:
        return self.function is not None and any(
            name in self.function.body for name in pool)


class Vocabulary(NamedTuple):
    """What a tree's declarations say about its names."""

    callees: Callees
    descriptor_types: dict[str, int]  # With the pointer depth of each.


def find_writes(tree: Wiring) -> list[Write]:
    aliases = typedefs(tree.files, "BufferDesc")
    signs = ("BufferDesc", "buf_internals.h", *aliases)
    sources = [tree.source(path) for path, text in tree.files.items()
               if any(sign in text for sign in signs)]
    known = Vocabulary(
        callees(tree.files, sources, "BufferTag", READ_ONLY_ARGUMENTS),
        DESCRIPTOR_TYPES | aliases)
    return [write for source in sources for write in _writes_in(source, known)]


def _writes_in(source: Source, known: Vocabulary) -> Iterator[Write]:
    macros = [each for each in source.directives if each.at(1) == "define"]
    for code in (source.code, *macros):
        for index, token in enumerate(code.tokens):
            if token.text in ("tag", "bufferdesc"):
                if (code.at(index - 1) in ("->", ".")
                        and _writes_member(source, code, index, known)):
                    yield Write(source, source.function_at(token), token)
            elif _overwrites_descriptor(source, code, index, known):
                yield Write(source, source.function_at(token), token)


def _writes_member(source: Source, code: Code, member: int,
                   known: Vocabulary) -> bool:
    if has_other_owner(source, code, member, known.descriptor_types):
        return False
    if code.at(member) == "bufferdesc":
        # Taking this address is how every descriptor is reached.
        after = member + 1
        while code.at(after) == ")":
            after += 1
        return code.at(after) == "="
    return is_changed(code, operand_start(code, member), member, known.callees)


def _overwrites_descriptor(source: Source, code: Code, index: int,
                           known: Vocabulary) -> bool:
    """Is this `*d = ...`, `d[i] = ...` or the target of a memcpy?"""
    name = code.at(index)
    if not name.isidentifier() or code.at(index - 1) in ("->", "."):
        return False
    after = index + 1
    if code.at(after) in ("[", "("):
        after = code.partner(after) + 1
    depth = int(code.at(index + 1) == "[")
    if code.at(after) == "=":
        if code.at(index - 1) == "*":
            if is_name(code.at(index - 2)) or code.at(index - 2) == ",":
                return False  # A declaration.
            depth += 1
    elif code.at(after) == "," and argument_at(code, index) in OVERWRITTEN:
        depth += code.at(index - 1) != "&"
    else:
        return False
    if depth == 0:
        return False
    declared = declarations(source, code.tokens[index])
    return name in SHARED_POOL or any(
        (kind, depth - implied) in declared
        for kind, implied in known.descriptor_types.items())
