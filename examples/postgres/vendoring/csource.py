"""Enough of C's grammar to find definitions, statements and identifiers.

Code is matched as its tokens joined by single spaces, so that comments and
layout do not matter: `f(a->b)` reads as `f ( a -> b )`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .tree import Refusal

LEXEME = re.compile(r"""
    (?P<comment> /\*.*?\*/ | //(?:\\\r?\n|[^\n])* )
  | (?P<splice> \\\r?\n )
  | (?P<newline> \n )
  | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
  | \w+ | -> | \+\+ | -- | && | \|\| | (?:<<|>>|[-+*/%&|^<>=!])=? | \S
""", re.VERBOSE | re.DOTALL)
OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")


class Token(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Code:
    """A run of tokens."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens

    def __len__(self) -> int:
        return len(self.tokens)

    def __str__(self) -> str:
        return " ".join(token.text for token in self.tokens)

    def __contains__(self, word: str) -> bool:
        return any(token.text == word for token in self.tokens)

    def spaced(self) -> str:
        """Each token followed by a space, and no other spaces."""
        return "".join(token.text.replace(" ", "_") + " "
                       for token in self.tokens)

    def at(self, index: int) -> str:
        """The text of a token; empty beyond either end."""
        return self.tokens[index].text if 0 <= index < len(self) else ""

    def indexes(self, word: str) -> list[int]:
        return [index for index, token in enumerate(self.tokens)
                if token.text == word]

    def part(self, start: int, stop: int) -> Code:
        return Code(self.tokens[start:stop])

    def partner(self, index: int) -> int:
        """The bracket that pairs with this one, or a place off the end."""
        step = 1 if self.at(index) in OPENERS else -1
        depth = 0
        while self.at(index):
            depth += (self.at(index) in OPENERS) - (self.at(index) in CLOSERS)
            if depth == 0:
                break
            index += step
        return index

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    def statements(self) -> list[Node]:
        """The outermost statements and declarations."""
        found = []
        start = 0
        while start < len(self):
            node, start = self._statement(start, None)
            if node.code:
                found.append(node)
        return found

    def _statement(self, start: int, owner: Code | None) -> tuple[Node, int]:
        while self.at(start) == "case" or self.at(start + 1) == ":":
            while self.at(start) not in (":", ""):
                start += 1
            start += 1
        word = self.at(start)
        header = None
        children = []
        if word == "{":
            stop = self.partner(start) + 1
            children = self.part(start + 1, stop - 1).statements()
        elif word == "do" or self._opens_compound(start):
            stop = start + 1 if word == "do" else self.partner(start + 1) + 1
            header = self.part(start, stop)
            body, stop = self._statement(stop, header)
            children = [body]
            if word == "if" and self.at(stop) == "else":
                body, stop = self._statement(stop + 1,
                                             self.part(stop, stop + 1))
                children.append(body)
            elif word == "do":
                stop = self.semicolon_after(stop) + 1
        else:
            stop = self.semicolon_after(start) + 1
        return Node(self.part(start, stop), header, children, owner), stop

    def _opens_compound(self, start: int) -> bool:
        """A keyword or a macro such as foreach, its parentheses, a body."""
        if not self.at(start).isidentifier() or self.at(start + 1) != "(":
            return False
        following = self.at(self.partner(start + 1) + 1)
        return (self.at(start) in ("if", "for", "while") or following == "{"
                or (following.isidentifier() and self.at(start) != "return"))

    def semicolon_after(self, index: int) -> int:
        while self.at(index) not in (";", ""):
            if self.at(index) in OPENERS:
                index = self.partner(index)
            index += 1
        return index


class Node(NamedTuple):
    """A statement, and those inside it."""

    code: Code
    header: Code | None  # Such as `while (...)`.
    children: list[Node]
    owner: Code | None  # The header or `else` whose whole body this is.


def walk(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        if node.code:
            yield node
            yield from walk(node.children)


class Definition(NamedTuple):
    """A function, macro or declaration at file scope."""

    names: list[str]
    code: Code


@dataclass
class Function:
    path: str
    name: str
    parameters: Code
    brace: Code
    body: Code
    code: Code  # All of it, from the return type on.


class Source:
    """A file: its code, and apart from that its directives and comments."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.code = Code([])
        self.directives: list[Code] = []
        self.comments: list[Token] = []
        into = self.code
        for lexeme in LEXEME.finditer(text):
            token = Token(lexeme[0], lexeme.start())
            if lexeme["comment"]:
                self.comments.append(token)
            elif lexeme["newline"]:
                into = self.code
            elif not lexeme["splice"]:
                if token.text == "#" and into is self.code:
                    into = Code([])
                    self.directives.append(into)
                into.tokens.append(token)
        self.functions: list[Function] = []
        self.definitions = [Definition([each.at(2)], each)
                            for each in self.directives
                            if each.at(1) in ("define", "undef")]
        self._split_file_scope()

    def line_of(self, offset: int) -> int:
        """Counted from 0."""
        return self.text.count("\n", 0, offset)

    def place(self, token: Token) -> str:
        return f"{self.path}:{self.line_of(token.start) + 1}"

    def function(self, *names: str) -> Function:
        """The one definition that has any of these names."""
        found = [each for each in self.functions if each.name in names]
        if len(found) != 1:
            problem = "found more than one" if found else "cannot find"
            raise Refusal(
                f"{self.path}: {problem} function {' or '.join(names)}")
        return found[0]

    def function_at(self, token: Token) -> Function | None:
        for function in self.functions:
            if (function.body and function.brace.tokens[0].start
                    < token.start < function.body.tokens[-1].end):
                return function
        return None

    def _split_file_scope(self) -> None:
        code = self.code
        start = index = 0
        while index < len(code):
            if code.at(index) == "{" and code.at(index - 1) == ")":
                opening = code.partner(index - 1)
                closing = self._function_end(index)
                function = Function(
                    self.path, code.at(opening - 1),
                    code.part(opening + 1, index - 1),
                    code.part(index, index + 1), code.part(index + 1, closing),
                    code.part(start, closing + 1))
                self.functions.append(function)
                self.definitions.append(
                    Definition([function.name], function.code))
                start = closing + 1
                index = closing
            elif code.at(index) == "{" and code.at(index - 1) == '"C"':
                start = index + 1
            elif code.at(index) == ";" and _is_balanced(
                    declaration := code.part(start, index + 1)):
                self.definitions.append(
                    Definition(_declared_names(declaration), declaration))
                start = index + 1
            index += 1
        if start < len(code):
            self.definitions.append(Definition([], code.part(start, index)))

    def _function_end(self, brace: int) -> int:
        """Both arms of an #if may open a block, so trust the margin too."""
        closing = self.code.partner(brace)
        for index in range(brace, closing):
            token = self.code.tokens[index]
            if token.text == "}" and self.text[token.start - 1] == "\n":
                return index
        return closing


def _is_balanced(code: Code) -> bool:
    texts = [token.text for token in code.tokens]
    return texts.count("{") <= texts.count("}")


def _declared_names(code: Code) -> list[str]:
    """The types and variables that a declaration defines."""
    names = []
    index = 0
    while code.at(index) not in ("=", ""):
        if code.at(index) in OPENERS:
            if code.at(index + 1) == "*" and code.at(index + 3) == ")":
                names.append(code.at(index + 2))
            index = code.partner(index)
        elif (code.at(index).isidentifier()
              and code.at(index + 1) in ("{", ";", ",", "=", "[")
              and code.at(index) not in ("struct", "union", "enum")):
            names.append(code.at(index))
        index += 1
    return names
