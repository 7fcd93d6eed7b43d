#include "cases/full_pool.h"

#include <stdlib.h>
#include <string.h>

#include "support/random.h"

#define FORKS 3
#define MOST_OTHER_PAGES 127

typedef struct small_relation {
    ic_relation relation;
    uint64_t id_sum; /* of its buffers */
} small_relation;

/* Identical arrays, end to end. */
typedef struct copies {
    char *bytes;
    size_t size; /* of each */
    size_t count;
} copies;

typedef struct full_pool {
    buffer_descriptor *descriptors;
    small_relation *small; /* in the order of dropping */
    void *index_storage;
    ic_residency index;

    /* For cold cases, made when first needed. */
    copies descriptor_copies;
    copies index_copies;
    ic_residency *index_views;
} full_pool;

typedef struct pool_filler {
    const pool_shape *shape;
    buffer_descriptor *descriptors;
    uint64_t *places; /* the buffer for each page in turn */
    size_t pages;
    uint32_t relations;
} pool_filler;

static uint32_t relation_number(pool_numbering numbering, uint32_t serial)
{
    uint32_t mixed = serial * UINT32_C(0x2c1b3c6d);

    if (numbering == NUMBERS_CONSECUTIVE)
        return 16384 + serial;
    if (numbering == NUMBERS_STRIDED)
        return serial << 14;
    /* Each step can be undone, so the numbers are distinct, and not 0. */
    mixed = (mixed ^ (mixed >> 15)) * UINT32_C(0x297a2d39);
    return mixed ^ (mixed >> 15);
}

static small_relation add_relation(pool_filler *filler, size_t pages)
{
    small_relation added = {{1663, 5, 0}, 0};

    added.relation.number =
        relation_number(filler->shape->numbering, ++filler->relations);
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
        .shape = shape,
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
            size_t pages = 1 + random_below(&seed, MOST_OTHER_PAGES);
            size_t left = end - filler.pages;

            add_relation(&filler, pages < left ? pages : left);
        }
    }
    pool->index_storage = buffer_index_create(shape->buffers, &pool->index);
    buffer_index_fill(&pool->index,
                      &(buffer_pool){.descriptors = pool->descriptors,
                                     .count = shape->buffers});
    free(filler.places);
    free(turns);
    return pool;
}

static void destroy_pool(void *fixture)
{
    full_pool *pool = fixture;

    free(pool->index_views);
    free(pool->index_copies.bytes);
    free(pool->descriptor_copies.bytes);
    free(pool->index_storage);
    free(pool->small);
    free(pool->descriptors);
    free(pool);
}

static full_pool *pool_of(const pool_shape *shape)
{
    return bench_fixture(build_pool, destroy_pool, shape,
                         "full pool %zu %zu %zu %d %d", shape->buffers,
                         shape->small_relations, shape->small_pages,
                         shape->shuffled, (int)shape->numbering);
}

/* Enough that a copy has left the caches before its next turn. */
static copies make_copies(const void *original, size_t size)
{
    size_t total = (size_t)(bench_chosen_tier() == BENCH_SMOKE ? 1 : 256) << 20;
    copies made = {.size = (size + 63) / 64 * 64};

    made.count = (total + made.size - 1) / made.size;
    made.bytes = bench_allocate(made.count, made.size);
    for (size_t i = 0; i < made.count; i++)
        memcpy(made.bytes + i * made.size, original, size);
    return made;
}

static void *copy_for(const copies *all, size_t turn)
{
    return all->bytes + turn % all->count * all->size;
}

static void make_cold(full_pool *pool, size_t buffers)
{
    size_t size = ic_residency_get_stats(&pool->index).bytes;

    pool->descriptor_copies =
        make_copies(pool->descriptors, buffers * sizeof(buffer_descriptor));
    pool->index_copies = make_copies(pool->index_storage, size);
    pool->index_views =
        bench_allocate(pool->index_copies.count, sizeof(ic_residency));
    for (size_t i = 0; i < pool->index_copies.count; i++)
        if (ic_residency_attach(copy_for(&pool->index_copies, i), size,
                                &pool->index_views[i]) != IC_OK)
            bench_die("cannot attach a copy of the index");
}

/* The lines for all small relations, in order. */
static buffer_drop *list_drops(const full_pool *pool, size_t relations,
                               size_t lines_each)
{
    buffer_drop *drops = bench_allocate(relations * lines_each, sizeof *drops);

    for (size_t i = 0; i < relations * lines_each; i++) {
        drops[i].from.relation = pool->small[i / lines_each].relation;
        drops[i].from.fork = (uint32_t)(i % lines_each);
        drops[i].whole = lines_each == 1;
    }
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

void full_pool_run(bench_state *state, const void *argument)
{
    const pool_case *work = argument;
    full_pool *fixture = pool_of(&work->shape);
    size_t lines_each = work->truncates ? FORKS : 1;
    size_t lines = work->relations * lines_each;
    size_t batches = work->shape.small_relations / work->relations;
    buffer_drop *drops =
        list_drops(fixture, work->shape.small_relations, lines_each);
    ic_residency index = fixture->index;
    buffer_pool pool = {.descriptors = fixture->descriptors,
                        .count = work->shape.buffers,
                        .index = &index,
                        .keeps_pages = true,
                        .finds_only = work->finds_only};
    size_t turn = 0;

    if (batches == 0)
        bench_die("the pool has too few small relations for one batch");
    if (ic_residency_set_path(&index, work->path) != IC_OK)
        bench_die("this processor lacks path %d", (int)work->path);
    if (work->cold && fixture->index_views == NULL)
        make_cold(fixture, pool.count);
    for (; bench_next(state); turn++) {
        if (work->cold) {
            pool.descriptors = copy_for(&fixture->descriptor_copies, turn);
            pool.index =
                &fixture->index_views[turn % fixture->index_copies.count];
        }
        work->contender->drop(&pool, drops + turn % batches * lines, lines);
    }
    bench_operations(state, 1);
    bench_counter(state, "descriptors", (double)pool.visited / (double)turn);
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
                        .shuffled = shuffled};
}

const buffer_descriptor *full_pool_descriptors(const pool_shape *shape)
{
    return pool_of(shape)->descriptors;
}

void full_pool_add(pool_case work, const char *cell, size_t n,
                   const buffer_contender *const *contenders)
{
    if (work.relations > work.shape.small_relations)
        return;
    for (; *contenders != NULL; contenders++) {
        work.contender = *contenders;
        bench_add(full_pool_run, &work, sizeof work, "%s/n:%zu/%s", cell, n,
                  work.contender->name);
    }
}
