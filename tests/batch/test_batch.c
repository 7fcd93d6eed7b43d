/* test_batch.c - options, marks, handlers, the cap and failed allocations. */
#include "batch_script.h"

#include "batch/batch_internal.h"
#include "batch/batch_model.h"
#include "support/random.h"

static jmp_buf landing;

static void throw_out(void)
{
    longjmp(landing, 1);
}

static ic_status create_with(ic_batch_kind rules, size_t kind_count)
{
    ic_batch_options options = {.kinds = &rules, .kind_count = kind_count};
    ic_batch *created = NULL;
    ic_status status = ic_batch_create(&options, &created);

    assert_int_equal(created != NULL, status == IC_OK);
    ic_batch_destroy(created);
    return status;
}

static void refuses_bad_options(void **state)
{
    ic_batch_kind rules = {.run_class = IC_BATCH_MAX_CLASSES - 1};
    ic_batch_options options = {.kind_count = 1};
    ic_batch *created;

    (void)state;
    assert_ok(create_with(rules, 1));
    assert_int_equal(create_with(rules, 0), IC_INVALID);
    assert_int_equal(create_with(rules, IC_BATCH_MAX_KINDS + 1), IC_TOO_LARGE);
    rules.run_class++;
    assert_int_equal(create_with(rules, 1), IC_TOO_LARGE);
    rules = (ic_batch_kind){.wildcard = (ic_batch_wildcard)3};
    assert_int_equal(create_with(rules, 1), IC_INVALID);
    rules = (ic_batch_kind){.wildcard = IC_BATCH_SHARED_WILDCARD,
                            .keep_repeats = true};
    assert_int_equal(create_with(rules, 1), IC_INVALID);

    assert_int_equal(ic_batch_create(&options, &created), IC_INVALID);
    options = (ic_batch_options){.allocator = faulty_interface(&faulty)};
    options.allocator.allocate = NULL;
    assert_int_equal(ic_batch_create(&options, &created), IC_INVALID);
}

static void refuses_bad_arguments(void **state)
{
    ic_batch *plain;

    (void)state;
    add("c1");
    assert_int_equal(ic_batch_run(batch, IC_BATCH_START, NULL, NULL),
                     IC_INVALID);
    assert_int_equal(
        ic_batch_visit(batch, IC_BATCH_START, IC_BATCH_ALL, NULL, NULL),
        IC_INVALID);
    assert_int_equal(ic_batch_visit(batch, IC_BATCH_START,
                                    (ic_batch_selection)3, transcribe, NULL),
                     IC_INVALID);
    assert_int_equal(ic_batch_merge(batch, batch), IC_INVALID);

    assert_ok(ic_batch_create(NULL, &plain));
    add_to(plain, "c2 m1");
    assert_ok(
        ic_batch_add(plain, (ic_message){.kind = IC_BATCH_MAX_KINDS - 1}));
    assert_int_equal(
        ic_batch_add(plain, (ic_message){.kind = IC_BATCH_MAX_KINDS}),
        IC_INVALID);
    assert_int_equal(ic_batch_merge(batch, plain), IC_INVALID);
    ic_batch_destroy(plain);
    expect_run(IC_BATCH_START, "c1");
}

static void runs_only_what_follows_a_mark(void **state)
{
    ic_batch_mark mark;

    (void)state;
    add("r1 c1");
    mark = set_mark();
    add("r2 c2");
    expect_run(mark, "c2 r2");
    add("c3");
    assert_ok(ic_batch_merge_mark(batch, mark));
    expect_visit(IC_BATCH_ALREADY_RUN, "c2 r2");
    expect_visit(IC_BATCH_PENDING, "c1 c3 r1");
    expect_run(IC_BATCH_START, "c1 c3 r1");
    expect_visit(IC_BATCH_ALL, "c1 c2 c3 r1 r2");
}

static void closed_marks_stay_stale(void **state)
{
    ic_batch_mark outer = set_mark();
    ic_batch_mark inner = set_mark();
    ic_batch_mark cleared;

    (void)state;
    expect_rollback(outer, "");
    cleared = set_mark();
    ic_batch_clear(batch);
    set_mark();
    set_mark();
    add("c1");
    assert_int_equal(ic_batch_merge_mark(batch, outer), IC_STALE);
    assert_int_equal(ic_batch_rollback(batch, inner, NULL, NULL), IC_STALE);
    assert_int_equal(ic_batch_run(batch, cleared, transcribe, NULL), IC_STALE);
    assert_int_equal(ic_batch_merge_mark(batch, UINT64_MAX), IC_STALE);
    expect_run(IC_BATCH_START, "c1");
}

static void add_more(void)
{
    add("r1 r2 r3 c1");
    assert_ok(ic_batch_reserve(batch, 1000));
}

static void a_handler_may_add(void **state)
{
    (void)state;
    add("r1 r2");
    reaction = add_more;
    expect_run(IC_BATCH_START, "r1 c1 r2 r1 r3");
}

static void shrink(void)
{
    assert_ok(ic_batch_shrink(batch));
}

static void a_handler_may_move_the_marks(void **state)
{
    ic_batch_mark outer = set_mark();
    ic_batch_mark inner = set_mark();

    (void)state;
    for (int i = 0; i < 10; i++)
        set_mark();
    assert_ok(ic_batch_merge_mark(batch, inner));
    add("c1 r1");
    reaction = shrink;
    expect_run(outer, "c1 r1");
}

static void a_message_that_threw_is_not_run_again(void **state)
{
    (void)state;
    add("c1 c2 r1");
    reaction = throw_out;
    if (setjmp(landing) == 0)
        ic_batch_run(batch, IC_BATCH_START, transcribe, NULL);
    expect_heard("c1");
    add("c2 c1");
    expect_run(IC_BATCH_START, "c2 c1 r1");
}

static void a_rollback_that_threw_can_be_repeated(void **state)
{
    const ic_batch_mark mark = set_mark();

    (void)state;
    add("c1 c2");
    expect_run(mark, "c1 c2");
    add("c3");
    reaction = throw_out;
    if (setjmp(landing) == 0)
        ic_batch_rollback(batch, mark, transcribe, NULL);
    expect_heard("c1");
    reaction = add_more;
    expect_rollback(mark, "c1 c2");
    expect_run(IC_BATCH_START, "c1 r1 r2 r3");
}

static void takes_in_portions(void **state)
{
    const uint64_t total = 2 * IC_BATCH_PORTION_LENGTH + 2;
    ic_batch_portion portion;
    uint64_t next = 0;

    (void)state;
    add("r1");
    for (uint64_t i = 0; i < 2 * total; i++)
        assert_ok(ic_batch_add(batch, (ic_message){.value = i % total}));
    for (int i = 0; i < 3; i++) {
        assert_ok(ic_batch_take(batch, IC_BATCH_START, &portion));
        assert_false(portion.reset);
        assert_int_equal(portion.count, i < 2 ? IC_BATCH_PORTION_LENGTH : 3);
        for (size_t j = 0; j < portion.count; j++, next++)
            assert_int_equal(portion.messages[j].value,
                             next < total ? next : 1);
        /* Between portions, a pending message still absorbs its repeat. */
        if (i < 2)
            add("r1");
    }
    assert_int_equal(ic_batch_take(batch, IC_BATCH_START, &portion),
                     IC_NOT_FOUND);
    assert_int_equal(ic_batch_count(batch), total + 1);
}

static void overflows_only_beyond_the_cap(void **state)
{
    ic_batch_portion portion;

    (void)state;
    set_cap(3);
    add("c1 c2 r0 c1 r7");
    assert_false(ic_batch_overflowed(batch));
    add("c3");
    assert_true(ic_batch_overflowed(batch));
    expect_visit(IC_BATCH_ALREADY_RUN, "");
    expect_run(IC_BATCH_START, "*");
    expect_run(IC_BATCH_START, "");
    expect_visit(IC_BATCH_ALL, "*");
    add("c1");
    assert_ok(ic_batch_take(batch, IC_BATCH_START, &portion));
    assert_true(portion.reset);
    assert_int_equal(portion.count, 0);
    ic_batch_clear(batch);
    add("c1");
    expect_run(IC_BATCH_START, "c1");
}

static void an_overflow_outlives_an_inner_rollback(void **state)
{
    ic_batch_mark mark;

    (void)state;
    set_cap(2);
    add("c1");
    expect_run(IC_BATCH_START, "c1");
    mark = set_mark();
    add("c2 c3");
    expect_rollback(mark, "*");
    expect_visit(IC_BATCH_ALL, "*");
    reaction = add_more;
    expect_rollback(IC_BATCH_START, "*");
    expect_visit(IC_BATCH_PENDING, "*");
    expect_rollback(IC_BATCH_START, "*");
    assert_false(ic_batch_overflowed(batch));
}

#define CASCADE 40

/* Each batch gets a message of its own, and is merged into all later ones. */
static void cascade(size_t cap)
{
    ic_batch *batches[CASCADE];
    uint64_t seed = 1;

    for (size_t i = 0; i < CASCADE; i++) {
        ic_message message;

        /* Whatever the fields do not cover must make no difference. */
        memset(&message, (int)random_below(&seed, 256), sizeof message);
        message.kind = 0;
        message.id = 0;
        message.database = OWN_DATABASE;
        message.value = i;
        batches[i] = create_batch(cap);
        assert_ok(ic_batch_add(batches[i], message));
    }
    for (size_t i = 0; i < CASCADE - 1; i++) {
        for (size_t later = i + 1; later < CASCADE; later++) {
            assert_ok(ic_batch_merge(batches[later], batches[i]));
            assert_in_range(ic_batch_get_stats(batches[later]).capacity, 0,
                            cap > 0 ? cap : 4 * CASCADE);
        }
        ic_batch_destroy(batches[i]);
    }
    ic_batch_destroy(batch);
    batch = batches[CASCADE - 1];
}

/* field report 12 */
static void forwarded_messages_do_not_multiply(void **state)
{
    (void)state;
    cascade(0);
    assert_int_equal(ic_batch_count(batch), CASCADE);
    assert_false(ic_batch_overflowed(batch));

    cascade(16);
    assert_true(ic_batch_overflowed(batch));
    expect_run(IC_BATCH_START, "*");

    set_cap(0);
    add("c1");
    expect_run(IC_BATCH_START, "c1");
    add("c1");
    expect_run(IC_BATCH_START, "c1");
}

static void expect_few_probes(unsigned field, uint64_t stride)
{
    ic_batch *hashed;

    assert_ok(ic_batch_create(&(ic_batch_options){.seed = 1}, &hashed));
    for (uint64_t i = 0; i < 2 * 1024; i++) {
        uint64_t key = i % 1024 * stride;
        ic_message message = {.id = field == 0 ? (uint16_t)key : 0,
                              .database = field == 1 ? (uint32_t)key : 0,
                              .value = field == 2 ? key : 0};

        if (field == 3) /* the high bits of two fields at once */
            message = (ic_message){.database = (uint32_t)key << 27,
                                   .value = key / 32 << 59};
        assert_ok(ic_batch_add(hashed, message));
    }
    assert_int_equal(ic_batch_count(hashed), 1024);
    assert_in_range(ic_batch_get_stats(hashed).probes, 1024, 2 * 1024);
    ic_batch_destroy(hashed);
}

static void every_field_and_stride_spreads_messages(void **state)
{
    (void)state;
    expect_few_probes(0, 1 << 6);
    expect_few_probes(1, 1 << 14);
    expect_few_probes(2, 1);
    expect_few_probes(3, 1);
    expect_few_probes(2, UINT64_C(1) << 54);
    expect_few_probes(2, 2039); /* the prime that the table divides by */
}

static void messages_that_hash_alike_stay_apart(void **state)
{
    ic_message first = {.database = 1}, second = {.database = 2};

    (void)state;
    second.value = ic_batch_word(batch, &first) - ic_batch_word(batch, &second);
    for (int round = 0; round < 2; round++) {
        assert_ok(ic_batch_add(batch, first));
        assert_ok(ic_batch_add(batch, second));
    }
    assert_int_equal(ic_batch_count(batch), 2);
}

static void another_batchs_mark_is_refused(void **state)
{
    ic_batch *other = create_batch(0);
    ic_batch_mark own, foreign;

    (void)state;
    assert_ok(ic_batch_set_mark(batch, &own));
    assert_ok(ic_batch_set_mark(other, &foreign));
    add("c1");
    assert_int_equal(ic_batch_rollback(batch, foreign, NULL, NULL), IC_STALE);
    expect_run(own, "c1");
    ic_batch_destroy(other);
}

static void gives_memory_back_after_a_spike(void **state)
{
    size_t empty = faulty.live_bytes;

    (void)state;
    for (uint64_t value = 0; value < 1000; value++) {
        set_mark();
        assert_ok(ic_batch_add(batch, (ic_message){.value = value}));
    }
    assert_in_range(faulty.requests, 1, 20);
    ic_batch_clear(batch);
    shrink();
    assert_int_equal(faulty.live_bytes, empty);
}

static void reserving_one_more_each_time_seldom_allocates(void **state)
{
    (void)state;
    faulty.requests = 0;
    for (size_t count = 1; count <= 1024; count++) {
        assert_ok(ic_batch_reserve(batch, count));
        faulty.forbidden = true;
        assert_ok(ic_batch_add(batch, (ic_message){.value = count}));
        faulty.forbidden = false;
    }
    assert_in_range(faulty.requests, 1, 11);
    assert_sound(ic_batch_check(batch));
}

/* field report 7 */
static void an_impossible_reserve_changes_nothing(void **state)
{
    (void)state;
    add("c1");
    faulty.ceiling = ONE_GB_CEILING;
    assert_int_equal(ic_batch_reserve(batch, SIZE_MAX), IC_NO_MEMORY);
    assert_int_equal(ic_batch_reserve(batch, SIZE_MAX / 8 + 2), IC_NO_MEMORY);
    assert_int_equal(ic_batch_reserve(batch, 30000000), IC_NO_MEMORY);
    expect_run(IC_BATCH_START, "c1");
}

/* The sweep's steps, in order. Each message is added twice. */
enum {
    CREATE,
    FIRST_MARK,
    FIRST_ADD = FIRST_MARK + 9,
    MERGE = FIRST_ADD + 200,
    RESERVE,
    SHRINK,
    STEP_COUNT
};

static ic_status sweep_step(faulty_allocator *sweep, size_t step,
                            ic_batch **swept)
{
    ic_batch_options options = {.allocator = faulty_interface(sweep)};
    ic_batch_mark mark;

    if (setjmp(sweep->landing) != 0)
        return IC_NO_MEMORY;
    if (step == CREATE)
        return ic_batch_create(&options, swept);
    if (step < FIRST_ADD)
        return ic_batch_set_mark(*swept, &mark);
    if (step < MERGE)
        return ic_batch_add(*swept,
                            (ic_message){.value = (step - FIRST_ADD) / 2});
    if (step == MERGE)
        return ic_batch_merge(*swept, batch);
    return step == RESERVE ? ic_batch_reserve(*swept, 1000)
                           : ic_batch_shrink(*swept);
}

static void expect_next_value(void *next, const ic_message *message)
{
    assert_int_equal(message->value, (*(uint64_t *)next)++);
}

static void expect_steps_done(ic_batch *swept, size_t steps)
{
    uint64_t seen = 0;

    assert_sound(ic_batch_check(swept));
    assert_ok(ic_batch_visit(swept, IC_BATCH_START, IC_BATCH_PENDING,
                             expect_next_value, &seen));
    if (steps <= FIRST_ADD)
        assert_int_equal(ic_batch_get_stats(swept).marks, steps - FIRST_MARK);
    else
        assert_int_equal(seen,
                         steps > MERGE ? 150 : (steps - FIRST_ADD + 1) / 2);
}

static void sweep_scenario(faulty_allocator *sweep)
{
    ic_batch *swept = NULL;

    for (size_t step = CREATE; step < STEP_COUNT; step++) {
        ic_status status;

        while ((status = sweep_step(sweep, step, &swept)) != IC_OK) {
            assert_int_equal(status, IC_NO_MEMORY);
            if (step != CREATE)
                expect_steps_done(swept, step);
            /* A persistent failure spoils the first retry too. */
            if (sweep->failures == 2)
                sweep->fail_at = 0;
        }
    }
    expect_steps_done(swept, STEP_COUNT);
    ic_batch_destroy(swept);
}

/* field report 7 */
static void survives_each_allocation_failing(void **state)
{
    (void)state;
    for (uint64_t value = 50; value < 150; value++)
        assert_ok(ic_batch_add(batch, (ic_message){.value = value}));
    faulty_sweep(sweep_scenario);
}

static void agrees_with_a_plain_list(void **state)
{
    (void)state;
    run_seeded(batch_model_run, 120, 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        batch_test(refuses_bad_options),
        batch_test(refuses_bad_arguments),
        batch_test(runs_only_what_follows_a_mark),
        batch_test(closed_marks_stay_stale),
        batch_test(a_handler_may_add),
        batch_test(a_handler_may_move_the_marks),
        batch_test(a_message_that_threw_is_not_run_again),
        batch_test(a_rollback_that_threw_can_be_repeated),
        batch_test(takes_in_portions),
        batch_test(overflows_only_beyond_the_cap),
        batch_test(an_overflow_outlives_an_inner_rollback),
        batch_test(forwarded_messages_do_not_multiply),
        batch_test(messages_that_hash_alike_stay_apart),
        batch_test(another_batchs_mark_is_refused),
        batch_test(every_field_and_stride_spreads_messages),
        batch_test(gives_memory_back_after_a_spike),
        batch_test(reserving_one_more_each_time_seldom_allocates),
        batch_test(an_impossible_reserve_changes_nothing),
        batch_test(survives_each_allocation_failing),
        cmocka_unit_test(agrees_with_a_plain_list),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
