"""Only code that changes a transaction's size needs a review."""

from trees import TreeTest

PATH = "src/backend/replication/logical/reorderbuffer.c"
PARAMETERS = "ReorderBufferTXN *top, ReorderBuffer *rb, MockPiece *piece"


class Guards(TreeTest):
    major = 16
    sites = ("eviction",)

    def test_reads_and_other_sizes_need_no_review(self):
        self.assert_all_pass(PATH, PARAMETERS, [
            "Report(top->size);", "piece->size += top->size;",
            "rb->size = 0;"])

    def test_a_change_is_refused(self):
        self.assert_each_refused(PATH, PARAMETERS, [
            "top->size = 0;", "Add(&top->size);", "piece->owner->size++;",
            "unknown->size -= 8;",
            "typedef ReorderBufferTXN *Txn; Txn other = top; other->size++;"])
