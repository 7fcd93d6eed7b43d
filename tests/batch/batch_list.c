#include "batch/batch_list.h"

#include "support/require.h"

bool same_message(const ic_message *a, const ic_message *b)
{
    return a->kind == b->kind && a->id == b->id && a->database == b->database &&
           a->value == b->value;
}

static bool stands_for(const ic_batch_kind *rules, const ic_message *earlier,
                       const ic_message *later)
{
    if (same_message(earlier, later))
        return !rules->keep_repeats;
    if (rules->wildcard == IC_BATCH_NO_WILDCARD ||
        earlier->kind != later->kind || earlier->id != later->id ||
        earlier->value != rules->wildcard_value)
        return false;
    return earlier->database == later->database ||
           (rules->wildcard == IC_BATCH_SHARED_WILDCARD &&
            earlier->database == rules->shared_database);
}

void batch_list_overflow(batch_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        list->reset_run |= list->items[i].run;
    list->count = 0;
    list->arrivals++;
    list->overflowed = true;
    list->reset_pending = true;
}

void batch_list_add(batch_list *list, ic_message message)
{
    for (size_t i = 0; i < list->count; i++) {
        const batch_item *item = &list->items[i];

        if (!item->run && item->arrival >= list->boundary &&
            stands_for(&list->kinds[message.kind], &item->message, &message))
            return;
    }
    if (list->overflowed || (list->cap > 0 && list->count == list->cap)) {
        batch_list_overflow(list);
        return;
    }
    REQUIRE(list->count < BATCH_LIST_ITEMS);
    list->items[list->count++] =
        (batch_item){.message = message, .arrival = list->arrivals++};
}

void batch_list_clear(batch_list *list)
{
    list->count = 0;
    list->innermost = 0;
    list->overflowed = false;
    list->reset_pending = false;
    list->reset_run = false;
}

bool batch_list_find_mark(const batch_list *list, ic_batch_mark mark,
                          size_t *level)
{
    for (*level = 0; *level <= list->innermost; ++*level)
        if (list->marks[*level].mark == mark)
            return true;
    return false;
}

void batch_list_close_marks(batch_list *list, size_t level)
{
    list->innermost = level > 0 ? level - 1 : 0;
    list->boundary = list->arrivals;
}

uint64_t batch_list_rank(const batch_list *list, const batch_item *item)
{
    return (uint64_t)list->kinds[item->message.kind].run_class << 48 |
           item->arrival;
}

static bool is_selected(const batch_item *item, ic_batch_selection selection,
                        uint64_t start, uint64_t end)
{
    return item->arrival >= start && item->arrival < end &&
           selection != (item->run ? IC_BATCH_PENDING : IC_BATCH_ALREADY_RUN);
}

batch_item *batch_list_first(batch_list *list, ic_batch_selection selection,
                             uint64_t rank, uint64_t start, uint64_t end)
{
    batch_item *first = NULL;
    uint64_t first_rank = UINT64_MAX;

    for (size_t i = 0; i < list->count; i++) {
        batch_item *item = &list->items[i];
        uint64_t item_rank = batch_list_rank(list, item);

        if (item_rank >= rank && item_rank < first_rank &&
            is_selected(item, selection, start, end)) {
            first = item;
            first_rank = item_rank;
        }
    }
    return first;
}

void batch_list_discard(batch_list *list, ic_batch_selection selection,
                        uint64_t start, uint64_t end)
{
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++)
        if (!is_selected(&list->items[i], selection, start, end))
            list->items[kept++] = list->items[i];
    list->count = kept;
    list->boundary = list->arrivals;
}
