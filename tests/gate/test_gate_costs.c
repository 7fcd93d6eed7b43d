/* Each cost that gate.h states, in its least favourable use. */
#include "support/testing.h"

#include <stdlib.h>

#include "invalcore/gate.h"
#include "support/steps/steps.h"
#include "support/unhash.h"

enum {
    SLOTS_SAMPLED = 100000
};

/* Keys that would all start at one slot, if the hash had no seed. */
static uint64_t key_of(size_t i)
{
    return unhash(0, i);
}

static ic_gate_answer claim(ic_gate *gate, size_t i, ic_gate_outcome expected)
{
    ic_gate_request request = {.key = key_of(i), .lease = 1};
    ic_gate_answer answer;

    assert_ok(ic_gate_claim(gate, &request, &answer));
    assert_int_equal(answer.outcome, expected);
    return answer;
}

/* With valid results for the first `keys`. Release it with free. */
static ic_gate *gate_of(size_t keys, size_t capacity, uint64_t seed)
{
    ic_gate_options options = {.capacity = capacity, .seed = seed};
    size_t size = ic_gate_size(&options);
    ic_gate *gate;

    assert_ok(ic_gate_init(malloc(size), size, &options, &gate));
    for (size_t i = 0; i < keys; i++)
        assert_ok(ic_gate_publish(gate, claim(gate, i, IC_GATE_LEAD).ticket));
    return gate;
}

/* Every call but the claim that leads, on a key that the gate lacks. */
static uint64_t steps_to_use(ic_gate *gate, size_t i)
{
    ic_gate_ticket ticket = claim(gate, i, IC_GATE_LEAD).ticket;

    steps_restart();
    assert_ok(ic_gate_attach(gate, SIZE_MAX, &gate));
    claim(gate, i, IC_GATE_WAIT);
    if (i % 2 == 0) {
        assert_ok(ic_gate_abandon(gate, ticket));
    } else {
        assert_ok(ic_gate_publish(gate, ticket));
        claim(gate, i, IC_GATE_READY);
        assert_ok(ic_gate_find(gate, key_of(i), &ticket));
        ic_gate_invalidate(gate, key_of(i));
    }
    assert_int_equal(ic_gate_abandon(gate, ticket), IC_STALE);
    return steps_taken();
}

/*
 * The cost is an expected one, and one table's clusters are a matter of luck.
 * So each size gets as many keys as the other, at the same load, in many
 * tables.
 */
static uint64_t using_keys_of_half_full_tables(size_t capacity)
{
    uint64_t steps = 0;

    for (uint64_t seed = 1; seed <= SLOTS_SAMPLED / capacity; seed++) {
        ic_gate *gate = gate_of(capacity / 2, capacity, seed);

        for (size_t i = 0; i < capacity / 5; i++)
            steps += steps_to_use(gate, capacity + i);
        free(gate);
    }
    return steps;
}

static uint64_t passes_over_a_full_table(size_t capacity)
{
    ic_gate *gate = gate_of(capacity - 1, capacity, 1);
    ic_gate_ticket ticket;

    steps_restart();
    claim(gate, capacity, IC_GATE_LEAD);
    claim(gate, capacity + 1, IC_GATE_BUILD_ALONE);
    assert_int_equal(ic_gate_find(gate, 1, &ticket), IC_NOT_FOUND);
    ic_gate_invalidate(gate, 1);
    assert_int_equal(ic_gate_count(gate), capacity);
    ic_gate_invalidate_all(gate);
    free(gate);
    return steps_taken();
}

static uint64_t making_and_auditing_a_few_keys(size_t capacity)
{
    ic_gate *gate = gate_of(10, capacity, 1);

    assert_sound(ic_gate_check(gate));
    free(gate);
    return steps_taken();
}

static void costs_hold(void **state)
{
    (void)state;
    assert_constant_steps(using_keys_of_half_full_tables, 200);
    assert_linear_steps(passes_over_a_full_table, 100);
    assert_linear_steps(making_and_auditing_a_few_keys, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_hold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
