"""The sites buffers, flush and local-buffers, on mock trees."""

import re
import subprocess
from pathlib import Path

from trees import LIBRARY, TreeTest

POOL_SITES = ("buffers", "flush", "local-buffers")
MANAGER = "src/backend/storage/buffer/bufmgr.c"
SET_UP = "src/backend/storage/buffer/buf_init.c"
LOCAL = "src/backend/storage/buffer/localbuf.c"
INTERNALS = "src/include/storage/buf_internals.h"
MODULE = "contrib/extra/extra.c"


class Wiring(TreeTest):
    sites = POOL_SITES

    def test_each_tag_write_is_reported_at_once(self):
        for major, shared, local in ((14, 2, 4), (16, 4, 5), (19, 4, 3)):
            with self.subTest(major=major):
                self.make_tree(major)
                self.vendor()
                for path, hook, count in (
                        (MANAGER, "icpg_tag_changed", shared),
                        (LOCAL, "icpg_local_tag_changed", local)):
                    self.assertEqual(count, len(re.findall(
                        rf"(\w+)->tag(?:=page|\));{hook}\(\1\);",
                        self.compiled(path))))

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


class TagWrites(TreeTest):
    sites = POOL_SITES

    def add_module(self, statements):
        self.write(MODULE, "void Extra(BufferDesc *d, Queue *queue)\n{\n"
                   + "".join(f"    {each}\n" for each in statements) + "}\n")

    def test_every_form_of_write_is_refused_with_its_line(self):
        writes = [
            "d->tag = page;", "d->tag.relNumber = 7;", "d->tag.blockNum += 1;",
            "d->tag.dbOid++;", "--d->tag.dbOid;", "(*d).tag = page;",
            "(d->tag) = page;", "if (ready) d->tag = page;",
            "if (ready) (*d).tag = page;", "queue->slots[2]->tag = page;",
            "GetBufferDescriptor(3)->tag = page;", "global->tag = page;",
            "BufferDescriptors[3].bufferdesc.tag = page;",
            "InitBufferTag(&d->tag, file, 0, 0);",
            "ClearBufferTag(&(d->tag));",
            "CopyTag(&page, &d->tag);", "Unknown(&d->tag.relNumber);",
            "memcpy(&d->tag, &page, 20);", "memset((char *) &d->tag, 0, 20);",
            "alias = &d->tag;", "return &d->tag;", "*d = other;",
            "d[1] = other;", "*GetBufferDescriptor(3) = other;",
            "BufferDescriptors[3].bufferdesc = other;", "memset(d, 0, 64);",
            "memcpy(&BufferDescriptors[3], saved, 64);",
        ]
        self.add_module(writes)
        self.assert_refused(*(f"{MODULE}:{line}: Extra may write"
                              for line in range(3, 3 + len(writes))))

    def test_a_descriptor_under_another_name_is_still_one(self):
        self.write("src/include/slot.h", "typedef struct BufferDesc *Slot;\n")
        self.write(MODULE, "void Extra(Slot s) {\ns->tag = t;\n*s = u;\n}\n")
        self.assert_refused(f"{MODULE}:2", f"{MODULE}:3")
        self.add_module(["for (BufferDesc *queue = d; ;) queue->tag = page;"])
        self.assert_refused(f"{MODULE}:3")

    def test_a_macro_may_write_its_argument(self):
        self.write("src/include/macros.h", """
            #define COPY(to, from) ((to).blockNum = (from).blockNum)
            #define RESTORE(from, to) \\
                COPY(to, from)
            #define WIPE(...) Wipe(&__VA_ARGS__)
            #define Again(page) Again(page)
            """)
        self.add_module(["COPY(d->tag, page);", "RESTORE(page, (d->tag));",
                         "WIPE(d->tag.dbOid);"])
        self.assert_refused(f"{MODULE}:3", f"{MODULE}:4", f"{MODULE}:5")
        self.add_module(["COPY(page, d->tag);", "RESTORE(d->tag, page);",
                         "Again(d->tag);"])
        self.vendor()

    def test_a_local_write_elsewhere_costs_only_its_own_site(self):
        self.add_module(["d = GetLocalBufferDescriptor(1);", "d->tag = page;",
                         "icpg_tag_changed(d);"])
        self.assert_refused(f"{MODULE}:4: Extra may write")
        self.vendor("--only", "buffers,flush")

    def test_reads_and_other_tags_are_accepted(self):
        self.add_module([
            "BufferDesc *many[4], *next = d;", "page = d->tag;",
            "many[0] = d;", "d = next;", "memset(many, 0, 32);",
            "if (d->tag.dbOid == 5 && mask & d->tag.blockNum) Count();",
            "SameTag(&d->tag, &next->tag);", "CopyTag(&d->tag, &page);",
            "memcpy(&page, &d->tag, 20);", "queue->tag = page;",
            "bsearch((const void *) &(d->tag.dbOid), all, 1, 4, Compare);",
        ])
        self.vendor()

    def test_writes_in_other_places(self):
        for path, old, new, reason in (
            (MANAGER, "const char *hint",
             "#define RETAG(d) \\\n ((d)->tag = page)\nconst char *hint",
             "a macro may write"),
            (MANAGER, "UnlockBufHdr(slot, 0);",
             "slot->tag = other;\n    UnlockBufHdr(slot, 0);",
             "BufferAlloc may write"),
            (MANAGER, "    UnlockBufHdr(victim, 0);\n", "",
             "InvalidateVictimBuffer may write"),
            (MANAGER, "ClearBufferTag(&doomed->tag);", "Forget(doomed);",
             "InvalidateBuffer: cannot find its write"),
            (SET_UP, "ClearBufferTag(&each->tag);", "each->tag = saved[n];",
             "InitBufferPool may write"),
            (LOCAL, "slot->tag =", "GetBufferDescriptor(1)->tag =",
             "LocalBufferAlloc may write"),
            (LOCAL, "NLocBuffer = 100;", "LocalBufferDescriptors->tag = page;",
             "InitLocalBuffers may write"),
        ):
            with self.subTest(new):
                self.make_tree()
                self.change(path, old, new)
                self.assert_refused(reason)

    def test_a_write_is_accepted_once_it_is_hooked_by_hand(self):
        writes = ["d->tag.dbOid = 5;", "d->tag.relNumber = 7;"]
        for wrong in (["icpg_tag_changed(other);"],
                      ["Unlock(d);", "icpg_tag_changed(d);"],
                      ["if (ready) icpg_tag_changed(d);"]):
            self.add_module(writes + wrong)
            self.assert_refused(f"{MODULE}:3", f"{MODULE}:4")
        self.add_module(writes + ["icpg_tag_changed(d);"])
        self.change(MANAGER, "/* by a read */", "icpg_tag_changed(slot);")
        self.vendor()
        self.assertEqual(self.read(MANAGER).count("icpg_tag_changed"), 4)
        self.assert_refused("still calls icpg_tag_changed", options=["--undo"])

    def test_a_write_merged_later_stops_the_next_run_but_not_undo(self):
        self.vendor()
        self.add_module(["d->tag = page;"])
        self.assert_refused("Extra may write", options=["--dry-run"])
        self.vendor("--undo")
        self.assertEqual(self.read(MANAGER), self.files[MANAGER])
