/*
 * dropset.c - the scan, against the least that any scan must read.
 *
 * Our time is that of building the set, finding its buffers and matching each
 * again, as PostgreSQL's loop does. A bare read does none of that.
 */
#include "dropset/full_pool.h"

/* Descriptors to a stream. Four streams of this length read fastest. */
#define STRETCH ((size_t)1024)

typedef uint64_t (*word_reader)(const buffer_descriptor *, size_t count);

typedef struct floor_case {
    pool_shape shape;
    word_reader read;
} floor_case;

static uint64_t read_in_order(const buffer_descriptor *pool, size_t count)
{
    uint64_t sum = 0;

    for (size_t id = 0; id < count; id++)
        sum += pool[id].tag.relation.number;
    return sum;
}

/* `count` is a multiple of four stretches. */
static uint64_t read_four_streams(const buffer_descriptor *pool, size_t count)
{
    uint64_t sum = 0;

    for (size_t first = 0; first < count; first += 4 * STRETCH)
        for (size_t id = first; id < first + STRETCH; id++)
            sum += (uint64_t)pool[id].tag.relation.number +
                   pool[id + STRETCH].tag.relation.number +
                   pool[id + 2 * STRETCH].tag.relation.number +
                   pool[id + 3 * STRETCH].tag.relation.number;
    return sum;
}

static void run_floor(bench_state *state, const void *argument)
{
    const floor_case *work = argument;
    const buffer_descriptor *pool = full_pool_descriptors(&work->shape);
    uint64_t sum = 0;

    while (bench_next(state)) {
        sum = work->read(pool, work->shape.buffers);
        bench_keep(sum);
    }
    bench_operations(state, 1);
    bench_answer(state, sum);
}

static void add_cell(const char *cell, pool_shape shape, size_t relations)
{
    static const buffer_contender *const contenders[] = {
        &buffer_contender_dropset, &buffer_contender_postgres, NULL};
    const floor_case streams = {shape, read_four_streams};
    const floor_case in_order = {shape, read_in_order};

    if (relations > shape.small_relations)
        return;
    full_pool_add((pool_case){.shape = shape, .relations = relations}, cell,
                  relations, contenders);
    bench_add(run_floor, &streams, sizeof streams, "%s/n:%zu/one-word", cell,
              relations);
    bench_add(run_floor, &in_order, sizeof in_order,
              "%s/n:%zu/one-word-in-order", cell, relations);
}

BENCH_SUITE(dropset_scan)
{
    static const size_t sizes[] = {1, 3, 10, 100, 1000, 10000};
    pool_shape random = full_pool_usual_shape(true);
    pool_shape strided = full_pool_usual_shape(true);
    pool_shape one_page = full_pool_usual_shape(true);

    one_page.small_pages = 1;
    random.numbering = NUMBERS_RANDOM;
    strided.numbering = NUMBERS_STRIDED;
    for (size_t i = 0; i < BENCH_LENGTH(sizes); i++) {
        size_t n = sizes[i];

        add_cell("dropset/scan/clustered", full_pool_usual_shape(false), n);
        add_cell("dropset/scan/shuffled", full_pool_usual_shape(true), n);
        if (n == 100 || n == 10000 || bench_chosen_tier() == BENCH_FULL) {
            add_cell("dropset/scan/shuffled-random", random, n);
            add_cell("dropset/scan/shuffled-strided", strided, n);
            add_cell("dropset/scan/shuffled-one-page", one_page, n);
        }
    }
}
