/* batch_run.c - marks, and handing messages out. */
#include "batch_internal.h"

/* The position of the first entry whose stamp is at least `stamp`. */
static inline size_t ic_batch_seek(const ic_batch *batch, uint64_t stamp)
{
    /* Right unless a later message has been removed. */
    uint64_t guess = stamp - batch->stamp_base;
    size_t low = 0;
    size_t high = batch->count;

    if (guess == high ||
        (guess < high && ic_batch_stamp(&batch->entries[guess]) == stamp))
        return (size_t)guess;
    if (high == 0 || stamp <= ic_batch_stamp(&batch->entries[0]))
        return 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (ic_batch_stamp(&batch->entries[middle]) < stamp)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL if the mark is not open. */
static inline ic_batch_level *ic_batch_find_level(const ic_batch *batch,
                                                  ic_batch_mark mark)
{
    size_t low = 0;
    size_t high = batch->depth - 1;

    if (batch->levels[high].mark <= mark)
        low = high;
    else if (mark == IC_BATCH_START)
        high = 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (batch->levels[middle].mark < mark)
            low = middle + 1;
        else
            high = middle;
    }
    return batch->levels[low].mark == mark ? &batch->levels[low] : NULL;
}

/* Close `level` and those inside it; IC_BATCH_START itself stays open. */
static void ic_batch_close_level(ic_batch *batch, const ic_batch_level *level)
{
    batch->depth = level > batch->levels ? (size_t)(level - batch->levels) : 1;
    ic_batch_start_window(batch);
}

ic_status ic_batch_set_mark(ic_batch *batch, ic_batch_mark *mark)
{
    ic_batch_level *level;
    unsigned run_class;

    if (batch->depth == batch->level_capacity) {
        ic_status status =
            ic_internal_batch_resize_levels(batch, 2 * batch->depth);

        if (status != IC_OK)
            return status;
    }
    level = &batch->levels[batch->depth++];
    level->mark = ++batch->last_mark;
    level->start = ic_batch_next_stamp(batch);
    for (run_class = 0; run_class < IC_BATCH_MAX_CLASSES; run_class++)
        level->cursors[run_class] = level->start;
    ic_batch_start_window(batch);
    *mark = level->mark;
    return IC_OK;
}

/* Spare the parent from passing again over what its child has run. */
static void ic_batch_inherit_cursors(const ic_batch *batch,
                                     ic_batch_level *parent,
                                     const ic_batch_level *child)
{
    unsigned run_class;

    for (run_class = 0; run_class < batch->class_count; run_class++) {
        uint64_t *cursor = &parent->cursors[run_class];

        if (*cursor >= child->start && *cursor < child->cursors[run_class])
            *cursor = child->cursors[run_class];
    }
}

ic_status ic_batch_merge_mark(ic_batch *batch, ic_batch_mark mark)
{
    ic_batch_level *level = ic_batch_find_level(batch, mark);

    if (level == NULL)
        return IC_STALE;
    if (mark != IC_BATCH_START)
        ic_batch_inherit_cursors(batch, level - 1, level);
    ic_batch_close_level(batch, level);
    return IC_OK;
}

/*
 * The position of a level's first pending entry of a class, or the count.
 * The level's cursor moves up to it.
 */
static inline size_t ic_batch_first_pending(const ic_batch *batch,
                                            ic_batch_level *level,
                                            unsigned run_class)
{
    size_t position = ic_batch_seek(batch, level->cursors[run_class]);

    for (; position < batch->count; position++) {
        const ic_batch_entry *entry = &batch->entries[position];

        if (ic_batch_state(entry) == run_class) {
            level->cursors[run_class] = ic_batch_stamp(entry);
            return position;
        }
    }
    level->cursors[run_class] = ic_batch_next_stamp(batch);
    return position;
}

/* Count a pending reset as run; false if there is none. */
static bool ic_batch_claim_reset(ic_batch *batch)
{
    if (!batch->reset_pending)
        return false;
    batch->reset_pending = false;
    batch->reset_run = true;
    return true;
}

/* Run what is pending; false once the handler adds, removes or marks. */
static bool ic_batch_run_undisturbed(ic_batch *batch, ic_batch_level *level,
                                     ic_batch_handler handler, void *context)
{
    uint64_t version = batch->version;
    size_t count = batch->count;
    unsigned run_class;

    if (ic_batch_claim_reset(batch)) {
        handler(context, NULL);
        return false;
    }
    for (run_class = 0; run_class < batch->class_count; run_class++) {
        size_t position = ic_batch_first_pending(batch, level, run_class);

        for (; position < count; position++) {
            ic_batch_entry *entry = &batch->entries[position];
            ic_message message;

            if (ic_batch_state(entry) != run_class)
                continue;
            entry->tag |= IC_BATCH_RUN;
            /* A copy, since the handler may make the array move. */
            message = entry->message;
            handler(context, &message);
            if (batch->version != version || batch->count != count)
                return false;
        }
        level->cursors[run_class] = ic_batch_next_stamp(batch);
    }
    return true;
}

ic_status ic_batch_run(ic_batch *batch, ic_batch_mark since,
                       ic_batch_handler handler, void *context)
{
    ic_batch_level *level = ic_batch_find_level(batch, since);

    if (handler == NULL)
        return IC_INVALID;
    if (level == NULL)
        return IC_STALE;
    do {
        if (ic_batch_run_undisturbed(batch, level, handler, context)) {
            /* Nothing in the window is pending, so a short one will do. */
            ic_batch_start_window(batch);
            break;
        }
        level = ic_batch_find_level(batch, since);
    } while (level != NULL);
    return IC_OK;
}

ic_status ic_batch_take(ic_batch *batch, ic_batch_mark since,
                        ic_batch_portion *portion)
{
    ic_batch_level *level = ic_batch_find_level(batch, since);
    size_t taken = 0;
    unsigned run_class;
    bool reset;

    if (level == NULL)
        return IC_STALE;
    reset = ic_batch_claim_reset(batch);
    for (run_class = 0; run_class < batch->class_count; run_class++) {
        size_t position = ic_batch_first_pending(batch, level, run_class);

        for (; position < batch->count && taken < IC_BATCH_PORTION_LENGTH;
             position++) {
            ic_batch_entry *entry = &batch->entries[position];

            if (ic_batch_state(entry) != run_class)
                continue;
            entry->tag |= IC_BATCH_RUN;
            portion->messages[taken++] = entry->message;
        }
        if (position == batch->count)
            level->cursors[run_class] = ic_batch_next_stamp(batch);
    }
    if (taken < IC_BATCH_PORTION_LENGTH)
        ic_batch_start_window(batch);
    if (taken == 0 && !reset)
        return IC_NOT_FOUND;
    portion->reset = reset;
    portion->count = taken;
    return IC_OK;
}

/* Visit the entries from stamp `start` up to `end` whose state fits. */
static void ic_batch_walk_class(const ic_batch *batch, uint64_t start,
                                uint64_t end, unsigned state, unsigned ignored,
                                ic_batch_handler handler, void *context)
{
    uint64_t version = batch->version;
    size_t position = ic_batch_seek(batch, start);
    size_t limit = ic_batch_seek(batch, end);

    while (position < limit) {
        const ic_batch_entry *entry = &batch->entries[position++];
        ic_batch_entry copy;

        if ((ic_batch_state(entry) & ~ignored) != state)
            continue;
        copy = *entry;
        handler(context, &copy.message);
        if (batch->version != version) {
            version = batch->version;
            position = ic_batch_seek(batch, ic_batch_stamp(&copy) + 1);
            limit = ic_batch_seek(batch, end);
        }
    }
}

/* Visit the messages from stamp `start` up to the present. */
static void ic_batch_walk(const ic_batch *batch, uint64_t start,
                          ic_batch_selection selection,
                          ic_batch_handler handler, void *context)
{
    uint64_t end = ic_batch_next_stamp(batch);
    unsigned run = selection == IC_BATCH_ALREADY_RUN ? IC_BATCH_RUN : 0;
    unsigned ignored = selection == IC_BATCH_ALL ? IC_BATCH_RUN : 0;
    unsigned run_class;

    for (run_class = 0; run_class < batch->class_count; run_class++)
        ic_batch_walk_class(batch, start, end, run_class | run, ignored,
                            handler, context);

    /* Last, since the handler's own additions may have caused the overflow. */
    if (selection == IC_BATCH_ALL       ? batch->overflowed
        : selection == IC_BATCH_PENDING ? batch->reset_pending
                                        : batch->reset_run)
        handler(context, NULL);
}

ic_status ic_batch_visit(const ic_batch *batch, ic_batch_mark since,
                         ic_batch_selection selection, ic_batch_handler handler,
                         void *context)
{
    const ic_batch_level *level = ic_batch_find_level(batch, since);

    if (handler == NULL || (unsigned)selection > IC_BATCH_ALREADY_RUN)
        return IC_INVALID;
    if (level == NULL)
        return IC_STALE;
    ic_batch_walk(batch, level->start, selection, handler, context);
    return IC_OK;
}

/* Remove the messages from stamp `start` up to `end`, or only pending ones. */
static void ic_batch_discard(ic_batch *batch, uint64_t start, uint64_t end,
                             bool keep_run)
{
    size_t kept = ic_batch_seek(batch, start);
    size_t position;

    for (position = kept; position < batch->count; position++) {
        ic_batch_entry entry = batch->entries[position];

        if (ic_batch_stamp(&entry) >= end ||
            (keep_run && !ic_batch_is_pending(&entry)))
            batch->entries[kept++] = entry;
    }
    ic_batch_truncate(batch, kept);
}

ic_status ic_batch_rollback(ic_batch *batch, ic_batch_mark mark,
                            ic_batch_handler handler, void *context)
{
    const ic_batch_level *level = ic_batch_find_level(batch, mark);
    uint64_t end = ic_batch_next_stamp(batch);
    uint64_t start;

    if (level == NULL)
        return IC_STALE;
    start = level->start;

    if (handler != NULL) {
        /* Pending messages go first, lest the handler run them. */
        batch->depth = (size_t)(level - batch->levels) + 1;
        if (mark == IC_BATCH_START)
            batch->reset_pending = false;
        ic_batch_discard(batch, start, end, true);
        ic_batch_walk(batch, start, IC_BATCH_ALREADY_RUN, handler, context);
        level = ic_batch_find_level(batch, mark);
    }

    if (mark == IC_BATCH_START && ic_batch_next_stamp(batch) == end) {
        ic_batch_clear(batch);
        return IC_OK;
    }
    ic_batch_discard(batch, start, end, false);
    if (level != NULL)
        ic_batch_close_level(batch, level);
    return IC_OK;
}
