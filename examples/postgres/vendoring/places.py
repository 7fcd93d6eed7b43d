"""Files, functions and statements, as a site finds and edits them.

A pattern is C, blind to comments and layout, in which `$name` stands for one
identifier and `...` for any tokens. It must match a whole statement, or the
header of a compound one. New lines may use each `$name`; they hold one
statement each, with tabs for further depth.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from string import Template

from . import csource, edits
from .csource import Code, Node, Source
from .tree import Refusal

DECLARATION = re.compile(r"(?!return |goto )\w+ (\* |\w+ )*\w+ [=;,\[]")


def _regex(pattern: str) -> str:
    """Matches tokens that are each followed by a space."""
    result = ""
    for piece in re.split(r"(\$\w+|\.\.\.)", pattern):
        if piece == "...":
            result += r"(?:\S+ )*?"
        elif piece.startswith("$"):
            group = f"(?P<{piece[1:]}>"
            result += (f"(?P={piece[1:]}) " if group in result
                       else group + r"[A-Za-z_]\w*) ")
        else:
            result += "".join(re.escape(lexeme[0].replace(" ", "_")) + " "
                              for lexeme in csource.LEXEME.finditer(piece))
    return result


def _match(pattern: str, code: Code) -> re.Match[str] | None:
    return re.fullmatch(_regex(pattern), code.spaced())


class File:
    def __init__(self, source: Source,
                 know: Callable[[Source, str], None]) -> None:
        self.source = source
        self.editor = edits.Editor(source)
        self.hooked: list[Code] = []  # What a guard need not ask about.
        self._know = know

    def know(self, *names: str) -> None:
        """Insist that these functions, macros or declarations are known."""
        for name in names:
            self._know(self.source, name)

    def function(self, *names: str) -> Function:
        """The one function that has any of these names."""
        return Function(self, self.source.function(*names))

    def allow(self, code: Code) -> None:
        """Tell the guards that a use which starts in `code` needs no hook."""
        self.hooked.append(code)

    def include(self, header: str) -> None:
        """Add one of our headers to the #includes that open the file."""
        opening = [each for each in self.source.directives
                   if each.at(1) == "include"
                   and each.start < self.source.code.start]
        if not opening:
            raise Refusal(f"{self.source.path}: cannot find an #include")
        depth = min(self.depth_at(each.start) for each in opening)
        last = [each for each in opening
                if self.depth_at(each.start) == depth][-1]
        self.editor.add(self.editor.line_after(last), edits.AFTER, "",
                        [f'#include "lib/{header}"'])

    def add_fields(self, struct: str, *lines: str) -> None:
        """Add to the end of a struct, so that no other field moves."""
        found = [each.code for each in self.source.definitions
                 if struct in each.names and "{" in each.code]
        if len(found) != 1:
            raise Refusal(f"{self.source.path}: cannot find struct {struct}")
        code = found[0]
        closing = code.partner([t.text for t in code.tokens].index("{"))
        self.editor.add(self.editor.first_line(code.part(closing, len(code))),
                        edits.BEFORE, "\t", lines)

    def depth_at(self, offset: int) -> int:
        """How many #ifs are open."""
        return sum(each.at(1).startswith("if") - (each.at(1) == "endif")
                   for each in self.source.directives if each.start < offset)


class Scope:
    """Something with statements in it."""

    def __init__(self, file: File, function: str, code: Code,
                 nodes: list[Node], names: dict[str, str]) -> None:
        self.code = code
        self.names = names
        self._file = file
        self._editor = file.editor
        self._function = function
        self._nodes = nodes

    def refusal(self, reason: str) -> Refusal:
        return Refusal(f"{self._file.source.place(self.code.tokens[0])}: "
                       f"{self._function}: {reason}")

    def find_all(self, pattern: str,
                 count: int | None = None) -> list[Statement]:
        """The matches at any depth, in order; exactly `count`, if given."""
        pattern = Template(pattern).safe_substitute(self.names)
        found = []
        for node in csource.walk(self._nodes):
            if match := (node.header and _match(pattern, node.header)
                         or _match(pattern, node.code)):
                found.append(Statement(self._file, self._function, node,
                                       self.names | match.groupdict()))
        if count not in (None, len(found)):
            raise self.refusal(
                f"found `{pattern}` {len(found)} times, not {count}" if found
                else f"cannot find `{pattern}`")
        return found

    def find(self, pattern: str) -> Statement:
        return self.find_all(pattern, 1)[0]

    def _filled(self, lines: Sequence[str]) -> list[str]:
        return [Template(line).substitute(self.names) for line in lines]


class Function(Scope):
    def __init__(self, file: File, parsed: csource.Function) -> None:
        super().__init__(file, parsed.name, parsed.code,
                         parsed.body.statements(), {})
        self.parsed = parsed

    def parameters(self, *types: str) -> tuple[str, ...]:
        """The parameters' names, provided that these are their types."""
        match = _match(", ".join(f"{kind} $p{n}"
                                 for n, kind in enumerate(types)),
                       self.parsed.parameters)
        if not match:
            raise self.refusal(f"expected parameters ({', '.join(types)})")
        return match.groups()

    def allow(self) -> None:
        """Tell the guards that nothing in this function needs a hook."""
        self._file.allow(self.code)

    def always_run(self, pattern: str) -> Statement:
        """The one match, provided that every path reaches it."""
        statement = self.find(pattern)
        body = self.parsed.body
        if "return" in body.part(
                0, body.tokens.index(statement.code.tokens[0])):
            raise self.refusal("it returns early on some path")
        if all(each.code.start != statement.code.start
               for each in self._nodes):
            raise statement.refusal(f"`{pattern}` is not run on every path")
        return statement

    def declare(self, *lines: str) -> None:
        if not (self._nodes and DECLARATION.match(str(self._nodes[0].code))):
            lines += ("",)
        self._editor.add(self._editor.line_after(self.parsed.brace),
                         edits.DECLARATION, "\t", lines)

    def at_start(self, *lines: str) -> None:
        """Add statements below the declarations."""
        first = next((node.code for node in self._nodes
                      if not DECLARATION.match(str(node.code))), None)
        if not first or (self._file.depth_at(first.start)
                         != self._file.depth_at(self.code.start)):
            raise self.refusal("cannot find where its statements start")
        self._editor.add(self._line_above_comment(first), edits.BEFORE, "\t",
                         (*lines, ""))

    def at_end(self, *lines: str) -> None:
        if "return" in self.parsed.body:
            raise self.refusal("it returns early on some path")
        closing = self.code.part(len(self.code) - 1, len(self.code))
        self._editor.add(self._editor.first_line(closing), edits.BEFORE, "\t",
                         lines)

    def above(self, *lines: str) -> None:
        """Add declarations at file scope."""
        self._editor.add(self._line_above_comment(self.code), edits.BEFORE,
                         "", (*lines, ""))

    def _line_above_comment(self, code: Code) -> int:
        source = self._file.source
        line = self._editor.first_line(code)
        for comment in source.comments:
            margin = source.text.rfind("\n", 0, comment.start) + 1
            if (comment.end < code.start
                    and source.text[comment.end:code.start].isspace()
                    and not source.text[margin:comment.start].strip()):
                return source.line_of(comment.start)
        return line


class Statement(Scope):
    def __init__(self, file: File, function: str, node: Node,
                 names: dict[str, str]) -> None:
        super().__init__(file, function, node.code, node.children, names)
        self._node = node
        self._head = node.header or node.code

    def allow(self) -> None:
        """Tell the guards that this statement needs no hook."""
        self._file.allow(self._head)

    def before(self, *lines: str) -> None:
        self._add(self._editor.first_line(self.code), edits.BEFORE, lines)

    def after(self, *lines: str) -> None:
        self._add(self._editor.line_after(self.code), edits.AFTER, lines)

    def replace_header(self, *lines: str) -> None:
        """Change which entries a loop visits, and keep its body."""
        self._replace_head(self._filled(lines))

    def substitute(self, pattern: str, new: str) -> None:
        """Change an expression, in the header if there is one."""
        pattern = Template(pattern).safe_substitute(self.names)
        head = self._head
        spaced = head.spaced()
        found = list(re.finditer(r"(?<!\S)" + _regex(pattern), spaced))
        if len(found) != 1:
            raise self.refusal(f"found `{pattern}` {len(found)} times, not 1")
        old = head.part(*(spaced.count(" ", 0, n) for n in found[0].span()))
        text = self._file.source.text
        line = (text[head.start:old.start]
                + Template(new).substitute(self.names | found[0].groupdict())
                + text[old.end:head.end])
        line = csource.LEXEME.sub(
            lambda lexeme: "" if lexeme["comment"] else lexeme[0], line)
        self._replace_head([re.sub(r"\s*\n\s*", " ", line)])

    def _replace_head(self, lines: list[str]) -> None:
        head = self._head
        with_brace = self.code.part(0, len(head) + 1)
        if (self.code.at(len(head)) == "{" and "\n" not in
                self._file.source.text[head.end:with_brace.end]):
            head = with_brace
            lines[-1] += " {"
        self._file.allow(head)
        self._brace()
        self._editor.replace(head, lines)

    def _add(self, line: int, order: int, lines: Sequence[str]) -> None:
        self.allow()
        self._brace()
        self._editor.add(line, order, self._editor.indent_of(self.code),
                         self._filled(lines))

    def _brace(self) -> None:
        """Make a block of a body that has no braces."""
        if owner := self._node.owner:
            editor = self._editor
            indent = editor.indent_of(owner)
            editor.add(editor.line_after(owner), edits.OPEN_BRACE, indent, "{")
            editor.add(editor.line_after(self.code), edits.CLOSE_BRACE,
                       indent, "}")
