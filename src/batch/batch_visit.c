/* batch_visit.c - showing messages in running order, without running them. */
#include "batch_internal.h"

/* Visit the entries from serial `start` up to `end` whose state fits. */
static void ic_batch_visit_class(const ic_batch *batch, uint64_t start,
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
            position = ic_batch_seek(batch, ic_batch_serial(&copy) + 1);
            limit = ic_batch_seek(batch, end);
        }
    }
}

void ic_internal_batch_visit(const ic_batch *batch, uint64_t start,
                             ic_batch_selection selection,
                             ic_batch_handler handler, void *context)
{
    uint64_t end = ic_batch_next_serial(batch);
    unsigned run = selection == IC_BATCH_ALREADY_RUN ? IC_BATCH_RUN : 0;
    unsigned ignored = selection == IC_BATCH_ALL ? IC_BATCH_RUN : 0;
    unsigned run_class;

    for (run_class = 0; run_class < batch->class_count; run_class++)
        ic_batch_visit_class(batch, start, end, run_class | run, ignored,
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
    ic_internal_batch_visit(batch, level->start, selection, handler, context);
    return IC_OK;
}
