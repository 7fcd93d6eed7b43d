/*
 * thread_invalidation.c - "Logical decoding CPU-bound w/ large number of
 * tables" (2017), on one stream of messages.
 *
 * A transaction creates a table in each command. At the end of each, its
 * decoder runs invalidations, and then looks up the few catalogs that it is
 * reading in the relfilenumber map.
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

enum {
    CATCACHE,
    RELCACHE
};

/* Each method keeps the improvements of those before it. */
typedef enum method {
    ORIGINAL,     /* all of the transaction's messages, at every command */
    THREAD_FIXES, /* indexed caches and callbacks, and a smaller table */
    OWN_MESSAGES, /* since 14, only the command's own messages */
    LIBRARY,      /* batch, registry and revmap */
    METHOD_COUNT
} method;

static const char *const method_names[METHOD_COUNT] = {
    "before", "postgres-indexed-callbacks", "postgres", "invalcore"};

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
    method method;
    size_t commands;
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

static void execute_in_postgres(decoder *d, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++) {
        const ic_message *message = &d->stream[i];
        uint32_t value = (uint32_t)message->value;

        if (message->kind == RELCACHE) {
            scan_table(d->table, value);
        } else if (d->shape.method == ORIGINAL) {
            catalog_caches_search(d->caches, message->id, value);
            callback_lists_scan(&d->heard->lists, message->id, value);
        } else {
            catalog_caches_index(d->caches, message->id, value);
            callback_lists_follow(&d->heard->lists, message->id, value);
        }
    }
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
    if (d->shape.method == LIBRARY) {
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

static void execute_everything(decoder *d)
{
    if (d->shape.method == LIBRARY)
        ic_batch_visit(d->batch, IC_BATCH_START, IC_BATCH_ALL,
                       execute_in_invalcore, d);
    else
        execute_in_postgres(d, 0, d->shape.commands * COMMAND_LENGTH);
}

static void end_command(decoder *d, size_t first)
{
    if (d->shape.method == LIBRARY) {
        for (size_t i = first; i < first + COMMAND_LENGTH; i++)
            bench_require_ok(ic_batch_add(d->batch, d->stream[i]));
        ic_batch_run(d->batch, IC_BATCH_START, execute_in_invalcore, d);
    } else if (d->shape.method == OWN_MESSAGES) {
        execute_in_postgres(d, first, COMMAND_LENGTH);
    } else {
        execute_everything(d);
    }
}

static void decode(decoder *d)
{
    for (size_t command = 0; command < d->shape.commands; command++) {
        end_command(d, command * COMMAND_LENGTH);
        look_up_catalogs(d);
    }
    /* Every decoder runs them all once more at the commit. */
    execute_everything(d);
    look_up_catalogs(d);
    ic_batch_clear(d->batch);
}

/* Whether the message at `position` repeats one of the same command. */
static bool is_repeat(const decoder *d, size_t position)
{
    const ic_message *message = &d->stream[position];
    size_t earlier = position - position % COMMAND_LENGTH;

    for (; earlier < position; earlier++)
        if (d->stream[earlier].kind == message->kind &&
            d->stream[earlier].id == message->id &&
            d->stream[earlier].value == message->value)
            return true;
    return false;
}

/* Work the outcome out from how often the method runs each message. */
static outcome predict(const decoder *d)
{
    size_t commands = d->shape.commands;
    bool own_messages = d->shape.method >= OWN_MESSAGES;
    uint64_t runs = own_messages ? 2 : commands + 1;
    uint64_t catalog_changes = 0;
    outcome expected = {0};

    for (size_t i = 0; i < commands * COMMAND_LENGTH; i++) {
        const ic_message *message = &d->stream[i];

        if (d->shape.method == LIBRARY && is_repeat(d, i))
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
    expected.misses = own_messages ? catalog_changes + 1 : runs;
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
        .heard = listeners_create(),
        .table = chained_table_create(sizeof(uint64_t), sizeof(mapping),
                                      shape.method == ORIGINAL ? 1024 : 64)};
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

BENCH_SUITE(thread_invalidation)
{
    static const size_t commands[] = {4, 16, 64, 128};
    size_t sizes =
        bench_chosen_tier() == BENCH_SMOKE ? 2 : BENCH_LENGTH(commands);

    for (size_t i = 0; i < sizes; i++)
        for (method m = 0; m < METHOD_COUNT; m++)
            bench_add(run_decoder, &(thread_case){m, commands[i]},
                      sizeof(thread_case), "thread/invalidation-steps/n:%zu/%s",
                      commands[i], method_names[m]);
}
