"""The uses of a list of addresses that cannot outdate its index."""

from __future__ import annotations

import re

from vendoring.accesses import (Callees, argument_at, callees, declarations,
                                is_changed, is_name, operand_start)
from vendoring.csource import Code, Function, Source
from vendoring.places import File
from vendoring.site import Wiring

ADDRESS = "ObjectAddress"
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
READERS = {("memcpy", 1), ("memcmp", 0), ("memcmp", 1), ("Assert", 0)}


def allow_unsearched_lists(file: File, search: str) -> None:
    """A list has no index while its maker has not had it searched."""
    searchers = {search}
    while callers := {
            each.name for each in file.source.functions
            if any(name in each.body for name in searchers)} - searchers:
        searchers |= callers
    for function in file.source.functions:
        if function.name in searchers:
            continue
        code = function.body
        for member in (*code.indexes("refs"), *code.indexes("numrefs")):
            first = operand_start(code, member)
            if first < member and _is_made_here(
                    file.source, function, code.part(first, member - 1)):
                file.allow(code.part(first - 1, member + 1))


def _is_made_here(source: Source, function: Function, name: Code) -> bool:
    """Is it a local variable that only ever holds a new list?"""
    values = re.findall(rf"(?<!\S){re.escape(str(name))} = ([^;]*) ;",
                        str(function.body))
    return (set(values) == {"new_object_addresses ( )"}
            and name.at(0) not in function.parameters
            and bool(declarations(source, name.tokens[0])))


def allow_reads(tree: Wiring, file: File) -> None:
    declaring = [tree.source(path) for path, text in tree.files.items()
                 if path.startswith("src/include/") and ADDRESS in text]
    known = callees(tree.files, [file.source, *declaring], ADDRESS, READERS)
    for function in file.source.functions:
        code = function.body
        reads = _Reads(file.source, code, known)
        for member in code.indexes("refs"):
            first = operand_start(code, member)
            moves_array = (code.at(member + 1) != "["
                           and is_changed(code, first, member, known))
            if not moves_array and (_is_kept_as_const(code, first)
                                    or reads.through(first, member)):
                file.allow(code.part(member - 1, member))


def _is_kept_as_const(code: Code, first: int) -> bool:
    """Is it, outside any call, the value that a const pointer starts with?"""
    statement = str(code.part(0, first))
    return bool(re.search(rf"const {ADDRESS} \* \w+ =[^;,=]*$", statement)
                and not argument_at(code, first - 1))


class _Reads:
    """Follows a pointer into the array through one function's body."""

    def __init__(self, source: Source, code: Code, known: Callees) -> None:
        self.source = source
        self.code = code
        self.known = known

    def through(self, first: int, last: int,
                aliases: tuple[str, ...] = ()) -> bool:
        """Is the pointer in these tokens used only to read?"""
        code = self.code
        if code.at(last + 1) == "[":
            return self._element(first, code.partner(last + 1), aliases)
        if code.at(last + 1) == "->":
            return self._element(first, last + 2, aliases)
        if code.at(first - 1) == "*":
            return (code.at(last + 1) not in ("++", "--")
                    and self._element(first - 1, last, aliases))
        if code.at(first - 1) == "=":
            return self._alias(first - 2, aliases)
        if code.at(last + 1) == ":" and code.at(last + 3) == ")":
            opening = code.partner(last + 3)  # Of `(test ? pointer : other)`.
            if not is_name(code.at(opening - 1)):
                return self.through(opening, last + 3, aliases)
        return (code.at(first - 1) in ("!", *COMPARISONS)
                or code.at(last + 1) in COMPARISONS
                or argument_at(code, first - 1) in self.known.readers)

    def _element(self, first: int, last: int,
                 aliases: tuple[str, ...]) -> bool:
        if self.code.at(first - 1) == "&":
            return self.through(first - 1, last, aliases)
        return not is_changed(self.code, first, last, self.known)

    def _alias(self, target: int, aliases: tuple[str, ...]) -> bool:
        code = self.code
        name = code.at(target)
        call, _ = argument_at(code, target) or ("for", 0)
        if (call != "for" or code.at(target - 1) in ("->", ".", "=")
                or (ADDRESS, 1)
                not in declarations(self.source, code.tokens[target])):
            return False
        declared = re.findall(rf"(const )?{ADDRESS} \* {name} ", str(code))
        return (name in aliases or set(declared) == {"const "}
                or all(self._is_set(use)
                       or self.through(use, use, (*aliases, name))
                       for use in code.indexes(name)))

    def _is_set(self, use: int) -> bool:
        """Is the pointer itself declared, assigned or stepped here?"""
        before, after = self.code.at(use - 1), self.code.at(use + 1)
        if before == "*":
            return self.code.at(use - 2) == ADDRESS
        return after == "=" or (before in (";", "{", "}")
                                and after in ("++", "--", "+=", "-="))
