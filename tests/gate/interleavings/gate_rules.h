/* gate_rules.h - calls on a gate, and what the explorer requires of them. */
#ifndef TESTS_GATE_RULES_H
#define TESTS_GATE_RULES_H

#include "explorer.h"

enum {
    KEYS = 3, /* they are 0, 1 and 2 */
    LEASE = 10
};

enum gate_call {
    CLAIM = 1,     /* key, time */
    PUBLISH,       /* the ticket from the call before */
    ABANDON,       /* the same */
    PUBLISH_FIRST, /* the ticket of the claim that a scenario starts with */
    ABANDON_FIRST, /* the same */
    INVALIDATE,    /* key */
    INVALIDATE_ALL,
    FIND /* key */
};

typedef enum gate_start {
    EMPTY,
    BUILDING, /* key 0 was claimed at time 0 */
    VALID     /* and published */
} gate_start;

typedef struct gate_scenario {
    size_t capacity;
    gate_start start;
    /*
     * Rivals for the last free slot can void each other's drafts for as long as
     * a scheduler conspires. If not 0, follow runs only for this many claim
     * numbers.
     */
    uint64_t last_number;
    call calls[PARTICIPANTS][MAX_CALLS];
    bool retries_apart; /* do without the explorer's one shortcut */
} gate_scenario;

/*
 * Every run must give the answers that some order of its calls, made one at a
 * time, would give; and a newcomer must find the whole gate usable, wherever
 * the participants die. Otherwise, or if all runs end alike, the test fails.
 */
exploration explore_gate(const gate_scenario *scenario);

#endif
