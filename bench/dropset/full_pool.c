#include "dropset/full_pool.h"

#include <stdlib.h>

#include "support/random.h"

#define FORKS 3
#define FIRST_RELATION 16384

typedef struct small_relation {
    ic_relation relation;
    uint64_t id_sum; /* of its buffers */
} small_relation;

typedef struct pool_index {
    void *storage; /* NULL until it is needed */
    ic_residency view;
} pool_index;

typedef struct full_pool {
    buffer_descriptor *descriptors;
    small_relation *small; /* in the order of dropping */
    pool_index indexes[2]; /* without and with a summary */
} full_pool;

typedef struct pool_filler {
    buffer_descriptor *descriptors;
    uint64_t *places; /* the buffer for each page in turn */
    size_t pages;
    uint32_t relations;
} pool_filler;

static small_relation add_relation(pool_filler *filler, size_t pages)
{
    small_relation added = {
        .relation = {1663, 5, FIRST_RELATION + ++filler->relations}};

    for (uint32_t page = 0; page < pages; page++) {
        uint64_t id = filler->places[filler->pages++];

        filler->descriptors[id].tag =
            (ic_buffer_tag){added.relation, page % FORKS, page / FORKS};
        added.id_sum += id;
    }
    return added;
}

static uint64_t *make_order(size_t count, bool shuffled, uint64_t *seed)
{
    uint64_t *order = bench_allocate(count, sizeof *order);

    for (size_t i = 0; i < count; i++)
        order[i] = i;
    if (shuffled)
        random_shuffle(seed, order, count);
    return order;
}

static void *build_pool(const void *argument)
{
    const pool_shape *shape = argument;
    full_pool *pool = bench_allocate(1, sizeof *pool);
    uint64_t seed = 1;
    uint64_t *turns = make_order(shape->small_relations, true, &seed);
    pool_filler filler = {
        .descriptors =
            bench_allocate(shape->buffers, sizeof(buffer_descriptor)),
        .places = make_order(shape->buffers, shape->shuffled, &seed)};

    pool->descriptors = filler.descriptors;
    pool->small = bench_allocate(shape->small_relations, sizeof *pool->small);
    for (uint64_t i = 0; i < shape->small_relations; i++) {
        size_t end =
            (size_t)((i + 1) * shape->buffers / shape->small_relations);

        pool->small[turns[i]] = add_relation(&filler, shape->small_pages);
        while (filler.pages < end) {
            size_t pages = 1 + random_below(&seed, shape->other_pages);
            size_t left = end - filler.pages;

            add_relation(&filler, pages < left ? pages : left);
        }
    }
    free(filler.places);
    free(turns);
    return pool;
}

static void destroy_pool(void *fixture)
{
    full_pool *pool = fixture;

    free(pool->indexes[0].storage);
    free(pool->indexes[1].storage);
    free(pool->small);
    free(pool->descriptors);
    free(pool);
}

static full_pool *pool_of(const pool_shape *shape)
{
    return bench_fixture(build_pool, destroy_pool, shape,
                         "full pool %zu %zu %zu %zu %d", shape->buffers,
                         shape->small_relations, shape->small_pages,
                         shape->other_pages, shape->shuffled);
}

/* The index that `work` needs, or NULL. */
static const ic_residency *index_for(const pool_case *work, full_pool *pool)
{
    size_t buffers = work->shape.buffers;
    bool summary = work->contender->summary;
    pool_index *index = &pool->indexes[summary];

    if (!work->contender->indexed)
        return NULL;
    if (index->storage == NULL) {
        index->storage = buffer_index_create(buffers, summary, &index->view);
        buffer_index_fill(
            &index->view,
            &(buffer_pool){.descriptors = pool->descriptors, .count = buffers});
    }
    return &index->view;
}

static buffer_drop *list_drops(const full_pool *pool, size_t count)
{
    buffer_drop *drops = bench_allocate(count, sizeof *drops);

    for (size_t i = 0; i < count; i++)
        drops[i] = (buffer_drop){.from.relation = pool->small[i].relation,
                                 .whole = true};
    return drops;
}

static uint64_t id_sum_after(const pool_case *work, const full_pool *pool,
                             size_t turns)
{
    size_t used =
        work->shape.small_relations / work->relations * work->relations;
    uint64_t sum = 0;

    for (size_t i = 0; i < turns * work->relations; i++)
        sum += pool->small[i % used].id_sum;
    return sum;
}

static void run_drops(bench_state *state, const void *argument)
{
    const pool_case *work = argument;
    full_pool *fixture = pool_of(&work->shape);
    size_t batches = work->shape.small_relations / work->relations;
    buffer_drop *drops = list_drops(fixture, work->shape.small_relations);
    buffer_pool pool = {.descriptors = fixture->descriptors,
                        .count = work->shape.buffers,
                        .index = index_for(work, fixture),
                        .keeps_pages = true};
    size_t turn = 0;

    if (batches == 0)
        bench_die("the pool has too few small relations for one batch");
    for (; bench_next(state); turn++)
        work->contender->drop(&pool, drops + turn % batches * work->relations,
                              work->relations);
    bench_operations(state, 1);
    bench_counter(state, "bytes", (double)buffer_index_bytes(&pool));
    bench_expect(state, "dropped", pool.dropped,
                 (uint64_t)turn * work->relations * work->shape.small_pages);
    bench_expect(state, "id_sum", pool.id_sum,
                 id_sum_after(work, fixture, turn));
    free(drops);
}

pool_shape full_pool_usual_shape(bool shuffled)
{
    bool smoke = bench_chosen_tier() == BENCH_SMOKE;

    return (pool_shape){.buffers = smoke ? 1 << 14 : 1 << 20,
                        .small_relations = smoke ? 1000 : 10000,
                        .small_pages = 4,
                        .other_pages = 127,
                        .shuffled = shuffled};
}

void full_pool_add(pool_case work, const char *cell, size_t n,
                   const buffer_contender *const *contenders)
{
    for (; *contenders != NULL; contenders++) {
        work.contender = *contenders;
        bench_add(run_drops, &work, sizeof work, "%s/n:%zu/%s", cell, n,
                  work.contender->name);
    }
}
