/* batch_check.c - measuring and auditing a batch. */
#include "batch_internal.h"

ic_batch_stats ic_batch_get_stats(const ic_batch *batch)
{
    ic_batch_stats stats = {.capacity = batch->capacity,
                            .marks = batch->depth - 1,
                            .probes =
                                batch->table.count + batch->table.collisions,
                            .bytes = ic_internal_batch_bytes(batch)};

    for (size_t position = 0; position < batch->count; position++)
        stats.pending += ic_batch_is_pending(&batch->entries[position]);
    return stats;
}

static const char *ic_batch_check_sizes(const ic_batch *batch)
{
    if (batch->count > batch->capacity)
        return "more messages than room";
    if (batch->capacity > batch->cap)
        return "more room than the cap allows";
    if (batch->window > batch->count)
        return "the window starts beyond the end";
    if (batch->depth == 0 || batch->depth > batch->level_capacity)
        return "the number of marks is impossible";
    if (batch->overflowed && batch->count > 0)
        return "messages outlive an overflow";
    if (!batch->overflowed && (batch->reset_pending || batch->reset_run))
        return "a reset without an overflow";
    return NULL;
}

static const char *ic_batch_check_entries(const ic_batch *batch)
{
    uint64_t least_serial = 0;
    size_t position;

    for (position = 0; position < batch->count; position++) {
        const ic_batch_entry *entry = &batch->entries[position];
        uint64_t serial = ic_batch_serial(entry);

        if (entry->message.kind >= batch->kind_limit)
            return "a message has an undeclared kind";
        if ((ic_batch_state(entry) & ~IC_BATCH_RUN) !=
            ic_batch_rules(batch, &entry->message)->run_class)
            return "a message is in the wrong class";
        if (serial < least_serial || serial > batch->serial_base + position)
            return "serials are out of order";
        if (position >= batch->window &&
            serial != batch->serial_base + position)
            return "the window has a gap";
        least_serial = serial + 1;
    }
    return NULL;
}

static bool ic_batch_is_in_window(const void *object, uint32_t member)
{
    const ic_batch *batch = object;

    return member > batch->window && member <= batch->count;
}

static const char *ic_batch_check_window(const ic_batch *batch)
{
    const ic_members members = ic_batch_members(batch);
    const char *fault = ic_internal_table_check(&batch->table, &members,
                                                ic_batch_is_in_window, batch);

    for (size_t position = batch->window;
         fault == NULL && position < batch->count; position++) {
        const ic_batch_entry *entry = &batch->entries[position];
        const ic_batch_kind *rules = ic_batch_rules(batch, &entry->message);
        size_t latest = ic_batch_find(batch, &entry->message);

        if (latest <= position)
            return "a message in the window cannot be found";
        if (latest != position + 1 && ic_batch_is_pending(entry) &&
            !rules->keep_repeats)
            return "a repeat was kept";
        if (ic_batch_is_wildcard(rules, &entry->message) &&
            !batch->window_has_wildcard)
            return "a wildcard went unnoticed";
    }
    return fault;
}

static const char *ic_batch_check_cursors(const ic_batch *batch,
                                          const ic_batch_level *level)
{
    unsigned run_class;
    size_t position;

    for (run_class = 0; run_class < batch->class_count; run_class++)
        if (level->cursors[run_class] < level->start ||
            level->cursors[run_class] > ic_batch_next_serial(batch))
            return "a cursor is outside its mark";
    for (position = 0; position < batch->count; position++) {
        const ic_batch_entry *entry = &batch->entries[position];
        uint64_t serial = ic_batch_serial(entry);

        if (ic_batch_is_pending(entry) && serial >= level->start &&
            serial < level->cursors[ic_batch_state(entry)])
            return "a cursor has passed a pending message";
    }
    return NULL;
}

static const char *ic_batch_check_levels(const ic_batch *batch)
{
    const ic_batch_level *innermost = &batch->levels[batch->depth - 1];
    const ic_batch_level *level = batch->levels;
    const char *fault = NULL;

    if (level->mark != IC_BATCH_START || level->start != 0)
        return "the outermost mark is not the start";
    if (innermost->mark > batch->last_mark)
        return "a mark would be issued again";
    if (innermost->start > batch->serial_base + batch->window)
        return "the window spans a mark";
    for (; fault == NULL && level <= innermost; level++) {
        if (level < innermost &&
            (level->mark >= level[1].mark || level->start > level[1].start))
            return "marks are out of order";
        fault = ic_batch_check_cursors(batch, level);
    }
    return fault;
}

static const char *ic_batch_check_checkpoints(const ic_batch *batch)
{
    unsigned run_class;

    for (run_class = 0; run_class < batch->class_count; run_class++) {
        uint64_t first_pending = ic_batch_next_serial(batch);
        size_t position;

        for (position = batch->capacity; position > 0; position--) {
            if (position < batch->count &&
                ic_batch_state(&batch->entries[position]) == run_class)
                first_pending = ic_batch_serial(&batch->entries[position]);
            if (position % IC_BATCH_CHECKPOINT_GAP == 0 &&
                ic_batch_checkpoint_at(batch, position)->cursors[run_class] >
                    first_pending)
                return "a checkpoint has passed a pending message";
        }
    }
    return NULL;
}

const char *ic_batch_check(const ic_batch *batch)
{
    const char *fault = ic_batch_check_sizes(batch);

    if (fault == NULL)
        fault = ic_batch_check_entries(batch);
    if (fault == NULL)
        fault = ic_batch_check_window(batch);
    if (fault == NULL)
        fault = ic_batch_check_levels(batch);
    if (fault == NULL)
        fault = ic_batch_check_checkpoints(batch);
    return fault;
}
