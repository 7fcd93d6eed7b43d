/*
 * icpg_plan_use.h - notice at a plan's use that its index is out of date.
 *
 * Anyone may write to a plan's lists, so an indexed plan keeps a digest of
 * them. When the server is about to trust the plan, and a message has come
 * since it last did, we compare. If they differ, the plan is invalidated unless
 * the last 1,024 messages show that none concerned it. That cannot serve code
 * that adds a dependency and then reads is_valid itself, or that takes the
 * dependency away again before the plan's next use.
 */
#ifndef ICPG_PLAN_USE_H
#define ICPG_PLAN_USE_H

#include "icpg_plan_index.h"

/* How many messages have gone by the index. */
extern ICPG_API uint64 icpg_plan_messages;

extern ICPG_API void icpg_plan_note_message(uint64 value);

/* Call when a source has been indexed. */
extern ICPG_API void icpg_plan_take_digests(CachedPlanSource *source);

/* Have its values changed since? */
extern ICPG_API bool icpg_plan_is_outdated(const CachedPlanSource *source);

/* Call just before a source becomes valid, or gets a generic plan. */
extern ICPG_API void icpg_plan_changing(CachedPlanSource *source);

extern ICPG_API void icpg_plan_catch_up(CachedPlanSource *source);

/* Call before trusting the flags of a source or of its generic plan. */
static inline void icpg_plan_use(CachedPlanSource *source)
{
    if (source->is_saved && source->icpg_messages != icpg_plan_messages)
        icpg_plan_catch_up(source);
}

#endif
