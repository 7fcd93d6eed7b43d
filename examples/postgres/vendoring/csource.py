"""Enough of C's grammar to find functions, statements and identifiers.

Code is matched as its tokens joined by single spaces, so that comments and
layout do not matter: `f(a->b)` reads as `f ( a -> b )`.
"""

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

    def at(self, index: int) -> str:
        """The text of a token; empty beyond either end."""
        return self.tokens[index].text if 0 <= index < len(self) else ""

    def part(self, start: int, stop: int) -> "Code":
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

    def statements(self) -> list["Code"]:
        """The outermost statements and declarations."""
        found = []
        start = 0
        while start < len(self):
            stop = self._statement_end(start)
            found.append(self.part(start, stop))
            start = stop
        return found

    def _statement_end(self, start: int) -> int:
        word = self.at(start)
        if word == "{":
            return self.partner(start) + 1
        if word == "do":
            return self._statement_end(self._statement_end(start + 1))
        if word.isidentifier() and self.at(start + 1) == "(":
            body = self.partner(start + 1) + 1
            # A brace also follows macros such as foreach.
            if word in ("if", "for", "while") or self.at(body) == "{":
                stop = self._statement_end(body)
                if word == "if" and self.at(stop) == "else":
                    return self._statement_end(stop + 1)
                return stop
        while self.at(start) not in (";", ""):
            if self.at(start) in OPENERS:
                start = self.partner(start)
            start += 1
        return start + 1


class Found(NamedTuple):
    code: Code
    match: re.Match[str]


@dataclass
class Function:
    path: str
    name: str
    parameters: Code
    brace: Code
    body: Code

    def refusal(self, reason: str) -> Refusal:
        return Refusal(f"{self.path}: {self.name}: {reason}")

    def parameter_names(self, *types: str) -> tuple[str, ...]:
        """The parameters' names, provided that these are their types."""
        pattern = " , ".join(rf"{re.escape(name)} (\w+)" for name in types)
        match = re.fullmatch(pattern, str(self.parameters))
        if not match:
            raise self.refusal(f"expected parameters ({', '.join(types)})")
        return match.groups()

    def find_all(self, pattern: str) -> list[Found]:
        """The outermost statements that match in full."""
        return [Found(statement, match) for statement in self.body.statements()
                if (match := re.fullmatch(pattern, str(statement)))]

    def find(self, what: str, pattern: str) -> Found:
        """The one outermost statement that matches in full."""
        found = self.find_all(pattern)
        if len(found) != 1:
            raise self.refusal(f"cannot find {what}" if not found else
                               f"found {what} {len(found)} times")
        return found[0]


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
        self.functions = list(self._functions())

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

    def _functions(self) -> Iterator[Function]:
        code = self.code
        index = 0
        while index < len(code):
            if code.at(index) == "{" and code.at(index - 1) == ")":
                opening = code.partner(index - 1)
                closing = self._function_end(index)
                yield Function(self.path, code.at(opening - 1),
                               code.part(opening + 1, index - 1),
                               code.part(index, index + 1),
                               code.part(index + 1, closing))
                index = closing
            index += 1

    def _function_end(self, brace: int) -> int:
        """Both arms of an #if may open a block, so trust the margin too."""
        closing = self.code.partner(brace)
        for index in range(brace, closing):
            token = self.code.tokens[index]
            if token.text == "}" and self.text[token.start - 1] == "\n":
                return index
        return closing
