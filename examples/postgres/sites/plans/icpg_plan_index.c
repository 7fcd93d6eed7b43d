/* icpg_plan_index.c - the saved plans that may depend on a value. */
#include "postgres.h"

#include "utils/memutils.h"

#include "icpg_plan_index.h"

/* Repeats count, and a generic plan repeats its query's values. */
#define MOST_MAPPED_VALUES 32

/* With three bits set for each, a filter lets about 1% through. */
#define VALUES_PER_WORD 4

/* A source's icpg_place: one of these, or 1 + its place in the array. */
enum {
    STRAY = -2,
    MAPPED = -1,
    ABSENT = 0
};

typedef struct listed_plan {
    CachedPlanSource *source;
    uint64 *filter; /* NULL if unindexed. */
    size_t words;
} listed_plan;

static ic_depmap *map;
static listed_plan *listed;
static size_t count;
static size_t room;
static size_t strays;

static void unlist(size_t place)
{
    icpg_free(listed[place].filter);
    listed[place] = listed[--count];
    listed[place].source->icpg_place = (int)place + 1;
}

void icpg_plan_index_remove(CachedPlanSource *source)
{
    if (source->icpg_place == STRAY)
        strays--;
    else if (source->icpg_place == MAPPED)
        ic_depmap_forget(map, (uintptr_t)source);
    else if (source->icpg_place != ABSENT)
        unlist((size_t)source->icpg_place - 1);
    source->icpg_place = ABSENT;
}

void icpg_plan_index_add(CachedPlanSource *source)
{
    if (count == room) {
        listed_plan *grown =
            icpg_try_grow(TopMemoryContext, listed, &room, sizeof(*listed));

        if (grown == NULL) {
            source->icpg_place = STRAY;
            strays++;
            return;
        }
        listed = grown;
    }
    listed[count++] = (listed_plan){.source = source};
    source->icpg_place = (int)count;
}

void icpg_plan_index_reset(CachedPlanSource *source)
{
    icpg_plan_index_remove(source);
    icpg_plan_index_add(source);
}

static void append_value(void *next, uint64 value)
{
    *(*(uint64_t **)next)++ = value;
}

static void add_to_map(CachedPlanSource *source)
{
    ic_depmap_options options = {.allocator =
                                     icpg_try_allocator(TopMemoryContext),
                                 .history = ICPG_NO_FILLS};
    uint64_t values[MOST_MAPPED_VALUES];
    uint64_t *next = values;

    icpg_visit_values(source, append_value, &next, &next);
    if ((map != NULL || ic_depmap_create(&options, &map) == IC_OK) &&
        ic_depmap_replace(map, (uintptr_t)source, values, next - values) ==
            IC_OK) {
        icpg_plan_index_remove(source);
        source->icpg_place = MAPPED;
    }
}

static void set_bits(void *context, uint64 value)
{
    listed_plan *plan = context;

    icpg_filter_add(plan->filter, plan->words, icpg_mix_value(value));
}

static void add_filter(listed_plan *plan, size_t values)
{
    plan->words = values / VALUES_PER_WORD;
    plan->filter =
        icpg_try_alloc(TopMemoryContext, plan->words * sizeof(uint64));
    if (plan->filter != NULL) {
        memset(plan->filter, 0, plan->words * sizeof(uint64));
        icpg_visit_values(plan->source, set_bits, plan, plan);
    }
}

void icpg_plan_index_file(CachedPlanSource *source)
{
    size_t width = icpg_plan_width(source);

    icpg_plan_index_reset(source);
    if (source->icpg_place == STRAY)
        return;
    if (width <= MOST_MAPPED_VALUES)
        add_to_map(source);
    else
        add_filter(&listed[source->icpg_place - 1], width);
}

bool icpg_plan_is_indexed(const CachedPlanSource *source)
{
    return source->icpg_place > 0
               ? listed[source->icpg_place - 1].filter != NULL
               : source->icpg_place == MAPPED;
}

bool icpg_plan_is_stray(const CachedPlanSource *source)
{
    return source->icpg_place == STRAY;
}

bool icpg_plan_index_has_strays(void)
{
    return strays > 0;
}

size_t icpg_plan_index_count(void)
{
    return count + strays + (map != NULL ? ic_depmap_count(map) : 0);
}

icpg_plan_search icpg_plan_search_begin(uint64 value)
{
    const uint64_t wanted = value;

    return (icpg_plan_search){
        .hash = icpg_mix_value(value),
        .visit = map != NULL ? ic_depmap_begin_visit(map, &wanted, 1) : 0,
        .left = count};
}

/* Backwards, so that filing the last one given moves only what was passed. */
CachedPlanSource *icpg_plan_search_next(icpg_plan_search *search)
{
    uint64 hash = search->hash;
    uint64_t owner;

    if (search->visit != 0) {
        if (ic_depmap_next(map, search->visit, &owner) == IC_OK)
            return (CachedPlanSource *)(uintptr_t)owner; /* NOLINT(*-to-ptr) */
        search->visit = 0;
    }
    for (size_t left = search->left; left > 0;) {
        const listed_plan *plan = &listed[--left];

        if (plan->filter == NULL)
            search->has_scanned = true;
        else if (!icpg_filter_may_hold(plan->filter, plan->words, hash))
            continue;
        search->left = left;
        return plan->source;
    }
    return NULL;
}
