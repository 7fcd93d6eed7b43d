/* icpg_plan_use.c - notice at a plan's use that its index is out of date. */
#include "postgres.h"

#include "icpg_plan_use.h"

#define RECENT(message) recent_values[(message) % lengthof(recent_values)]

uint64 icpg_plan_messages;

static uint64 recent_values[1024];

void icpg_plan_note_message(uint64 value)
{
    RECENT(icpg_plan_messages++) = value;
}

static void add_to_digest(void *digest, uint64 value)
{
    *(uint64 *)digest += icpg_mix_value(value);
}

void icpg_plan_take_digests(CachedPlanSource *source)
{
    source->icpg_query_digest = source->icpg_plan_digest = 0;
    icpg_visit_values(source, add_to_digest, &source->icpg_query_digest,
                      &source->icpg_plan_digest);
}

bool icpg_plan_is_outdated(const CachedPlanSource *source)
{
    uint64 query = 0;
    uint64 plan = 0;

    if (!source->is_valid || !icpg_plan_is_indexed(source))
        return false;
    icpg_visit_values(source, add_to_digest, &query, &plan);
    return query != source->icpg_query_digest ||
           (icpg_has_valid_plan(source) && plan != source->icpg_plan_digest);
}

/* The messages since a plan was last checked. */
typedef struct backlog {
    uint64 since;
    uint64 filter[256]; /* Of their values. */
    bool concerns_it;
} backlog;

static void search_backlog(void *context, uint64 value)
{
    backlog *missed = context;

    if (icpg_filter_may_hold(missed->filter, lengthof(missed->filter),
                             icpg_mix_value(value)))
        for (uint64 n = missed->since; n < icpg_plan_messages; n++)
            missed->concerns_it |= RECENT(n) == value;
}

static void replay_backlog(CachedPlanSource *source)
{
    backlog query = {.since = source->icpg_messages};
    backlog plan;

    query.concerns_it =
        icpg_plan_messages - query.since > lengthof(recent_values);
    if (!query.concerns_it) {
        for (uint64 n = query.since; n < icpg_plan_messages; n++)
            icpg_filter_add(query.filter, lengthof(query.filter),
                            icpg_mix_value(RECENT(n)));
        plan = query;
        icpg_visit_values(source, search_backlog, &query, &plan);
    }
    if (query.concerns_it)
        source->is_valid = false;
    if (source->gplan != NULL && (query.concerns_it || plan.concerns_it))
        source->gplan->is_valid = false;
}

void icpg_plan_catch_up(CachedPlanSource *source)
{
    uint64 messages = icpg_plan_messages - source->icpg_messages;

    /* The server never invalidates a statement that has no search path. */
    if (source->search_path != NULL && icpg_plan_is_outdated(source)) {
        replay_backlog(source);
        icpg_plan_index_reset(source);
    } else if (icpg_plan_width(source) > messages * ICPG_VALUES_PER_PASS) {
        /* Comparing its digests this often may cost more than scanning it. */
        icpg_plan_index_reset(source);
    }
    source->icpg_messages = icpg_plan_messages;
}

void icpg_plan_changing(CachedPlanSource *source)
{
    if (source->is_saved) {
        icpg_plan_use(source);
        icpg_plan_index_reset(source);
    }
}
