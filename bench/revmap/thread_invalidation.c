/*
 * thread_invalidation.c - "Logical decoding CPU-bound w/ large number of
 * tables" (2017), one step at a time on one stream of messages.
 *
 * A transaction creates a table in each command. Its decoder runs all of the
 * transaction's invalidations at every command, and then looks up the few
 * catalogs that it is reading in the relfilenumber map.
 */
#include <stdlib.h>

#include "registry/baselines/catalog_caches.h"
#include "revmap/baselines/chained_table.h"
#include "registry/listeners.h"
#include "invalcore/batch.h"
#include "invalcore/revmap.h"
#include "harness/bench.h"
#include "support/random.h"

#define CATALOGS 5
#define FIRST_CATALOG 1247
#define FIRST_TABLE 16384
#define FIRST_IDLE_TABLE 1000000

enum {
    CATCACHE,
    RELCACHE
};

/* Each step keeps those before it. */
typedef enum step {
    ORIGINAL,
    INDEXED_CACHES,
    SMALL_TABLE,
    INDEXED_CALLBACKS,
    REVERSE_MAP,
    DEDUPLICATED,
    EACH_ONCE,
    STEP_COUNT
} step;

static const char *const step_names[STEP_COUNT] = {"before",
                                                   "postgres-indexed-caches",
                                                   "postgres-small-table",
                                                   "postgres-indexed-callbacks",
                                                   "invalcore-revmap",
                                                   "invalcore-deduplicated",
                                                   "invalcore"};

/*
 * The catalog rows that one command changes, by cache: pg_class, pg_type and
 * pg_attribute, each under two keys. An update sends a row's messages again.
 */
static const struct {
    uint16_t cache;
    unsigned rows;
    unsigned sendings;
} changed_rows[] = {{56, 1, 3}, {57, 1, 3}, {81, 2, 2},
                    {82, 2, 2}, {6, 4, 1},  {7, 4, 1}};

#define ROW_MESSAGES 22
#define RELATION_MESSAGES 4
#define COMMAND_LENGTH (ROW_MESSAGES + RELATION_MESSAGES)

typedef struct thread_case {
    step step;
    size_t commands;
    size_t idle_tables; /* in the map, and never invalidated */
} thread_case;

typedef struct mapping {
    uint64_t file;
    uint32_t relation;
} mapping;

typedef struct decoder {
    thread_case shape;
    ic_message *stream;
    catalog_caches *caches;
    listeners *heard;
    chained_table *table;
    ic_revmap *map;
    ic_batch *batch;
    uint64_t misses;
} decoder;

/* What one pass over the transaction must do. */
typedef struct outcome {
    uint64_t caches;
    uint64_t callbacks;
    uint64_t misses;
} outcome;

static void generate_command(ic_message *next, size_t command, uint64_t *seed)
{
    for (size_t i = 0; i < BENCH_LENGTH(changed_rows); i++) {
        for (unsigned row = 0; row < changed_rows[i].rows; row++) {
            ic_message message = {.kind = CATCACHE,
                                  .id = changed_rows[i].cache,
                                  .value = (uint32_t)random_next(seed)};

            for (unsigned sent = 0; sent < changed_rows[i].sendings; sent++)
                *next++ = message;
        }
    }
    for (int sent = 0; sent < RELATION_MESSAGES; sent++)
        next[sent] =
            (ic_message){.kind = RELCACHE, .value = FIRST_TABLE + command};
    /* Now and then a catalog that the decoder has looked up changes too. */
    if (command % 8 == 1)
        next->value = FIRST_CATALOG;
}

static void scan_table(chained_table *table, uint32_t relation)
{
    chained_scan scan;
    const mapping *entry;

    chained_scan_start(&scan, table);
    while ((entry = chained_scan_next(&scan)) != NULL)
        if (entry->relation == 0 || entry->relation == relation)
            chained_table_remove(table, &entry->file);
}

static void execute_in_postgres(decoder *d, const ic_message *message)
{
    uint32_t value = (uint32_t)message->value;

    if (message->kind == RELCACHE) {
        scan_table(d->table, value);
        return;
    }
    if (d->shape.step < INDEXED_CACHES)
        catalog_caches_search(d->caches, message->id, value);
    else
        catalog_caches_index(d->caches, message->id, value);
    if (d->shape.step < INDEXED_CALLBACKS)
        callback_lists_scan(&d->heard->lists, message->id, value);
    else
        callback_lists_follow(&d->heard->lists, message->id, value);
}

static void evict(void *map, uint32_t bucket, const ic_message *message)
{
    (void)bucket;
    ic_revmap_evict(map, message->value, NULL, NULL);
}

static void execute_in_invalcore(void *context, const ic_message *message)
{
    decoder *d = context;

    if (message->kind == RELCACHE) {
        ic_registry_dispatch(d->heard->registry, SPARE_BUCKET, *message);
        return;
    }
    catalog_caches_index(d->caches, message->id, (uint32_t)message->value);
    ic_registry_dispatch(d->heard->registry, message->id, *message);
}

/* A relation's file has the relation's number. */
static void look_up(decoder *d, uint64_t file)
{
    if (d->shape.step >= REVERSE_MAP) {
        if (ic_revmap_find(d->map, &file) != NULL)
            return;
        bench_require_ok(ic_revmap_insert(d->map, &file, file, NULL));
    } else {
        mapping *entry;
        bool found;

        if (chained_table_find(d->table, &file) != NULL)
            return;
        entry = chained_table_insert(d->table, &file, &found);
        if (entry == NULL)
            bench_die("out of memory");
        entry->relation = (uint32_t)file;
    }
    d->misses++;
}

static void look_up_catalogs(decoder *d)
{
    for (uint64_t catalog = 0; catalog < CATALOGS; catalog++)
        look_up(d, FIRST_CATALOG + catalog);
}

static void collect(decoder *d, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        bench_require_ok(ic_batch_add(d->batch, d->stream[i]));
}

static void execute_everything(decoder *d)
{
    size_t total = d->shape.commands * COMMAND_LENGTH;

    if (d->shape.step >= DEDUPLICATED)
        ic_batch_visit(d->batch, IC_BATCH_START, IC_BATCH_ALL,
                       execute_in_invalcore, d);
    else if (d->shape.step == REVERSE_MAP)
        for (size_t i = 0; i < total; i++)
            execute_in_invalcore(d, &d->stream[i]);
    else
        for (size_t i = 0; i < total; i++)
            execute_in_postgres(d, &d->stream[i]);
}

static void decode(decoder *d)
{
    if (d->shape.step == DEDUPLICATED)
        collect(d, 0, d->shape.commands * COMMAND_LENGTH);
    for (size_t command = 0; command < d->shape.commands; command++) {
        if (d->shape.step == EACH_ONCE) {
            collect(d, command * COMMAND_LENGTH, COMMAND_LENGTH);
            ic_batch_run(d->batch, IC_BATCH_START, execute_in_invalcore, d);
        } else {
            execute_everything(d);
        }
        look_up_catalogs(d);
    }
    /* Every decoder runs them all once more at the commit. */
    execute_everything(d);
    look_up_catalogs(d);
    ic_batch_clear(d->batch);
}

/* Whether the step merges the message at `position` into an earlier one. */
static bool is_merged(const decoder *d, size_t position)
{
    const ic_message *message = &d->stream[position];
    size_t earlier = position - position % COMMAND_LENGTH;

    if (d->shape.step < DEDUPLICATED)
        return false;
    if (d->shape.step == DEDUPLICATED)
        earlier = 0;
    for (; earlier < position; earlier++)
        if (d->stream[earlier].kind == message->kind &&
            d->stream[earlier].id == message->id &&
            d->stream[earlier].value == message->value)
            return true;
    return false;
}

/* Work the outcome out from how often the step runs each message. */
static outcome predict(const decoder *d)
{
    size_t commands = d->shape.commands;
    uint64_t runs = d->shape.step == EACH_ONCE ? 2 : commands + 1;
    uint64_t catalog_changes = 0;
    outcome expected = {0};

    for (size_t i = 0; i < commands * COMMAND_LENGTH; i++) {
        const ic_message *message = &d->stream[i];

        if (is_merged(d, i))
            continue;
        if (message->kind == RELCACHE) {
            catalog_changes += message->value == FIRST_CATALOG;
            continue;
        }
        expected.caches += runs * message->value * (message->id + 1U);
        expected.callbacks +=
            runs *
            listeners_predict(d->heard, message->id, (uint32_t)message->value);
    }
    expected.misses = d->shape.step == EACH_ONCE ? catalog_changes + 1 : runs;
    return expected;
}

static decoder create_decoder(thread_case shape)
{
    static const ic_batch_kind kinds[] = {
        [RELCACHE] = {.run_class = 1, .wildcard = IC_BATCH_SHARED_WILDCARD}};
    ic_batch_options options = {.kinds = kinds,
                                .kind_count = BENCH_LENGTH(kinds)};
    decoder d = {
        .shape = shape,
        .stream =
            bench_allocate(shape.commands * COMMAND_LENGTH, sizeof(ic_message)),
        .caches = catalog_caches_create(),
        .heard = listeners_create(USUAL_LISTENERS),
        .table = chained_table_create(sizeof(uint64_t), sizeof(mapping),
                                      shape.step < SMALL_TABLE ? 1024 : 64)};
    uint64_t seed = 4;

    if (d.table == NULL)
        bench_die("out of memory");
    bench_require_ok(ic_revmap_create(NULL, &d.map));
    bench_require_ok(ic_batch_create(&options, &d.batch));
    bench_require_ok(ic_registry_register(d.heard->registry, SPARE_BUCKET,
                                          evict, d.map, NULL));
    for (size_t command = 0; command < shape.commands; command++)
        generate_command(&d.stream[command * COMMAND_LENGTH], command, &seed);
    look_up_catalogs(&d);
    for (size_t table = 0; table < shape.idle_tables; table++)
        look_up(&d, FIRST_IDLE_TABLE + table);
    d.misses = 0;
    return d;
}

static void destroy_decoder(decoder *d)
{
    ic_batch_destroy(d->batch);
    ic_revmap_destroy(d->map);
    chained_table_destroy(d->table);
    listeners_destroy(d->heard);
    free(d->caches);
    free(d->stream);
}

static void run_decoder(bench_state *state, const void *argument)
{
    decoder d = create_decoder(*(const thread_case *)argument);
    outcome expected = predict(&d);
    uint64_t passes = 0;

    for (; bench_next(state); passes++)
        decode(&d);
    bench_operations(state, d.shape.commands);
    bench_expect(state, "what the caches heard",
                 catalog_caches_digest(d.caches), passes * expected.caches);
    bench_expect(state, "what the callbacks heard", listeners_drain(d.heard),
                 passes * expected.callbacks);
    bench_expect(state, "misses", d.misses, passes * expected.misses);
    destroy_decoder(&d);
}

static void add_cell(const char *sweep, size_t n, thread_case shape)
{
    for (; shape.step < STEP_COUNT; shape.step++)
        bench_add(run_decoder, &shape, sizeof shape, "thread/%s/n:%zu/%s",
                  sweep, n, step_names[shape.step]);
}

BENCH_SUITE(thread_invalidation)
{
    static const size_t commands[] = {4, 16, 64, 128};
    static const size_t tables[] = {100, 1000, 10000};
    bench_tier tier = bench_chosen_tier();

    for (size_t i = 0; i < BENCH_LENGTH(commands); i++)
        if (tier != BENCH_SMOKE || i < 2)
            add_cell("invalidation-steps", commands[i],
                     (thread_case){.commands = commands[i]});
    for (size_t i = 0; i < BENCH_LENGTH(tables); i++)
        if (tier != BENCH_SMOKE || i < 2)
            add_cell("invalidation-tables", tables[i],
                     (thread_case){.step = INDEXED_CALLBACKS,
                                   .commands = 4,
                                   .idle_tables = tables[i]});
}
