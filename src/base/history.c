/* history.c - keeping and searching the words that a history has recorded. */
#include "history.h"

#include <string.h>

#include "hash.h"
#include "table.h"

#define IC_HISTORY_DEFAULT_LENGTH 1024

/* So many repeats among so many samples show that some words are hot. */
#define IC_HISTORY_REPEATS 8
#define IC_HISTORY_SAMPLES 64

/* So many of a fill's words are hashed at once, on the stack. */
#define IC_HISTORY_CHUNK 256

typedef struct ic_dated_word {
    uint64_t word;
    uint64_t time;
} ic_dated_word;

/* A set of the words of an array. Member i + 1 is the word at i. */
typedef struct ic_word_set {
    ic_table table;
    const uint64_t *words;
    uint32_t *links;
} ic_word_set;

static inline uint32_t *ic_word_set_link(const void *set, uint32_t member)
{
    return &((const ic_word_set *)set)->links[member - 1];
}

static inline uint64_t ic_word_set_word(const void *set, uint32_t member)
{
    return ((const ic_word_set *)set)->words[member - 1];
}

static inline ic_members ic_word_set_members(const ic_word_set *set)
{
    return (ic_members){set, ic_word_set_link, ic_word_set_word, false};
}

/* One more than the last index of `word`, or IC_NONE. */
static inline uint32_t ic_word_set_find(const ic_word_set *set, uint64_t word)
{
    return ic_table_find(&set->table, ic_word_set_members(set), word);
}

/* Enter `count` words, and return how many of them are distinct. */
static size_t ic_word_set_fill(ic_word_set *set, size_t count)
{
    size_t distinct = 0;

    memset(set->table.buckets, 0, set->table.bucket_count * sizeof(uint32_t));
    for (; count > 0; count--) {
        uint64_t word = set->words[count - 1];

        if (ic_word_set_find(set, word) == IC_NONE) {
            ic_table_insert(&set->table, ic_word_set_members(set),
                            (uint32_t)count, &set->links[count - 1], word);
            distinct++;
        }
    }
    return distinct;
}

static size_t ic_history_rounded(size_t length)
{
    if (length == 0)
        return IC_HISTORY_DEFAULT_LENGTH;
    return (size_t)ic_round_up_pow2(length < 2 ? 2 : length);
}

/* The storage holds the ring, the older words, and room for a set of a half. */
size_t ic_internal_history_size(size_t length)
{
    return ic_history_rounded(length) *
           (2 * sizeof(uint64_t) + sizeof(ic_dated_word) +
            2 * sizeof(uint32_t));
}

static size_t ic_history_length(const ic_history *history)
{
    return history->mask / 2 + 1;
}

/* Oldest first. */
static ic_dated_word *ic_history_older(const ic_history *history)
{
    return (ic_dated_word *)(void *)(history->recent + history->mask + 1);
}

ic_history ic_internal_history_start(void *storage, size_t length,
                                     uint64_t seed)
{
    uint64_t start;

    length = ic_history_rounded(length);
    /* At a half's start, never 0, and far from any other history's tickets. */
    start = (ic_choose_origin(storage) / 2 & ~(uint64_t)(length - 1)) + length;
    return (ic_history){.clock = start,
                        .recent = storage,
                        .mask = 2 * length - 1,
                        .horizon = start,
                        .seed = seed};
}

/* Whether a sample of a half, spread evenly but to no period, has repeats. */
static bool ic_history_is_repetitive(const ic_history *history, uint64_t start)
{
    const uint64_t *half = &history->recent[start & history->mask];
    size_t length = ic_history_length(history);
    size_t count = ic_lesser(length, IC_HISTORY_SAMPLES);
    size_t gap = length / count;
    uint64_t words[IC_HISTORY_SAMPLES];
    uint32_t buckets[8 * IC_HISTORY_SAMPLES], links[IC_HISTORY_SAMPLES];
    ic_word_set sample = {
        ic_table_over(buckets, 8 * (uint32_t)count, history->seed), words,
        links};

    for (size_t i = 0; i < count; i++) {
        size_t jitter = (size_t)(i * i * IC_INTERNAL_HASH_MULTIPLIER >> 40);

        words[i] = half[i * gap + (jitter & (gap - 1))];
    }
    return count - ic_word_set_fill(&sample, count) >= IC_HISTORY_REPEATS;
}

/* Move the half that starts at time `start` to the older words. */
static void ic_history_keep(ic_history *history, uint64_t start)
{
    size_t length = ic_history_length(history);
    ic_dated_word *older = ic_history_older(history);
    uint32_t *buckets = (uint32_t *)(older + length);
    ic_word_set half = {ic_table_over(buckets, (uint32_t)length, history->seed),
                        &history->recent[start & history->mask],
                        buckets + length};
    size_t room = length - ic_word_set_fill(&half, length);
    size_t kept = 0;

    for (size_t i = 0; i < history->older_count; i++)
        if (older[i].time >= history->horizon &&
            ic_word_set_find(&half, older[i].word) == IC_NONE)
            older[kept++] = older[i];
    if (kept > room) {
        history->horizon = older[kept - room - 1].time + 1;
        memmove(older, older + (kept - room), room * sizeof *older);
        kept = room;
    }
    for (size_t i = 0; i < length; i++)
        if (ic_word_set_find(&half, half.words[i]) == i + 1)
            older[kept++] = (ic_dated_word){half.words[i], start + i};
    history->older_count = kept;
}

/* One half has just been filled, and the other is about to be overwritten. */
void ic_internal_history_turn(ic_history *history)
{
    size_t length = ic_history_length(history);
    uint64_t newer = history->clock - length;

    if (newer <= history->horizon)
        return;
    if (ic_history_is_repetitive(history, newer))
        ic_history_keep(history, newer - length);
    else
        history->horizon = newer;
}

/* A hash join of up to a chunk of words with those recorded since `ticket`. */
static bool ic_history_has_chunk(const ic_history *history, uint64_t ticket,
                                 const uint64_t *words, size_t count)
{
    size_t length = ic_history_length(history);
    uint64_t ring_start = (history->clock & ~(uint64_t)(length - 1)) - length;
    const ic_dated_word *older = ic_history_older(history);
    uint32_t buckets[2 * IC_HISTORY_CHUNK], links[IC_HISTORY_CHUNK];
    uint32_t bucket_count =
        (uint32_t)ic_round_up_pow2(count + IC_HISTORY_CHUNK / 4);
    ic_word_set set = {ic_table_over(buckets, bucket_count, history->seed),
                       words, links};

    ic_word_set_fill(&set, count);
    for (size_t i = history->older_count; i > 0 && older[i - 1].time >= ticket;
         i--)
        if (ic_word_set_find(&set, older[i - 1].word) != IC_NONE)
            return true;
    for (uint64_t time = ticket > ring_start ? ticket : ring_start;
         time < history->clock; time++)
        if (ic_word_set_find(&set, history->recent[time & history->mask]) !=
            IC_NONE)
            return true;
    return false;
}

bool ic_internal_history_has(const ic_history *history, uint64_t ticket,
                             const uint64_t *words, size_t count)
{
    if (ticket == history->clock)
        return false;
    if (ticket < history->horizon || ticket > history->clock)
        return true;
    for (; count > IC_HISTORY_CHUNK; count -= IC_HISTORY_CHUNK)
        if (ic_history_has_chunk(history, ticket,
                                 words + count - IC_HISTORY_CHUNK,
                                 IC_HISTORY_CHUNK))
            return true;
    return ic_history_has_chunk(history, ticket, words, count);
}
