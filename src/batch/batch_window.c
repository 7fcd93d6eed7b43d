/* batch_window.c - adding messages, unless the window holds them already. */
#include "batch_internal.h"

#include "../base/compiler.h"

void ic_internal_batch_hash_window(ic_batch *batch)
{
    size_t position;

    for (position = batch->window; position < batch->count; position++) {
        size_t slot = ic_batch_probe(batch, &batch->entries[position].message);

        batch->slots[slot] = batch->serial_base + position;
    }
}

static bool ic_batch_slot_is_pending(const ic_batch *batch, size_t slot)
{
    const ic_batch_entry *entry = ic_batch_occupant(batch, slot);

    return entry != NULL && ic_batch_is_pending(entry);
}

static IC_ALWAYS_INLINE bool ic_batch_scan_for(const ic_batch *batch,
                                               const ic_message *message)
{
    size_t position;

    for (position = batch->window; position < batch->count; position++) {
        const ic_batch_entry *entry = &batch->entries[position];

        if (ic_batch_equal(&entry->message, message) &&
            ic_batch_is_pending(entry))
            return true;
    }
    return false;
}

/* Whether the window has a pending copy of `message`. */
static bool ic_batch_awaits(const ic_batch *batch, const ic_message *message)
{
    if (ic_batch_is_hashed(batch))
        return ic_batch_slot_is_pending(batch, ic_batch_probe(batch, message));
    return ic_batch_scan_for(batch, message);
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
                                             ic_message message)
{
    size_t position = batch->count;
    ic_batch_entry *entry = &batch->entries[position];
    uint64_t serial_and_state = (batch->serial_base + position)
                                    << IC_BATCH_STATE_BITS |
                                batch->classes[message.kind];
    uint64_t scope = ic_batch_scope(&message);

    batch->count = position + 1;
    /* One store, as a search may soon read it as one word. */
    memcpy(&entry->message, &scope, sizeof scope);
    entry->message.value = message.value;
    entry->serial_and_state = serial_and_state;
}

/* Add a message of a declared kind, whatever state the batch is in. */
static IC_NOINLINE ic_status ic_batch_add_searching(ic_batch *batch,
                                                    ic_message message)
{
    const ic_batch_kind *rules = ic_batch_rules(batch, &message);
    bool was_hashed = ic_batch_is_hashed(batch);
    size_t slot = was_hashed ? ic_batch_probe(batch, &message) : 0;

    if (!rules->keep_repeats &&
        (was_hashed ? ic_batch_slot_is_pending(batch, slot)
                    : ic_batch_scan_for(batch, &message)))
        return IC_OK;
    if (batch->window_has_wildcard &&
        ic_batch_is_covered(batch, rules, message))
        return IC_OK;
    if (batch->overflowed || batch->count == batch->cap) {
        ic_batch_overflow(batch);
        return IC_OK;
    }
    if (batch->count == batch->capacity) {
        ic_status status = ic_internal_batch_grow(batch, batch->count + 1);

        if (status != IC_OK)
            return status;
        slot = ic_batch_probe(batch, &message);
    }

    if (was_hashed)
        batch->slots[slot] = ic_batch_next_serial(batch);
    ic_batch_append(batch, message);
    if (!was_hashed) {
        batch->filter |= ic_batch_filter_bit(message.value);
        if (ic_batch_is_hashed(batch))
            ic_internal_batch_hash_window(batch);
    }
    if (ic_batch_is_wildcard(rules, &message)) {
        batch->window_has_wildcard = true;
        batch->quick_limit = 0;
    }
    return IC_OK;
}

ic_status ic_batch_add(ic_batch *batch, ic_message message)
{
    uint64_t bit = ic_batch_filter_bit(message.value);

    if (IC_UNLIKELY(message.kind >= batch->kind_limit))
        return IC_INVALID;
    if (batch->count >= batch->quick_limit)
        return ic_batch_add_searching(batch, message);

    /* Most commands send a handful of messages, so the window is short. */
    if ((batch->filter & bit) != 0) {
        if (!ic_batch_rules(batch, &message)->keep_repeats &&
            ic_batch_scan_for(batch, &message))
            return IC_OK;
        if ((batch->wildcard_filter & bit) != 0)
            return ic_batch_add_searching(batch, message);
    }
    batch->filter |= bit;
    ic_batch_append(batch, message);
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
