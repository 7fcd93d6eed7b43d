"""Wire the residency index into the buffer manager."""

import re
from collections.abc import Mapping

from .csource import Code, Function
from .edits import Editor
from .tagwrites import Write, find_writes
from .tree import Refusal

MANAGER = "src/backend/storage/buffer/bufmgr.c"
SET_UP = "src/backend/storage/buffer/buf_init.c"
GLUE_HEADER = "lib/icpg_bufmgr.h"
HOOK = "icpg_tag_changed"

# PostgreSQL 18 renamed both.
INIT_FUNCTIONS = ("InitBufferPool", "BufferManagerShmemInit")
SIZE_FUNCTIONS = ("BufferShmemSize", "BufferManagerShmemSize")

SETS_TAG = r"(\w+) -> tag = \w+ ;"
CLEARS_TAG = r"ClearBufferTag \( & (\w+) -> tag \) ;"

# The functions that write a tag, once each, and how.
TAG_WRITERS = {
    "BufferAlloc": SETS_TAG,
    "ExtendBufferedRelShared": SETS_TAG,
    "InvalidateBuffer": CLEARS_TAG,
    "InvalidateVictimBuffer": CLEARS_TAG,
}

POOL_LOOP = (r"(?P<header>for \( (?P<type>int )?(?P<id>\w+) = 0 ; "
             r"(?P=id) < NBuffers ; (?:(?P=id) \+\+|\+\+ (?P=id)) \)) "
             r".*GetBufferDescriptor \( (?P=id) \) .*\bInvalidateBuffer \(.*")


def wire_set_up(editor: Editor) -> None:
    """Every way to start a process, or to reset memory, passes through it."""
    editor.include(GLUE_HEADER)
    init = editor.source.function(*INIT_FUNCTIONS)
    strategy = init.find("the call of StrategyInitialize",
                         r"StrategyInitialize \( .*")
    _require_reached(init, strategy.code)
    editor.after(strategy.code, "icpg_residency_shmem_init();")

    size = editor.source.function(*SIZE_FUNCTIONS)
    result = size.find("the return of the size", r"return (\w+) ;")
    _require_reached(size, result.code)
    total = result.match[1]
    editor.before(result.code,
                  f"{total} = add_size({total}, icpg_residency_shmem_size());")


def _require_reached(function: Function, statement: Code) -> None:
    index = function.body.tokens.index(statement.tokens[0])
    if "return" in function.body.part(0, index):
        raise function.refusal("it returns early on some path")


def wire_truncation(editor: Editor) -> None:
    function = editor.source.function("DropRelationBuffers")
    relation, forks, count, cutoffs = function.parameter_names(
        "SMgrRelation", "ForkNumber *", "int", "BlockNumber *")
    _narrow_loop(editor, function, "icpg_drop_begin_forks",
                 f"{relation}, {forks}, {count}, {cutoffs}")


def wire_drop(editor: Editor) -> None:
    function = editor.source.function("DropRelationsAllBuffers")
    relations, count = function.parameter_names("SMgrRelation *", "int")
    _narrow_loop(editor, function, "icpg_drop_begin_relations",
                 f"{relations}, {count}")


def _narrow_loop(editor: Editor, function: Function, begin: str,
                 arguments: str) -> None:
    """Change which buffers the loop visits, and keep what it does to them."""
    loop, match = function.find(
        "the loop over NBuffers that calls InvalidateBuffer", POOL_LOOP)
    length = len(match["header"].split())
    step = f"icpg_drop_next(&icpg_cursor, &{match['id']})"
    header = (f"for (int {match['id']}; {step};)" if match["type"]
              else f"while ({step})")
    closing, following = (editor.source.line_of(token.start)
                          for token in loop.tokens[length - 1:length + 1])
    if loop.at(length) == "{" and closing == following:
        length += 1
        header += " {"
    editor.after(function.brace, "\ticpg_drop\ticpg_cursor;")
    editor.replace(loop.part(0, length),
                   f"{begin}(&icpg_cursor, {arguments});", header)


def wire_tag_writes(editor: Editor, files: Mapping[str, str]) -> None:
    """Hook the known writes, and refuse if `files` hold any other."""
    editor.include(GLUE_HEADER)
    unhooked = dict(TAG_WRITERS)
    by_hand = set()
    problems = []
    for write in find_writes(files):
        name = write.function.name if write.function else "a macro"
        if _is_reported(write):
            by_hand.add((write.source.path, name))
            continue
        if write.source.path == SET_UP and name in INIT_FUNCTIONS:
            # The index starts out empty too.
            if _statement(write, CLEARS_TAG):
                continue
        elif write.source.path == MANAGER and name in unhooked:
            found = _statement(write, unhooked[name])
            if found and _header_is_locked(write, found[1]):
                editor.after(found[0], f"{HOOK}({found[1]});")
                del unhooked[name]
                continue
        problems.append(f"{write.source.place(write.token)}: {name} may "
                        "write a buffer's tag in a way that is not known")
    problems += [f"{MANAGER}: {name}: cannot find its write of a buffer's tag"
                 for name in unhooked if (MANAGER, name) not in by_hand]
    if problems:
        raise Refusal(*problems)


def _is_reported(write: Write) -> bool:
    """Has the tree's maintainer put the hook after this run of writes?"""
    if write.function is None or write.token not in write.function.body.tokens:
        return False
    body = write.function.body
    rest = body.part(body.tokens.index(write.token) - 2, len(body))
    return re.match(rf"(\w+) -> tag [^;{{}}]*; (\1 -> tag [^;{{}}]*; )*"
                    rf"{HOOK} \( \1 \) ;", str(rest)) is not None


def _statement(write: Write, pattern: str) -> tuple[Code, str] | None:
    """The write's statement and descriptor, if another may follow it.

    The body of an `if` without braces does not match, as it includes the `if`.
    """
    code = write.source.code
    if write.token not in code.tokens:
        return None
    start = stop = code.tokens.index(write.token)
    while code.at(start - 1) not in (";", "{", "}", ""):
        start -= 1
    while code.at(stop) not in (";", ""):
        stop += 1
    statement = code.part(start, stop + 1)
    match = re.fullmatch(pattern, str(statement))
    return (statement, match[1]) if match else None


def _header_is_locked(write: Write, descriptor: str) -> bool:
    """Is the write followed by an unlock of the header, before any lock?"""
    assert write.function
    body = write.function.body
    rest = body.part(body.tokens.index(write.token), len(body))
    call = re.search(rf"\b(Lock|Unlock)BufHdr \( {descriptor} ", str(rest))
    return call is not None and call[1] == "Unlock"
