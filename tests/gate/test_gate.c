/* The rebuild gate, in one process. The model covers its ordinary use. */
#include "support/testing.h"

#include "base/compiler.h"
#include "gate/gate_internal.h"
#include "gate/gate_model.h"
#include "support/require.h"

enum {
    KEY = 42,
    LEASE = 100
};

static uint64_t storage[256];

static ic_gate *make(size_t capacity)
{
    ic_gate_options options = {.capacity = capacity};
    ic_gate *gate = NULL;

    memset(storage, 0xa5, sizeof storage);
    assert_ok(ic_gate_init(storage, sizeof storage, &options, &gate));
    return gate;
}

static ic_gate_ticket expect(ic_gate *gate, uint64_t key, uint64_t now,
                             ic_gate_outcome outcome)
{
    ic_gate_request request = {.key = key, .now = now, .lease = LEASE};
    ic_gate_answer answer;

    assert_ok(ic_gate_claim(gate, &request, &answer));
    assert_int_equal(answer.outcome, outcome);
    assert_sound(ic_gate_check(gate));
    return answer.ticket;
}

/* field report 15: a leader that never comes back must not block its key. */
static void a_late_leader_cannot_disturb_its_successor(void **state)
{
    ic_gate *gate = make(4);
    ic_gate_ticket stalled = expect(gate, KEY, 0, IC_GATE_LEAD);
    ic_gate_ticket successor = expect(gate, KEY, LEASE, IC_GATE_LEAD);

    (void)state;
    assert_true(successor > stalled);
    assert_int_equal(ic_gate_publish(gate, stalled), IC_STALE);
    assert_int_equal(ic_gate_abandon(gate, stalled), IC_STALE);
    expect(gate, KEY, LEASE, IC_GATE_WAIT);
    assert_ok(ic_gate_publish(gate, successor));
    assert_int_equal(expect(gate, KEY, LEASE, IC_GATE_READY), successor);
}

/* field report 15: work built from what has since changed. */
static void an_invalidated_build_cannot_be_published(void **state)
{
    ic_gate *gate = make(1);
    ic_gate_ticket first = expect(gate, KEY, 0, IC_GATE_LEAD);
    ic_gate_ticket second;

    (void)state;
    ic_gate_invalidate(gate, KEY);
    assert_int_equal(ic_gate_publish(gate, first), IC_STALE);
    second = expect(gate, KEY, 0, IC_GATE_LEAD);
    assert_int_equal(ic_gate_publish(gate, first), IC_STALE);
    ic_gate_invalidate_all(gate);
    assert_int_equal(ic_gate_publish(gate, second), IC_STALE);
    assert_ok(ic_gate_publish(gate, expect(gate, KEY, 0, IC_GATE_LEAD)));
}

/* field report 15: a waiter's clean-up must not release the leader's claim. */
static void a_waiter_that_gives_up_releases_nothing(void **state)
{
    ic_gate *gate = make(1);
    ic_gate_ticket leader = expect(gate, KEY, 0, IC_GATE_LEAD);

    (void)state;
    assert_int_equal(ic_gate_abandon(gate, expect(gate, KEY, 1, IC_GATE_WAIT)),
                     IC_STALE);
    assert_int_equal(ic_gate_abandon(gate, UINT64_MAX), IC_STALE);
    assert_int_equal(ic_gate_abandon(gate, leader + 1), IC_STALE);
    expect(gate, KEY, 2, IC_GATE_WAIT);
    assert_ok(ic_gate_abandon(gate, leader));
    expect(gate, KEY, 3, IC_GATE_LEAD);
}

static void by_default_it_holds_64_keys(void **state)
{
    ic_gate *gate = make(0);

    (void)state;
    for (uint64_t key = 0; key < 64; key++)
        assert_ok(ic_gate_publish(gate, expect(gate, key, 0, IC_GATE_LEAD)));
    expect(gate, 64, UINT64_MAX, IC_GATE_BUILD_ALONE);
}

/* Take a claim back to before it was turned into a build. */
static void undo_last_step(ic_gate *gate, ic_gate_ticket ticket)
{
    ic_store64(&gate->slots[ic_gate_index(ticket)].state,
               ic_gate_pack(ic_gate_number(ticket), IC_GATE_DRAFT));
}

static void a_claim_granted_to_the_dead_is_completed(void **state)
{
    ic_gate *gate = make(2);

    (void)state;
    undo_last_step(gate, expect(gate, KEY, 0, IC_GATE_LEAD));
    expect(gate, KEY, LEASE - 1, IC_GATE_WAIT);
    expect(gate, KEY, LEASE, IC_GATE_LEAD);
}

static void a_valid_result_is_only_read(void **state)
{
    ic_gate *gate = make(4);
    uint64_t before[256];

    (void)state;
    assert_ok(ic_gate_publish(gate, expect(gate, KEY, 0, IC_GATE_LEAD)));
    undo_last_step(gate, expect(gate, KEY + 1, 0, IC_GATE_LEAD));
    memcpy(before, storage, sizeof storage);
    expect(gate, KEY, 0, IC_GATE_READY);
    assert_memory_equal(storage, before, sizeof storage);
}

static void tickets_run_out_rather_than_repeat(void **state)
{
    ic_gate *gate = make(4);

    (void)state;
    ic_store64(&gate->latest,
               ic_gate_pack(IC_GATE_LAST_NUMBER - 1, IC_GATE_NO_SLOT));
    assert_ok(ic_gate_publish(gate, expect(gate, KEY, 0, IC_GATE_LEAD)));
    expect(gate, KEY + 1, 0, IC_GATE_BUILD_ALONE);
    expect(gate, KEY, 0, IC_GATE_READY);
}

/* With one slot each, only their numbers tell the tickets apart. */
static void another_gates_ticket_is_refused(void **state)
{
    uint64_t elsewhere[16];
    ic_gate_options options = {.capacity = 1};
    ic_gate *gate = make(1);
    ic_gate_ticket own = expect(gate, KEY, 0, IC_GATE_LEAD);
    ic_gate_ticket foreign;
    ic_gate *other;

    (void)state;
    memcpy(elsewhere, storage, sizeof elsewhere); /* only its address differs */
    assert_ok(ic_gate_init(elsewhere, sizeof elsewhere, &options, &other));
    foreign = expect(other, KEY, 0, IC_GATE_LEAD);
    assert_int_equal(ic_gate_publish(gate, foreign), IC_STALE);
    assert_int_equal(ic_gate_abandon(gate, foreign), IC_STALE);
    assert_ok(ic_gate_publish(gate, own));
}

/* Nor then is the first ticket a function of the seed, which is a secret. */
static void a_gate_made_again_refuses_its_predecessors_tickets(void **state)
{
    ic_gate_options options = {.capacity = 1};
    uint64_t started = ic_ticks();

    (void)state;
    if (started == 0)
        skip(); /* this build has no cycle counter */
    for (options.seed = 0; options.seed < 2; options.seed++) {
        ic_gate_ticket tickets[2];
        ic_gate *gate = NULL;

        for (size_t i = 0; i < 2; i++) {
            while (ic_ticks() == started)
                continue;
            assert_ok(ic_gate_init(storage, sizeof storage, &options, &gate));
            started = ic_ticks();
            tickets[i] = expect(gate, KEY, 0, IC_GATE_LEAD);
        }
        assert_int_equal(ic_gate_publish(gate, tickets[0]), IC_STALE);
        assert_ok(ic_gate_publish(gate, tickets[1]));
    }
}

static void check_names_damage(void **state)
{
    ic_gate *gate = make(2);
    ic_gate_ticket ticket = expect(gate, KEY, 0, IC_GATE_LEAD);
    size_t used = ic_gate_index(ticket);
    ic_gate_slot *other = &gate->slots[1 - used];

    (void)state;
    *other = gate->slots[used];
    assert_fault(ic_gate_check(gate), "two slots");
    ic_store64(&other->state,
               ic_gate_pack(ic_gate_number(ticket) + 1, IC_GATE_VALID));
    assert_fault(ic_gate_check(gate), "never granted");
    ic_store64(&other->state, ic_gate_pack(0, IC_GATE_VALID + 1));
    assert_fault(ic_gate_check(gate), "no known phase");
    ic_store64(&gate->latest, ic_gate_pack(1, 2));
    assert_fault(ic_gate_check(gate), "names no slot");
    gate->header.capacity = 0;
    assert_fault(ic_gate_check(gate), "header");
}

static void invalidate_a_key(void *gate)
{
    ic_gate_invalidate(gate, KEY);
}

static void a_gate_must_have_been_made(void **state)
{
    ic_gate *gate = make(2);

    (void)state;
    assert_false(breaks_precondition(invalidate_a_key, gate));
    ic_shared_withdraw(&gate->header);
    assert_true(breaks_precondition(invalidate_a_key, gate));
}

static void agrees_with_the_model(void **state)
{
    (void)state;
    run_seeded(gate_model_run, 100, 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_late_leader_cannot_disturb_its_successor),
        cmocka_unit_test(an_invalidated_build_cannot_be_published),
        cmocka_unit_test(a_waiter_that_gives_up_releases_nothing),
        cmocka_unit_test(by_default_it_holds_64_keys),
        cmocka_unit_test(a_claim_granted_to_the_dead_is_completed),
        cmocka_unit_test(a_valid_result_is_only_read),
        cmocka_unit_test(tickets_run_out_rather_than_repeat),
        cmocka_unit_test(another_gates_ticket_is_refused),
        cmocka_unit_test(a_gate_made_again_refuses_its_predecessors_tickets),
        cmocka_unit_test(check_names_damage),
        cmocka_unit_test(a_gate_must_have_been_made),
        cmocka_unit_test(agrees_with_the_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
