/* play.h - run a trace through the library. */
#ifndef REPLAY_PLAY_H
#define REPLAY_PLAY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct play_options {
    uint64_t limit; /* of a reorder trace's total; above 0 */
    bool log;       /* print each eviction */
    FILE *output;
} play_options;

typedef struct play_failure {
    uint64_t line;
    char cause[320];
} play_failure;

/*
 * Print the result of `trace`, or else fill in `failure` and return false.
 * Stops early, and succeeds, once the output has failed: ask ferror.
 */
bool play_trace(FILE *trace, const play_options *options,
                play_failure *failure);

#endif
