#include "dropset/naive_pool.h"

#include <stdlib.h>
#include <string.h>

#include "support/require.h"

const ic_buffer_tag naive_empty_tag = {{0, 0, 0}, UINT32_MAX, UINT32_MAX};

static void *allocate_junk(size_t size)
{
    void *block = malloc(size > 0 ? size : 1);

    REQUIRE(block != NULL);
    return memset(block, 0xa5, size);
}

naive_pool naive_pool_create(size_t count, size_t stride, size_t skew)
{
    size_t first = stride - sizeof(ic_buffer_tag);
    naive_pool pool;

    pool.tags = allocate_junk(count * sizeof(ic_buffer_tag));
    pool.bytes = allocate_junk(skew + count * stride);
    pool.layout = (ic_buffer_pool){
        .base = pool.bytes + skew,
        .count = count,
        .stride = stride,
        .block_offset = first,
        .database_offset = first + 4,
        .fork_offset = first + 8,
        .tablespace_offset = first + 12,
        .number_offset = first + 16,
    };
    for (size_t id = 0; id < count; id++)
        naive_pool_put(&pool, id, naive_empty_tag);
    return pool;
}

void naive_pool_destroy(naive_pool *pool)
{
    free(pool->bytes);
    free(pool->tags);
}

void naive_pool_put(naive_pool *pool, size_t id, ic_buffer_tag tag)
{
    const ic_buffer_pool *layout = &pool->layout;
    char *at = (char *)layout->base + id * layout->stride;

    pool->tags[id] = tag;
    memcpy(at + layout->tablespace_offset, &tag.relation.tablespace, 4);
    memcpy(at + layout->database_offset, &tag.relation.database, 4);
    memcpy(at + layout->number_offset, &tag.relation.number, 4);
    memcpy(at + layout->fork_offset, &tag.fork, 4);
    memcpy(at + layout->block_offset, &tag.block, 4);
}

naive_set *naive_set_create(size_t capacity, uint64_t seed)
{
    ic_dropset_options options = {.capacity = capacity, .seed = seed};
    size_t size = ic_dropset_size(&options);
    naive_set *set = allocate_junk(sizeof *set);

    set->storage = allocate_junk(size);
    set->capacity = capacity;
    set->entries = 0;
    set->count = 0;
    REQUIRE(ic_dropset_init(set->storage, size, &options, &set->real) == IC_OK);
    return set;
}

void naive_set_destroy(naive_set *set)
{
    free(set->storage);
    free(set);
}

void naive_set_clear(naive_set *set)
{
    ic_dropset_clear(set->real);
    set->entries = 0;
    set->count = 0;
}

/* Whether `drop` takes in the relation of `tag`, or some of it. */
static bool concerns(const naive_drop *drop, const ic_buffer_tag *tag)
{
    const ic_relation *ours = &drop->from.relation;

    return ours->database == tag->relation.database &&
           (drop->scope == NAIVE_DATABASE ||
            (ours->number == tag->relation.number &&
             ours->tablespace == tag->relation.tablespace));
}

static bool needs_entry(const naive_set *set, const naive_drop *drop)
{
    for (size_t i = 0; i < set->count; i++) {
        const naive_drop *old = &set->drops[i];

        if (!concerns(old, &drop->from))
            continue;
        if (old->scope == NAIVE_DATABASE || drop->scope == NAIVE_RELATION)
            return false;
        if (drop->scope == NAIVE_CUTOFF &&
            (old->scope == NAIVE_RELATION || old->from.fork == drop->from.fork))
            return false;
    }
    return true;
}

static ic_status add_for_real(ic_dropset *set, const naive_drop *drop)
{
    const ic_buffer_tag *from = &drop->from;

    if (drop->scope == NAIVE_DATABASE)
        return ic_dropset_add_database(set, from->relation.database);
    if (drop->scope == NAIVE_RELATION)
        return ic_dropset_add_relation(set, &from->relation);
    return ic_dropset_add_cutoff(set, &from->relation, from->fork, from->block);
}

void naive_set_add(naive_set *set, naive_drop drop)
{
    bool needed;

    if (set->count == NAIVE_MAX_DROPS)
        return;
    needed = needs_entry(set, &drop);
    if (needed && set->entries == set->capacity) {
        REQUIRE(add_for_real(set->real, &drop) == IC_FULL);
    } else {
        REQUIRE(add_for_real(set->real, &drop) == IC_OK);
        set->entries += needed;
        set->drops[set->count++] = drop;
    }
    REQUIRE(ic_dropset_count(set->real) == set->entries);
}

bool naive_set_matches(const naive_set *set, const ic_buffer_tag *tag)
{
    for (size_t i = 0; i < set->count; i++) {
        const naive_drop *drop = &set->drops[i];

        if (concerns(drop, tag) &&
            (drop->scope != NAIVE_CUTOFF ||
             (drop->from.fork == tag->fork && drop->from.block <= tag->block)))
            return true;
    }
    return false;
}

size_t naive_scan(const naive_set *set, const ic_residency_query *query,
                  const naive_pool *pool, ic_buffer_cursor *cursor,
                  size_t capacity)
{
    uint32_t *ids = allocate_junk(capacity * sizeof *ids);
    size_t end = cursor->end;
    size_t total = 0;

    do {
        size_t id = cursor->next;
        size_t found = SIZE_MAX;
        size_t seen = 0;
        ic_status status = query != NULL
                               ? ic_residency_scan(query, &pool->layout, cursor,
                                                   ids, capacity, &found)
                               : ic_dropset_scan(set->real, &pool->layout,
                                                 cursor, ids, capacity, &found);

        REQUIRE(status == IC_OK && found <= capacity);
        REQUIRE(cursor->end == end && cursor->next <= end);
        REQUIRE(found == capacity || cursor->next == end);
        for (; id < cursor->next; id++) {
            if (!naive_set_matches(set, &pool->tags[id]))
                continue;
            REQUIRE(seen < found && ids[seen] == id);
            seen++;
        }
        REQUIRE(seen == found);
        total += found;
    } while (cursor->next < end);
    free(ids);
    return total;
}

static uint32_t choose_field(choices *source, unsigned values)
{
    static const uint32_t few[] = {0, UINT32_MAX, 1, 0x80000000, 2, 1663};

    return few[choose_below(source, values)];
}

ic_buffer_tag choose_tag(choices *source)
{
    ic_buffer_tag tag;

    tag.relation.tablespace = choose_field(source, 2);
    tag.relation.database = choose_field(source, 3);
    tag.relation.number = choose_bool(source)
                              ? choose_field(source, 6)
                              : (uint32_t)choose_below(source, 200);
    tag.fork = choose_field(source, 3);
    tag.block = choose_field(source, 6);
    return tag;
}

naive_pool choose_pool(choices *source)
{
    static const size_t strides[] = {64, 20, 21, 52};
    size_t count = 1 + choose_below(source, choose_bool(source) ? 80 : 1100);
    size_t stride = strides[choose_below(source, 4)];

    return naive_pool_create(count, stride, choose_below(source, 4));
}

naive_set *choose_set(choices *source)
{
    size_t capacity = 1 + choose_below(source, choose_bool(source) ? 12 : 300);

    return naive_set_create(capacity, choose_u64(source));
}

ic_buffer_cursor choose_cursor(choices *source, const naive_pool *pool)
{
    ic_buffer_cursor cursor = {.end = pool->layout.count};

    if (choose_bool(source)) {
        cursor.end = choose_below(source, cursor.end + 1);
        cursor.next = choose_below(source, cursor.end + 1);
    }
    return cursor;
}

size_t choose_capacity(choices *source)
{
    return 1 + choose_below(source, choose_bool(source) ? 4 : 256);
}

void choose_drops(choices *source, naive_set *set)
{
    uint64_t scope = choose_below(source, 32);
    size_t run = choose_below(source, 8) == 0 ? choose_below(source, 160) : 0;
    naive_drop drop = {.from = choose_tag(source)};

    drop.scope = scope == 31  ? NAIVE_DATABASE
                 : scope < 12 ? NAIVE_RELATION
                              : NAIVE_CUTOFF;
    for (size_t i = 0; i <= run; i++, drop.from.relation.number++)
        naive_set_add(set, drop);
    REQUIRE_SOUND(ic_dropset_check(set->real));
}
