/* batch_window.c - adding messages, unless the window holds them already. */
#include "batch_internal.h"

/* Let the entry at `position` stand in the table, in place of `earlier`. */
static IC_ALWAYS_INLINE void ic_batch_enter(ic_batch *batch, size_t position,
                                            uint32_t earlier, uint64_t word)
{
    if (IC_UNLIKELY(earlier != IC_NONE))
        ic_table_remove(&batch->table, ic_batch_members(batch), earlier,
                        batch->links[earlier - 1], word);
    ic_table_insert(&batch->table, ic_batch_members(batch),
                    (uint32_t)position + 1, &batch->links[position], word);
}

void ic_internal_batch_hash_window(ic_batch *batch)
{
    for (size_t position = batch->window; position < batch->count; position++) {
        const ic_message *message = &batch->entries[position].message;

        ic_batch_enter(batch, position, ic_batch_find(batch, message),
                       ic_batch_word(batch, message));
    }
}

static inline bool ic_batch_member_is_pending(const ic_batch *batch,
                                              uint32_t member)
{
    return member != IC_NONE &&
           ic_batch_is_pending(&batch->entries[member - 1]);
}

/* Whether the window has a pending copy of `message`. */
static bool ic_batch_awaits(const ic_batch *batch, const ic_message *message)
{
    return ic_batch_member_is_pending(batch, ic_batch_find(batch, message));
}

/* Whether the window has a pending wildcard that stands for `message`. */
static bool ic_batch_is_covered(const ic_batch *batch,
                                const ic_batch_kind *rules, ic_message message)
{
    if (rules->wildcard == IC_BATCH_NO_WILDCARD)
        return false;
    message.value = rules->wildcard_value;
    if (ic_batch_awaits(batch, &message))
        return true;
    message.database = rules->shared_database;
    return rules->wildcard == IC_BATCH_SHARED_WILDCARD &&
           ic_batch_awaits(batch, &message);
}

/* Give up all messages, and one more, for a pending reset. */
static void ic_batch_overflow(ic_batch *batch)
{
    size_t position;

    for (position = 0; position < batch->count; position++)
        if (!ic_batch_is_pending(&batch->entries[position]))
            batch->reset_run = true;
    batch->overflowed = true;
    batch->reset_pending = true;
    /* Use up a serial, so that a rollback under way sees an arrival. */
    batch->serial_base++;
    ic_batch_truncate(batch, 0);
}

static IC_ALWAYS_INLINE void ic_batch_append(ic_batch *batch,
                                             const ic_batch_kind *rules,
                                             ic_message message,
                                             uint32_t earlier)
{
    const size_t position = batch->count;
    const uint64_t serial = ic_batch_next_serial(batch);
    const uint64_t word = ic_batch_word(batch, &message);

    batch->count++;
    batch->entries[position] = (ic_batch_entry){
        message, serial << IC_BATCH_STATE_BITS | rules->run_class};
    ic_batch_enter(batch, position, earlier, word);
}

/* Add a message that has no pending copy, whatever state the batch is in. */
static IC_NOINLINE ic_status ic_batch_add_any(ic_batch *batch,
                                              ic_message message)
{
    const ic_batch_kind *rules = ic_batch_rules(batch, &message);
    ic_status status;

    if (batch->window_has_wildcard &&
        ic_batch_is_covered(batch, rules, message))
        return IC_OK;
    if (batch->overflowed || batch->count == batch->cap) {
        ic_batch_overflow(batch);
        return IC_OK;
    }
    status = ic_internal_batch_grow(batch, batch->count + 1);
    if (status != IC_OK)
        return status;
    ic_batch_append(batch, rules, message, ic_batch_find(batch, &message));
    batch->window_has_wildcard |= ic_batch_is_wildcard(rules, &message);
    return IC_OK;
}

ic_status ic_batch_add(ic_batch *batch, ic_message message)
{
    const ic_batch_kind *rules;
    uint32_t earlier;

    if (IC_UNLIKELY(message.kind >= batch->kind_limit))
        return IC_INVALID;
    rules = ic_batch_rules(batch, &message);
    earlier = ic_batch_find(batch, &message);
    if (ic_batch_member_is_pending(batch, earlier) && !rules->keep_repeats)
        return IC_OK;
    if (IC_UNLIKELY(earlier != IC_NONE || batch->count == batch->capacity ||
                    batch->overflowed || batch->window_has_wildcard ||
                    ic_batch_is_wildcard(rules, &message)))
        return ic_batch_add_any(batch, message);
    ic_batch_append(batch, rules, message, IC_NONE);
    return IC_OK;
}

ic_status ic_batch_merge(ic_batch *batch, const ic_batch *source)
{
    ic_status status;
    size_t position;

    if (batch == source)
        return IC_INVALID;
    for (position = 0; position < source->count; position++)
        if (source->entries[position].message.kind >= batch->kind_limit)
            return IC_INVALID;
    if (source->overflowed || (batch->overflowed && source->count > 0)) {
        ic_batch_overflow(batch);
        return IC_OK;
    }

    /* With room made first, no addition can fail and leave half a merge. */
    status = ic_internal_batch_grow(batch, batch->count + source->count);
    for (position = 0; status == IC_OK && position < source->count; position++)
        status = ic_batch_add(batch, source->entries[position].message);
    return status;
}
