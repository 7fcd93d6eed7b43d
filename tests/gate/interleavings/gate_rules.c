#include "gate_rules.h"

#include "support/testing.h"

#include "gate/gate_internal.h"
#include "support/require.h"

enum {
    LONG_AFTER = 1000
};

/* A gate whose calls happen one at a time. */
typedef struct ideal {
    struct {
        ic_gate_ticket ticket; /* 0 if absent */
        uint64_t deadline;
        bool valid;
    } keys[KEYS];
    ic_gate_ticket newest;
    unsigned swept[MAX_EVENTS]; /* keys absent at some moment of each call */
} ideal;

static const gate_scenario *current;
static ideal at_start;
static uint64_t origin; /* the number before the first claim's */

static ic_gate_answer claim(ic_gate *gate, uint64_t key, uint64_t now)
{
    ic_gate_request request = {.key = key, .now = now, .lease = LEASE};
    ic_gate_answer answer;

    REQUIRE(ic_gate_claim(gate, &request, &answer) == IC_OK);
    return answer;
}

static ic_gate_ticket ticket_for(call made, outcome previous)
{
    return made.kind == PUBLISH || made.kind == ABANDON ? previous.first
                                                        : at_start.newest;
}

static outcome perform(memory *shared, call made, outcome previous)
{
    ic_gate *gate = (ic_gate *)shared;
    outcome result = {.status = IC_OK};
    ic_gate_answer answer;

    switch (made.kind) {
    case CLAIM:
        answer = claim(gate, made.first, made.second);
        return (outcome){answer.outcome, answer.ticket, answer.deadline};
    case PUBLISH:
    case PUBLISH_FIRST:
        result.status = ic_gate_publish(gate, ticket_for(made, previous));
        break;
    case ABANDON:
    case ABANDON_FIRST:
        result.status = ic_gate_abandon(gate, ticket_for(made, previous));
        break;
    case INVALIDATE:
        ic_gate_invalidate(gate, made.first);
        break;
    case INVALIDATE_ALL:
        ic_gate_invalidate_all(gate);
        break;
    default:
        result.status = ic_gate_find(gate, made.first, &result.first);
    }
    return result;
}

static bool survives(memory *copy)
{
    ic_gate *gate = (ic_gate *)copy;
    memory second_copy = *copy;

    if (ic_gate_check(gate) != NULL ||
        claim((ic_gate *)&second_copy, KEYS, 0).outcome == IC_GATE_WAIT)
        return false;

    /* Once the leases have run out, no slot is lost and no key is blocked. */
    for (uint64_t key = 0; key < KEYS; key++) {
        ic_gate_answer answer = claim(gate, key, LONG_AFTER);

        if (answer.outcome == IC_GATE_WAIT)
            return false;
        ic_gate_invalidate(gate, key);
    }
    for (uint64_t key = 0; key < current->capacity; key++)
        if (claim(gate, key, LONG_AFTER).outcome != IC_GATE_LEAD)
            return false;
    return ic_gate_check(gate) == NULL;
}

static size_t count_present(const ideal *gate)
{
    size_t count = 0;

    for (size_t key = 0; key < KEYS; key++)
        count += gate->keys[key].ticket != 0;
    return count;
}

static bool apply_claim(ideal *gate, call made, outcome result)
{
    size_t key = (size_t)made.first;
    bool full = count_present(gate) == current->capacity;

    if (gate->keys[key].ticket != 0 && gate->keys[key].valid)
        return result.status == IC_GATE_READY &&
               result.first == gate->keys[key].ticket;
    if (gate->keys[key].ticket != 0)
        return result.status == IC_GATE_WAIT && made.second < result.second &&
               result.second == gate->keys[key].deadline;
    if (full)
        return result.status == IC_GATE_BUILD_ALONE;
    if (result.status != IC_GATE_LEAD || result.first <= gate->newest)
        return false;
    gate->newest = gate->keys[key].ticket = result.first;
    gate->keys[key].deadline = made.second + LEASE;
    gate->keys[key].valid = false;
    return true;
}

static bool apply_finish(ideal *gate, const event *e, bool publishes)
{
    ic_gate_ticket ticket = ticket_for(e->made, e->previous);

    for (size_t key = 0; key < KEYS && ticket != 0; key++) {
        if (gate->keys[key].ticket == ticket && !gate->keys[key].valid) {
            gate->keys[key].valid = publishes;
            gate->keys[key].ticket = publishes ? ticket : 0;
            return e->result.status == IC_OK;
        }
    }
    return e->result.status == IC_STALE;
}

/* Make a call on the ideal gate; false if it would have answered otherwise. */
static bool apply(ideal *gate, const event *e, unsigned swept)
{
    size_t key = (size_t)e->made.first;

    switch (e->made.kind) {
    case CLAIM:
        return apply_claim(gate, e->made, e->result);
    case INVALIDATE:
        gate->keys[key].ticket = 0;
        return true;
    case INVALIDATE_ALL:
        return swept == (1U << KEYS) - 1;
    case FIND:
        return e->result.first ==
               (gate->keys[key].valid ? gate->keys[key].ticket : 0);
    default:
        return apply_finish(
            gate, e, e->made.kind == PUBLISH || e->made.kind == PUBLISH_FIRST);
    }
}

/* What a call may remove at any moment while it runs. */
static bool may_drop(const ideal *gate, call made, size_t key)
{
    return gate->keys[key].ticket != 0 &&
           (made.kind == INVALIDATE_ALL ||
            (made.kind == CLAIM && !gate->keys[key].valid &&
             made.second >= gate->keys[key].deadline));
}

/* Whether the real gate was left holding the same results and builds. */
static bool ends_as(const ideal *gate, const memory *shared)
{
    for (size_t key = 0; key < KEYS; key++) {
        memory copy = *shared;
        ideal after = *gate;
        call probe = {CLAIM, key, 0};

        if (!apply_claim(&after, probe, perform(&copy, probe, (outcome){0})))
            return false;
    }
    return true;
}

static bool is_running(const event *events, size_t index, unsigned done)
{
    return (done >> index & 1) == 0 && (events[index].after & ~done) == 0;
}

static bool can_order(ideal gate, const event *events, size_t count,
                      unsigned done, const memory *shared)
{
    if (done == (1U << count) - 1)
        return ends_as(&gate, shared);
    for (size_t i = 0; i < count; i++)
        for (size_t key = 0; key < KEYS; key++)
            if (is_running(events, i, done) && gate.keys[key].ticket == 0)
                gate.swept[i] |= 1U << key;

    for (size_t i = 0; i < count; i++) {
        ideal next = gate;

        if (!is_running(events, i, done))
            continue;
        if (apply(&next, &events[i], gate.swept[i]) &&
            can_order(next, events, count, done | 1U << i, shared))
            return true;
        for (size_t key = 0; key < KEYS; key++) {
            next = gate;
            next.keys[key].ticket = 0;
            if (may_drop(&gate, events[i].made, key) &&
                can_order(next, events, count, done, shared))
                return true;
        }
    }
    return false;
}

static bool accepts(const event *events, size_t count, memory *copy)
{
    return can_order(at_start, events, count, 0, copy);
}

static bool in_bounds(const memory *shared)
{
    return current->last_number == 0 ||
           ic_gate_number(((const ic_gate *)shared)->latest.value) <=
               origin + current->last_number;
}

exploration explore_gate(const gate_scenario *scenario)
{
    subject rules = {.perform = perform,
                     .survives = survives,
                     .accepts = accepts,
                     .in_bounds = in_bounds};
    ic_gate_options options = {.capacity = scenario->capacity, .seed = 1};
    memory start = {{0}};
    exploration totals;
    ic_gate *gate;

    /*
     * A retry remembers only how patient to be. The code is built with a
     * patience of 1, so merging retries makes a claimant void drafts whenever
     * it may.
     */
    if (!scenario->retries_apart)
        rules.retry_word = offsetof(ic_gate, latest) / sizeof(uint64_t);
    current = scenario;
    at_start = (ideal){.newest = 0};
    REQUIRE(ic_gate_init(&start, sizeof start, &options, &gate) == IC_OK);
    origin = ic_gate_number(gate->latest.value);
    if (scenario->start != EMPTY) {
        at_start.newest = at_start.keys[0].ticket = claim(gate, 0, 0).ticket;
        at_start.keys[0].deadline = LEASE;
    }
    if (scenario->start == VALID)
        at_start.keys[0].valid =
            ic_gate_publish(gate, at_start.newest) == IC_OK;
    totals = explore(&rules, &start, scenario->calls);
    assert_int_equal(totals.faults, 0);
    assert_true(totals.endings > 1);
    return totals;
}
