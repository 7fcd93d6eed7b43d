/* test_registry_costs.c - each stated cost, in its least favourable use. */
#include "support/testing.h"

#include "invalcore/registry.h"
#include "support/steps/steps.h"

#define N 1000

enum {
    CROWDED,
    LONELY,
    EMPTY
};

static ic_registry *registry;
static ic_registry_token tokens[10 * N];
static ic_message messages[10 * N];
static size_t calls;
static size_t questions;
static size_t cursor;
static jmp_buf landing;

/* What each callback does, given its own token. */
static void (*action)(ic_registry_token *token);

static void hear(void *token, uint32_t bucket, const ic_message *message)
{
    (void)bucket;
    (void)message;
    calls++;
    if (action != NULL)
        action(token);
}

static void enlist(uint32_t bucket, ic_registry_token *token)
{
    assert_ok(ic_registry_register(registry, bucket, hear, token, token));
}

/* n buckets, and n callbacks of which all but one share a bucket. */
static void build(size_t n)
{
    ic_registry_options options = {.bucket_count = (uint32_t)n};

    assert_ok(ic_registry_create(&options, &registry));
    for (size_t i = 0; i < n; i++)
        enlist(i == 0 ? LONELY : CROWDED, &tokens[i]);
    calls = questions = cursor = 0;
}

static uint64_t finish(void)
{
    ic_registry_destroy(registry);
    return steps_taken();
}

static uint64_t build_and_use_whole(size_t n)
{
    build(n);
    assert_int_equal(ic_registry_get_stats(registry).longest_bucket, n - 1);
    assert_sound(ic_registry_check(registry));
    assert_ok(ic_registry_shrink(registry));
    assert_ok(ic_registry_reserve(registry, 100 * n));
    ic_registry_reset_range(registry, EMPTY, 1);
    ic_registry_clear(registry);
    return finish();
}

static uint64_t reserve_before_each_registration(size_t n)
{
    build(n);
    for (size_t i = 0; i < n; i++) {
        assert_ok(ic_registry_reserve(registry, n + i + 1));
        enlist(CROWDED, &tokens[i]);
    }
    return finish();
}

/* Churn at a constant count is what fills the array with holes. */
static uint64_t replace_each_thrice(size_t n)
{
    build(n);
    assert_ok(ic_registry_shrink(registry));
    for (size_t i = 0; i < 3 * n; i++) {
        assert_ok(ic_registry_unregister(registry, tokens[i * 7 % n]));
        enlist(CROWDED, &tokens[i * 7 % n]);
    }
    return finish();
}

static void upkeep_is_linear(void **state)
{
    (void)state;
    action = NULL;
    assert_linear_steps(build_and_use_whole, N);
    assert_linear_steps(reserve_before_each_registration, N);
    assert_linear_steps(replace_each_thrice, N);
}

static uint64_t dispatch_beside_a_crowd(size_t n)
{
    const ic_message heard = {.id = LONELY};

    build(n);
    steps_restart();
    assert_int_equal(ic_registry_count(registry), n);
    assert_false(ic_registry_has_callbacks(registry, EMPTY));
    ic_registry_dispatch(registry, EMPTY, heard);
    ic_registry_dispatch(registry, LONELY, heard);
    ic_registry_dispatch_batch(registry, NULL, &heard, 1, NULL);
    assert_int_equal(calls, 2);
    return finish();
}

static uint64_t use_whole_after_a_spike(size_t n)
{
    build(n);
    for (size_t i = 1; i < n; i++)
        assert_ok(ic_registry_unregister(registry, tokens[i]));
    steps_restart();
    ic_registry_reset(registry);
    assert_int_equal(ic_registry_get_stats(registry).buckets_in_use, 1);
    assert_ok(ic_registry_reserve(registry, 100 * n));
    assert_ok(ic_registry_shrink(registry));
    ic_registry_clear(registry);
    return finish();
}

static void other_buckets_and_past_callbacks_cost_nothing(void **state)
{
    (void)state;
    action = NULL;
    assert_constant_steps(dispatch_beside_a_crowd, N);
    assert_constant_steps(use_whole_after_a_spike, N);
}

static uint64_t dispatch_to_the_crowd(size_t n)
{
    build(n);
    steps_restart();
    ic_registry_dispatch(registry, CROWDED, messages[0]);
    assert_in_range(calls, n / 2, n);
    return finish();
}

static uint64_t reset_all(size_t n)
{
    build(n);
    steps_restart();
    ic_registry_reset(registry);
    assert_in_range(calls, n / 2, n);
    return finish();
}

static void leave(ic_registry_token *token)
{
    assert_ok(ic_registry_unregister(registry, *token));
}

static void rearm(ic_registry_token *token)
{
    leave(token);
    enlist(token == tokens ? LONELY : CROWDED, token);
}

/* Those that stay are what a pass must not walk over again. */
static void leave_if_odd(ic_registry_token *token)
{
    if ((token - tokens) % 2 == 1)
        leave(token);
}

static void remove_the_previous(ic_registry_token *token)
{
    if (token > tokens)
        leave(token - 1);
}

static void remove_the_next(ic_registry_token *token)
{
    if (token > tokens && token + 1 < tokens + 10 * N)
        (void)ic_registry_unregister(registry, token[1]);
}

static void passes_are_linear_whatever_callbacks_change(void **state)
{
    static void (*const actions[])(ic_registry_token *) = {
        NULL, leave, rearm, leave_if_odd, remove_the_previous, remove_the_next};

    (void)state;
    for (size_t i = 0; i < sizeof actions / sizeof actions[0]; i++) {
        action = actions[i];
        assert_linear_steps(dispatch_to_the_crowd, N);
        assert_linear_steps(reset_all, N);
    }
}

static bool count_question(void *context, const ic_message *message)
{
    (void)context;
    (void)message;
    questions++;
    return true;
}

static ic_registry_routing routing;
static size_t message_count;

static void drain(ic_registry_token *token)
{
    (void)token;
    ic_registry_dispatch_batch(registry, &routing, messages, message_count,
                               &cursor);
}

static void throw_out(ic_registry_token *token)
{
    (void)token;
    longjmp(landing, 1);
}

static uint64_t dispatch_many(size_t n)
{
    build(N);
    message_count = n;
    for (size_t i = 0; i < n; i++)
        messages[i].id = LONELY;
    steps_restart();
    (void)setjmp(landing);
    drain(NULL);
    assert_int_equal(calls, n);
    assert_int_equal(questions, routing.accepts != NULL ? n : 0);
    return finish();
}

static void a_batch_is_linear_and_asks_once_however_interrupted(void **state)
{
    static void (*const actions[])(ic_registry_token *) = {NULL, rearm, drain,
                                                           throw_out};

    (void)state;
    for (size_t i = 0; i < 2 * sizeof actions / sizeof actions[0]; i++) {
        action = actions[i / 2];
        routing.accepts = i % 2 == 0 ? count_question : NULL;
        /* Small, as `drain` nests once for each message. */
        assert_linear_steps(dispatch_many, 150);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(upkeep_is_linear),
        cmocka_unit_test(other_buckets_and_past_callbacks_cost_nothing),
        cmocka_unit_test(passes_are_linear_whatever_callbacks_change),
        cmocka_unit_test(a_batch_is_linear_and_asks_once_however_interrupted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
