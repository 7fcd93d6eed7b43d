/* test_registry.c - order, re-entry, longjmp and failed allocations. */
#include "support/testing.h"

#include "invalcore/registry.h"
#include "registry/registry_model.h"
#include "support/faulty_allocator.h"
#include "support/require.h"

/* A callback writes its letter in the log, and acts the first time. */
typedef struct listener {
    char letter;
    void (*action)(struct listener *self);
    ic_registry_token token;
} listener;

static faulty_allocator faulty;
static ic_registry *registry;
static listener listeners['z' + 1];
static char calls[4096];
static jmp_buf landing;
static size_t cursor;

static const ic_message any_message = {.value = 7};
static const ic_message ids_1_3_2_1[] = {
    {.id = 1}, {.id = 3}, {.id = 2}, {.id = 1}};

static void hear(void *context, uint32_t bucket, const ic_message *message)
{
    listener *self = context;
    void (*action)(listener *) = self->action;
    size_t length = strlen(calls);

    (void)bucket;
    (void)message;
    assert_true(length + 1 < sizeof calls);
    calls[length] = self->letter;
    self->action = NULL;
    if (action != NULL)
        action(self);
}

static listener *enlist(unsigned char letter, uint32_t bucket)
{
    listener *added = &listeners[letter];

    added->letter = (char)letter;
    assert_ok(
        ic_registry_register(registry, bucket, hear, added, &added->token));
    return added;
}

static void expect_calls(const char *letters)
{
    assert_string_equal(calls, letters);
    memset(calls, 0, sizeof calls);
    assert_sound(ic_registry_check(registry));
}

static void expect_dispatch(uint32_t bucket, const char *letters)
{
    ic_registry_dispatch(registry, bucket, any_message);
    expect_calls(letters);
}

static int set_up(void **state)
{
    ic_registry_options options = {.allocator = faulty_interface(&faulty)};

    (void)state;
    faulty = (faulty_allocator){0};
    cursor = 0;
    memset(listeners, 0, sizeof listeners);
    memset(calls, 0, sizeof calls);
    return ic_registry_create(&options, &registry);
}

static int tear_down(void **state)
{
    (void)state;
    ic_registry_destroy(registry);
    return faulty.live_blocks != 0;
}

static void throw_out(listener *self)
{
    (void)self;
    longjmp(landing, 1);
}

static void leave(listener *self)
{
    assert_ok(ic_registry_unregister(registry, self->token));
}

static void dispatch_from_cursor(listener *self)
{
    (void)self;
    ic_registry_dispatch_batch(registry, NULL, ids_1_3_2_1, 4, &cursor);
}

static void refuses_bad_options_and_arguments(void **state)
{
    ic_registry_options options = {.bucket_count = IC_REGISTRY_MAX_BUCKETS + 1};
    ic_registry *other = NULL;

    (void)state;
    assert_int_equal(ic_registry_create(&options, &other), IC_TOO_LARGE);
    options = (ic_registry_options){.allocator = faulty_interface(&faulty)};
    options.allocator.allocate = NULL;
    assert_int_equal(ic_registry_create(&options, &other), IC_INVALID);
    assert_null(other);
    ic_registry_destroy(NULL);

    assert_ok(ic_registry_create(NULL, &other));
    assert_ok(ic_registry_register(other, 255, hear, NULL, NULL));
    assert_int_equal(ic_registry_register(other, 256, hear, NULL, NULL),
                     IC_INVALID);
    assert_int_equal(ic_registry_register(other, 0, NULL, NULL, NULL),
                     IC_INVALID);
    assert_int_equal(ic_registry_unregister(other, 0), IC_STALE);
    assert_int_equal(ic_registry_unregister(other, UINT64_MAX), IC_STALE);
    assert_int_equal(ic_registry_count(other), 1);
    ic_registry_destroy(other);
}

static void calls_a_bucket_oldest_first(void **state)
{
    (void)state;
    enlist('A', 2);
    enlist('B', 0);
    enlist('C', 2);
    enlist('A', 2);
    faulty.forbidden = true;
    expect_dispatch(2, "ACA");
    expect_dispatch(0, "B");
    expect_dispatch(1, "");
    expect_dispatch(256, "");
    expect_dispatch(UINT32_MAX, "");
}

static void resets_in_global_order_or_by_range(void **state)
{
    (void)state;
    enlist('A', 255);
    enlist('B', 1);
    enlist('C', 2);
    enlist('D', 0);
    enlist('E', 1);
    ic_registry_reset(registry);
    expect_calls("ABCDE");
    ic_registry_reset_range(registry, 1, 1);
    expect_calls("BE");
    ic_registry_reset_range(registry, 2, UINT32_MAX);
    expect_calls("AC");
    ic_registry_reset_range(registry, 0, 0);
    expect_calls("");
}

static void tokens_stay_stale(void **state)
{
    ic_registry_token old = enlist('A', 1)->token;

    (void)state;
    enlist('B', 1);
    leave(&listeners['A']);
    assert_int_equal(ic_registry_unregister(registry, old), IC_STALE);
    old = listeners['B'].token;
    ic_registry_clear(registry);
    assert_ok(ic_registry_shrink(registry));
    assert_int_equal(faulty.live_blocks, 1);
    enlist('C', 1);
    enlist('D', 1);
    assert_int_equal(ic_registry_unregister(registry, old), IC_STALE);
    expect_dispatch(1, "CD");
}

static void replace_self_and_c(listener *self)
{
    leave(self);
    leave(&listeners['C']);
    enlist('E', 1);
}

static void a_callback_may_unregister_itself_and_others(void **state)
{
    (void)state;
    enlist('A', 1);
    enlist('B', 1)->action = replace_self_and_c;
    enlist('C', 1);
    enlist('D', 1)->action = leave;
    expect_dispatch(1, "ABD");
    expect_dispatch(1, "AE");
}

static void enlist_on_2_and_1(listener *self)
{
    (void)self;
    enlist('X', 2);
    enlist('Y', 1);
}

static void a_new_callback_hears_only_later_messages(void **state)
{
    (void)state;
    enlist('A', 1)->action = enlist_on_2_and_1;
    dispatch_from_cursor(NULL);
    expect_calls("AXAY");
    assert_int_equal(cursor, 4);
}

static void rearm(listener *self)
{
    leave(self);
    enlist((unsigned char)self->letter, 1)->action = rearm;
}

static void a_callback_may_rearm_itself(void **state)
{
    (void)state;
    enlist('A', 1)->action = rearm;
    enlist('B', 1);
    expect_dispatch(1, "AB");
    ic_registry_reset(registry);
    expect_calls("BA");
    /* It hears both messages for its bucket, each once. */
    dispatch_from_cursor(NULL);
    expect_calls("BABA");
}

static void a_batch_resumes_behind_the_callback_that_threw(void **state)
{
    (void)state;
    enlist('A', 1);
    enlist('B', 2)->action = throw_out;
    enlist('C', 2);
    if (setjmp(landing) == 0)
        dispatch_from_cursor(NULL);
    expect_calls("AB");
    assert_int_equal(cursor, 3);
    dispatch_from_cursor(NULL);
    expect_calls("CA");
}

/* Run `action` from further down the stack than a callback would be. */
static void from_deeper(void (*action)(listener *))
{
    volatile char room[8192];

    room[0] = room[sizeof room - 1] = 0;
    action(NULL);
    (void)room[0];
}

static void (*volatile call_from_deeper)(void (*)(listener *)) = from_deeper;

static void resume(listener *self)
{
    (void)self;
    ic_registry_resume(registry);
}

static void dispatch_to_2(listener *self)
{
    (void)self;
    ic_registry_dispatch(registry, 2, any_message);
}

static void reset(listener *self)
{
    (void)self;
    ic_registry_reset(registry);
}

static void catch_from(void (*action)(listener *))
{
    if (setjmp(landing) == 0)
        action(NULL);
}

static void nested_passes_go_depth_first_and_all_resume(void **state)
{
    (void)state;
    enlist('A', 1)->action = dispatch_to_2;
    enlist('B', 1);
    enlist('X', 2);
    enlist('Y', 2);
    expect_dispatch(1, "AXYB");

    listeners['A'].action = dispatch_to_2;
    listeners['X'].action = listeners['Y'].action = throw_out;
    catch_from(dispatch_from_cursor);
    expect_calls("AX");
    catch_from(dispatch_from_cursor);
    expect_calls("Y");
    call_from_deeper(dispatch_from_cursor);
    expect_calls("BXYAB");
}

static void a_reset_resumes_too(void **state)
{
    (void)state;
    enlist('A', 3)->action = throw_out;
    enlist('B', 1);
    enlist('C', 2);
    catch_from(reset);
    leave(&listeners['B']);
    enlist('D', 1);
    call_from_deeper(resume);
    expect_calls("AC");
    resume(NULL);
    expect_calls("");
}

static void a_later_dispatch_finishes_what_nobody_resumed(void **state)
{
    (void)state;
    enlist('X', 2)->action = throw_out;
    enlist('Y', 2);
    catch_from(dispatch_to_2);
    catch_from(dispatch_to_2);
    expect_calls("XXYY");

    /* Even one whose own messages nobody hears. */
    listeners['X'].action = throw_out;
    catch_from(dispatch_to_2);
    cursor = 0;
    leave(&listeners['X']);
    ic_registry_dispatch_batch(registry, NULL, ids_1_3_2_1, 2, NULL);
    expect_calls("XY");
}

static size_t levels_left;
static void (*at_the_bottom)(listener *);

static void descend(listener *self)
{
    if (levels_left == 0) {
        at_the_bottom(self);
        return;
    }
    levels_left--;
    listeners['X'].action = descend;
    dispatch_to_2(self);
}

/* X so many times more than the passes kept, then Y likewise, then `rest`. */
static void expect_descent(size_t more_x, size_t more_y, const char *rest)
{
    size_t x = strspn(calls, "X"), y = strspn(calls + x, "Y");

    assert_int_equal(x, IC_REGISTRY_KEPT_PASSES + more_x);
    assert_int_equal(y, IC_REGISTRY_KEPT_PASSES + more_y);
    assert_string_equal(calls + x + y, rest);
    memset(calls, 0, sizeof calls);
}

static void do_nothing(listener *self)
{
    (void)self;
}

static void a_reset_stands_in_for_passes_that_cannot_be_kept(void **state)
{
    (void)state;
    enlist('X', 2);
    enlist('Y', 2);
    enlist('Z', 3);
    levels_left = IC_REGISTRY_KEPT_PASSES + 2;
    at_the_bottom = do_nothing;
    descend(NULL);
    expect_descent(2, 2, "");

    levels_left = IC_REGISTRY_KEPT_PASSES;
    at_the_bottom = throw_out;
    catch_from(descend);
    resume(NULL);
    expect_descent(0, 0, "");

    levels_left = IC_REGISTRY_KEPT_PASSES + 2;
    catch_from(descend);
    resume(NULL);
    expect_descent(2, 0, "XYZ");
    expect_dispatch(2, "XY");
}

static void descend_and_catch(listener *self)
{
    jmp_buf outer;

    memcpy(outer, landing, sizeof outer);
    levels_left = 2;
    at_the_bottom = throw_out;
    catch_from(descend);
    memcpy(landing, outer, sizeof outer);
    (void)self;
}

static void only_a_pass_that_is_lost_costs_a_reset(void **state)
{
    (void)state;
    enlist('X', 2);
    enlist('Y', 2);
    enlist('Z', 3);
    levels_left = IC_REGISTRY_KEPT_PASSES + 1;
    at_the_bottom = resume;
    descend(NULL);
    expect_descent(1, 1, "");

    for (int i = 0; i < IC_REGISTRY_KEPT_PASSES; i++) {
        listeners['X'].action = throw_out;
        catch_from(dispatch_to_2);
    }
    catch_from(dispatch_to_2);
    expect_descent(1, 1, "");

    /* Caught within a pass that has itself displaced another. */
    levels_left = IC_REGISTRY_KEPT_PASSES + 1;
    at_the_bottom = descend_and_catch;
    descend(NULL);
    expect_descent(3, 1, "XYZ");
}

static void throw_at_last(listener *self)
{
    if (--levels_left == 0)
        throw_out(self);
    self->action = throw_at_last;
}

static void a_reset_that_is_owed_comes_once(void **state)
{
    (void)state;
    enlist('X', 2);
    enlist('Y', 2);
    at_the_bottom = throw_out;

    /* Though the last callback of the last pass throws. */
    levels_left = IC_REGISTRY_KEPT_PASSES + 1;
    catch_from(descend);
    levels_left = IC_REGISTRY_KEPT_PASSES;
    listeners['Y'].action = throw_at_last;
    catch_from(resume);
    resume(NULL);
    expect_descent(1, 0, "XY");

    /* Though a callback resumes while another pass is displaced. */
    levels_left = IC_REGISTRY_KEPT_PASSES + 1;
    catch_from(descend);
    listeners['X'].action = resume;
    dispatch_to_2(NULL);
    expect_descent(2, 1, "XY");
}

static void dispatch_to_2_and_catch(listener *self)
{
    (void)self;
    catch_from(dispatch_to_2);
}

static void resume_and_throw_within_2(listener *self)
{
    resume(self);
    listeners['X'].action = throw_out;
    dispatch_to_2_and_catch(self);
}

static void dispatch_to_3(listener *self)
{
    (void)self;
    ic_registry_dispatch(registry, 3, any_message);
}

static void a_pass_finishes_what_a_callback_of_its_caught(void **state)
{
    (void)state;
    enlist('A', 1)->action = dispatch_to_2_and_catch;
    enlist('B', 1);
    enlist('X', 2)->action = throw_out;
    enlist('Y', 2);
    expect_dispatch(1, "AXYB");
    listeners['A'].action = resume_and_throw_within_2;
    expect_dispatch(1, "ABXY");

    /* A lone callback's dispatch catches up too. */
    enlist('Z', 3);
    listeners['X'].action = throw_out;
    catch_from(dispatch_to_2);
    catch_from(dispatch_to_3);
    expect_calls("XZY");
}

static size_t nesting, deepest;

static void resume_at_once(void *context, uint32_t bucket,
                           const ic_message *message)
{
    (void)bucket;
    (void)message;
    ++*(size_t *)context;
    if (++nesting > deepest)
        deepest = nesting;
    ic_registry_resume(registry);
    nesting--;
}

static void a_crowd_that_resumes_keeps_a_flat_stack(void **state)
{
    (void)state;
    for (int i = 0; i < 1000; i++)
        assert_ok(
            ic_registry_register(registry, 1, resume_at_once, &cursor, NULL));
    ic_registry_dispatch(registry, 1, any_message);
    assert_int_equal(cursor, 1000);
    assert_in_range(deepest, 2, 17);
}

static void dispatch_to_next(void *context, uint32_t bucket,
                             const ic_message *message)
{
    (void)context;
    nesting++;
    ic_registry_dispatch(registry, bucket + 1, *message);
    nesting--;
}

static void nested_crowds_do_not_multiply_the_stack(void **state)
{
    (void)state;
    deepest = 0;
    for (int i = 0; i < 20; i++) {
        assert_ok(
            ic_registry_register(registry, 1, dispatch_to_next, NULL, NULL));
        assert_ok(
            ic_registry_register(registry, 2, dispatch_to_next, NULL, NULL));
        assert_ok(
            ic_registry_register(registry, 3, resume_at_once, &cursor, NULL));
    }
    ic_registry_dispatch(registry, 1, any_message);
    assert_int_equal(cursor, 20 * 20 * 20);
    assert_in_range(deepest, 3, 100);
}

static void resume_from_deeper_still(listener *self)
{
    (void)self;
    catch_from(resume);
    call_from_deeper(resume);
    expect_calls("ABC");
}

static void a_pass_cut_short_twice_resumes_from_any_depth(void **state)
{
    (void)state;
    enlist('A', 2)->action = throw_out;
    enlist('B', 2)->action = throw_out;
    enlist('C', 2);
    catch_from(dispatch_to_2);
    call_from_deeper(resume_from_deeper_still);
}

static void another_registrys_token_is_refused(void **state)
{
    ic_registry_token token;
    ic_registry *other;

    (void)state;
    enlist('A', 1);
    assert_ok(ic_registry_create(NULL, &other));
    assert_ok(ic_registry_register(other, 1, hear, NULL, &token));
    assert_int_equal(ic_registry_unregister(registry, token), IC_STALE);
    ic_registry_destroy(other);
    expect_dispatch(1, "A");
}

static void a_nested_batch_drains_the_outer_one(void **state)
{
    (void)state;
    enlist('A', 1)->action = dispatch_from_cursor;
    enlist('B', 1);
    enlist('C', 2);
    dispatch_from_cursor(NULL);
    expect_calls("ABCAB");
}

static bool is_database_5(void *context, const ic_message *message)
{
    assert_ptr_equal(context, &cursor);
    return message->database == 5;
}

static void a_batch_is_routed_and_filtered(void **state)
{
    const ic_registry_route routes[] = {{.bucket = 10, .id_count = 2},
                                        {.bucket = 12},
                                        {.bucket = UINT32_MAX, .id_count = 20}};
    const ic_message messages[] = {
        {.kind = 1, .id = UINT16_MAX, .database = 5},
        {.kind = 0, .id = 1, .database = 6},
        {.kind = 0, .id = 2, .database = 5},  /* beyond the kind's ids */
        {.kind = 2, .id = 11, .database = 5}, /* must not wrap round to 10 */
        {.kind = 3, .id = 10, .database = 5}, /* no route */
        {.kind = 0, .id = 0, .database = 5}};
    ic_registry_routing routing = {.routes = routes, .route_count = 3};

    (void)state;
    enlist('A', 10);
    enlist('B', 11);
    enlist('C', 12);
    ic_registry_dispatch_batch(registry, &routing, messages, 6, NULL);
    expect_calls("CBA");
    routing.accepts = is_database_5;
    routing.context = &cursor;
    ic_registry_dispatch_batch(registry, &routing, messages, 6, NULL);
    expect_calls("CA");
    ic_registry_dispatch_batch(registry, &routing, NULL, 0, NULL);
    expect_calls("");
}

static void a_long_batch_keeps_its_order(void **state)
{
    ic_message messages[300];
    char letters[301] = {0};

    (void)state;
    for (uint16_t id = 0; id < 7; id++)
        enlist('a' + id, id);
    for (size_t i = 0; i < 300; i++) {
        messages[i] = (ic_message){.id = (uint16_t)(i * i % 11 % 7)};
        letters[i] = (char)('a' + messages[i].id);
    }
    ic_registry_dispatch_batch(registry, NULL, messages, 300, NULL);
    expect_calls(letters);
}

static void enlist_a_thousand_and_recurse(listener *self)
{
    (void)self;
    for (int i = 0; i < 1000; i++)
        enlist('x', 2);
    ic_registry_dispatch(registry, 2, any_message);
}

/* field report 11 */
static void has_no_slot_limit_and_survives_reentry(void **state)
{
    char once[1003] = "AC";
    char twice[1005] = "A";

    (void)state;
    memset(once + 2, 'x', 1000);
    memcpy(twice + 1, once, 1002);
    twice[1003] = 'C';

    enlist('A', 2);
    enlist('B', 1);
    enlist('C', 2);
    expect_dispatch(2, "AC");
    ic_registry_reset(registry);
    expect_calls("ABC");

    listeners['A'].action = enlist_a_thousand_and_recurse;
    expect_dispatch(2, twice);
    listeners['A'].action = throw_out;
    if (setjmp(landing) == 0)
        ic_registry_dispatch(registry, 2, any_message);
    ic_registry_resume(registry);
    expect_calls(once);
    expect_dispatch(2, once);

    assert_ok(ic_registry_shrink(registry));
    faulty.fail_at = faulty.requests + 1;
    assert_int_equal(ic_registry_register(registry, 2, hear, NULL, NULL),
                     IC_NO_MEMORY);
    expect_dispatch(2, once);
}

static void reserved_room_outlasts_churn(void **state)
{
    (void)state;
    assert_ok(ic_registry_reserve(registry, 3));
    faulty.forbidden = true;
    enlist('A', 1);
    enlist('B', 1);
    for (int i = 0; i < 100; i++)
        leave(enlist('C', 1));
    assert_ok(ic_registry_reserve(registry, 3));
    expect_dispatch(1, "AB");
}

static void reserving_one_more_each_time_seldom_allocates(void **state)
{
    (void)state;
    faulty.requests = 0;
    for (size_t count = 1; count <= 1024; count++) {
        assert_ok(ic_registry_reserve(registry, count));
        faulty.forbidden = true;
        enlist('A', 1);
        faulty.forbidden = false;
    }
    assert_in_range(faulty.requests, 1, 11);
    assert_sound(ic_registry_check(registry));
}

/* field report 7 */
static void an_impossible_reserve_changes_nothing(void **state)
{
    (void)state;
    enlist('A', 1);
    faulty.ceiling = ONE_GB_CEILING;
    assert_int_equal(ic_registry_reserve(registry, SIZE_MAX), IC_NO_MEMORY);
    assert_int_equal(ic_registry_reserve(registry, SIZE_MAX / 2 + 2),
                     IC_NO_MEMORY);
    assert_int_equal(ic_registry_reserve(registry, SIZE_MAX / 2), IC_NO_MEMORY);
    assert_int_equal(ic_registry_reserve(registry, 30000000), IC_NO_MEMORY);
    expect_dispatch(1, "A");
}

#define SWEEP_CALLBACKS 100
#define SWEEP_STEPS (SWEEP_CALLBACKS + 3)

static void count_call(void *count, uint32_t bucket, const ic_message *message)
{
    (void)bucket;
    (void)message;
    ++*(size_t *)count;
}

static ic_status sweep_step(faulty_allocator *sweep, size_t step,
                            ic_registry **swept)
{
    ic_registry_options options = {.allocator = faulty_interface(sweep)};

    if (setjmp(sweep->landing) != 0)
        return IC_NO_MEMORY;
    if (step == 0)
        return ic_registry_create(&options, swept);
    if (step <= SWEEP_CALLBACKS)
        return ic_registry_register(*swept, step % 7, count_call, &cursor,
                                    NULL);
    if (step == SWEEP_CALLBACKS + 1)
        return ic_registry_reserve(*swept, 500);
    return ic_registry_shrink(*swept);
}

static void expect_registered(ic_registry *swept, size_t count)
{
    assert_sound(ic_registry_check(swept));
    cursor = 0;
    ic_registry_reset(swept);
    assert_int_equal(cursor, count < SWEEP_CALLBACKS ? count : SWEEP_CALLBACKS);
}

static void sweep_scenario(faulty_allocator *sweep)
{
    ic_registry *swept = NULL;

    for (size_t step = 0; step < SWEEP_STEPS; step++) {
        ic_status status = sweep_step(sweep, step, &swept);

        if (status == IC_OK)
            continue;
        assert_int_equal(status, IC_NO_MEMORY);
        if (step > 0)
            expect_registered(swept, step - 1);
        /* Under a persistent failure, the retry fails too. */
        if (sweep->persistent)
            assert_int_equal(sweep_step(sweep, step, &swept), IC_NO_MEMORY);
        sweep->fail_at = 0;
        assert_ok(sweep_step(sweep, step, &swept));
    }
    expect_registered(swept, SWEEP_CALLBACKS);
    ic_registry_destroy(swept);
}

/* field report 7 */
static void survives_each_allocation_failing(void **state)
{
    (void)state;
    faulty_sweep(sweep_scenario);
}

static void agrees_with_a_plain_list(void **state)
{
    (void)state;
    run_seeded(registry_model_run, 100, 2500);
}

#define registry_test(test) \
    cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(refuses_bad_options_and_arguments),
        registry_test(calls_a_bucket_oldest_first),
        registry_test(resets_in_global_order_or_by_range),
        registry_test(tokens_stay_stale),
        registry_test(a_callback_may_unregister_itself_and_others),
        registry_test(a_new_callback_hears_only_later_messages),
        registry_test(a_callback_may_rearm_itself),
        registry_test(a_batch_resumes_behind_the_callback_that_threw),
        registry_test(nested_passes_go_depth_first_and_all_resume),
        registry_test(a_reset_resumes_too),
        registry_test(a_later_dispatch_finishes_what_nobody_resumed),
        registry_test(a_reset_stands_in_for_passes_that_cannot_be_kept),
        registry_test(only_a_pass_that_is_lost_costs_a_reset),
        registry_test(a_pass_finishes_what_a_callback_of_its_caught),
        registry_test(a_reset_that_is_owed_comes_once),
        registry_test(a_crowd_that_resumes_keeps_a_flat_stack),
        registry_test(nested_crowds_do_not_multiply_the_stack),
        registry_test(a_pass_cut_short_twice_resumes_from_any_depth),
        registry_test(another_registrys_token_is_refused),
        registry_test(a_nested_batch_drains_the_outer_one),
        registry_test(a_batch_is_routed_and_filtered),
        registry_test(a_long_batch_keeps_its_order),
        registry_test(has_no_slot_limit_and_survives_reentry),
        registry_test(reserved_room_outlasts_churn),
        registry_test(reserving_one_more_each_time_seldom_allocates),
        registry_test(an_impossible_reserve_changes_nothing),
        cmocka_unit_test(survives_each_allocation_failing),
        cmocka_unit_test(agrees_with_a_plain_list),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
