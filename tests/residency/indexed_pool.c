#include "residency/indexed_pool.h"

#include <stdlib.h>

#include "residency/residency_internal.h"
#include "support/require.h"

indexed_pool indexed_pool_create(size_t count, bool summary)
{
    ic_residency_options options = {
        .buffers = count, .seed = INDEXED_POOL_SEED, .summary = summary};
    size_t size = ic_residency_size(&options);
    indexed_pool made = {.pool = naive_pool_create(count, 20, 0),
                         .storage = malloc(size)};

    REQUIRE(ic_residency_init(made.storage, size, &options, &made.view) ==
            IC_OK);
    return made;
}

void indexed_pool_destroy(indexed_pool *indexed)
{
    naive_pool_destroy(&indexed->pool);
    free(indexed->storage);
}

ic_buffer_tag page_of(size_t number)
{
    return (ic_buffer_tag){{1663, 5, (uint32_t)number}, 0, 0};
}

ic_buffer_tag twin_of(ic_buffer_tag ours)
{
    ic_buffer_tag twin = ours;

    do
        twin.relation.number++;
    while (ic_residency_fingerprint(INDEXED_POOL_SEED, &twin.relation) !=
           ic_residency_fingerprint(INDEXED_POOL_SEED, &ours.relation));
    return twin;
}

void indexed_pool_load(indexed_pool *indexed, size_t id, ic_buffer_tag tag)
{
    naive_pool_put(&indexed->pool, id, tag);
    REQUIRE(ic_residency_report(&indexed->view, id, &tag.relation) == IC_OK);
}

naive_set *set_of_first(size_t count)
{
    naive_set *set = naive_set_create(count + 1, 0);

    for (size_t number = 0; number < count; number++)
        naive_set_add(set, (naive_drop){NAIVE_RELATION, page_of(number)});
    return set;
}
