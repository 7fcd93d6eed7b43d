#include "residency/residency_model.h"

#include <stdlib.h>
#include <string.h>

#include "base/atomics.h"
#include "dropset/naive_pool.h"
#include "support/require.h"

typedef struct residency_model {
    naive_pool pool;
    naive_set *set;
    ic_residency view;
    char *block;   /* ends where the index does, so that overruns show */
    char *storage; /* within the block */
    size_t size;
} residency_model;

/* Give the index a new home, copying what the old one held. */
static void move_storage(choices *source, residency_model *model)
{
    size_t skew = 8 * choose_below(source, 8);
    char *block = malloc(skew + model->size);

    REQUIRE(block != NULL);
    if (model->block != NULL)
        memcpy(block + skew, model->storage, model->size);
    free(model->block);
    model->block = block;
    model->storage = block + skew;
}

/* Consecutive pages of one relation, one each of neighbours, or none. */
static void replace_pages(choices *source, residency_model *model)
{
    size_t count = model->pool.layout.count;
    size_t id = choose_below(source, count);
    size_t end = id + 1 + choose_below(source, 200);
    ic_buffer_tag tag = choose_tag(source);
    uint32_t *stepped = choose_bool(source) ? &tag.block : &tag.relation.number;
    bool empties = choose_below(source, 4) == 3;

    for (; id < end && id < count; id++, ++*stepped) {
        const ic_residency *view = &model->view;

        naive_pool_put(&model->pool, id, empties ? naive_empty_tag : tag);
        REQUIRE((empties
                     ? ic_residency_report_empty(view, id)
                     : ic_residency_report(view, id, &tag.relation)) == IC_OK);
        REQUIRE(ic_residency_may_hold(view, id, &tag.relation) == !empties);
    }
}

static void switch_path(choices *source, ic_residency *view)
{
    ic_residency_path path = (ic_residency_path)choose_below(source, 5);
    ic_residency_path before = ic_residency_get_stats(view).path;
    ic_status status = ic_residency_set_path(view, path);
    ic_residency_path after = ic_residency_get_stats(view).path;

    if (status == IC_OK)
        REQUIRE(after != IC_RESIDENCY_BEST &&
                (after == path || path == IC_RESIDENCY_BEST));
    else
        REQUIRE(status == IC_UNSUPPORTED && after == before &&
                path > IC_RESIDENCY_PORTABLE);
}

static void scan_range(choices *source, residency_model *model)
{
    ic_buffer_cursor cursor = choose_cursor(source, &model->pool);
    size_t length = cursor.end - cursor.next;
    ic_residency_query query;
    size_t found;

    /* Whether empty buffers are then found is left open. */
    if (naive_set_matches(model->set, &naive_empty_tag))
        naive_set_clear(model->set);
    ic_residency_prepare(&model->view, model->set->real, &query);
    found = naive_scan(model->set, &query, &model->pool, &cursor,
                       choose_capacity(source));
    REQUIRE(found <= cursor.visited && cursor.visited <= length);
}

static void take_step(choices *source, residency_model *model)
{
    uint64_t action = choose_below(source, 32);

    if (action < 9) {
        choose_drops(source, model->set);
    } else if (action < 18) {
        replace_pages(source, model);
    } else if (action < 25) {
        scan_range(source, model);
    } else if (action < 27) {
        ic_residency_tidy(&model->view,
                          choose_below(source, 2 * model->pool.layout.count));
    } else if (action < 29) {
        switch_path(source, &model->view);
    } else if (action < 31) {
        naive_set_clear(model->set);
    } else {
        move_storage(source, model);
        REQUIRE(ic_residency_attach(model->storage, model->size,
                                    &model->view) == IC_OK);
    }
}

void residency_model_run(choices *source)
{
    residency_model model = {.pool = choose_pool(source)};
    ic_residency_options options = {.buffers = model.pool.layout.count,
                                    .seed = choose_u64(source)};

    options.summary = IC_HAVE_ATOMICS && choose_bool(source);
    model.set = choose_set(source);
    model.size = ic_residency_size(&options);
    move_storage(source, &model);
    REQUIRE(ic_residency_init(model.storage, model.size, &options,
                              &model.view) == IC_OK);
    while (choices_left(source)) {
        take_step(source, &model);
        REQUIRE_SOUND(ic_residency_check(&model.view));
    }
    free(model.block);
    naive_set_destroy(model.set);
    naive_pool_destroy(&model.pool);
}
