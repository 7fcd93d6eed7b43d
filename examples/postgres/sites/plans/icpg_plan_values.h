/*
 * icpg_plan_values.h - what a saved plan depends on, as 64-bit values.
 *
 * A relation's value is its OID, and a catalog object's its cache and hash.
 * Only what is valid counts: the server passes over the rest, whose lists may
 * be half rebuilt.
 */
#ifndef ICPG_PLAN_VALUES_H
#define ICPG_PLAN_VALUES_H

#include "nodes/plannodes.h"
#include "utils/plancache.h"

#include "icpg_base.h"

/* Costs are in passes: what the server's loop spends on a plan of no values. */
#define ICPG_VALUES_PER_PASS 32

typedef void icpg_value_visitor(void *context, uint64 value);

static inline uint64 icpg_object_value(int cache, uint32 hash)
{
    return (uint64)(cache + 1) << 32 | hash;
}

static inline uint64 icpg_mix_value(uint64 value)
{
    const uint64 golden_ratio = UINT64_C(0x9e3779b97f4a7c15);

    value *= golden_ratio;
    return (value ^ value >> 32) * golden_ratio;
}

/* A Bloom filter of values has these bits of this word set for each hash. */
static inline size_t icpg_filter_word(uint64 hash, size_t words)
{
    return (hash >> 32) * words >> 32;
}

static inline uint64 icpg_filter_bits(uint64 hash)
{
    return UINT64_C(1) << (hash >> 14 & 63) | UINT64_C(1) << (hash >> 20 & 63) |
           UINT64_C(1) << (hash >> 26 & 63);
}

static inline void icpg_filter_add(uint64 *filter, size_t words, uint64 hash)
{
    filter[icpg_filter_word(hash, words)] |= icpg_filter_bits(hash);
}

static inline bool icpg_filter_may_hold(const uint64 *filter, size_t words,
                                        uint64 hash)
{
    uint64 bits = icpg_filter_bits(hash);

    return (filter[icpg_filter_word(hash, words)] & bits) == bits;
}

static inline bool icpg_has_valid_plan(const CachedPlanSource *source)
{
    return source->is_valid && source->gplan != NULL && source->gplan->is_valid;
}

/* How many of its values are relations, or else objects. */
static inline size_t icpg_count_values(const CachedPlanSource *source,
                                       bool relations)
{
    size_t count = 0;
    ListCell *cell;

    if (source->is_valid)
        count +=
            list_length(relations ? source->relationOids : source->invalItems);
    if (icpg_has_valid_plan(source))
        foreach (cell, source->gplan->stmt_list) {
            const PlannedStmt *plan = (const PlannedStmt *)lfirst(cell);

            count +=
                list_length(relations ? plan->relationOids : plan->invalItems);
        }
    return count;
}

static inline size_t icpg_plan_width(const CachedPlanSource *source)
{
    return icpg_count_values(source, true) + icpg_count_values(source, false);
}

static pg_attribute_always_inline void
icpg_visit_lists(List *relations, List *objects, icpg_value_visitor *visit,
                 void *context)
{
    ListCell *cell;

    foreach (cell, relations)
        visit(context, lfirst_oid(cell));
    foreach (cell, objects) {
        const PlanInvalItem *item = (const PlanInvalItem *)lfirst(cell);

        visit(context, icpg_object_value(item->cacheId, item->hashValue));
    }
}

/* Visit the values of the query, and then its generic plan's. Some repeat. */
static pg_attribute_always_inline void
icpg_visit_values(const CachedPlanSource *source, icpg_value_visitor *visit,
                  void *query_context, void *plan_context)
{
    ListCell *cell;

    if (source->is_valid)
        icpg_visit_lists(source->relationOids, source->invalItems, visit,
                         query_context);
    if (icpg_has_valid_plan(source))
        foreach (cell, source->gplan->stmt_list) {
            const PlannedStmt *plan = (const PlannedStmt *)lfirst(cell);

            icpg_visit_lists(plan->relationOids, plan->invalItems, visit,
                             plan_context);
        }
}

#endif
