"""Only code that may change a searched list's objects needs a review."""

from trees import TreeTest

PATH = "src/backend/catalog/dependency.c"
LIST = "ObjectAddresses *list"
OWN = "ObjectAddresses *own; own = new_object_addresses(); "


class Guards(TreeTest):
    sites = ("dependencies",)

    def test_reading_needs_no_review(self):
        self.assert_all_pass(PATH, LIST, [
            "for (int n = 0; n < list->numrefs; n++)"
            " Check(list->refs[n].objectId);",
            "const ObjectAddress *last = &list->refs[list->numrefs - 1];",
            "ObjectAddress *each = list->refs + 1; Check(each->classId);",
            "const ObjectAddress *first = &(list->refs[0]);",
            "const ObjectAddress *any = list->numrefs ? list->refs : NULL;",
            "Assert(list->refs); memcpy(copy, list->refs, size);",
            "ObjectAddress copy = list->refs[0]; copy.objectId = 0;"])

    def test_a_list_that_is_never_searched_needs_no_review(self):
        self.assert_all_pass(PATH, LIST, [
            OWN + "Shuffle(own->refs); own->numrefs--;"])

    def test_a_change_is_refused(self):
        self.assert_each_refused(PATH, LIST, [
            "Shuffle(list->refs);", "--list->numrefs;", "list->refs = other;",
            "list->refs[0] = list->refs[1];", "list->refs->objectId++;",
            "Fill(&list->refs[0].objectId);", "kept = list->refs;",
            "ObjectAddress *each = list->refs; each->objectId = 0;",
            "ObjectAddress *each = list->refs; Fill(each);",
            "ObjectAddress *each; Fill(each = list->refs);",
            "const ObjectAddress *least = Sort(list->refs);",
            "return list->refs;",
            OWN + "own = list; own->numrefs--;",
            OWN + "object_address_present_add_flags(sought, 0, own);"
            " own->numrefs--;"])

    def test_a_macro_may_write_its_argument(self):
        self.write("src/include/macros.h", """
            #define COPY(to, from) ((to).objectId = (from).objectId)
            #define RESTORE(from, to) \\
                COPY(to, from)
            #define WIPE(...) Wipe(&__VA_ARGS__)
            #define Again(object) Again(object)
            """)
        self.assert_each_refused(PATH, LIST, [
            "COPY(list->refs[0], kept);", "RESTORE(kept, (list->refs[0]));",
            "WIPE(list->refs[0].objectId);"])
        self.assert_all_pass(PATH, LIST, [
            "COPY(kept, list->refs[0]);", "RESTORE(list->refs[0], kept);",
            "Again(list->refs[0]);"])
