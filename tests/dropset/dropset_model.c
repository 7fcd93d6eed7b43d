#include "dropset/dropset_model.h"

#include "dropset/naive_pool.h"
#include "support/require.h"

/* Consecutive pages of one relation, or one page each of neighbours. */
static void load_pages(choices *source, naive_pool *pool)
{
    size_t id = choose_below(source, pool->layout.count);
    size_t run = 1 + choose_below(source, 200);
    ic_buffer_tag tag = choose_tag(source);
    uint32_t *stepped = choose_bool(source) ? &tag.block : &tag.relation.number;

    for (; run > 0 && id < pool->layout.count; run--, ++*stepped)
        naive_pool_put(pool, id++, tag);
}

static void scan_range(choices *source, const naive_set *set,
                       const naive_pool *pool)
{
    ic_buffer_cursor cursor = choose_cursor(source, pool);
    size_t length = set->count > 0 ? cursor.end - cursor.next : 0;

    naive_scan(set, NULL, pool, &cursor, choose_capacity(source));
    REQUIRE(cursor.visited == length);
}

static void match_one(choices *source, const naive_set *set)
{
    ic_buffer_tag tag = choose_tag(source);

    REQUIRE(ic_dropset_matches(set->real, &tag) ==
            naive_set_matches(set, &tag));
}

void dropset_model_run(choices *source)
{
    naive_pool pool = choose_pool(source);
    naive_set *set = choose_set(source);

    while (choices_left(source)) {
        uint64_t action = choose_below(source, 32);

        if (action < 12)
            choose_drops(source, set);
        else if (action < 19)
            load_pages(source, &pool);
        else if (action < 27)
            match_one(source, set);
        else if (action < 31)
            scan_range(source, set, &pool);
        else
            naive_set_clear(set);
    }
    REQUIRE_SOUND(ic_dropset_check(set->real));
    naive_set_destroy(set);
    naive_pool_destroy(&pool);
}
