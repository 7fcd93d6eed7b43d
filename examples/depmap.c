/*
 * A plan cache. Each plan depends on the tables that it reads, and is planned
 * again after one of them changes.
 */
#include <stdio.h>
#include <stdlib.h>

#include <invalcore/depmap.h>

enum {
    ORDERS = 16384,
    CUSTOMERS,
    SCRATCH
};

typedef struct statement {
    const char *name;
    uint64_t tables[3];
    size_t table_count;
    bool planned;
} statement;

/* A plan's owner is its place in this array. */
static statement statements[] = {
    {"open orders", {ORDERS}, 1, false},
    {"repeat buyers", {ORDERS, CUSTOMERS, ORDERS}, 3, false},
};

static ic_status execute(ic_depmap *plans, uint64_t id)
{
    statement *query = &statements[id];
    ic_status status = IC_OK;

    printf("%s: %s\n", query->name, query->planned ? "cached" : "planning");
    if (!query->planned) {
        status =
            ic_depmap_replace(plans, id, query->tables, query->table_count);
        query->planned = status == IC_OK;
    }
    return status;
}

static void table_changed(ic_depmap *plans, uint64_t table)
{
    uint64_t id;

    ic_depmap_invalidate(plans, table);
    while (ic_depmap_take_stale(plans, &id))
        statements[id].planned = false;
}

static void show_readers(ic_depmap *plans, uint64_t table)
{
    ic_depmap_visit visit = ic_depmap_begin_visit(plans, &table, 1);
    uint64_t id;

    while (ic_depmap_next(plans, visit, &id) == IC_OK)
        printf("read by %s\n", statements[id].name);
}

static bool execute_all(ic_depmap *plans)
{
    return execute(plans, 0) == IC_OK && execute(plans, 1) == IC_OK;
}

int main(void)
{
    ic_depmap *plans = NULL;
    bool done = ic_depmap_create(NULL, &plans) == IC_OK && execute_all(plans);

    if (done) {
        show_readers(plans, CUSTOMERS);
        table_changed(plans, SCRATCH);
        table_changed(plans, CUSTOMERS);
        done = execute_all(plans);
    }
    if (!done)
        fprintf(stderr, "out of memory\n");
    ic_depmap_destroy(plans);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
