/*
 * dropset_scan.c - one pass over a caller's descriptors.
 *
 * The pass is bound by memory, and one ascending stream of loads leaves much
 * of the bandwidth idle. So it goes in rounds. A round reads four separate
 * stretches of the pool side by side, without branching, and marks the
 * descriptors that pass the filter. Then it matches just those, in order.
 */
#include "dropset_internal.h"

#include <string.h>

#define IC_DROPSET_GROUP ((size_t)64) /* descriptors to a mask */
#define IC_DROPSET_MIN_ROUND (4 * IC_DROPSET_GROUP)
#define IC_DROPSET_MAX_ROUND (64 * IC_DROPSET_GROUP)
#define IC_DROPSET_AHEAD 32 /* candidates to prefetch by */

/* The only read of a descriptor. It races with writers by design. */
static inline IC_UNLOCKED_READER uint32_t
ic_dropset_read_unlocked(const char *field)
{
#if IC_GNU_C
    typedef uint32_t __attribute__((aligned(1), may_alias)) any_word;

    return *(const volatile any_word *)field;
#else
    uint32_t word;

    memcpy(&word, field, sizeof word);
    return word;
#endif
}

static inline const char *ic_dropset_descriptor(const ic_buffer_pool *pool,
                                                size_t id)
{
    return (const char *)pool->base + id * pool->stride;
}

static IC_ALWAYS_INLINE bool
ic_dropset_matches_buffer(const ic_dropset *set, const ic_buffer_pool *pool,
                          size_t id)
{
    const char *at = ic_dropset_descriptor(pool, id);
    ic_buffer_tag tag;

    tag.fork = ic_dropset_read_unlocked(at + pool->fork_offset);
    tag.block = ic_dropset_read_unlocked(at + pool->block_offset);
    /* Most pages of a large relation lie before its cutoffs. */
    if (tag.block < set->lowest_block[tag.fork % IC_DROPSET_FORK_CLASSES])
        return false;
    tag.relation.tablespace =
        ic_dropset_read_unlocked(at + pool->tablespace_offset);
    tag.relation.database =
        ic_dropset_read_unlocked(at + pool->database_offset);
    tag.relation.number = ic_dropset_read_unlocked(at + pool->number_offset);
    return ic_dropset_drops(set, &tag);
}

size_t ic_internal_dropset_keep_matches(const ic_dropset *set,
                                        const ic_buffer_pool *pool,
                                        uint32_t *restrict ids, size_t count)
{
    const char *numbers = (const char *)pool->base + pool->number_offset;
    size_t kept = 0;

    for (size_t i = 0; i < ic_lesser(IC_DROPSET_AHEAD, count); i++)
        IC_PREFETCH(numbers + ids[i] * pool->stride);
    for (size_t i = 0; i < count; i++) {
        if (i + IC_DROPSET_AHEAD < count)
            IC_PREFETCH(numbers + ids[i + IC_DROPSET_AHEAD] * pool->stride);
        if (ic_dropset_matches_buffer(set, pool, ids[i]))
            ids[kept++] = ids[i];
    }
    return kept;
}

static inline uint64_t ic_dropset_passes(const ic_dropset *set,
                                         const char *field)
{
    return *ic_dropset_filter_at(set, ic_dropset_read_unlocked(field));
}

/*
 * Add a bit to `masks` for each of `length` fields that passes the filter. A
 * group's first has the highest bit.
 */
static void ic_dropset_mark(const ic_dropset *set, const char *field,
                            size_t stride, size_t length, uint64_t *masks)
{
    size_t groups = length / IC_DROPSET_MIN_ROUND; /* in each stream */
    size_t gap = groups * IC_DROPSET_GROUP * stride;

    for (size_t i = groups * IC_DROPSET_MIN_ROUND; i < length; i++)
        masks[i / IC_DROPSET_GROUP] |=
            ic_dropset_passes(set, field + i * stride)
            << (63 - i % IC_DROPSET_GROUP);
    for (size_t group = 0; group < groups; group++) {
        const char *end = field + IC_DROPSET_GROUP * stride;
        uint64_t a = 0, b = 0, c = 0, d = 0;

        for (; field != end; field += stride) {
            a = 2 * a + ic_dropset_passes(set, field);
            b = 2 * b + ic_dropset_passes(set, field + gap);
            c = 2 * c + ic_dropset_passes(set, field + 2 * gap);
            d = 2 * d + ic_dropset_passes(set, field + 3 * gap);
        }
        masks[group] |= a;
        masks[group + groups] |= b;
        masks[group + 2 * groups] |= c;
        masks[group + 3 * groups] |= d;
    }
}

/* Advance the cursor by `length`, or past `room` matches. Returns how many. */
static size_t ic_dropset_scan_round(const ic_dropset *set,
                                    const ic_buffer_pool *pool,
                                    ic_buffer_cursor *cursor, size_t length,
                                    uint32_t *restrict ids, size_t room)
{
    size_t first = cursor->next;
    const char *at = ic_dropset_descriptor(pool, first);
    uint64_t masks[IC_DROPSET_MAX_ROUND / IC_DROPSET_GROUP] = {0};
    size_t found = 0;

    if (set->databases != set->table.count)
        ic_dropset_mark(set, at + pool->number_offset, pool->stride, length,
                        masks);
    if (set->databases != 0)
        ic_dropset_mark(set, at + pool->database_offset, pool->stride, length,
                        masks);
    for (size_t done = 0; done < length; done += IC_DROPSET_GROUP) {
        for (uint64_t mask = masks[done / IC_DROPSET_GROUP]; mask != 0;) {
            unsigned bit = ic_highest_bit(mask);
            size_t id = first + done + 63 - bit;

            mask ^= UINT64_C(1) << bit;
            ids[found] = (uint32_t)id;
            found += ic_dropset_matches_buffer(set, pool, id);
            if (found == room) {
                cursor->next = id + 1;
                return found;
            }
        }
    }
    cursor->next += length;
    return found;
}

ic_status ic_internal_dropset_validate(const ic_buffer_pool *pool,
                                       const ic_buffer_cursor *cursor,
                                       size_t capacity)
{
    if (pool->count > IC_DROPSET_MAX_BUFFERS)
        return IC_TOO_LARGE;
    if (pool->base == NULL || pool->stride < sizeof(uint32_t) ||
        cursor->next > cursor->end || cursor->end > pool->count ||
        capacity == 0)
        return IC_INVALID;
    return IC_OK;
}

ic_status ic_dropset_scan(const ic_dropset *set, const ic_buffer_pool *pool,
                          ic_buffer_cursor *cursor, uint32_t *ids,
                          size_t capacity, size_t *found)
{
    ic_status status = ic_internal_dropset_validate(pool, cursor, capacity);
    size_t round = IC_DROPSET_MIN_ROUND;
    size_t start;

    IC_ASSERT(ic_dropset_is_in_place(set));
    *found = 0;
    if (status != IC_OK)
        return status;
    if (set->table.count == 0)
        cursor->next = cursor->end;
    start = cursor->next;
    /*
     * If `ids` fills, the next call repeats the rest of that round. Rounds
     * start short and double, which keeps the waste in step with the progress.
     */
    while (cursor->next < cursor->end && *found < capacity) {
        *found += ic_dropset_scan_round(
            set, pool, cursor, ic_lesser(round, cursor->end - cursor->next),
            ids + *found, capacity - *found);
        round = ic_lesser(2 * round, IC_DROPSET_MAX_ROUND);
    }
    cursor->visited += cursor->next - start;
    return IC_OK;
}
