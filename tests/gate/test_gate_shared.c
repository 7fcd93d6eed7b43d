/* A gate shared by real processes, and by threads. Time is a shared counter. */
#include "support/testing.h"

#include "invalcore/gate.h"
#include "support/processes.h"
#include "support/require.h"
#include "support/threads.h"

enum {
    KEY = 42,
    LEASE = 2,
    CAPACITY = 2,
    WAITERS = 3,
    THREADS = 4,
    ROUNDS = 200,
    CHURNS = 5000
};

typedef struct region {
    uint32_t clock;
    uint32_t step;     /* how far the test has let the children go */
    uint32_t arrivals; /* how far they have come, all told */
    uint32_t rebuilds;
    ic_gate_ticket result; /* plain memory, ordered by the gate alone */
    uint64_t gate[32];
} region;

static shared_memory make(void)
{
    shared_memory memory = shared_memory_create(sizeof(region));
    region *shared = memory.base;
    ic_gate_options options = {.capacity = CAPACITY};
    ic_gate *gate;

    assert_ok(ic_gate_init(shared->gate, sizeof shared->gate, &options, &gate));
    return memory;
}

static ic_gate *attach(region *shared)
{
    ic_gate *gate;

    REQUIRE(ic_gate_attach(shared->gate, sizeof shared->gate, &gate) == IC_OK);
    return gate;
}

static ic_gate_answer claim(region *shared, uint64_t key)
{
    ic_gate_request request = {
        .key = key, .now = counter_read(&shared->clock), .lease = LEASE};
    ic_gate_answer answer;

    REQUIRE(ic_gate_claim(attach(shared), &request, &answer) == IC_OK);
    return answer;
}

static void arrive_and_await(region *shared, uint32_t step)
{
    counter_add(&shared->arrivals, 1);
    counter_await(&shared->step, step);
}

static void rebuild(region *shared, ic_gate_ticket ticket)
{
    counter_add(&shared->rebuilds, 1);
    shared->result = ticket;
    REQUIRE(ic_gate_publish(attach(shared), ticket) == IC_OK);
}

/* The steps of a takeover. */
enum {
    WAITERS_WAITING = 1,
    LEADER_GONE,
    SUCCESSOR_CHOSEN,
    SUCCESSOR_MAY_PUBLISH,
    PUBLISHED
};

typedef enum fate {
    THROWS,
    EXITS,
    IS_KILLED,
    STALLS
} fate;

static void lead_and_fail(void *context, void *base)
{
    static jmp_buf landing;
    const fate *end = context;
    region *shared = base;
    ic_gate_answer answer = claim(shared, KEY);

    REQUIRE(answer.outcome == IC_GATE_LEAD);
    if (setjmp(landing) != 0) {
        REQUIRE(ic_gate_abandon(attach(shared), answer.ticket) == IC_OK);
        return;
    }
    arrive_and_await(shared, WAITERS_WAITING);
    if (*end == THROWS)
        longjmp(landing, 1);
    if (*end == EXITS)
        return;
    counter_await(&shared->step, SUCCESSOR_CHOSEN);
    REQUIRE(ic_gate_publish(attach(shared), answer.ticket) == IC_STALE);
    REQUIRE(ic_gate_abandon(attach(shared), answer.ticket) == IC_STALE);
}

static void wait_or_take_over(void *context, void *base)
{
    region *shared = base;
    ic_gate_answer answer;

    (void)context;
    REQUIRE(claim(shared, KEY).outcome == IC_GATE_WAIT);
    arrive_and_await(shared, LEADER_GONE);
    answer = claim(shared, KEY);
    arrive_and_await(shared, SUCCESSOR_MAY_PUBLISH);
    if (answer.outcome == IC_GATE_LEAD) {
        rebuild(shared, answer.ticket);
        counter_add(&shared->step, 1);
    } else {
        REQUIRE(answer.outcome == IC_GATE_WAIT);
    }
    counter_await(&shared->step, PUBLISHED);
    answer = claim(shared, KEY);
    REQUIRE(answer.outcome == IC_GATE_READY && shared->result == answer.ticket);
}

static void stage_takeover(fate end)
{
    shared_memory memory = make();
    region *shared = memory.base;
    pid_t leader = child_start(&memory, lead_and_fail, &end);
    pid_t waiters[WAITERS];

    counter_await(&shared->arrivals, 1);
    for (size_t i = 0; i < WAITERS; i++)
        waiters[i] = child_start(&memory, wait_or_take_over, NULL);
    counter_await(&shared->arrivals, 1 + WAITERS);

    counter_add(&shared->step, 1);
    if (end == IS_KILLED)
        child_kill(leader);
    else if (end != STALLS)
        child_join(leader);
    if (end != THROWS)
        counter_add(&shared->clock, LEASE);
    counter_add(&shared->step, 1);
    counter_await(&shared->arrivals, 1 + 2 * WAITERS);

    counter_add(&shared->step, 1);
    if (end == STALLS)
        child_join(leader);
    counter_add(&shared->step, 1);
    for (size_t i = 0; i < WAITERS; i++)
        child_join(waiters[i]);
    assert_int_equal(shared->rebuilds, 1);
    assert_sound(ic_gate_check(attach(shared)));
    shared_memory_destroy(&memory);
}

/* field report 15: a leader that throws, exits or stalls blocked its key. */
static void exactly_one_waiter_replaces_a_failed_leader(void **state)
{
    (void)state;
    for (fate end = THROWS; end <= STALLS; end++)
        stage_takeover(end);
}

/* With more keys than slots, so that slots keep changing hands. */
static void churn(void *base, unsigned index)
{
    region *shared = base;
    ic_gate *gate = attach(shared);
    ic_gate_ticket newest = 0;

    for (uint64_t turn = index; turn < CHURNS; turn++) {
        uint64_t key = turn % (CAPACITY + 1);
        ic_gate_answer answer = claim(shared, key);

        if (answer.outcome == IC_GATE_LEAD) {
            REQUIRE(answer.ticket > newest);
            newest = answer.ticket;
            (turn % 2 ? ic_gate_publish : ic_gate_abandon)(gate, newest);
        } else {
            ic_gate_invalidate(gate, key);
            REQUIRE(ic_gate_publish(gate, answer.ticket) == IC_STALE);
        }
        counter_add(&shared->clock, LEASE / 2);
    }
}

static void assert_every_slot_works(void *base)
{
    region *shared = base;
    ic_gate *gate = attach(shared);

    assert_sound(ic_gate_check(gate));
    counter_add(&shared->clock, LEASE);
    for (uint64_t key = 0; key <= CAPACITY; key++)
        ic_gate_invalidate(gate, key);
    for (uint64_t key = KEY; key < KEY + CAPACITY; key++)
        assert_ok(ic_gate_publish(gate, claim(shared, key).ticket));
    assert_int_equal(claim(shared, 0).outcome, IC_GATE_BUILD_ALONE);
    ic_gate_invalidate_all(gate);
}

static void no_slot_is_lost_to_races_stalls_or_deaths(void **state)
{
    shared_memory memory = make();

    (void)state;
    run_in_threads(THREADS, churn, memory.base);
    assert_every_slot_works(memory.base);
    kill_in_turn(&memory, churn, churn, assert_every_slot_works);
    shared_memory_destroy(&memory);
}

static void need_each_round(void *context, unsigned index)
{
    region *shared = context;

    (void)index;
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        ic_gate_answer answer;

        do {
            answer = claim(shared, KEY);
            if (answer.outcome == IC_GATE_LEAD)
                rebuild(shared, answer.ticket);
            REQUIRE(answer.outcome != IC_GATE_BUILD_ALONE);
        } while (answer.outcome != IC_GATE_READY);
        REQUIRE(shared->result == answer.ticket);

        if (counter_add(&shared->arrivals, 1) == round * THREADS) {
            ic_gate_invalidate(attach(shared), KEY);
            counter_add(&shared->step, 1);
        }
        counter_await(&shared->step, round);
    }
}

static void threads_rebuild_once_per_invalidation(void **state)
{
    shared_memory memory = make();
    region *shared = memory.base;

    (void)state;
    run_in_threads(THREADS, need_each_round, shared);
    assert_int_equal(shared->rebuilds, ROUNDS);
    shared_memory_destroy(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exactly_one_waiter_replaces_a_failed_leader),
        cmocka_unit_test(no_slot_is_lost_to_races_stalls_or_deaths),
        cmocka_unit_test(threads_rebuild_once_per_invalidation),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
