/*
 * history.h - the fill history: which words were invalidated since a ticket.
 *
 * A ticket is a reading of the clock, which counts the words recorded. To keep
 * an invalidation cheap, recording only writes into a ring, of two halves that
 * each hold the history's `length`. Before a half is overwritten, its words
 * move to a list of older ones, which has the latest `length` distinct words
 * with their last times. So repeats take no place there.
 *
 * That step is skipped if a sample of the other half finds no hot words. That
 * half then fills the history by itself, and the horizon moves up to its start.
 */
#ifndef INVALCORE_SRC_HISTORY_H
#define INVALCORE_SRC_HISTORY_H

#include "invalcore/base_inline.h"

typedef ic_internal_history ic_history;

/* The bytes needed by an option of `length`, which is within the maximum. */
IC_INTERNAL size_t ic_internal_history_size(size_t length);

/* Start a history in that many bytes, aligned to 8. They need no clearing. */
IC_INTERNAL ic_history ic_internal_history_start(void *storage, size_t length,
                                                 uint64_t seed);

/* Whether one of `count` words may have been recorded since `ticket`. */
IC_INTERNAL bool ic_internal_history_has(const ic_history *history,
                                         uint64_t ticket, const uint64_t *words,
                                         size_t count);

/* Make every ticket taken so far too old. */
static inline void ic_history_void(ic_history *history)
{
    ic_internal_history_record(history, 0);
    history->horizon = history->clock;
}

#endif
