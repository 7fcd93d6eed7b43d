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
#include "revmap_internal.h"

typedef struct ic_revmap_call {
    bool evicts;
    bool drains;
    bool queues; /* if not, matches are removed or marked at once */
    ic_revmap_hook hook;
    void *context;
    uintptr_t frame;
    uint32_t depth;       /* how many levels seem to be around it */
    uint32_t section;     /* where it queues */
    unsigned hook_number; /* 0 if it has no hook, or the numbers ran out */
    size_t count;         /* entries that it has removed, or marked */
} ic_revmap_call;

/* The queue */

static void ic_revmap_push(ic_revmap *map, uint32_t slot, uint32_t section)
{
    uint32_t *first = &map->queue.firsts[section];

    ic_revmap_at(map, slot)->internal_queued_next = *first;
    *ic_revmap_queued_previous(map, slot) = section;
    if (*first != IC_NONE)
        *ic_revmap_queued_previous(map, *first) = slot;
    *first = slot;
}

static void ic_revmap_pull(ic_revmap *map, uint32_t slot)
{
    uint32_t previous = *ic_revmap_queued_previous(map, slot);
    uint32_t next = ic_revmap_at(map, slot)->internal_queued_next;

    if (previous < IC_REVMAP_SECTIONS)
        map->queue.firsts[previous] = next;
    else
        ic_revmap_at(map, previous)->internal_queued_next = next;
    if (next != IC_NONE)
        *ic_revmap_queued_previous(map, next) = previous;
}

void ic_internal_revmap_settle(ic_revmap *map, uint32_t slot)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);
    unsigned hook = ic_revmap_hook_of(entry);

    if (ic_revmap_has(entry, IC_REVMAP_DOOMED))
        map->head.evictions_due--;
    else
        map->head.marks_due--;
    if (ic_revmap_has(entry, IC_REVMAP_QUEUED)) {
        ic_revmap_pull(map, slot);
        map->queue.hook_users[hook]--;
    }
    entry->internal_stamp &=
        ~(IC_REVMAP_QUEUED | IC_REVMAP_DOOMED | hook * IC_REVMAP_HOOK_STEP);
}

/* Queue a stale entry for `call`, in place of whatever was due to it. */
static void ic_revmap_enqueue(ic_revmap *map, const ic_revmap_call *call,
                              uint32_t slot)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);

    if (ic_revmap_has(entry, IC_REVMAP_QUEUED | IC_REVMAP_DOOMED))
        ic_internal_revmap_settle(map, slot);
    if (call->evicts)
        map->head.evictions_due++;
    else
        map->head.marks_due++;
    entry->internal_stamp |= IC_REVMAP_QUEUED |
                             (call->evicts ? IC_REVMAP_DOOMED : 0) |
                             call->hook_number * IC_REVMAP_HOOK_STEP;
    entry->internal_context.pointer = call->context;
    map->queue.hooks[call->hook_number] = call->hook;
    map->queue.hook_users[call->hook_number]++;
    ic_revmap_push(map, slot, call->section);
}

/* The number that queued entries have for `hook`, else a free one, else 0. */
static unsigned ic_revmap_number_hook(const ic_revmap_queue *queue,
                                      ic_revmap_hook hook)
{
    unsigned spare = 0;

    for (unsigned number = 1; number < IC_REVMAP_HOOKS; number++) {
        if (queue->hooks[number] == hook)
            return number;
        if (spare == 0 && queue->hook_users[number] == 0)
            spare = number;
    }
    return spare;
}

/* Levels */

/* How many levels have a frame above `frame`. The stack grows downwards. */
static uint32_t ic_revmap_depth_at(const ic_revmap_queue *queue,
                                   uintptr_t frame)
{
    uint32_t depth = queue->depth;

    while (depth > 0 && queue->levels[depth - 1].frame <= frame)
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

/* Remove an entry, but keep its slot while some level's hook may read it. */
static void ic_revmap_evict_slot(ic_revmap *map, uint32_t slot)
{
    for (uint32_t level = 0; level < map->queue.depth; level++)
        if (map->queue.levels[level].slot == slot) {
            if (!ic_revmap_is_gone(ic_revmap_at(map, slot)))
                ic_internal_revmap_unlink(map, slot);
            return;
        }
    ic_internal_revmap_remove(map, slot);
}

/* Whether an eviction has no more to do for `slot` than to free it. */
static bool ic_revmap_is_spent(const ic_revmap *map, uint32_t slot)
{
    return ic_revmap_is_live(map, slot) &&
           ic_revmap_has(ic_revmap_at(map, slot), IC_REVMAP_EVICTING);
}

/* Wind up the levels from `depth` on, which a longjmp has left. */
static void ic_revmap_abandon(ic_revmap *map, uint32_t depth)
{
    static const ic_revmap_call removal = {.evicts = true,
                                           .section = IC_REVMAP_ANY_EVICTION};
    ic_revmap_queue *queue = &map->queue;

    while (queue->depth > depth) {
        uint32_t level = --queue->depth;
        uint32_t slot = queue->levels[level].slot;

        if (ic_revmap_is_spent(map, slot)) {
            if (ic_revmap_is_gone(ic_revmap_at(map, slot)))
                ic_revmap_evict_slot(map, slot);
            else
                ic_revmap_enqueue(map, &removal, slot);
        }
        while ((slot = queue->firsts[IC_REVMAP_BY_LEVEL + level]) != IC_NONE) {
            const ic_revmap_entry *entry = ic_revmap_at(map, slot);

            ic_revmap_pull(map, slot);
            ic_revmap_push(map, slot,
                           ic_revmap_waiting_section(
                               ic_revmap_hook_of(entry),
                               ic_revmap_has(entry, IC_REVMAP_DOOMED)));
        }
    }
}

/* Calls that are nested further than the rule allows share one last level. */
static uint32_t ic_revmap_level_of(const ic_revmap_call *call)
{
    return call->depth < IC_REVMAP_NESTING ? call->depth : IC_REVMAP_NESTING;
}

/* Whether a call should leave its hooks to the one around it. */
static bool ic_revmap_is_too_deep(const ic_revmap_queue *queue,
                                  const ic_revmap_call *call)
{
    uintptr_t around, context = (uintptr_t)call->context;

    if (call->depth < IC_REVMAP_NESTING || call->hook_number == 0)
        return false;
    around = queue->levels[call->depth - 1].frame;
    /* A local of the calling hook would be gone by then. */
    if (context >= call->frame && context < around)
        return false;
    /* One step longer than all the others is likelier to follow a throw. */
    return around - call->frame <= queue->levels[0].frame - around;
}

/* Start a call, which if `later` only queues. */
static ic_revmap_call ic_revmap_begin(ic_revmap *map, uintptr_t frame,
                                      bool evicts, bool later,
                                      ic_revmap_hook hook, void *context)
{
    ic_revmap_call call = {.evicts = evicts,
                           .queues = later || hook != NULL,
                           .hook = hook,
                           .context = context,
                           .frame = frame,
                           .depth = ic_revmap_depth_at(&map->queue, frame)};

    ic_revmap_abandon(map, call.depth);
    if (later && call.depth > 0 &&
        map->queue.levels[call.depth - 1].evicts == evicts) {
        call.hook = map->queue.levels[call.depth - 1].hook;
        call.context = map->queue.levels[call.depth - 1].context;
    }
    if (call.hook != NULL)
        call.hook_number = ic_revmap_number_hook(&map->queue, call.hook);
    call.drains = !later && !ic_revmap_is_too_deep(&map->queue, &call);
    if (call.drains)
        call.section = IC_REVMAP_BY_LEVEL + ic_revmap_level_of(&call);
    else if (call.depth > 0)
        call.section = IC_REVMAP_BY_LEVEL + call.depth - 1;
    else
        call.section = ic_revmap_waiting_section(0, evicts);
    return call;
}

bool ic_internal_revmap_awaits_hook(const ic_revmap *map,
                                    const ic_revmap_entry *entry)
{
    if (!ic_revmap_has(entry, IC_REVMAP_QUEUED) ||
        ic_revmap_has(entry, IC_REVMAP_EVICTING))
        return false;
    /* A mark that no call has a hook for may wait for ever, so not for that. */
    return ic_revmap_has(entry, IC_REVMAP_DOOMED) ||
           ic_revmap_hook_of(entry) != 0 ||
           ic_revmap_depth_at(&map->queue, IC_FRAME()) > 0;
}

/* Matching. Each step says whether to go on to older entries of the group. */

static bool ic_revmap_mark(ic_revmap *map, ic_revmap_call *call, uint32_t slot)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);
    bool was_valid = ic_revmap_reads_valid(map, entry);

    entry->internal_stamp &= ~IC_REVMAP_FRESH;
    call->count += was_valid;
    if (was_valid && call->queues)
        ic_revmap_enqueue(map, call, slot);
    return was_valid;
}

/*
 * Whether an eviction should take a doomed entry over. It may if the call that
 * doomed it is gone, and need not if draining would reach the entry anyway.
 */
static bool ic_revmap_takes_over(const ic_revmap_call *call,
                                 const ic_revmap_entry *entry)
{
    bool same_hook =
        call->hook_number != 0 && call->hook_number == ic_revmap_hook_of(entry);

    if (!call->drains)
        return false;
    if (ic_revmap_has(entry, IC_REVMAP_EVICTING))
        return true;
    if (call->depth == 0)
        return !same_hook;
    return same_hook && entry->internal_context.pointer != call->context;
}

static bool ic_revmap_doom(ic_revmap *map, ic_revmap_call *call, uint32_t slot)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);

    if (ic_revmap_has(entry, IC_REVMAP_DOOMED) &&
        !ic_revmap_takes_over(call, entry))
        return false;
    entry->internal_stamp &= ~IC_REVMAP_FRESH;
    if (call->queues)
        ic_revmap_enqueue(map, call, slot);
    else
        ic_revmap_evict_slot(map, slot);
    /* A call that drains counts those that it queues as it removes them. */
    call->count += !call->queues || !call->drains;
    return true;
}

static void ic_revmap_match_group(ic_revmap *map, ic_revmap_call *call,
                                  uint32_t slot)
{
    while (slot != IC_NONE) {
        ic_revmap_entry *entry = ic_revmap_at(map, slot);
        uint32_t older = entry->internal_older;

        if (call->evicts) {
            if (!ic_revmap_doom(map, call, slot))
                return;
        } else {
            if (ic_revmap_has(entry, IC_REVMAP_SWEPT))
                return;
            entry->internal_stamp |= IC_REVMAP_SWEPT;
            ic_revmap_mark(map, call, slot);
        }
        slot = older;
    }
}

/* Draining */

/* An entry from another call whose hook this one can run, or IC_NONE. */
static uint32_t ic_revmap_left_over(const ic_revmap *map,
                                    const ic_revmap_call *call)
{
    const uint32_t *firsts = map->queue.firsts;
    uint32_t slot = firsts[ic_revmap_waiting_section(0, call->evicts)];

    if (call->hook == NULL)
        return call->evicts ? slot : IC_NONE;
    if (slot == IC_NONE)
        slot = firsts[IC_REVMAP_BY_HOOK +
                      ic_revmap_number_hook(&map->queue, call->hook)];
    for (uint32_t level = ic_revmap_level_of(call);
         slot == IC_NONE && level-- > 0;) {
        const ic_revmap_entry *entry;

        if (firsts[IC_REVMAP_BY_LEVEL + level] == IC_NONE)
            continue;
        entry = ic_revmap_at(map, firsts[IC_REVMAP_BY_LEVEL + level]);
        if (map->queue.hooks[ic_revmap_hook_of(entry)] == call->hook &&
            entry->internal_context.pointer == call->context)
            slot = firsts[IC_REVMAP_BY_LEVEL + level];
    }
    return slot;
}

/* Its own frame, so that every call from the same caller is found above it. */
static IC_NOINLINE void ic_revmap_call_hook(ic_revmap *map,
                                            const ic_revmap_call *call,
                                            uint32_t slot, ic_revmap_hook hook,
                                            void *context)
{
    ic_revmap_queue *queue = &map->queue;
    ic_revmap_entry *entry = ic_revmap_at(map, slot);
    uint32_t level = ic_revmap_level_of(call);
    ic_revmap_level sharer = queue->levels[level];
    bool evicts = ic_revmap_has(entry, IC_REVMAP_DOOMED);

    ic_internal_revmap_settle(map, slot);
    if (evicts) {
        entry->internal_stamp |= IC_REVMAP_DOOMED | IC_REVMAP_EVICTING;
        map->head.evictions_due++;
    }
    queue->levels[level] =
        (ic_revmap_level){IC_FRAME(), hook, context, slot, evicts};
    queue->depth = level + 1;
    hook(context, entry);
    ic_revmap_abandon(map, level + 1);
    queue->levels[level] = sharer;
    queue->depth = call->depth;
}

/* Run the hook of a queued entry, and remove it if that is still due. */
static void ic_revmap_finish(ic_revmap *map, ic_revmap_call *call,
                             uint32_t slot, ic_revmap_hook hook, void *context)
{
    if (hook != NULL && !ic_revmap_is_spent(map, slot)) {
        ic_revmap_call_hook(map, call, slot, hook, context);
        if (!ic_revmap_is_spent(map, slot))
            return;
    }
    call->count += call->evicts && !ic_revmap_is_gone(ic_revmap_at(map, slot));
    ic_revmap_evict_slot(map, slot);
}

static size_t ic_revmap_drain(ic_revmap *map, ic_revmap_call *call)
{
    while (call->drains) {
        ic_revmap_hook hook = call->hook;
        void *context = call->context;
        uint32_t slot =
            hook != NULL ? map->queue.firsts[call->section] : IC_NONE;

        if (slot == IC_NONE) {
            slot = ic_revmap_left_over(map, call);
            if (slot == IC_NONE)
                break;
        } else if (ic_revmap_hook_of(ic_revmap_at(map, slot)) != 0) {
            hook = map->queue.hooks[ic_revmap_hook_of(ic_revmap_at(map, slot))];
            context = ic_revmap_at(map, slot)->internal_context.pointer;
        }
        ic_revmap_finish(map, call, slot, hook, context);
    }
    return call->count;
}

/* The calls */

/* Invalidate `count` values, which are in the history already. */
static size_t ic_revmap_invalidate(ic_revmap *map, const uint64_t *values,
                                   size_t count, bool evicts, bool later,
                                   ic_revmap_hook hook, void *context)
{
    ic_revmap_call call =
        ic_revmap_begin(map, IC_FRAME(), evicts, later, hook, context);

    ic_revmap_match_group(map, &call, map->head.negatives);
    if (later && evicts)
        call.count = 0; /* that call counts the entries of its value alone */
    for (size_t i = 0; i < count; i++)
        if (ic_internal_table_may_have(&map->head.values, values[i]))
            ic_revmap_match_group(map, &call, ic_revmap_newest(map, values[i]));
    return ic_revmap_drain(map, &call);
}

size_t ic_internal_revmap_invalidate(ic_revmap *map, uint64_t value,
                                     bool evicts, ic_revmap_hook hook,
                                     void *context)
{
    return ic_revmap_invalidate(map, &value, 1, evicts, false, hook, context);
}

static size_t ic_revmap_invalidate_batch(ic_revmap *map, const uint64_t *values,
                                         size_t count, bool evicts,
                                         ic_revmap_hook hook, void *context)
{
    IC_ASSERT(values != NULL || count == 0);
    if (count == 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        ic_internal_history_record(&map->head.history, values[i]);
    return ic_revmap_invalidate(map, values, count, evicts, false, hook,
                                context);
}

size_t ic_revmap_evict_batch(ic_revmap *map, const uint64_t *values,
                             size_t count, ic_revmap_hook hook, void *context)
{
    return ic_revmap_invalidate_batch(map, values, count, true, hook, context);
}

size_t ic_revmap_mark_stale_batch(ic_revmap *map, const uint64_t *values,
                                  size_t count, ic_revmap_hook hook,
                                  void *context)
{
    return ic_revmap_invalidate_batch(map, values, count, false, hook, context);
}

size_t ic_revmap_evict_later(ic_revmap *map, uint64_t value)
{
    ic_internal_history_record(&map->head.history, value);
    return ic_revmap_invalidate(map, &value, 1, true, true, NULL, NULL);
}

size_t ic_revmap_mark_stale_later(ic_revmap *map, uint64_t value)
{
    ic_internal_history_record(&map->head.history, value);
    return ic_revmap_invalidate(map, &value, 1, false, true, NULL, NULL);
}

size_t ic_revmap_evict_all(ic_revmap *map, ic_revmap_hook hook, void *context)
{
    ic_revmap_call call =
        ic_revmap_begin(map, IC_FRAME(), true, false, hook, context);

    ic_history_void(&map->head.history);
    for (uint32_t slot = IC_NONE;
         (slot = ic_internal_revmap_live_from(map, slot + 1)) != IC_NONE;)
        if (ic_revmap_serial(ic_revmap_at(map, slot)) != 0)
            ic_revmap_doom(map, &call, slot);
    return ic_revmap_drain(map, &call);
}

bool ic_revmap_mark_key_stale(ic_revmap *map, const void *key)
{
    ic_revmap_call call =
        ic_revmap_begin(map, IC_FRAME(), false, true, NULL, NULL);
    uint32_t slot = ic_internal_revmap_slot_of(map, key);

    ic_internal_revmap_note_key(map, key);
    return slot != IC_NONE && ic_revmap_mark(map, &call, slot);
}

void ic_revmap_mark_all_stale(ic_revmap *map)
{
    ic_history_void(&map->head.history);
    map->head.valid_from =
        IC_REVMAP_FRESH | (map->serial + IC_REVMAP_SERIAL_STEP);
}
