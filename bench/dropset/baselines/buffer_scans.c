/* buffer_scans.c - the loops that dropset and residency replace. */
#include <stdlib.h>

#include "dropset/baselines/buffer_pool.h"
#include "harness/bench.h"

#define MOST_RELATIONS_COMPARED_IN_TURN 20

/* The order of the comparisons affects the speed, and follows each era's. */
static inline bool same_by_number_first(const ic_relation *a,
                                        const ic_relation *b)
{
    return a->number == b->number && a->database == b->database &&
           a->tablespace == b->tablespace;
}

static inline bool same_by_tablespace_first(const ic_relation *a,
                                            const ic_relation *b)
{
    return a->tablespace == b->tablespace && a->database == b->database &&
           a->number == b->number;
}

/* The test under the lock, which must read the tag afresh. */
static inline bool still_goes(const ic_buffer_tag *tag, const buffer_drop *drop)
{
    bench_keep(0);
    return same_by_number_first(&tag->relation, &drop->from.relation) &&
           (drop->whole ||
            (tag->fork == drop->from.fork && tag->block >= drop->from.block));
}

static void drop_one_by_one(buffer_pool *pool, const buffer_drop *batch,
                            size_t count)
{
    const buffer_descriptor *descriptors = pool->descriptors;
    size_t buffers = pool->count;

    for (size_t i = 0; i < count; i++) {
        ic_relation relation = batch[i].from.relation;

        for (size_t id = 0; id < buffers; id++) {
            const ic_buffer_tag *tag = &descriptors[id].tag;

            if (__builtin_expect(
                    same_by_number_first(&tag->relation, &relation), 0) &&
                still_goes(tag, &batch[i]))
                buffer_pool_invalidate(pool, id);
        }
    }
}

static inline int order_relations(const void *left, const void *right)
{
    const ic_relation *a = left;
    const ic_relation *b = right;

    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    if (a->database != b->database)
        return a->database < b->database ? -1 : 1;
    if (a->tablespace != b->tablespace)
        return a->tablespace < b->tablespace ? -1 : 1;
    return 0;
}

static inline const ic_relation *
find_in_turn(const ic_relation *wanted, const ic_relation *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (same_by_tablespace_first(wanted, &list[i]))
            return &list[i];
    return NULL;
}

static void drop_relations(buffer_pool *pool, ic_relation *list, size_t count)
{
    const buffer_descriptor *descriptors = pool->descriptors;
    size_t buffers = pool->count;
    bool sorted = count > MOST_RELATIONS_COMPARED_IN_TURN;

    if (sorted)
        qsort(list, count, sizeof *list, order_relations);
    for (size_t id = 0; id < buffers; id++) {
        const ic_relation *held = &descriptors[id].tag.relation;
        const ic_relation *found =
            sorted ? bsearch(held, list, count, sizeof *list, order_relations)
                   : find_in_turn(held, list, count);

        if (found == NULL)
            continue;
        bench_keep(0);
        if (same_by_tablespace_first(held, found))
            buffer_pool_invalidate(pool, id);
    }
}

/* The cutoffs are all of one relation. */
static void truncate_relation(buffer_pool *pool, const buffer_drop *cutoffs,
                              size_t count)
{
    const buffer_descriptor *descriptors = pool->descriptors;
    size_t buffers = pool->count;
    ic_relation relation = cutoffs->from.relation;

    for (size_t id = 0; id < buffers; id++) {
        const ic_buffer_tag *tag = &descriptors[id].tag;

        if (!same_by_tablespace_first(&tag->relation, &relation))
            continue;
        for (size_t i = 0; i < count; i++) {
            if (still_goes(tag, &cutoffs[i])) {
                buffer_pool_invalidate(pool, id);
                break;
            }
        }
    }
}

/* How many lines, from the first, truncate that line's relation. */
static size_t cutoffs_in_a_row(const buffer_drop *batch, size_t count)
{
    size_t run = 0;

    while (
        run < count && !batch[run].whole &&
        same_by_number_first(&batch[run].from.relation, &batch->from.relation))
        run++;
    return run;
}

static void drop_as_postgres(buffer_pool *pool, const buffer_drop *batch,
                             size_t count)
{
    ic_relation *list = malloc((count + 1) * sizeof *list);
    size_t listed = 0;

    if (list == NULL)
        bench_die("out of memory for %zu relations", count);
    for (size_t i = 0; i < count;) {
        size_t run = cutoffs_in_a_row(batch + i, count - i);

        if (run > 0)
            truncate_relation(pool, batch + i, run);
        else
            list[listed++] = batch[i++].from.relation;
        i += run;
    }
    if (listed > 0)
        drop_relations(pool, list, listed);
    free(list);
}

const buffer_contender buffer_contender_before = {.name = "before",
                                                  .drop = drop_one_by_one};
const buffer_contender buffer_contender_postgres = {.name = "postgres",
                                                    .drop = drop_as_postgres};
