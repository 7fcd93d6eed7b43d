"""Find whatever may change the tag of a shared buffer.

One write that the residency index does not hear of can leave a dirty page
behind a dropped file. So a use of a tag counts as a write unless it is
plainly a read, and an object counts as a descriptor unless it is declared as
something else.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from .csource import CLOSERS, OPENERS, Code, Function, Source, Token

LOCAL_BUFFERS = "src/backend/storage/buffer/localbuf.c"
DESCRIPTOR_TYPES = {"BufferDesc": 0, "BufferDescPadded": 0, "auto": 1}
ALIAS = re.compile(r"\btypedef\s[\w\s]*?\bBufferDesc(?:Padded)?\b"
                   r"([\s*]*)(\w+)\s*;")
SHARED_POOL = {"GetBufferDescriptor", "BufferDescriptors"}
CHANGES = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=",
           "++", "--"}
NOT_TYPES = {"return", "else", "do", "case", "goto", "sizeof", "define"}
OVERWRITTEN = {(function, 0) for function in (
    "memcpy", "memmove", "memset", "MemSet", "MemSetAligned")}

# Arguments, counted from 0, that are only read although the tree does not
# declare them as pointers to a const BufferTag.
READ_ONLY_ARGUMENTS = {
    ("BufTableHashCode", 0), ("BufTableLookup", 0), ("BufTableInsert", 0),
    ("BufTableDelete", 0), ("ScheduleBufferTagForWriteback", 2),
    ("hash_search", 1), ("memcmp", 0), ("memcmp", 1), ("memcpy", 1),
}

Argument = tuple[str, int]


class Write(NamedTuple):
    source: Source
    function: Function | None
    token: Token


class Vocabulary(NamedTuple):
    """What a tree's declarations say about its names."""

    readers: set[Argument]
    descriptor_types: dict[str, int]  # With the pointer depth of each.


def find_writes(files: Mapping[str, str]) -> list[Write]:
    """Search these files, given as text by path."""
    aliases = {name: stars.count("*") for text in files.values()
               if "BufferDesc" in text for stars, name in ALIAS.findall(text)}
    signs = ("BufferDesc", "buf_internals.h", *aliases)
    sources = [Source(path, text) for path, text in files.items()
               if any(sign in text for sign in signs)]
    known = Vocabulary(READ_ONLY_ARGUMENTS | set(_const_parameters(sources)),
                       DESCRIPTOR_TYPES | aliases)
    return [write for source in sources
            for write in _writes_in(source, known)
            if not _is_local(write)]


def _const_parameters(sources: Iterable[Source]) -> Iterator[Argument]:
    for code in (source.code for source in sources):
        for index, token in enumerate(code.tokens):
            if (token.text == "const"
                    and str(code.part(index + 1, index + 3)) == "BufferTag *"
                    and (argument := _argument_at(code, index))):
                yield argument


def _is_local(write: Write) -> bool:
    """Temporary tables have descriptors of the same type in another pool."""
    return (write.source.path == LOCAL_BUFFERS and write.function is not None
            and not any(name in write.function.body for name in SHARED_POOL))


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
    first = _operand_start(code, member)
    if first == member - 2:
        types = {name for name, _ in _declarations(source, code.tokens[first])}
        if types and types.isdisjoint(known.descriptor_types):
            return False
    last = member
    while True:
        if code.at(last + 1) == ".":
            last += 2
        elif (code.at(first - 1) == "(" and code.at(last + 1) == ")"
              and not _is_name(code.at(first - 2))):
            first, last = first - 1, last + 1
        else:
            break
    if code.at(member) == "bufferdesc":
        # Taking this address is how every descriptor is reached.
        return last == member and code.at(last + 1) == "="
    if code.at(last + 1) in CHANGES or code.at(first - 1) in ("++", "--"):
        return True
    takes_address = code.at(first - 1) == "&" and not (
        _is_name(code.at(first - 2)) or code.at(first - 2).isdigit())
    return takes_address and _argument_at(code, first) not in known.readers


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
            if _is_name(code.at(index - 2)) or code.at(index - 2) == ",":
                return False  # A declaration.
            depth += 1
    elif code.at(after) == "," and _argument_at(code, index) in OVERWRITTEN:
        depth += code.at(index - 1) != "&"
    else:
        return False
    if depth == 0:
        return False
    declared = _declarations(source, code.tokens[index])
    return name in SHARED_POOL or any(
        (kind, depth - implied) in declared
        for kind, implied in known.descriptor_types.items())


def _is_name(word: str) -> bool:
    return word.isidentifier() and word not in NOT_TYPES


def _operand_start(code: Code, index: int) -> int:
    """Walk from a member back to the start of `a(b)->c[d].member`."""
    while True:
        if code.at(index - 1) in ("->", "."):
            index -= 2
        elif code.at(index) in ("(", "[") and (
                _is_name(code.at(index - 1)) or code.at(index - 1) == "]"):
            index -= 1
        else:
            return index
        if code.at(index) in CLOSERS:
            index = code.partner(index)


def _argument_at(code: Code, index: int) -> Argument | None:
    """The function, and the position in its call, that a token is part of."""
    position = 0
    while code.at(index) not in (*OPENERS, ";", ""):
        if code.at(index) in CLOSERS:
            index = code.partner(index)
        position += code.at(index) == ","
        index -= 1
    if code.at(index) == "(" and _is_name(code.at(index - 1)):
        return code.at(index - 1), position
    return None


def _declarations(source: Source, variable: Token) -> set[tuple[str, int]]:
    """Each type and pointer depth that its function gives to a name."""
    function = source.function_at(variable)
    if function is None:
        return set()
    declaration = (r"(?:^|[;{},] |\bfor \( )"
                   r"(?:(?:const|volatile|struct|static) )*(\w+) "
                   r"(?:[* ]*\w+ (?:= [^;,]* )?, )*?"
                   rf"((?:\* |const |volatile )*){re.escape(variable.text)} "
                   r"(?=([;,=\[]))")
    text = f"{function.parameters} ; {function.body}"
    return {(kind, stars.count("*") + (then == "["))
            for kind, stars, then in re.findall(declaration, text)
            if kind not in NOT_TYPES}
