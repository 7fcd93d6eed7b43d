/*
 * revmap_invalidate.c - from an invalidated value to its hooks.
 *
 * An invalidation makes its matches stale and queues them, each with the hook
 * and context that are due to it. Then it drains the queue. All that a hook has
 * been told is recorded in the map, so a hook may call back in, or longjmp.
 *
 * Levels.  A call that drains has a level, which is how many others it is
 * nested in, and that level's section of the queue. At IC_REVMAP_NESTING a call
 * only queues, in the section of the call around it, and so do the `_later`
 * calls. That keeps the stack flat.
 *
 * Throws.  Nothing tells the map of a longjmp. So each level records its stack
 * frame, and a call whose own frame is no deeper knows that the level is gone.
 * The contexts of its entries may be gone too. They move to a section for their
 * hook, and the next call with that hook runs them with its own context.
 *
 * After a throw, a call from a deeper frame only seems to be nested. So no call
 * uses a context from an outer level, unless it was given the same itself.
 */
#include "revmap_queue.h"

#include "../base/stack.h"

typedef struct ic_revmap_call {
    bool evicts;
    bool later; /* it only queues */
    bool is_batch;
    ic_revmap_hook hook;
    void *context;
    uint32_t depth;       /* how many levels seem to be around it */
    uint32_t section;     /* where it queues */
    unsigned hook_number; /* 0 if it has no hook, or the numbers ran out */
    size_t count;         /* its result */
} ic_revmap_call;

static uint32_t ic_revmap_level_at(uint32_t depth)
{
    return depth < IC_REVMAP_LEVELS ? depth : IC_REVMAP_LEVELS - 1;
}

/* How many levels have a frame above `frame`. The stack grows downwards. */
static uint32_t ic_revmap_depth_at(const ic_revmap *map, uintptr_t frame)
{
    uint32_t depth = map->head.depth;

    while (depth > 0 &&
           map->queue.levels[ic_revmap_level_at(depth - 1)].frame <= frame)
        depth--;
    return depth;
}

/* Where an entry waits if no call is under way that could run its hook. */
static uint32_t ic_revmap_waiting_section(unsigned hook_number, bool evicts)
{
    if (hook_number != 0)
        return IC_REVMAP_BY_HOOK + hook_number;
    return evicts ? IC_REVMAP_ANY_EVICTION : IC_REVMAP_ANY_MARKING;
}

/* Wind up the levels beyond `depth`, which a longjmp has left. */
static void ic_revmap_abandon(ic_revmap *map, uint32_t depth)
{
    while (map->head.depth > depth) {
        uint32_t level = ic_revmap_level_at(--map->head.depth), slot;

        while ((slot = map->queue.firsts[IC_REVMAP_BY_LEVEL + level]) !=
               IC_NONE) {
            const ic_revmap_entry *entry = ic_revmap_at(map, slot);

            ic_revmap_pull(map, slot);
            ic_revmap_push(map, slot,
                           ic_revmap_waiting_section(
                               ic_revmap_hook_of(entry),
                               ic_revmap_has(entry, IC_REVMAP_DOOMED)));
        }
    }
}

/* Whether a call at `frame` should leave its hooks to the one around it. */
static bool ic_revmap_is_too_deep(const ic_revmap_queue *queue,
                                  const ic_revmap_call *call, uintptr_t frame)
{
    uintptr_t around;

    if (call->depth < IC_REVMAP_NESTING || call->hook_number == 0)
        return false;
    around = queue->levels[ic_revmap_level_at(call->depth - 1)].frame;
    /* A local of the calling hook would be gone by then. */
    if (ic_is_local(call->context, frame, around))
        return false;
    /* One step longer than all the others is likelier to follow a throw. */
    return around - frame <= queue->levels[0].frame - around;
}

/* Work out where a call at `frame` stands, and so what it is to do. */
static void ic_revmap_begin(ic_revmap *map, ic_revmap_call *call,
                            uintptr_t frame)
{
    ic_revmap_queue *queue = &map->queue;
    uint32_t around;

    call->depth = ic_revmap_depth_at(map, frame);
    around = ic_revmap_level_at(call->depth - 1);
    ic_revmap_abandon(map, call->depth);
    if (call->later && call->depth > 0) {
        call->hook = queue->levels[around].hook;
        call->context = queue->levels[around].context;
    }
    if (call->hook != NULL)
        call->hook_number = ic_revmap_number_hook(queue, call->hook);
    call->later |= ic_revmap_is_too_deep(queue, call, frame);
    if (!call->later)
        call->section = IC_REVMAP_BY_LEVEL + ic_revmap_level_at(call->depth);
    else if (call->depth > 0)
        call->section = IC_REVMAP_BY_LEVEL + around;
    else
        call->section = ic_revmap_waiting_section(0, call->evicts);
}

/* Make an entry stale and queue it, unless the call has no hook for it. */
static bool ic_revmap_defer(ic_revmap *map, const ic_revmap_call *call,
                            uint32_t slot)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);

    entry->internal_stamp &= ~IC_REVMAP_FRESH;
    if (call->hook == NULL && !call->later)
        return false;
    ic_revmap_enqueue(map, slot, call->section, call->evicts,
                      call->hook_number);
    map->queue.hooks[call->hook_number] = call->hook;
    entry->internal_context.pointer = call->context;
    return true;
}

/* Remove an entry, but keep its slot while a hook may be reading it. */
static void ic_revmap_evict_slot(ic_revmap *map, uint32_t slot)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);

    if (map->head.depth == 0 || !ic_revmap_has(entry, IC_REVMAP_HELD)) {
        ic_internal_revmap_remove(map, slot);
        return;
    }
    ic_internal_revmap_unlink(map, slot);
    entry->internal_stamp |= IC_REVMAP_EVICTING | IC_REVMAP_HELD;
    ic_revmap_enqueue(map, slot, IC_REVMAP_SPENT, true, 0);
}

/* Whether an eviction takes an entry that another has doomed. */
static bool ic_revmap_takes_over(const ic_revmap_call *call,
                                 const ic_revmap_entry *entry)
{
    bool same_hook =
        call->hook_number != 0 && call->hook_number == ic_revmap_hook_of(entry);

    if (call->later)
        return false;
    /* The other call has thrown. Draining reaches what has the same hook. */
    if (call->depth == 0)
        return !same_hook;
    /* It may have, if this is a second try at its value. */
    if (ic_revmap_has(entry, IC_REVMAP_NEGATIVE))
        return false;
    if (call->is_batch && same_hook &&
        entry->internal_context.pointer == call->context)
        return false; /* or the batch repeats that value */
    return ic_revmap_has(entry, IC_REVMAP_EVICTING) ||
           (call->hook != NULL && call->depth < IC_REVMAP_NESTING);
}

/* Match an entry for an eviction. False if it is left to another. */
static bool ic_revmap_doom(ic_revmap *map, ic_revmap_call *call, uint32_t slot)
{
    const ic_revmap_entry *entry = ic_revmap_at(map, slot);

    if (ic_revmap_has(entry, IC_REVMAP_DOOMED) &&
        !ic_revmap_takes_over(call, entry))
        return false;
    if (ic_revmap_defer(map, call, slot)) {
        call->count += call->later; /* or else once it is removed */
    } else {
        ic_revmap_evict_slot(map, slot);
        call->count++;
    }
    return true;
}

/* Match an entry for a marking. False if all older ones are stale. */
static bool ic_revmap_mark(ic_revmap *map, ic_revmap_call *call, uint32_t slot)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);

    if (ic_revmap_has(entry, IC_REVMAP_SWEPT))
        return false;
    entry->internal_stamp |= IC_REVMAP_SWEPT;
    if (ic_revmap_reads_valid(map, entry)) {
        ic_revmap_defer(map, call, slot);
        call->count++;
    }
    return true;
}

static void ic_revmap_match_group(ic_revmap *map, ic_revmap_call *call,
                                  uint32_t slot)
{
    while (slot != IC_NONE) {
        uint32_t older = ic_revmap_at(map, slot)->internal_older;

        if (!(call->evicts ? ic_revmap_doom : ic_revmap_mark)(map, call, slot))
            return;
        slot = older;
    }
}

/* Its own frame, so that any later call from the same place is above it. */
static IC_NOINLINE size_t ic_revmap_call_hook(ic_revmap *map, uint32_t depth,
                                              ic_revmap_hook hook,
                                              void *context,
                                              ic_revmap_entry *entry)
{
    ic_revmap_level *level = &map->queue.levels[ic_revmap_level_at(depth)];
    ic_revmap_level sharer = *level;
    size_t credit;

    *level = (ic_revmap_level){IC_FRAME(), hook, context, 0};
    map->head.depth = depth + 1;
    hook(context, entry);
    ic_revmap_abandon(map, depth + 1);
    credit = level->credit;
    *level = sharer;
    map->head.depth = depth;
    return credit;
}

/* Run a queued entry's hook. Returns whether the entry was then removed. */
static bool ic_revmap_finish(ic_revmap *map, ic_revmap_call *call,
                             uint32_t slot, ic_revmap_hook hook, void *context)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);
    uint64_t held_outside = entry->internal_stamp & IC_REVMAP_HELD;
    bool was_present;

    if (hook != NULL && !ic_revmap_has(entry, IC_REVMAP_EVICTING)) {
        size_t credit;

        if (ic_revmap_has(entry, IC_REVMAP_DOOMED)) {
            ic_revmap_enqueue(map, slot, IC_REVMAP_SPENT, true, 0);
            entry->internal_stamp |= IC_REVMAP_EVICTING;
        } else {
            ic_revmap_dequeue(map, slot);
        }
        entry->internal_stamp |= IC_REVMAP_HELD;
        credit = ic_revmap_call_hook(map, call->depth, hook, context, entry);
        call->count += call->evicts ? credit : 0;
        if (!ic_revmap_is_live(map, slot))
            return false;
        entry = ic_revmap_at(map, slot);
        entry->internal_stamp &= ~IC_REVMAP_HELD | held_outside;
        if (!ic_revmap_has(entry, IC_REVMAP_EVICTING))
            return false;
    }
    was_present = !ic_revmap_is_gone(entry);
    ic_revmap_evict_slot(map, slot);
    return was_present;
}

/*
 * An entry that no call under way has queued, and that this one is to finish.
 * Such entries belong to the outermost call with their hook, whose level is
 * stored in `owner`.
 */
static uint32_t ic_revmap_left_over(const ic_revmap *map,
                                    const ic_revmap_call *call, uint32_t *owner)
{
    const ic_revmap_queue *queue = &map->queue;
    uint32_t own = ic_revmap_level_at(call->depth), slot = IC_NONE;

    for (*owner = 0; *owner < own && queue->levels[*owner].hook != call->hook;)
        ++*owner;
    if (*owner < own && queue->levels[*owner].context != call->context)
        return IC_NONE;
    if (*owner == 0 && (call->evicts || call->hook != NULL))
        slot = queue->firsts[ic_revmap_waiting_section(0, call->evicts)];
    if (slot == IC_NONE && call->hook != NULL)
        slot = queue->firsts[IC_REVMAP_BY_HOOK +
                             ic_revmap_number_hook(queue, call->hook)];
    if (slot == IC_NONE && call->evicts && call->depth == 0)
        slot = queue->firsts[IC_REVMAP_SPENT];
    return slot;
}

/* An entry of an outer level, which may have thrown, that this call can run. */
static uint32_t ic_revmap_borrow(const ic_revmap *map,
                                 const ic_revmap_call *call, uint32_t *owner)
{
    for (*owner = ic_revmap_level_at(call->depth);
         call->hook != NULL && (*owner)-- > 0;) {
        uint32_t slot = map->queue.firsts[IC_REVMAP_BY_LEVEL + *owner];
        const ic_revmap_entry *entry =
            slot != IC_NONE ? ic_revmap_at(map, slot) : NULL;

        if (entry != NULL && ic_revmap_hook_of(entry) != 0 &&
            map->queue.hooks[ic_revmap_hook_of(entry)] == call->hook &&
            entry->internal_context.pointer == call->context)
            return slot;
    }
    return IC_NONE;
}

/* Finish one entry that the call owes, or has found. False if there is none. */
static bool ic_revmap_drain_one(ic_revmap *map, ic_revmap_call *call)
{
    uint32_t own = ic_revmap_level_at(call->depth), owner = own;
    uint32_t slot =
        call->hook != NULL ? map->queue.firsts[call->section] : IC_NONE;
    ic_revmap_hook hook = call->hook;
    void *context = call->context;

    if (slot != IC_NONE) {
        const ic_revmap_entry *entry = ic_revmap_at(map, slot);

        if (ic_revmap_hook_of(entry) != 0) {
            hook = map->queue.hooks[ic_revmap_hook_of(entry)];
            context = entry->internal_context.pointer;
        }
    } else if ((slot = ic_revmap_borrow(map, call, &owner)) == IC_NONE &&
               (slot = ic_revmap_left_over(map, call, &owner)) == IC_NONE) {
        return false;
    }
    if (!ic_revmap_finish(map, call, slot, hook, context))
        return true;
    if (owner == own)
        call->count += call->evicts;
    else
        map->queue.levels[owner].credit++;
    return true;
}

static size_t ic_revmap_drain(ic_revmap *map, ic_revmap_call *call)
{
    while (!call->later && ic_revmap_drain_one(map, call))
        continue;
    return call->count;
}

/* Invalidate `count` values, which are in the history already. */
static size_t ic_revmap_invalidate(ic_revmap *map, ic_revmap_call *call,
                                   const uint64_t *values, size_t count)
{
    /* ic_revmap_evict_later() only marks negative entries. */
    ic_revmap_call marking = {.evicts = false};
    ic_revmap_call *on_negatives =
        call->later && call->evicts ? &marking : call;

    call->is_batch = count > 1;
    ic_revmap_begin(map, call, IC_FRAME());
    ic_revmap_match_group(map, on_negatives, map->head.negatives);
    for (size_t i = 0; i < count; i++)
        if (ic_internal_table_may_have(&map->head.values, values[i]))
            ic_revmap_match_group(map, call, ic_revmap_newest(map, values[i]));
    return ic_revmap_drain(map, call);
}

size_t ic_internal_revmap_invalidate(ic_revmap *map, uint64_t value,
                                     bool evicts, ic_revmap_hook hook,
                                     void *context)
{
    ic_revmap_call call = {.evicts = evicts, .hook = hook, .context = context};

    return ic_revmap_invalidate(map, &call, &value, 1);
}

static size_t ic_revmap_record_and_invalidate(ic_revmap *map,
                                              ic_revmap_call call,
                                              const uint64_t *values,
                                              size_t count)
{
    IC_ASSERT(values != NULL || count == 0);
    for (size_t i = 0; i < count; i++)
        ic_internal_history_record(&map->head.history, values[i]);
    return count > 0 ? ic_revmap_invalidate(map, &call, values, count) : 0;
}

size_t ic_revmap_evict_batch(ic_revmap *map, const uint64_t *values,
                             size_t count, ic_revmap_hook hook, void *context)
{
    ic_revmap_call call = {.evicts = true, .hook = hook, .context = context};

    return ic_revmap_record_and_invalidate(map, call, values, count);
}

size_t ic_revmap_mark_stale_batch(ic_revmap *map, const uint64_t *values,
                                  size_t count, ic_revmap_hook hook,
                                  void *context)
{
    ic_revmap_call call = {.hook = hook, .context = context};

    return ic_revmap_record_and_invalidate(map, call, values, count);
}

size_t ic_revmap_evict_later(ic_revmap *map, uint64_t value)
{
    ic_revmap_call call = {.evicts = true, .later = true};

    return ic_revmap_record_and_invalidate(map, call, &value, 1);
}

size_t ic_revmap_mark_stale_later(ic_revmap *map, uint64_t value)
{
    ic_revmap_call call = {.later = true};

    return ic_revmap_record_and_invalidate(map, call, &value, 1);
}

size_t ic_revmap_evict_all(ic_revmap *map, ic_revmap_hook hook, void *context)
{
    ic_revmap_call call = {.evicts = true, .hook = hook, .context = context};
    uint32_t slot = IC_NONE;

    ic_history_void(&map->head.history);
    ic_revmap_begin(map, &call, IC_FRAME());
    while ((slot = ic_internal_revmap_live_from(map, slot + 1)) != IC_NONE)
        if (ic_revmap_serial(ic_revmap_at(map, slot)) != 0)
            ic_revmap_doom(map, &call, slot);
    return ic_revmap_drain(map, &call);
}

bool ic_revmap_mark_key_stale(ic_revmap *map, const void *key)
{
    ic_revmap_call call = {.later = true};
    uint32_t slot = ic_internal_revmap_slot_of(map, key);

    ic_internal_revmap_note_key(map, key);
    if (slot == IC_NONE || !ic_revmap_reads_valid(map, ic_revmap_at(map, slot)))
        return false;
    ic_revmap_begin(map, &call, IC_FRAME());
    return ic_revmap_defer(map, &call, slot);
}

void ic_revmap_mark_all_stale(ic_revmap *map)
{
    ic_history_void(&map->head.history);
    map->head.valid_from =
        IC_REVMAP_FRESH | (map->serial + IC_REVMAP_SERIAL_STEP);
}
