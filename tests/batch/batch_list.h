/* batch_list.h - what a batch must do, by searching a plain list. */
#ifndef TESTS_BATCH_LIST_H
#define TESTS_BATCH_LIST_H

#include "invalcore/batch.h"

#define BATCH_LIST_ITEMS 256
#define BATCH_LIST_MARKS 12

typedef struct batch_item {
    ic_message message;
    uint64_t arrival;
    bool run;
} batch_item;

typedef struct batch_list {
    const ic_batch_kind *kinds;
    size_t cap;
    batch_item items[BATCH_LIST_ITEMS];
    size_t count;
    uint64_t arrivals;
    uint64_t boundary; /* earlier arrivals absorb nothing */
    /* The first is IC_BATCH_START. */
    struct {
        ic_batch_mark mark;
        uint64_t start;
    } marks[BATCH_LIST_MARKS];
    size_t innermost;
    bool overflowed;
    bool reset_pending;
    bool reset_run;
} batch_list;

bool same_message(const ic_message *a, const ic_message *b);

void batch_list_add(batch_list *list, ic_message message);
void batch_list_overflow(batch_list *list);
void batch_list_clear(batch_list *list);

/* False if the mark is not open. */
bool batch_list_find_mark(const batch_list *list, ic_batch_mark mark,
                          size_t *level);

/* Close the marks from `level` inwards. */
void batch_list_close_marks(batch_list *list, size_t level);

/* Where `item` comes in running order. */
uint64_t batch_list_rank(const batch_list *list, const batch_item *item);

/* The first selected item of rank `rank` or more that arrived in a range. */
batch_item *batch_list_first(batch_list *list, ic_batch_selection selection,
                             uint64_t rank, uint64_t start, uint64_t end);

void batch_list_discard(batch_list *list, ic_batch_selection selection,
                        uint64_t start, uint64_t end);

#endif
