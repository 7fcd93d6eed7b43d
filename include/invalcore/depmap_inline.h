/**
 * @file
 * The inline paths of depmap.h. Nothing here is part of the interface.
 */
#ifndef INVALCORE_DEPMAP_INLINE_H
#define INVALCORE_DEPMAP_INLINE_H

#include "invalcore/base_inline.h"
#include "invalcore/depmap.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @cond INTERNAL */

/* The first member of every map. */
typedef struct ic_internal_depmap_head {
    ic_internal_history history;
    uint32_t stale;
    ic_internal_table values;
} ic_internal_depmap_head;

IC_API size_t ic_internal_depmap_invalidate(ic_depmap *map, uint64_t value);
IC_API uint64_t ic_internal_depmap_take_stale(ic_depmap *map);

IC_INLINE size_t ic_depmap_invalidate(ic_depmap *map, uint64_t value)
{
    ic_internal_depmap_head *head = (ic_internal_depmap_head *)(void *)map;

    ic_internal_history_record(&head->history, value);
    if (IC_INTERNAL_LIKELY(!ic_internal_table_may_have(&head->values, value)))
        return 0;
    return ic_internal_depmap_invalidate(map, value);
}

IC_INLINE bool ic_depmap_take_stale(ic_depmap *map, uint64_t *owner)
{
    if (((ic_internal_depmap_head *)(void *)map)->stale == 0)
        return false;
    *owner = ic_internal_depmap_take_stale(map);
    return true;
}

/** @endcond */

#ifdef __cplusplus
}
#endif

#endif
