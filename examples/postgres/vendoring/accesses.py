"""Tell the reads of an object from its writes, by the tokens around them.

Whatever is not plainly a read counts as a write.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .csource import CLOSERS, OPENERS, Code, Source, Token

MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)\((?:\\\r?\n|.)*")
CHANGES = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=",
           "++", "--"}
NOT_TYPES = {"return", "else", "do", "case", "goto", "sizeof", "define"}

Argument = tuple[str, int]  # A function, and a position counted from 0.


class Callees(NamedTuple):
    """What a tree's functions and macros may do to their arguments."""

    readers: set[Argument]  # These only read what they point to.
    macros: dict[str, list[str]]  # Definitions of those with parameters.


def callees(files: Mapping[str, str], sources: Iterable[Source], kind: str,
            readers: Iterable[Argument] = ()) -> Callees:
    """For code in `sources`, where a `const kind *` parameter is a reader."""
    found = Callees(set(readers), {})
    paths = set()
    for source in sources:
        paths.add(source.path)
        code = source.code
        for index, token in enumerate(code.tokens):
            if (token.text == "const"
                    and str(code.part(index + 1, index + 3)) == f"{kind} *"
                    and (argument := argument_at(code, index))):
                found.readers.add(argument)
    for path, text in files.items():
        if path in paths or path.endswith(".h"):
            for macro in MACRO.finditer(text):
                found.macros.setdefault(macro[1], []).append(macro[0])
    return found


def typedefs(files: Mapping[str, str], kind: str) -> dict[str, int]:
    """The typedefs of a type, padded or not, and their pointer depths."""
    typedef = re.compile(rf"\btypedef\s[\w\s]*?\b{kind}(?:Padded)?\b"
                         r"([\s*]*)(\w+)\s*;")
    return {name: stars.count("*") for text in files.values() if kind in text
            for stars, name in typedef.findall(text)}


def is_changed(code: Code, first: int, last: int, known: Callees) -> bool:
    """May the object that these tokens name, or a field of it, be written?"""
    while True:
        if code.at(last + 1) == ".":
            last += 2
        elif (code.at(first - 1) == "(" and code.at(last + 1) == ")"
              and not is_name(code.at(first - 2))):
            first, last = first - 1, last + 1
        else:
            break
    if code.at(last + 1) in CHANGES or code.at(first - 1) in ("++", "--"):
        return True
    argument = argument_at(code, first - 1)
    if code.at(first - 1) == "&" and not (
            is_name(code.at(first - 2)) or code.at(first - 2).isdigit()):
        return argument not in known.readers
    return (argument is not None and code.at(first - 1) in ("(", ",")
            and code.at(last + 1) in (")", ",")
            and _macro_changes(*argument, known))


def _macro_changes(name: str, position: int, known: Callees) -> bool:
    """Unlike a function, a macro can write an argument without its address."""
    others = known._replace(macros={**known.macros, name: []})
    for definition in known.macros.get(name, ()):
        code = Source(name, definition).directives[0]
        closing = code.partner(3)
        parameters = str(code.part(4, closing)).split(" , ")
        parameter = parameters[min(position, len(parameters) - 1)]
        word = "__VA_ARGS__" if parameter == ". . ." else parameter
        body = code.part(closing + 1, len(code))
        if any(token.text == word and is_changed(body, index, index, others)
               for index, token in enumerate(body.tokens)):
            return True
    return False


def is_name(word: str) -> bool:
    return word.isidentifier() and word not in NOT_TYPES


def operand_start(code: Code, index: int) -> int:
    """Walk from a member back to the start of `a(b)->c[d].member`."""
    while True:
        if code.at(index - 1) in ("->", "."):
            index -= 2
        elif code.at(index) in ("(", "[") and (
                is_name(code.at(index - 1)) or code.at(index - 1) == "]"):
            index -= 1
        else:
            return index
        if code.at(index) in CLOSERS:
            index = code.partner(index)


def argument_at(code: Code, index: int) -> Argument | None:
    """The function, and the position in its call, that a token is part of."""
    position = 0
    while code.at(index) not in (*OPENERS, ";", ""):
        if code.at(index) in CLOSERS:
            index = code.partner(index)
        position += code.at(index) == ","
        index -= 1
    if code.at(index) == "(" and is_name(code.at(index - 1)):
        return code.at(index - 1), position
    return None


def declarations(source: Source, variable: Token) -> set[tuple[str, int]]:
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


def has_other_owner(source: Source, code: Code, member: int,
                    kinds: Iterable[str]) -> bool:
    """Is this a member of a variable that is declared as none of `kinds`?"""
    owner = operand_start(code, member)
    if owner != member - 2:
        return False
    types = {name for name, _ in declarations(source, code.tokens[owner])}
    return bool(types) and types.isdisjoint(kinds)
