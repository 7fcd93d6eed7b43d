"""Put the relfilenumber map on a revmap.

Only the table changes. The catalog search, and with it the tree's own rules
for which relation owns a file, stays as it is.
"""

import re

from .csource import Code, Function
from .edits import Editor
from .tree import Refusal

MAP = "src/backend/utils/cache/relfilenumbermap.c"
GLUE_HEADER = "lib/icpg_relfilenumber.h"
TABLE = "RelfilenumberMapHash"
ENTRY = r"RelfilenumberMapEntry \* (\w+) ;"
KEY_FIELDS = ("reltablespace", "relfilenumber")

# All that the callback's loop may mention besides its variables. With more, it
# follows rules that the revmap would not.
SCAN_WORDS = {"while", "if", "RelfilenumberMapEntry", "hash_seq_search",
              "InvalidOid", "OidIsValid", "relid", "key", "hash_search", TABLE,
              "NULL", "HASH_REMOVE", "elog", "ERROR", "void"}


def wire(editor: Editor) -> None:
    source = editor.source
    editor.include(GLUE_HEADER)
    _require_plain_key(editor)
    _replace_declaration(editor)
    _wire_callback(editor,
                   source.function("RelfilenumberMapInvalidateCallback"))
    _wire_creation(editor, source.function("InitializeRelfilenumberMap"))
    _wire_lookup(editor, source.function("RelidByRelfilenumber"))

    rest = editor.remaining(source.code)
    for index, token in enumerate(rest.tokens):
        if token.text == TABLE and rest.at(index + 1) not in ("==", "!="):
            raise Refusal(f"{source.place(token)}: unknown use of {TABLE}")


def _require_plain_key(editor: Editor) -> None:
    fields = "".join(rf"(?:Oid|RelFileNumber) {name} ; "
                     for name in KEY_FIELDS)
    if not re.search(rf"\{{ {fields}\}} RelfilenumberMapKey ;",
                     str(editor.source.code)):
        raise Refusal(f"{MAP}: cannot find a RelfilenumberMapKey of just "
                      + " and ".join(KEY_FIELDS))


def _replace_declaration(editor: Editor) -> None:
    pattern = rf"static HTAB \* {TABLE} (= NULL )?;"
    for statement in editor.source.code.statements():
        if re.fullmatch(pattern, str(statement)):
            editor.replace(statement,
                           f"static icpg_relfilenumber_cache *{TABLE};")
            return
    raise Refusal(f"{MAP}: cannot find the declaration of {TABLE}")


def _wire_callback(editor: Editor, function: Function) -> None:
    _, relid = function.parameter_names("Datum", "Oid")
    status = _drop_variable(editor, function, "HASH_SEQ_STATUS",
                            r"HASH_SEQ_STATUS (\w+) ;")
    entry = _drop_variable(editor, function, "RelfilenumberMapEntry", ENTRY)
    editor.replace(function.find("the call of hash_seq_init",
                                 rf"hash_seq_init \( .*{TABLE} \) ;").code)
    scan = function.find("the loop over hash_seq_search",
                         r"while \( .*hash_seq_search .*").code
    for token in scan.tokens:
        if (token.text.isidentifier()
                and token.text not in (*SCAN_WORDS, status, entry, relid)):
            raise function.refusal(f"unknown use of {token.text} in its loop")
    editor.replace(scan, f"icpg_relfilenumber_invalidate({TABLE}, {relid});")
    _require_unused(editor, function, status, entry)


def _wire_creation(editor: Editor, function: Function) -> None:
    control = _drop_variable(editor, function, "HASHCTL", r"HASHCTL (\w+) ;")
    for field in function.find_all(rf"{control} \. \w+ = .*"):
        editor.replace(field.code)
    editor.replace(
        function.find("the call of hash_create",
                      rf"{TABLE} = hash_create \( .*").code,
        f"{TABLE} = icpg_relfilenumber_create(CacheMemoryContext);")
    _require_unused(editor, function, control)


def _wire_lookup(editor: Editor, function: Function) -> None:
    entry = _drop_variable(editor, function, "RelfilenumberMapEntry", ENTRY)

    def search(action: str) -> tuple[Code, str, str]:
        code, match = function.find(
            f"the search with {action}",
            rf"{entry} = (?:\( \w+ \* \) )?hash_search \( {TABLE} , "
            rf"& (\w+) , {action} , & (\w+) \) ;")
        fields = ", ".join(f"{match[1]}.{name}" for name in KEY_FIELDS)
        return code, f"{TABLE}, {fields}", match[2]

    fill = function.find("the filling of the new entry",
                         rf"{entry} -> relid = (\w+) ;")
    relid = fill.match[1]
    editor.after(function.brace, "\tic_revmap_ticket icpg_ticket;")

    find, arguments, found = search("HASH_FIND")
    hit = function.find("the return of a cached entry",
                        rf"if \( {found} \) (\{{ )?return {entry} -> relid ;"
                        r"( \})?")
    editor.replace(find, f"{found} = icpg_relfilenumber_find({arguments}, "
                   f"&{relid}, &icpg_ticket);")
    editor.replace(hit.code, f"if ({found})", f"\treturn {relid};")

    enter, arguments, found = search("HASH_ENTER")
    editor.replace(enter, f"icpg_relfilenumber_store({arguments}, {relid}, "
                   "icpg_ticket);")
    for test in function.body.statements():
        if (enter.tokens[0].start < test.tokens[0].start and found in test):
            if not re.fullmatch(rf"(if \( {found} \) (\{{ )?(elog|ereport) "
                                r"\( ERROR|Assert) .*", str(test)):
                raise function.refusal(f"unknown use of {found}")
            editor.replace(test)
    editor.replace(fill.code)
    _require_unused(editor, function, entry)


def _drop_variable(editor: Editor, function: Function, kind: str,
                   pattern: str) -> str:
    declaration = function.find(f"its variable of type {kind}", pattern)
    editor.replace(declaration.code)
    return declaration.match[1]


def _require_unused(editor: Editor, function: Function, *names: str) -> None:
    rest = editor.remaining(function.body)
    for name in names:
        if name in rest:
            raise function.refusal(f"unknown use of {name}")
