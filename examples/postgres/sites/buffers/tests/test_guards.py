"""The sites buffers, flush and local-buffers, on mock trees."""

import re
import subprocess
from pathlib import Path

from trees import LIBRARY, TreeTest

POOL_SITES = ("buffers", "flush", "local-buffers")
MANAGER = "src/backend/storage/buffer/bufmgr.c"
SET_UP = "src/backend/storage/buffer/buf_init.c"
LOCAL = "src/backend/storage/buffer/localbuf.c"
MAPPING = "src/backend/storage/buffer/buf_table.c"
INTERNALS = "src/include/storage/buf_internals.h"
MODULE = "contrib/extra/extra.c"


class Wiring(TreeTest):
    sites = POOL_SITES

    def test_19_requests_creates_and_attaches_to_the_index(self):
        self.make_tree(19)
        self.vendor()
        self.assertCountEqual(
            re.findall(r"voidBufferManagerShmem(\w+)\((?:(?!voidBuffer).)*"
                       r"icpg_residency_shmem_(\w+)\(\);}",
                       self.compiled(SET_UP)),
            [("Request", "request"), ("Init", "create"), ("Attach", "attach")])
        self.vendor("--undo")
        self.change(SET_UP, "BufferManagerShmemAttach", "Join")
        self.assert_refused("cannot find function BufferManagerShmemAttach")

    def test_code_whose_meaning_the_wiring_would_change(self):
        for path, old, new, reason in (
            # A companion relation is dropped along with its owner.
            (MANAGER, "            && slot->tag.blockNum",
             "|| IsCompanion(slot, file) && slot->tag.blockNum",
             "DropRelationBuffers is not code"),
            # Temporary tables are kept in shared buffers.
            (MANAGER, "if (DropByLookup(file))",
             "if (!SmgrIsTemp(file) && DropByLookup(file))",
             "DropRelationBuffers is not code"),
            (INTERNALS, "sizeof(*file)) == 0", "8) == 0",
             "BufTagMatchesRelFileLocator is not code"),
            (LOCAL, "void LocalBufferAlloc(",
             "void Grow(void) { NLocBuffer *= 2; }\nvoid LocalBufferAlloc(",
             "Grow is not code"),
            (MANAGER, "void DropRelationsAllBuffers(",
             "void DropRelationsAllBuffers(bool all, ", "expected parameters"),
            (SET_UP, "    StrategyInit", "    if (fresh)\n    StrategyInit",
             "is not run on every path"),
            (SET_UP, "Size bytes = 64;",
             "Size bytes = 64;\n    if (small)\n        return 1;",
             "returns early"),
        ):
            with self.subTest(new):
                self.make_tree()
                self.change(path, old, new)
                self.assert_refused(path, reason)

    def test_a_walk_has_its_set_where_words_align_to_4(self):
        self.vendor()
        self.compile("-fpack-struct=4", "-ffunction-sections",
                     "-Wl,--gc-sections", "-owalk", "-xc",
                     Path(__file__).with_name("aligned_walk.c.txt"), LIBRARY,
                     "src/backend/lib/icpg_walk.c",
                     "src/backend/lib/icpg_buffers.c")
        subprocess.run([self.root / "walk"], check=True)

    def test_another_way_into_a_mapping_table_is_refused(self):
        for path, table in (MAPPING, "SharedBufHash"), (LOCAL, "LocalBufHash"):
            self.make_tree()
            self.assert_each_refused(path, "BufferTag *page", [
                f"hash_search({table}, page, HASH_ENTER, NULL);",
                f"hash_update_hash_key({table}, entry, page);"])
            self.make_tree()
            self.change(path, "static HTAB", "HTAB")
            self.assert_refused(f"{table} is not code")

    def test_a_write_to_a_tag_needs_no_review(self):
        self.assert_all_pass(MODULE, "BufferDesc *d", [
            "d->tag = page;", "ClearBufferTag(&d->tag);"])
