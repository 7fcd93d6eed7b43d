/* A transaction collects invalidations, loses a subtransaction, and commits. */
#include <stdio.h>

#include "invalcore/batch.h"
#include "invalcore/registry.h"

enum {
    ROW,
    TABLE,
    KIND_COUNT
};

/* Rows go before tables, and table 0 stands for every table. */
static const ic_batch_kind kinds[KIND_COUNT] = {
    [ROW] = {.run_class = 0},
    [TABLE] = {.run_class = 1, .wildcard = IC_BATCH_DATABASE_WILDCARD},
};

/* A bucket for each kind. */
static const ic_registry_route routes[KIND_COUNT] = {
    [ROW] = {.bucket = ROW},
    [TABLE] = {.bucket = TABLE},
};
static const ic_registry_routing routing = {.routes = routes,
                                            .route_count = KIND_COUNT};

static void show(void *verb, const ic_message *message)
{
    if (message == NULL)
        printf("%s everything\n", (char *)verb);
    else
        printf("%s %s %u\n", (char *)verb,
               message->kind == ROW ? "row" : "table",
               (unsigned)message->value);
}

static void flush(void *verb, uint32_t bucket, const ic_message *message)
{
    (void)bucket;
    show(verb, message);
}

/* Sends two messages three times, as DDL tends to. */
static ic_status alter_table(ic_batch *batch, uint64_t table)
{
    ic_status status = IC_OK;

    for (int i = 0; i < 6 && status == IC_OK; i++) {
        ic_message message = {.kind = i % 2 ? ROW : TABLE, .value = table};

        status = ic_batch_add(batch, message);
    }
    return status;
}

static ic_status transact(ic_batch *batch, ic_registry *registry)
{
    ic_batch_mark savepoint;
    ic_status status = alter_table(batch, 7);

    if (status == IC_OK)
        status = ic_batch_dispatch(batch, IC_BATCH_START, registry, &routing);
    if (status == IC_OK)
        status = ic_batch_set_mark(batch, &savepoint);
    if (status == IC_OK)
        status = alter_table(batch, 8);
    if (status == IC_OK)
        status = ic_batch_dispatch(batch, savepoint, registry, &routing);

    /* The caches saw table 8 change, so they must hear of it again. */
    if (status == IC_OK)
        status = ic_batch_rollback(batch, savepoint, show, "undo");
    if (status == IC_OK)
        status = ic_batch_visit(batch, IC_BATCH_START, IC_BATCH_ALL, show,
                                "broadcast");
    ic_batch_clear(batch);
    return status;
}

int main(void)
{
    ic_batch_options options = {.kinds = kinds, .kind_count = KIND_COUNT};
    ic_batch *batch = NULL;
    ic_registry *registry = NULL;
    ic_status status = ic_batch_create(&options, &batch);

    if (status == IC_OK)
        status = ic_registry_create(NULL, &registry);
    for (uint32_t kind = 0; kind < KIND_COUNT && status == IC_OK; kind++)
        status = ic_registry_register(registry, kind, flush, "flush", NULL);
    if (status == IC_OK)
        status = transact(batch, registry);
    ic_registry_destroy(registry);
    ic_batch_destroy(batch);
    if (status != IC_OK)
        fprintf(stderr, "batch: %s\n", ic_status_text(status));
    return status != IC_OK;
}
