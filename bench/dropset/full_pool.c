#include "dropset/full_pool.h"

#include <stdlib.h>
#include <string.h>

#include "dropset/turnover.h"
#include "support/random.h"

#define FORKS 3
#define TAIL_PAGES 8

typedef struct small_relation {
    ic_relation relation;
    uint64_t id_sum;      /* of its buffers */
    uint64_t tail_id_sum; /* of those that cutting its tail empties */
} small_relation;

/* Identical arrays, end to end. */
typedef struct copies {
    char *bytes;
    size_t size; /* of each */
    size_t count;
} copies;

/* An index of the pool. Each part is made when first needed. */
typedef struct pool_index {
    void *storage;
    ic_residency view;
    copies cold_copies;
    ic_residency *cold_views;
    turnover turned;
} pool_index;

typedef struct full_pool {
    buffer_descriptor *descriptors;
    small_relation *small; /* in the order of dropping */
    copies cold_copies;    /* of the descriptors, once needed */
    pool_index indexes[2]; /* without and with a summary */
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

static uint32_t first_tail_block(size_t pages)
{
    return (uint32_t)((pages + FORKS - 1) / FORKS) - TAIL_PAGES;
}

static small_relation add_relation(pool_filler *filler, size_t pages,
                                   bool pinned)
{
    small_relation added = {.relation = {1663, 5, 0}};

    added.relation.number =
        relation_number(filler->shape->numbering, ++filler->relations);
    for (uint32_t page = 0; page < pages; page++) {
        uint64_t id = filler->places[filler->pages++];

        filler->descriptors[id].tag =
            (ic_buffer_tag){added.relation, page % FORKS, page / FORKS};
        filler->descriptors[id].pinned = pinned;
        added.id_sum += id;
        if (page % FORKS == 0 && page / FORKS >= first_tail_block(pages))
            added.tail_id_sum += id;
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

        pool->small[turns[i]] = add_relation(&filler, shape->small_pages, true);
        while (filler.pages < end) {
            size_t pages = 1 + random_below(&seed, shape->other_pages);
            size_t left = end - filler.pages;

            add_relation(&filler, pages < left ? pages : left, false);
        }
    }
    free(filler.places);
    free(turns);
    return pool;
}

static void destroy_pool(void *fixture)
{
    full_pool *pool = fixture;

    for (size_t i = 0; i < BENCH_LENGTH(pool->indexes); i++) {
        free(pool->indexes[i].turned.storage);
        free(pool->indexes[i].cold_views);
        free(pool->indexes[i].cold_copies.bytes);
        free(pool->indexes[i].storage);
    }
    free(pool->cold_copies.bytes);
    free(pool->small);
    free(pool->descriptors);
    free(pool);
}

static full_pool *pool_of(const pool_shape *shape)
{
    return bench_fixture(
        build_pool, destroy_pool, shape, "full pool %zu %zu %zu %zu %d %d",
        shape->buffers, shape->small_relations, shape->small_pages,
        shape->other_pages, shape->shuffled, (int)shape->numbering);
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

static void make_cold_views(pool_index *index)
{
    size_t size = ic_residency_get_stats(&index->view).bytes;

    index->cold_copies = make_copies(index->storage, size);
    index->cold_views =
        bench_allocate(index->cold_copies.count, sizeof(ic_residency));
    for (size_t i = 0; i < index->cold_copies.count; i++)
        bench_require_ok(ic_residency_attach(copy_for(&index->cold_copies, i),
                                             size, &index->cold_views[i]));
}

/* The index that `work` needs, or NULL. */
static pool_index *index_for(const pool_case *work, full_pool *pool)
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
    bench_require_ok(ic_residency_set_path(&index->view, work->path));
    if (work->cold && index->cold_views == NULL)
        make_cold_views(index);
    if (work->turns_over && index->turned.storage == NULL)
        index->turned = turnover_start(pool->descriptors, buffers, summary);
    return index;
}

/* The view for this turn's drop. Replacing buffers is not timed; tidying is. */
static const ic_residency *next_view(bench_state *state, const pool_case *work,
                                     pool_index *index, size_t turn)
{
    size_t replaced;

    if (work->cold)
        return &index->cold_views[turn % index->cold_copies.count];
    if (!work->turns_over)
        return &index->view;
    bench_pause(state);
    replaced = turnover_replace(&index->turned);
    bench_resume(state);
    ic_residency_tidy(&index->turned.index, replaced);
    return &index->turned.index;
}

/* The lines for all small relations, in order. */
static buffer_drop *list_drops(const pool_case *work, const full_pool *pool,
                               size_t lines_each)
{
    size_t lines = work->shape.small_relations * lines_each;
    buffer_drop *drops = bench_allocate(lines, sizeof *drops);

    for (size_t i = 0; i < lines; i++) {
        drops[i].from.relation = pool->small[i / lines_each].relation;
        drops[i].from.fork = (uint32_t)(i % lines_each);
        if (work->cuts_tail)
            drops[i].from.block = first_tail_block(work->shape.small_pages);
        drops[i].whole = !work->truncates && !work->cuts_tail;
    }
    return drops;
}

static uint64_t id_sum_after(const pool_case *work, const full_pool *pool,
                             size_t turns)
{
    size_t used =
        work->shape.small_relations / work->relations * work->relations;
    uint64_t sum = 0;

    for (size_t i = 0; i < turns * work->relations; i++) {
        const small_relation *dropped = &pool->small[i % used];

        sum += work->cuts_tail ? dropped->tail_id_sum : dropped->id_sum;
    }
    return sum;
}

void full_pool_run(bench_state *state, const void *argument)
{
    const pool_case *work = argument;
    full_pool *fixture = pool_of(&work->shape);
    pool_index *index = index_for(work, fixture);
    size_t lines_each = work->truncates ? FORKS : 1;
    size_t lines = work->relations * lines_each;
    size_t pages_each = work->cuts_tail ? TAIL_PAGES : work->shape.small_pages;
    size_t batches = work->shape.small_relations / work->relations;
    buffer_drop *drops = list_drops(work, fixture, lines_each);
    buffer_pool pool = {.descriptors = fixture->descriptors,
                        .count = work->shape.buffers,
                        .keeps_pages = true};
    size_t turn = 0;

    if (batches == 0)
        bench_die("the pool has too few small relations for one batch");
    if (work->cold && fixture->cold_copies.bytes == NULL)
        fixture->cold_copies = make_copies(
            pool.descriptors, pool.count * sizeof(buffer_descriptor));
    for (; bench_next(state); turn++) {
        if (work->cold)
            pool.descriptors = copy_for(&fixture->cold_copies, turn);
        if (index != NULL)
            pool.index = next_view(state, work, index, turn);
        work->contender->drop(&pool, drops + turn % batches * lines, lines);
    }
    bench_operations(state, 1);
    bench_expect(state, "dropped", pool.dropped,
                 (uint64_t)turn * work->relations * pages_each);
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
