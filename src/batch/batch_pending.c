/* batch_pending.c - finding the pending messages, and running them. */
#include "batch_internal.h"

#include "../base/compiler.h"

/* Where to look next, if the entry at a checkpoint is not the one sought. */
static size_t ic_batch_follow(const ic_batch *batch, size_t position,
                              unsigned run_class)
{
    size_t target = ic_batch_seek(
        batch, ic_batch_checkpoint_at(batch, position)->cursors[run_class]);

    return target > position ? target : position + 1;
}

/*
 * ic_batch_next_pending() from a checkpoint. This is the "find" of a
 * disjoint-set forest, with path compression: every checkpoint on the way is
 * left pointing at the result, so nested marks do not each search the same
 * stretch. A rollback only raises the serial at a position, and a message that
 * has run is never pending again, so a checkpoint stays true.
 */
static IC_NOINLINE size_t ic_batch_skip_ahead(ic_batch *batch, size_t position,
                                              unsigned run_class)
{
    size_t found = position;

    while (found < batch->count &&
           ic_batch_state(&batch->entries[found]) != run_class)
        found = found % IC_BATCH_CHECKPOINT_GAP == 0
                    ? ic_batch_follow(batch, found, run_class)
                    : found + 1;

    while (position < found) {
        size_t next = ic_batch_follow(batch, position, run_class) +
                      IC_BATCH_CHECKPOINT_GAP - 1;

        ic_batch_checkpoint_at(batch, position)->cursors[run_class] =
            ic_batch_serial_at(batch, found);
        position = next - next % IC_BATCH_CHECKPOINT_GAP;
    }
    return found;
}

/* The first pending entry of a class from `position` on, or the count. */
static inline size_t ic_batch_next_pending(ic_batch *batch, size_t position,
                                           unsigned run_class)
{
    while (position < batch->count &&
           ic_batch_state(&batch->entries[position]) != run_class)
        if (++position % IC_BATCH_CHECKPOINT_GAP == 0)
            return ic_batch_skip_ahead(batch, position, run_class);
    return position;
}

/* The same from a level's start. The level's cursor moves up to it. */
static inline size_t ic_batch_first_pending(ic_batch *batch,
                                            ic_batch_level *level,
                                            unsigned run_class)
{
    size_t position = ic_batch_next_pending(
        batch, ic_batch_seek(batch, level->cursors[run_class]), run_class);

    level->cursors[run_class] = ic_batch_serial_at(batch, position);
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

        while (position < count) {
            ic_batch_entry *entry = &batch->entries[position];
            ic_message message;

            if (ic_batch_state(entry) != run_class) {
                position = ic_batch_next_pending(batch, position, run_class);
                continue;
            }
            entry->serial_and_state |= IC_BATCH_RUN;
            /* A copy, since the handler may make the array move. */
            message = entry->message;
            handler(context, &message);
            if (batch->version != version || batch->count != count)
                return false;
            position++;
        }
        level->cursors[run_class] = ic_batch_next_serial(batch);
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
            /* Nothing in the window is pending, so it can absorb nothing. */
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

    IC_ASSERT(portion != NULL);
    if (level == NULL)
        return IC_STALE;
    reset = ic_batch_claim_reset(batch);
    for (run_class = 0; run_class < batch->class_count; run_class++) {
        size_t position = ic_batch_first_pending(batch, level, run_class);

        while (position < batch->count && taken < IC_BATCH_PORTION_LENGTH) {
            ic_batch_entry *entry = &batch->entries[position];

            if (ic_batch_state(entry) != run_class) {
                position = ic_batch_next_pending(batch, position, run_class);
                continue;
            }
            entry->serial_and_state |= IC_BATCH_RUN;
            portion->messages[taken++] = entry->message;
            position++;
        }
        level->cursors[run_class] = ic_batch_serial_at(batch, position);
    }
    if (taken < IC_BATCH_PORTION_LENGTH)
        ic_batch_start_window(batch);
    if (taken == 0 && !reset)
        return IC_NOT_FOUND;
    portion->reset = reset;
    portion->count = taken;
    return IC_OK;
}
