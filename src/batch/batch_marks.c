/* batch_marks.c - opening marks, and closing them by merge or rollback. */
#include "batch_internal.h"

#include "../base/growth.h"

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

    IC_ASSERT(mark != NULL);
    if (batch->depth == batch->level_capacity) {
        ic_status status = ic_internal_batch_resize_levels(
            batch, ic_grown_capacity(batch->depth, batch->depth + 1, SIZE_MAX));

        if (status != IC_OK)
            return status;
    }
    level = &batch->levels[batch->depth++];
    level->mark = ++batch->last_mark;
    level->start = ic_batch_next_serial(batch);
    for (run_class = 0; run_class < IC_BATCH_MAX_CLASSES; run_class++)
        level->cursors[run_class] = level->start;
    ic_batch_start_window(batch);
    *mark = level->mark;
    return IC_OK;
}

ic_status ic_batch_merge_mark(ic_batch *batch, ic_batch_mark mark)
{
    const ic_batch_level *level = ic_batch_find_level(batch, mark);

    if (level == NULL)
        return IC_STALE;
    ic_batch_close_level(batch, level);
    return IC_OK;
}

/* Remove the messages from serial `start` up to `end`, or only pending ones. */
static void ic_batch_discard(ic_batch *batch, uint64_t start, uint64_t end,
                             bool keep_run)
{
    size_t kept = ic_batch_seek(batch, start);
    size_t position;

    ic_batch_start_window(batch); /* before its entries move */
    for (position = kept; position < batch->count; position++) {
        ic_batch_entry entry = batch->entries[position];

        if (ic_batch_serial(&entry) >= end ||
            (keep_run && !ic_batch_is_pending(&entry)))
            batch->entries[kept++] = entry;
    }
    ic_batch_truncate(batch, kept);
}

ic_status ic_batch_rollback(ic_batch *batch, ic_batch_mark mark,
                            ic_batch_handler handler, void *context)
{
    const ic_batch_level *level = ic_batch_find_level(batch, mark);
    uint64_t end = ic_batch_next_serial(batch);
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
        ic_internal_batch_visit(batch, start, IC_BATCH_ALREADY_RUN, handler,
                                context);
        level = ic_batch_find_level(batch, mark);
    }

    if (mark == IC_BATCH_START && ic_batch_next_serial(batch) == end) {
        ic_batch_clear(batch);
        return IC_OK;
    }
    ic_batch_discard(batch, start, end, false);
    if (level != NULL)
        ic_batch_close_level(batch, level);
    return IC_OK;
}
