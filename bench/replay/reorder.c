/* reorder.c - evict the largest transaction, found with a heap. */
#include <inttypes.h>

#include "invalcore/heap.h"
#include "player.h"

typedef struct reorder_state {
    const play_options *options;
    ic_heap *sizes; /* by xid */
    uint64_t total; /* below the limit between events */
    uint64_t changes;
    uint64_t evictions;
} reorder_state;

static const char *start(void *opaque, const play_options *options)
{
    reorder_state *state = opaque;
    ic_heap_options by_xid = {.keyed = true};

    state->options = options;
    return cause_of(ic_heap_create(&by_xid, &state->sizes));
}

/* `carry` is the total's 65th bit, which one huge change can set. */
static void evict_to_limit(reorder_state *state, bool carry)
{
    ic_heap_entry largest;

    while ((carry || state->total >= state->options->limit) &&
           ic_heap_pop(state->sizes, &largest) == IC_OK) {
        if (largest.priority > state->total)
            carry = false;
        state->total -= largest.priority;
        state->evictions++;
        if (state->options->log)
            fprintf(state->options->output, "evict %" PRIu64 " %" PRIu64 "\n",
                    largest.key, largest.priority);
    }
}

static const char *change(reorder_state *state, uint32_t xid, uint64_t bytes)
{
    ic_status status = ic_heap_add_by_key(state->sizes, xid, bytes);

    if (status == IC_NOT_FOUND)
        status = ic_heap_insert_by_key(state->sizes, xid, bytes, NULL, NULL);
    if (status == IC_OVERFLOW)
        return "BYTES is out of range: the transaction's size would overflow "
               "64 bits";
    if (status == IC_OK) {
        state->changes++;
        state->total += bytes;
        evict_to_limit(state, state->total < bytes);
    }
    return cause_of(status);
}

static const char *apply(void *opaque, const trace_event *event)
{
    reorder_state *state = opaque;
    ic_heap_entry ended;

    if (event->verb == TRACE_CHANGE)
        return change(state, event->xid, event->bytes);
    if (ic_heap_remove_by_key(state->sizes, event->xid, &ended) == IC_OK)
        state->total -= ended.priority;
    return NULL;
}

static void print_result(const void *opaque, FILE *output)
{
    const reorder_state *state = opaque;

    fprintf(output, "changes=%" PRIu64 " evictions=%" PRIu64 "\n",
            state->changes, state->evictions);
}

static void stop(void *opaque)
{
    reorder_state *state = opaque;

    ic_heap_destroy(state->sizes);
}

const player reorder_player = {sizeof(reorder_state), start, apply,
                               print_result, stop};
