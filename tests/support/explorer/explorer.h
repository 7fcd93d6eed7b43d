/*
 * explorer.h - every interleaving of three participants' atomic operations.
 *
 * The library's own code runs, built on scheduled_atomics.h. A participant
 * that dies is one that takes no further step, so each state reached is also
 * what some deaths leave behind. A call that would spin there for ever, waiting
 * for the dead, aborts the search.
 */
#ifndef TESTS_EXPLORER_H
#define TESTS_EXPLORER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PARTICIPANTS = 3,
    MAX_CALLS = 3,
    MAX_EVENTS = PARTICIPANTS * MAX_CALLS,
    MEMORY_WORDS = 16
};

typedef struct memory {
    uint64_t words[MEMORY_WORDS];
} memory;

/* A test gives these their meaning. Kind 0 ends a participant's calls. */
typedef struct call {
    unsigned kind;
    uint64_t first;
    uint64_t second;
} call;

typedef struct outcome {
    uint64_t status;
    uint64_t first;
    uint64_t second;
} outcome;

typedef struct event {
    call made;
    outcome result;
    outcome previous; /* of the participant's call before, or zero */
    unsigned after;   /* bit i: event i had ended when this one began */
} event;

typedef struct subject {
    /* Make one call, which must depend on nothing else and take a step. */
    outcome (*perform)(memory *shared, call made, outcome previous);
    /* Whether a newcomer could carry on if everyone died here. */
    bool (*survives)(memory *copy);
    /* Whether a finished run is right. */
    bool (*accepts)(const event *events, size_t count, memory *copy);
    /* If not NULL, runs are cut short where this is false. */
    bool (*in_bounds)(const memory *shared);
    /*
     * If not 0, a call remembers nothing from before its last load of this
     * word, so its retries need not be told apart.
     */
    size_t retry_word;
    /* If not 0, only events of this kind get an `after`, which saves states. */
    unsigned ordered_kind;
    /* Follow memory_model.h, and not sequential consistency. */
    bool buffers_stores;
    /* If not 0, calls of this kind lose their fences, to show that they matter.
     */
    unsigned unfenced_kind;
    /*
     * If not 0, a call of this kind may also die after any step, with an
     * outcome of zero. Its participant's next call then stands for a successor.
     */
    unsigned mortal_kind;
} subject;

typedef struct exploration {
    uint32_t states;
    uint32_t endings; /* distinct finished runs */
    uint32_t cut_short;
    uint32_t faults; /* the search stops at the first, and prints its steps */
} exploration;

/* For `perform`: a lock of the host's, which waits for the store buffer. */
void pass_through_lock(void);

exploration explore(const subject *tested, const memory *start,
                    const call calls[PARTICIPANTS][MAX_CALLS]);

#endif
