/*
 * revmap_queue.h - the entries that a hook or an eviction has yet to finish.
 *
 * Each section of the queue is a doubly linked list through its entries, so
 * queueing needs no memory, and an entry that is removed simply drops out. An
 * entry has room for its context, and for a small number that names its hook.
 */
#ifndef INVALCORE_SRC_REVMAP_QUEUE_H
#define INVALCORE_SRC_REVMAP_QUEUE_H

#include "revmap_internal.h"

static inline unsigned ic_revmap_hook_of(const ic_revmap_entry *entry)
{
    return (unsigned)(entry->internal_stamp / IC_REVMAP_HOOK_STEP %
                      IC_REVMAP_HOOKS);
}

/* The number that queued entries have for `hook`, else a free one, else 0. */
static inline unsigned ic_revmap_number_hook(const ic_revmap_queue *queue,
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

static inline void ic_revmap_push(ic_revmap *map, uint32_t slot,
                                  uint32_t section)
{
    uint32_t *first = &map->queue.firsts[section];

    ic_revmap_at(map, slot)->internal_queued_next = *first;
    *ic_revmap_queued_previous(map, slot) = section;
    if (*first != IC_NONE)
        *ic_revmap_queued_previous(map, *first) = slot;
    *first = slot;
}

static inline void ic_revmap_pull(ic_revmap *map, uint32_t slot)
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

/* Cancel whatever is due to an entry. */
static inline void ic_revmap_dequeue(ic_revmap *map, uint32_t slot)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);
    unsigned hook = ic_revmap_hook_of(entry);

    if (!ic_revmap_has(entry, IC_REVMAP_MARKED | IC_REVMAP_DOOMED))
        return;
    map->head.queued[ic_revmap_has(entry, IC_REVMAP_DOOMED)]--;
    map->queue.hook_users[hook]--;
    entry->internal_stamp &=
        ~(IC_REVMAP_MARKED | IC_REVMAP_DOOMED | hook * IC_REVMAP_HOOK_STEP);
    ic_revmap_pull(map, slot);
}

/* Queue an entry, in place of whatever was due to it. */
static inline void ic_revmap_enqueue(ic_revmap *map, uint32_t slot,
                                     uint32_t section, bool evicts,
                                     unsigned hook)
{
    ic_revmap_dequeue(map, slot);
    map->head.queued[evicts]++;
    map->queue.hook_users[hook]++;
    ic_revmap_at(map, slot)->internal_stamp |=
        (evicts ? IC_REVMAP_DOOMED : IC_REVMAP_MARKED) |
        hook * IC_REVMAP_HOOK_STEP;
    ic_revmap_push(map, slot, section);
}

#endif
