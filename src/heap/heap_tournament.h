/*
 * heap_tournament.h - the highest of a few ranks, without a branch.
 *
 * Which one wins is unpredictable, so a branch would cost more than all the
 * comparisons.
 */
#ifndef INVALCORE_SRC_HEAP_TOURNAMENT_H
#define INVALCORE_SRC_HEAP_TOURNAMENT_H

#include <stddef.h>

#include "../base/compiler.h"

/* From C, gcc makes either branches or twice the instructions. */
#if IC_GNU_C && defined(__x86_64__)
#define IC_HEAP_X86_64 1
#else
#define IC_HEAP_X86_64 0
#endif

typedef struct ic_heap_winner {
    uint64_t rank;
    size_t index;
} ic_heap_winner;

static IC_ALWAYS_INLINE ic_heap_winner ic_heap_duel(ic_heap_winner left,
                                                    ic_heap_winner right)
{
#if IC_HEAP_X86_64
    __asm__("cmp {%2, %0|%0, %2}\n\t"
            "cmovb {%2, %0|%0, %2}\n\t"
            "cmovb {%3, %1|%1, %3}"
            : "+&r"(left.rank), "+r"(left.index)
            : "r"(right.rank), "r"(right.index)
            : "cc");
#else
    size_t right_wins = 0 - (size_t)(left.rank < right.rank);

    left.index ^= (left.index ^ right.index) & right_wins;
    left.rank = left.rank < right.rank ? right.rank : left.rank;
#endif
    return left;
}

static IC_ALWAYS_INLINE ic_heap_winner ic_heap_best_of_2(const uint64_t *ranks,
                                                         size_t first)
{
    ic_heap_winner left = {ranks[first], first};

#if IC_HEAP_X86_64
    __asm__("cmp {%2, %0|%0, %2}\n\t"
            "cmovb {%2, %0|%0, %2}\n\t"
            "adc {$0, %1|%1, 0}"
            : "+&r"(left.rank), "+r"(left.index)
            : "m"(ranks[first + 1])
            : "cc");
    return left;
#else
    return ic_heap_duel(left, (ic_heap_winner){ranks[first + 1], first + 1});
#endif
}

static IC_ALWAYS_INLINE ic_heap_winner ic_heap_best_of_4(const uint64_t *ranks,
                                                         size_t first)
{
    ic_heap_winner left = ic_heap_best_of_2(ranks, first);

    return ic_heap_duel(left, ic_heap_best_of_2(ranks, first + 2));
}

static IC_ALWAYS_INLINE ic_heap_winner ic_heap_best_of_8(const uint64_t *ranks,
                                                         size_t first)
{
    ic_heap_winner left = ic_heap_best_of_4(ranks, first);

    return ic_heap_duel(left, ic_heap_best_of_4(ranks, first + 4));
}

/* The highest from `first` up to `end`, which is greater. */
static IC_ALWAYS_INLINE ic_heap_winner ic_heap_best_of(const uint64_t *ranks,
                                                       size_t first, size_t end)
{
    ic_heap_winner best = {ranks[first], first};

    for (; first + 8 <= end; first += 8)
        best = ic_heap_duel(best, ic_heap_best_of_8(ranks, first));
    for (; first < end; first++)
        best = ic_heap_duel(best, (ic_heap_winner){ranks[first], first});
    return best;
}

#endif
