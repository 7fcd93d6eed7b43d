/*
 * dropset_scan.c - one pass over a caller's descriptors.
 *
 * The pass is bound by memory, and one ascending stream of loads leaves much
 * of the bandwidth idle. So it goes in rounds. A round reads four separate
 * stretches of the pool side by side, without branching, and notes in a mask
 * which descriptors pass the filter. Then it matches just those, in order.
 */
#include "dropset_internal.h"

#include <string.h>

#define IC_DROPSET_GROUP ((size_t)64) /* descriptors to a mask */
#define IC_DROPSET_STREAMS ((size_t)4)
#define IC_DROPSET_AHEAD ((size_t)8) /* descriptors to prefetch by */
#define IC_DROPSET_MIN_ROUND (IC_DROPSET_STREAMS * IC_DROPSET_GROUP)
#define IC_DROPSET_MAX_ROUND (16 * IC_DROPSET_MIN_ROUND)

/* A scan's arguments, and what it has found so far. */
typedef struct ic_dropset_pass {
    const ic_dropset *set;
    const ic_buffer_pool *pool;
    uint32_t *ids;
    size_t capacity;
    size_t found;  /* ids below this match */
    size_t filled; /* and from there to this are candidates */
} ic_dropset_pass;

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

/* The descriptor of ids[0], the first of `left` candidates. Fetches ahead. */
static inline const char *ic_dropset_candidate(const ic_buffer_pool *pool,
                                               const uint32_t *ids, size_t left)
{
    if (left > IC_DROPSET_CANDIDATES_AHEAD)
        IC_PREFETCH(
            ic_dropset_descriptor(pool, ids[IC_DROPSET_CANDIDATES_AHEAD]) +
            pool->number_offset);
    return ic_dropset_descriptor(pool, ids[0]);
}

static inline void ic_dropset_read_tag(const ic_buffer_pool *pool,
                                       const uint32_t *ids, size_t left,
                                       ic_buffer_tag *tag)
{
    const char *at = ic_dropset_candidate(pool, ids, left);

    tag->relation.tablespace =
        ic_dropset_read_unlocked(at + pool->tablespace_offset);
    tag->relation.database =
        ic_dropset_read_unlocked(at + pool->database_offset);
    tag->relation.number = ic_dropset_read_unlocked(at + pool->number_offset);
    tag->fork = ic_dropset_read_unlocked(at + pool->fork_offset);
    tag->block = ic_dropset_read_unlocked(at + pool->block_offset);
}

/*
 * 1 if the field passes the filter. Testing bits takes enough instructions to
 * keep the processor from reading far ahead by itself, so that form prefetches.
 */
static inline uint64_t ic_dropset_passes(ic_dropset_filter filter,
                                         const char *field, size_t ahead)
{
    if (filter.shift != IC_DROPSET_BYTE_SHIFT)
        IC_PREFETCH(field + ahead);
    return ic_dropset_filter_test(filter, ic_dropset_read_unlocked(field));
}

static IC_ALWAYS_INLINE void
ic_dropset_filter_streams(ic_dropset_filter filter, const ic_buffer_pool *pool,
                          size_t offset, size_t first, size_t length,
                          uint64_t *masks)
{
    const char *field = ic_dropset_descriptor(pool, first) + offset;
    size_t stride = pool->stride;
    size_t groups = length / IC_DROPSET_MIN_ROUND; /* in each stream */
    size_t gap = groups * IC_DROPSET_GROUP * stride;
    size_t beyond = pool->count - first - length;
    size_t ahead = ic_lesser(beyond, IC_DROPSET_AHEAD) * stride;
    size_t group;

    for (group = 0; group < groups; group++) {
        const char *end = field + IC_DROPSET_GROUP * stride;
        uint64_t a = 0;
        uint64_t b = 0;
        uint64_t c = 0;
        uint64_t d = 0;

        for (; field != end; field += stride) {
            a = 2 * a + ic_dropset_passes(filter, field, ahead);
            b = 2 * b + ic_dropset_passes(filter, field + gap, ahead);
            c = 2 * c + ic_dropset_passes(filter, field + 2 * gap, ahead);
            d = 2 * d + ic_dropset_passes(filter, field + 3 * gap, ahead);
        }
        masks[group] |= a;
        masks[group + groups] |= b;
        masks[group + 2 * groups] |= c;
        masks[group + 3 * groups] |= d;
    }
}

/*
 * Filter one field of `length` descriptors from `first` on, adding a bit to
 * `masks` for each that passes. A group's first has the highest bit.
 */
static void ic_dropset_filter_round(const ic_dropset_pass *pass, size_t offset,
                                    size_t first, size_t length,
                                    uint64_t *masks)
{
    ic_dropset_filter filter = pass->set->filter;

    /* Two calls, so that each form of the filter gets its own loop. */
    if (filter.shift == IC_DROPSET_BYTE_SHIFT) {
        ic_dropset_filter bytes = {filter.words, filter.multiplier,
                                   IC_DROPSET_BYTE_SHIFT};

        ic_dropset_filter_streams(bytes, pass->pool, offset, first, length,
                                  masks);
    } else {
        ic_dropset_filter_streams(filter, pass->pool, offset, first, length,
                                  masks);
    }
}

static size_t ic_dropset_keep_singly(const ic_dropset *set,
                                     const ic_buffer_pool *pool, uint32_t *ids,
                                     size_t count)
{
    size_t kept = 0;
    size_t i;

    for (i = 0; i < count; i++) {
        ic_buffer_tag tag;

        ic_dropset_read_tag(pool, ids + i, count - i, &tag);
        ids[kept] = ids[i];
        kept += ic_dropset_matches(set, &tag);
    }
    return kept;
}

/* A lone entry stays in registers, for a relation that fills the pool. */
static size_t ic_dropset_keep_for_one(ic_dropset_entry entry,
                                      ic_buffer_pool pool, uint32_t *ids,
                                      size_t count)
{
    size_t kept = 0;
    size_t i;

    for (i = 0; i < count; i++) {
        uint32_t id = ids[i];
        ic_buffer_tag tag;

        ic_dropset_read_tag(&pool, ids + i, count - i, &tag);
        ids[kept] = id;
        kept += ic_dropset_entry_matches(&entry, &tag);
    }
    return kept;
}

/* 1 if the cutoff would drop this page of its relation, else 0. */
static inline unsigned ic_dropset_reaches(ic_dropset_entry cutoff,
                                          uint32_t fork, uint32_t block)
{
    return (unsigned)(fork == cutoff.fork) & (block >= cutoff.first_block);
}

/*
 * Keep the ids that one of up to three cutoffs reaches, whatever the relation.
 * Most pages of a large relation lie before its cutoffs, and two fields show it
 * with no branch to mispredict.
 */
static IC_ALWAYS_INLINE size_t
ic_dropset_keep_reached(const ic_dropset_entry *cutoffs, size_t cutoff_count,
                        ic_buffer_pool pool, uint32_t *ids, size_t count)
{
    /* With fewer than three, some repeat. */
    ic_dropset_entry a = cutoffs[0];
    ic_dropset_entry b = cutoffs[cutoff_count / 2];
    ic_dropset_entry c = cutoffs[cutoff_count - 1];
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const char *at = ic_dropset_candidate(&pool, ids + i, count - i);
        uint32_t fork = ic_dropset_read_unlocked(at + pool.fork_offset);
        uint32_t block = ic_dropset_read_unlocked(at + pool.block_offset);

        ids[kept] = ids[i];
        kept += ic_dropset_reaches(a, fork, block) |
                ic_dropset_reaches(b, fork, block) |
                ic_dropset_reaches(c, fork, block);
    }
    return kept;
}

/* Whether the set is only cutoffs, and no more than the last function takes. */
static bool ic_dropset_is_truncation(const ic_dropset *set)
{
    if (set->count > 3)
        return false;
    for (uint32_t index = 0; index < set->count; index++) {
        if (set->entries[index].kind < IC_DROPSET_CUTOFF)
            return false;
    }
    return true;
}

/*
 * A scan pushes a large set out of the cache. So the chains of many buffers
 * are fetched together, before any branch depends on them.
 */
static size_t ic_dropset_keep_in_groups(const ic_dropset *set,
                                        const ic_buffer_pool *pool,
                                        uint32_t *ids, size_t count)
{
    size_t kept = 0;
    size_t done;

    for (done = 0; done < count; done += IC_DROPSET_GROUP) {
        size_t length = ic_lesser(count - done, IC_DROPSET_GROUP);
        ic_buffer_tag tags[IC_DROPSET_GROUP];
        const uint32_t *buckets[IC_DROPSET_GROUP];
        size_t i;

        for (i = 0; i < length; i++) {
            ic_dropset_read_tag(pool, ids + done + i, count - done - i,
                                &tags[i]);
            buckets[i] = ic_dropset_bucket(set, &tags[i].relation);
            IC_PREFETCH(buckets[i]);
        }
        for (i = 0; i < length; i++)
            IC_PREFETCH(set->entries + ic_lesser(*buckets[i], set->count));
        for (i = 0; i < length; i++) {
            ids[kept] = ids[done + i];
            kept += ic_dropset_chain_matches(set, *buckets[i], &tags[i]);
        }
    }
    return kept;
}

size_t ic_internal_dropset_keep_matches(const ic_dropset *set,
                                        const ic_buffer_pool *pool,
                                        uint32_t *ids, size_t count)
{
    /* Two calls, so that a lone cutoff is tested once. */
    if (ic_dropset_is_truncation(set))
        count =
            set->count == 1
                ? ic_dropset_keep_reached(set->entries, 1, *pool, ids, count)
                : ic_dropset_keep_reached(set->entries, set->count, *pool, ids,
                                          count);
    if (set->count == 1 && set->databases == 0)
        return ic_dropset_keep_for_one(set->entries[0], *pool, ids, count);
    if (set->count <= IC_DROPSET_FEW || set->databases != 0)
        return ic_dropset_keep_singly(set, pool, ids, count);
    return ic_dropset_keep_in_groups(set, pool, ids, count);
}

/* Replace the candidates by the matches among them; true if `ids` is full. */
static bool ic_dropset_settle(ic_dropset_pass *pass)
{
    pass->found += ic_internal_dropset_keep_matches(pass->set, pass->pool,
                                                    pass->ids + pass->found,
                                                    pass->filled - pass->found);
    pass->filled = pass->found;
    return pass->found == pass->capacity;
}

/* Note a candidate; true if it fills `ids` with matches. */
static inline bool ic_dropset_consider(ic_dropset_pass *pass, size_t id)
{
    pass->ids[pass->filled++] = (uint32_t)id;
    return pass->filled == pass->capacity && ic_dropset_settle(pass);
}

/* Scan a multiple of the least round. Returns the next buffer to scan. */
static size_t ic_dropset_scan_round(ic_dropset_pass *pass, size_t first,
                                    size_t length)
{
    const ic_dropset *set = pass->set;
    const ic_buffer_pool *pool = pass->pool;
    uint64_t masks[IC_DROPSET_MAX_ROUND / IC_DROPSET_GROUP] = {0};
    size_t group;

    if (set->count > set->databases)
        ic_dropset_filter_round(pass, pool->number_offset, first, length,
                                masks);
    if (set->databases != 0)
        ic_dropset_filter_round(pass, pool->database_offset, first, length,
                                masks);

    for (group = 0; group < length / IC_DROPSET_GROUP; group++) {
        size_t last = first + (group + 1) * IC_DROPSET_GROUP - 1;
        uint64_t mask = masks[group];

        while (mask != 0) {
            unsigned bit = ic_highest_bit(mask);

            mask ^= UINT64_C(1) << bit;
            if (ic_dropset_consider(pass, last - bit))
                return last - bit + 1;
        }
    }
    return first + length;
}

/* Scan what is too short for a round. Returns the next buffer to scan. */
static size_t ic_dropset_scan_rest(ic_dropset_pass *pass, size_t id, size_t end)
{
    const ic_dropset *set = pass->set;
    const ic_buffer_pool *pool = pass->pool;

    for (; id < end; id++) {
        const char *number =
            ic_dropset_descriptor(pool, id) + pool->number_offset;

        if ((set->databases != 0 ||
             ic_dropset_passes(set->filter, number, 0)) &&
            ic_dropset_consider(pass, id))
            return id + 1;
    }
    return end;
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
    ic_dropset_pass pass;
    size_t next = cursor->next;
    size_t round;

    IC_ASSERT(ic_dropset_is_in_place(set));
    *found = 0;
    if (status != IC_OK)
        return status;
    if (set->count == 0) {
        cursor->next = cursor->end;
        return IC_OK;
    }
    pass.set = set;
    pass.pool = pool;
    pass.ids = ids;
    pass.capacity = capacity;
    pass.found = 0;
    pass.filled = 0;

    /*
     * If `ids` fills, the next call repeats the rest of that round. Rounds
     * start short and double, which keeps the waste in step with the progress.
     */
    round = IC_DROPSET_MIN_ROUND + ic_lesser(capacity, IC_DROPSET_MAX_ROUND);
    while (next < cursor->end && pass.found < capacity) {
        size_t length;

        round = ic_lesser(round, IC_DROPSET_MAX_ROUND);
        length = ic_lesser(round, cursor->end - next);
        length -= length % IC_DROPSET_MIN_ROUND;
        next = length != 0 ? ic_dropset_scan_round(&pass, next, length)
                           : ic_dropset_scan_rest(&pass, next, cursor->end);
        ic_dropset_settle(&pass);
        round *= 2;
    }
    cursor->visited += next - cursor->next;
    cursor->next = next;
    *found = pass.found;
    return IC_OK;
}
