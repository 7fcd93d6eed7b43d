#include "gate/gate_model.h"

#include <stdlib.h>

#include "gate/gate_internal.h"
#include "support/require.h"

enum {
    MAX_CAPACITY = 6,
    KEYS = 7,
    KEPT_TICKETS = 8
};

typedef struct record {
    uint64_t key;
    ic_gate_ticket ticket; /* 0 while the key is absent */
    uint64_t deadline;
    bool valid;
} record;

typedef struct model {
    choices *source;
    ic_gate *gate;
    size_t capacity;
    uint64_t now;
    record records[KEYS];
    ic_gate_ticket tickets[KEPT_TICKETS]; /* recent ones, current or not */
    size_t claims;
    ic_gate_ticket newest;
} model;

static size_t count_present(const model *m)
{
    size_t count = 0;

    for (size_t i = 0; i < KEYS; i++)
        count += m->records[i].ticket != 0;
    return count;
}

static bool has_expired(const record *r, uint64_t now)
{
    return r->ticket != 0 && !r->valid && now >= r->deadline;
}

/* The build that a full table drops to make room, or NULL. */
static record *oldest_expired(model *m, uint64_t now)
{
    record *oldest = NULL;

    for (record *r = m->records; r < m->records + KEYS; r++)
        if (has_expired(r, now) &&
            (oldest == NULL || r->ticket < oldest->ticket))
            oldest = r;
    return oldest;
}

static ic_gate_answer expected_answer(model *m, const record *r,
                                      const ic_gate_request *request)
{
    ic_gate_answer answer = {.outcome = IC_GATE_BUILD_ALONE};

    if (r->ticket != 0 && r->valid) {
        answer = (ic_gate_answer){IC_GATE_READY, r->ticket, 0};
    } else if (r->ticket != 0 && !has_expired(r, request->now)) {
        if (!request->cheap)
            answer = (ic_gate_answer){IC_GATE_WAIT, 0, r->deadline};
    } else if (count_present(m) < m->capacity ||
               oldest_expired(m, request->now) != NULL) {
        answer.outcome = IC_GATE_LEAD;
        answer.deadline = request->now + request->lease;
        if (answer.deadline < request->now)
            answer.deadline = UINT64_MAX;
    }
    return answer;
}

static void claim(model *m, record *r)
{
    ic_gate_request request = {.key = r->key, .now = m->now};
    bool extreme = choose_below(m->source, 16) == 1;
    ic_gate_answer answer;
    ic_gate_answer expected;

    request.cheap = choose_below(m->source, 4) == 1;
    request.lease = choose_below(m->source, 12);
    if (extreme) {
        request.now = choose_u64(m->source);
        request.lease = choose_u64(m->source);
    }
    REQUIRE(ic_gate_claim(m->gate, &request, &answer) ==
            (request.lease != 0 ? IC_OK : IC_INVALID));
    if (request.lease == 0)
        return;

    expected = expected_answer(m, r, &request);
    REQUIRE(answer.outcome == expected.outcome);
    REQUIRE(answer.deadline == expected.deadline);
    if (answer.outcome != IC_GATE_LEAD) {
        REQUIRE(answer.ticket == expected.ticket);
        return;
    }
    REQUIRE(answer.ticket > m->newest);
    m->newest = m->tickets[m->claims++ % KEPT_TICKETS] = answer.ticket;
    if (r->ticket == 0 && count_present(m) == m->capacity)
        oldest_expired(m, request.now)->ticket = 0;
    *r = (record){r->key, answer.ticket, answer.deadline, false};
}

static void finish(model *m, bool publishes)
{
    uint64_t which = choose_below(m->source, KEPT_TICKETS + 1);
    ic_gate_ticket ticket =
        which < KEPT_TICKETS ? m->tickets[which] : choose_u64(m->source);
    ic_status expected = IC_STALE;

    for (size_t i = 0; i < KEYS; i++) {
        record *r = &m->records[i];

        if (ticket != 0 && r->ticket == ticket && !r->valid) {
            expected = IC_OK;
            r->valid = publishes;
            r->ticket = publishes ? ticket : 0;
        }
    }
    REQUIRE((publishes ? ic_gate_publish : ic_gate_abandon)(m->gate, ticket) ==
            expected);
}

/* Leave what a claimant does that dies halfway through filling in a draft. */
static void die_while_claiming(model *m)
{
    ic_gate_slot *slot = &m->gate->slots[choose_below(m->source, m->capacity)];
    uint64_t number = ic_gate_number(ic_load64(&m->gate->latest)) + 1;

    if (ic_gate_phase_of(ic_load64(&slot->state)) > IC_GATE_DRAFT)
        return;
    ic_store64(&slot->state, ic_gate_pack(number, IC_GATE_DRAFT));
    ic_store64(&slot->key, choose_u64(m->source));
}

static void step(model *m)
{
    record *r = &m->records[choose_below(m->source, KEYS)];
    uint64_t action = choose_below(m->source, 32);

    if (action < 14) {
        claim(m, r);
    } else if (action < 22) {
        finish(m, action < 19);
    } else if (action < 26) {
        ic_gate_invalidate(m->gate, r->key);
        r->ticket = 0;
    } else if (action < 29) {
        m->now += choose_below(m->source, 5);
    } else if (action < 31) {
        die_while_claiming(m);
    } else {
        ic_gate_invalidate_all(m->gate);
        for (size_t i = 0; i < KEYS; i++)
            m->records[i].ticket = 0;
    }
}

static void compare(const model *m)
{
    for (size_t i = 0; i < KEYS; i++) {
        const record *r = &m->records[i];
        ic_gate_ticket ticket = 0;
        ic_status status = ic_gate_find(m->gate, r->key, &ticket);

        REQUIRE(ticket == (r->valid ? r->ticket : 0));
        REQUIRE(status == (ticket != 0 ? IC_OK : IC_NOT_FOUND));
    }
    REQUIRE(ic_gate_count(m->gate) == count_present(m));
    REQUIRE_SOUND(ic_gate_check(m->gate));
}

void gate_model_run(choices *source)
{
    model m = {.source = source};
    ic_gate_options options = {.seed = choose_u64(source)};
    size_t size;
    void *storage;

    m.capacity = options.capacity =
        1 + (size_t)choose_below(source, MAX_CAPACITY);
    /* 0, all-ones, and keys that differ only in their highest bits. */
    m.records[1].key = UINT64_MAX;
    for (size_t i = 2; i < KEYS; i++)
        m.records[i].key = (uint64_t)i << 61;
    size = ic_gate_size(&options);
    storage = malloc(size);
    REQUIRE(ic_gate_init(storage, size, &options, &m.gate) == IC_OK);

    while (choices_left(source)) {
        step(&m);
        compare(&m);
    }
    free(storage);
}
