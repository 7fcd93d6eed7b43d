/*
 * test_heap_exhaustive.c - every operation sequence on up to six entries.
 *
 * Sequences of any length pass through finitely many arrangements of the heap.
 * So the search applies every operation to every arrangement that it has
 * reached, until no new one appears. An arrangement is all that steers the
 * code: the priorities in the tree and in the cells, each in order. It leaves
 * out which slot an entry has, and the serial numbers.
 */
#include "support/testing.h"

#include <stdlib.h>

#include "heap/heap_fixtures.h"

#define MOST 6
#define PRIORITIES 6 /* every order of six, and every pattern of ties */

typedef enum verb {
    INSERT,
    SET,
    REMOVE,
    POP,
    PEEK,
    FLUSH,
    SHRINK,
    CLEAR,
    VERBS
} verb;

typedef struct operation {
    uint8_t verb;
    uint8_t target;
    uint8_t priority;
} operation;

/* An arrangement, known by the shortest way to it. */
typedef struct node {
    uint32_t parent;
    operation last;
} node;

/* A heap beside the unsorted array that says what it should do. */
typedef struct subject {
    ic_heap *heap;
    ic_heap_entry entries[MOST];
    size_t count;
} subject;

typedef struct search {
    node *nodes;
    uint32_t node_count;
    bool *seen;
} search;

/* Six digits in base 7, and how many of them are in the tree. */
#define ARRANGEMENTS (7 * 7 * 7 * 7 * 7 * 7 * (MOST + 1))

static size_t arrangement_of(const ic_heap *heap)
{
    size_t number = 0;

    for (size_t i = 0; i < heap->count; i++)
        number = number * 7 + 1 + (size_t)(heap->ranks[i] ^ heap->flip);
    return number * (MOST + 1) + heap->ordered;
}

/* The model's copy of `best`, which must deserve the name. */
static ic_heap_entry *require_best(subject *s, const ic_heap_entry *best)
{
    const bool largest = s->heap->options.order == IC_HEAP_LARGEST_FIRST;
    ic_heap_entry *found = NULL;

    for (size_t i = 0; i < s->count; i++) {
        uint64_t priority = s->entries[i].priority;

        REQUIRE(largest ? priority <= best->priority
                        : priority >= best->priority);
        if (s->entries[i].handle == best->handle)
            found = &s->entries[i];
    }
    REQUIRE(found != NULL && found->priority == best->priority);
    return found;
}

static void forget(subject *s, ic_heap_entry *entry)
{
    REQUIRE(!ic_heap_contains(s->heap, entry->handle));
    *entry = s->entries[--s->count];
}

static void apply(subject *s, operation op)
{
    ic_heap_entry *target = &s->entries[op.target];
    ic_heap_entry best;

    switch (op.verb) {
    case INSERT:
        s->entries[s->count++] =
            (ic_heap_entry){.handle = heap_put(s->heap, 0, op.priority),
                            .priority = op.priority};
        break;
    case SET:
        REQUIRE(ic_heap_set_priority(s->heap, target->handle, op.priority) ==
                IC_OK);
        target->priority = op.priority;
        break;
    case REMOVE:
        REQUIRE(ic_heap_remove(s->heap, target->handle, NULL) == IC_OK);
        forget(s, target);
        break;
    case POP:
        REQUIRE(ic_heap_pop(s->heap, &best) == IC_OK);
        forget(s, require_best(s, &best));
        break;
    case PEEK:
        REQUIRE(ic_heap_peek(s->heap, &best) == IC_OK);
        require_best(s, &best);
        break;
    case FLUSH:
        heap_force_tree(s->heap);
        break;
    case SHRINK:
        REQUIRE(ic_heap_shrink(s->heap) == IC_OK);
        break;
    default:
        ic_heap_clear(s->heap);
        s->count = 0;
    }
}

static void require_agreement(const subject *s)
{
    ic_heap_entry entry;

    REQUIRE_SOUND(ic_heap_check(s->heap));
    REQUIRE(ic_heap_count(s->heap) == s->count);
    for (size_t i = 0; i < s->count; i++) {
        REQUIRE(ic_heap_find(s->heap, s->entries[i].handle, &entry) == IC_OK);
        REQUIRE(entry.priority == s->entries[i].priority);
    }
}

static void reach(const search *all, uint32_t index, subject *s)
{
    if (index == 0) {
        apply(s, (operation){.verb = CLEAR});
        return;
    }
    reach(all, all->nodes[index].parent, s);
    apply(s, all->nodes[index].last);
}

static void try_operation(search *all, uint32_t from, subject *s, operation op)
{
    size_t arrangement;

    reach(all, from, s);
    apply(s, op);
    require_agreement(s);
    arrangement = arrangement_of(s->heap);
    if (!all->seen[arrangement]) {
        all->seen[arrangement] = true;
        all->nodes[all->node_count++] = (node){from, op};
    }
}

static void try_all_operations(search *all, uint32_t from, subject *s)
{
    size_t count;

    reach(all, from, s);
    count = s->count;
    for (int v = 0; v < VERBS; v++) {
        size_t targets = v == SET || v == REMOVE ? count : 1;
        size_t priorities = v == INSERT || v == SET ? PRIORITIES : 1;

        if (v == INSERT ? count == MOST : count == 0)
            continue;
        for (size_t i = 0; i < targets * priorities; i++)
            try_operation(all, from, s,
                          (operation){(uint8_t)v, (uint8_t)(i / priorities),
                                      (uint8_t)(i % priorities)});
    }
}

/* Returns the number of arrangements. */
static uint32_t explore(ic_heap_options options)
{
    search all = {.nodes = calloc(ARRANGEMENTS, sizeof(node)),
                  .node_count = 1,
                  .seen = calloc(ARRANGEMENTS, sizeof(bool))};
    subject s = {.heap = heap_new(options)};

    REQUIRE(all.nodes != NULL && all.seen != NULL);
    all.seen[0] = true;
    for (uint32_t from = 0; from < all.node_count; from++)
        try_all_operations(&all, from, &s);
    heap_finish(s.heap);
    free(all.nodes);
    free(all.seen);
    return all.node_count;
}

static int compare_priorities(void *context, const ic_heap_entry *a,
                              const ic_heap_entry *b)
{
    (void)context;
    return (int)a->priority - (int)b->priority;
}

/* How many ways `count` priorities can be in heap order, by trying them all. */
static uint32_t ordered_trees(unsigned arity, size_t count, size_t filled,
                              uint64_t *tree)
{
    uint32_t trees = 0;

    if (filled == count)
        return 1;
    for (tree[filled] = 0; tree[filled] < PRIORITIES; tree[filled]++)
        if (filled == 0 || tree[filled] <= tree[(filled - 1) / arity])
            trees += ordered_trees(arity, count, filled + 1, tree);
    return trees;
}

/* Any tree, with anything waiting: the search must miss none. */
static uint32_t possible_arrangements(unsigned arity, bool can_wait)
{
    uint64_t tree[MOST];
    uint32_t total = 0;

    for (size_t placed = 0; placed <= MOST; placed++) {
        uint32_t ways = ordered_trees(arity, placed, 0, tree);

        for (size_t count = placed; count <= (can_wait ? MOST : placed);
             count++, ways *= PRIORITIES)
            total += ways;
    }
    return total;
}

static void every_sequence_by_priority(void **state)
{
    (void)state;
    for (unsigned arity = 2; arity <= 8; arity *= 2)
        assert_int_equal(explore((ic_heap_options){.arity = arity}),
                         possible_arrangements(arity, true));
}

static void every_sequence_by_comparator(void **state)
{
    (void)state;
    for (unsigned arity = 2; arity <= 8; arity *= 2)
        assert_int_equal(
            explore((ic_heap_options){.arity = arity,
                                      .order = IC_HEAP_SMALLEST_FIRST,
                                      .compare = compare_priorities}),
            possible_arrangements(arity, false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sequence_by_priority),
        cmocka_unit_test(every_sequence_by_comparator),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
