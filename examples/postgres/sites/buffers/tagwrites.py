"""Find whatever may change the tag of a buffer.

One write that the residency index does not hear of can leave a dirty page
behind a dropped file. So a use of a tag counts as a write unless it is
plainly a read, and an object counts as a descriptor unless it is declared as
something else.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vendoring.csource import CLOSERS, OPENERS, Code, Function, Source, Token
from vendoring.site import Wiring

LOCAL_BUFFERS = "src/backend/storage/buffer/localbuf.c"
DESCRIPTOR_TYPES = {"BufferDesc": 0, "BufferDescPadded": 0, "auto": 1}
ALIAS = re.compile(r"\btypedef\s[\w\s]*?\bBufferDesc(?:Padded)?\b"
                   r"([\s*]*)(\w+)\s*;")
SHARED_POOL = {"GetBufferDescriptor", "BufferDescriptors"}
LOCAL_POOL = {"GetLocalBufferDescriptor", "LocalBufferDescriptors"}
MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)\((?:\\\r?\n|.)*")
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
    ("ScheduleBufferTagForWriteback", 1), ("bsearch", 0),  # Before 16.
}

Argument = tuple[str, int]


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

    readers: set[Argument]
    descriptor_types: dict[str, int]  # With the pointer depth of each.
    macros: dict[str, list[str]]  # Definitions of those with parameters.


def find_writes(tree: Wiring) -> list[Write]:
    aliases = {name: stars.count("*") for text in tree.files.values()
               if "BufferDesc" in text for stars, name in ALIAS.findall(text)}
    signs = ("BufferDesc", "buf_internals.h", *aliases)
    sources = {path: tree.source(path) for path, text in tree.files.items()
               if any(sign in text for sign in signs)}
    known = Vocabulary(
        READ_ONLY_ARGUMENTS | set(_const_parameters(sources.values())),
        DESCRIPTOR_TYPES | aliases, {})
    for path, text in tree.files.items():
        if path in sources or path.endswith(".h"):
            for macro in MACRO.finditer(text):
                known.macros.setdefault(macro[1], []).append(macro[0])
    return [write for source in sources.values()
            for write in _writes_in(source, known)]


def _const_parameters(sources: Iterable[Source]) -> Iterator[Argument]:
    for code in (source.code for source in sources):
        for index, token in enumerate(code.tokens):
            if (token.text == "const"
                    and str(code.part(index + 1, index + 3)) == "BufferTag *"
                    and (argument := _argument_at(code, index))):
                yield argument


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
    if code.at(member) == "bufferdesc":
        # Taking this address is how every descriptor is reached.
        after = member + 1
        while code.at(after) == ")":
            after += 1
        return code.at(after) == "="
    return _is_changed(code, first, member, known)


def _is_changed(code: Code, first: int, last: int, known: Vocabulary) -> bool:
    """May the object that these tokens name, or a field of it, be written?"""
    while True:
        if code.at(last + 1) == ".":
            last += 2
        elif (code.at(first - 1) == "(" and code.at(last + 1) == ")"
              and not _is_name(code.at(first - 2))):
            first, last = first - 1, last + 1
        else:
            break
    if code.at(last + 1) in CHANGES or code.at(first - 1) in ("++", "--"):
        return True
    argument = _argument_at(code, first - 1)
    if code.at(first - 1) == "&" and not (
            _is_name(code.at(first - 2)) or code.at(first - 2).isdigit()):
        return argument not in known.readers
    return (argument is not None and code.at(first - 1) in ("(", ",")
            and code.at(last + 1) in (")", ",")
            and _macro_changes(*argument, known))


def _macro_changes(name: str, position: int, known: Vocabulary) -> bool:
    """Unlike a function, a macro can write an argument without its address."""
    others = known._replace(macros={**known.macros, name: []})
    for definition in known.macros.get(name, ()):
        code = Source(name, definition).directives[0]
        closing = code.partner(3)
        parameters = str(code.part(4, closing)).split(" , ")
        parameter = parameters[min(position, len(parameters) - 1)]
        word = "__VA_ARGS__" if parameter == ". . ." else parameter
        body = code.part(closing + 1, len(code))
        if any(token.text == word and _is_changed(body, index, index, others)
               for index, token in enumerate(body.tokens)):
            return True
    return False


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
