/*
 * icpg_site_savepoints.h - find an id among many open subtransactions.
 *
 * To tell whether an id is its own, as each visibility test may, the stock
 * server walks the whole stack of open subtransactions. Here each level also
 * links to one distant ancestor, so that a search takes O(log depth).
 *
 * - The latest 32 levels are walked as before, and that is not counted.
 * - Ids rise with depth, and only the deepest levels can lack one. So an id
 *   belongs to the deepest level whose own is no later, or to a subtransaction
 *   that has committed into that level.
 * - That level's parent is a candidate too, since a commit hands its children's
 *   ids up before it leaves the stack.
 * - Wraparound can mislead a search only for an id that no level holds.
 * - A link is set once, at the push, and points only to an ancestor. So nothing
 *   is allocated, and no commit, abort or change of mode needs a hook.
 * - The cross-check walks every level, and sees which one holds the id.
 */
#ifndef ICPG_SITE_SAVEPOINTS_H
#define ICPG_SITE_SAVEPOINTS_H

#include <limits.h>

#include "access/transam.h"

#include "icpg_site.h"

#define ICPG_WALKED_LEVELS 32

extern ICPG_API icpg_site icpg_savepoints_site;

/* A field of the server's state. It starts as zeroes. */
typedef struct icpg_level {
    int depth;
    const struct icpg_level *parent;
    const struct icpg_level *jump; /* At the top, the level itself. */
    const FullTransactionId *id;
    void *state;
} icpg_level;

typedef struct icpg_level_search {
    int steps_left; /* From a level to its parent. */
    bool has_jumped;
    int expected_depth; /* Of the first candidate in a cross-check, or -1. */
} icpg_level_search;

#define ICPG_LEVEL_SEARCH                                      \
    {                                                          \
        .steps_left = ICPG_WALKED_LEVELS, .expected_depth = -1 \
    }

/* Link a new level. `id` is where the server will store its id. */
extern ICPG_API void icpg_level_push(icpg_level *level, void *state,
                                     const FullTransactionId *id,
                                     icpg_level *parent, void *parent_state);

/* The deepest level that has an id no later than `xid`, or else the top. */
extern ICPG_API const icpg_level *icpg_level_find(const icpg_level *level,
                                                  TransactionId xid);

extern ICPG_API void icpg_level_missed(const icpg_level *holder);

/* The state to judge after that of `last`, whose parent is `parent`. */
static inline void *icpg_level_search_next(icpg_level_search *search,
                                           const icpg_level *last, void *parent,
                                           TransactionId xid)
{
    const icpg_level *candidate;
    icpg_mode mode;

    if (parent == NULL || likely(--search->steps_left > 0))
        return parent;
    if (search->has_jumped)
        return NULL;
    search->steps_left = INT_MAX;
    mode = icpg_site_begin(&icpg_savepoints_site, last->parent != NULL);
    if (mode == ICPG_OFF)
        return parent;
    candidate = icpg_level_find(last->parent, xid);
    if (mode == ICPG_VERIFY) {
        search->expected_depth = candidate->depth;
        return parent;
    }
    search->steps_left = 2;
    search->has_jumped = true;
    return candidate->state;
}

/* Call where the server's loop has found the id. */
static inline void icpg_level_found(icpg_level_search search,
                                    const icpg_level *holder)
{
    if (unlikely(search.expected_depth >= 0) &&
        holder->depth != search.expected_depth &&
        holder->depth != search.expected_depth - 1)
        icpg_level_missed(holder);
}

#endif
