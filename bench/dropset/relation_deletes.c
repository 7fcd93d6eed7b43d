/* relation_deletes.c - the effects in the thread on deletes during recovery. */
#include <stdlib.h>

#include "dropset/full_pool.h"

static const buffer_contender *const every_way[] = {
    &buffer_contender_dropset, &buffer_contender_residency,
    &buffer_contender_before, &buffer_contender_postgres, NULL};

static size_t most_relations(void)
{
    return bench_chosen_tier() == BENCH_SMOKE ? 100 : 10000;
}

/*
 * One commit drops n tables of a page each. The pool is a sixteenth of the
 * thread's, on which 10,000 scans would take most of a minute.
 */
BENCH_SUITE(thread_drop_relations)
{
    pool_case work = {.shape = full_pool_usual_shape(false)};

    work.shape.buffers /= 16;
    work.shape.small_relations = most_relations();
    work.shape.small_pages = 1;
    for (work.relations = 1; work.relations <= most_relations();
         work.relations *= 10)
        full_pool_add(work, "thread/drop-relations", work.relations, every_way);
}

/* The three forks of one table are truncated, in a pool of n buffers. */
BENCH_SUITE(thread_truncate_forks)
{
    pool_case work = {.shape = full_pool_usual_shape(false),
                      .relations = 1,
                      .truncates = true};
    size_t largest = work.shape.buffers;

    work.shape.small_relations = 1000;
    for (size_t n = 1 << 14; n <= largest; n *= 4) {
        work.shape.buffers = n;
        full_pool_add(work, "thread/truncate-forks", n, every_way);
    }
}

/* A relation's open files, on a list with the newest first. */
typedef struct open_relation {
    struct open_relation *next;
    struct open_relation *previous; /* only on a doubly linked list */
    char other_state[64];
} open_relation;

typedef struct close_case {
    size_t relations;
    bool newest_first;
    bool doubly_linked;
} close_case;

static void unlink_by_search(open_relation *head, const open_relation *relation)
{
    while (head->next != relation)
        head = head->next;
    head->next = relation->next;
}

static void unlink_directly(const open_relation *relation)
{
    relation->previous->next = relation->next;
    relation->next->previous = relation->previous;
}

/* The list is a ring through `head`. */
static void open_all(open_relation *head, open_relation *all, size_t count)
{
    head->next = head;
    for (size_t i = 0; i < count; i++) {
        all[i].next = head->next;
        all[i].previous = head;
        head->next->previous = &all[i];
        head->next = &all[i];
    }
}

static void run_close(bench_state *state, const void *argument)
{
    const close_case *work = argument;
    size_t count = work->relations;
    open_relation *all = bench_allocate(count + 1, sizeof *all);
    open_relation *head = &all[count];

    while (bench_next(state)) {
        open_all(head, all, count);
        for (size_t i = 0; i < count; i++) {
            open_relation *next = &all[work->newest_first ? count - 1 - i : i];

            if (work->doubly_linked)
                unlink_directly(next);
            else
                unlink_by_search(head, next);
        }
    }
    bench_operations(state, 1);
    bench_expect(state, "an empty list", head->next == head, true);
    free(all);
}

/* n relations are opened and then closed. This needs no library to fix. */
BENCH_SUITE(thread_close_relations)
{
    for (size_t n = 10; n <= most_relations(); n *= 10) {
        const close_case before = {.relations = n};
        const close_case reversed = {.relations = n, .newest_first = true};
        const close_case doubly = {.relations = n, .doubly_linked = true};

        bench_add(run_close, &before, sizeof before,
                  "thread/close-relations/n:%zu/before", n);
        bench_add(run_close, &reversed, sizeof reversed,
                  "thread/close-relations/n:%zu/newest-first", n);
        bench_add(run_close, &doubly, sizeof doubly,
                  "thread/close-relations/n:%zu/postgres", n);
    }
}
