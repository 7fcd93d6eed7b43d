/*
 * depmap_fills.c - whether a value was invalidated during a fill.
 *
 * An invalidation only writes its value into a ring, which keeps a miss cheap.
 * A confirmation is a hash join of the fill's values with the ring's newest.
 */
#include "depmap_internal.h"

#include "../base/hash.h"

/* How many of a fill's values are hashed at once, on the stack. */
#define IC_DEPMAP_CHUNK ((size_t)1024)

/* A set of them: linear probing, at most half full. */
typedef struct ic_depmap_chunk {
    const uint64_t *values;
    uint64_t seed;
    uint16_t slots[2 * IC_DEPMAP_CHUNK]; /* 1 + an index into `values`, or 0 */
} ic_depmap_chunk;

/* The slot that has `value`, or else the empty one where it belongs. */
static uint16_t *ic_depmap_chunk_slot(ic_depmap_chunk *chunk, uint64_t value)
{
    size_t slot = ic_hash_below(chunk->seed, value, 2 * IC_DEPMAP_CHUNK);

    while (chunk->slots[slot] != 0 &&
           chunk->values[chunk->slots[slot] - 1] != value)
        slot = (slot + 1) % (2 * IC_DEPMAP_CHUNK);
    return &chunk->slots[slot];
}

/* Is one of the values, up to a chunk of them, in the ring since `ticket`? */
static bool ic_depmap_in_history(const ic_depmap *map, ic_depmap_ticket ticket,
                                 const uint64_t *values, size_t count)
{
    const ic_internal_depmap_head *head = &map->head;
    ic_depmap_chunk chunk = {.values = values, .seed = map->options.seed};

    for (size_t i = 0; i < count && i < IC_DEPMAP_CHUNK; i++)
        *ic_depmap_chunk_slot(&chunk, values[i]) = (uint16_t)(i + 1);
    for (; ticket != head->clock; ticket++)
        if (*ic_depmap_chunk_slot(&chunk, head->history[ticket & head->mask]))
            return true;
    return false;
}

static bool ic_depmap_is_stale(const ic_depmap *map, uint64_t owner)
{
    uint32_t node = ic_depmap_find(&map->owners, owner);

    return node != IC_DEPMAP_NONE &&
           map->owners.nodes[node].first == IC_DEPMAP_STALE;
}

ic_depmap_ticket ic_depmap_begin_fill(const ic_depmap *map)
{
    return map->head.clock;
}

ic_status ic_depmap_confirm_fill(const ic_depmap *map, ic_depmap_ticket ticket,
                                 const uint64_t *values, size_t count)
{
    IC_ASSERT(values != NULL || count == 0);
    if (map->head.clock - ticket > map->options.history)
        return IC_STALE;
    /* Building a chunk's set is most of the cost, so not for an idle ring. */
    for (size_t i = 0; ticket != map->head.clock && i < count;
         i += IC_DEPMAP_CHUNK)
        if (ic_depmap_in_history(map, ticket, values + i, count - i))
            return IC_STALE;
    /* A stale owner enters the ring only when it leaves the queue. */
    for (size_t i = 0; map->options.cascade && i < count; i++)
        if (ic_depmap_is_stale(map, values[i]))
            return IC_STALE;
    return IC_OK;
}
