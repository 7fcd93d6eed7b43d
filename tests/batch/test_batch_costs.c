/* test_batch_costs.c - each stated cost, in its least favourable use. */
#include "support/testing.h"

#include "invalcore/batch.h"
#include "support/steps/steps.h"

#define N 1000

/* Each is its own class, so a pass for one has the others in its way. */
enum {
    FIRST,
    MIDDLE,
    LAST
};

static const ic_batch_kind kinds[IC_BATCH_MAX_KINDS] = {
    [MIDDLE] = {.run_class = 1, .wildcard = IC_BATCH_SHARED_WILDCARD},
    [LAST] = {.run_class = 2, .keep_repeats = true}};

static ic_batch *batch;
static ic_batch_mark marks[10 * N];
static size_t handled;
static jmp_buf landing;

/* What the handler does with each message. */
static void (*reaction)(const ic_message *message);

static void handle(void *context, const ic_message *message)
{
    (void)context;
    handled++;
    if (reaction != NULL)
        reaction(message);
}

static void create(size_t cap)
{
    ic_batch_options options = {.kinds = kinds, .kind_count = 3, .cap = cap};

    assert_ok(ic_batch_create(&options, &batch));
    handled = 0;
}

static uint64_t finish(size_t expected_handled)
{
    assert_int_equal(handled, expected_handled);
    ic_batch_destroy(batch);
    return steps_taken();
}

static void add(uint16_t kind, uint64_t value)
{
    assert_ok(ic_batch_add(batch, (ic_message){.kind = kind, .value = value}));
}

static void add_many(uint16_t kind, size_t n)
{
    for (size_t i = 1; i <= n; i++)
        add(kind, i);
}

static void run(ic_batch_mark since)
{
    assert_ok(ic_batch_run(batch, since, handle, NULL));
}

static void take_one_portion(ic_batch_mark since)
{
    ic_batch_portion portion;

    if (ic_batch_take(batch, since, &portion) == IC_OK)
        handled += portion.count;
}

/* A rolled-back message after each, so that no serial gives its position. */
static void nest(size_t n, size_t each)
{
    create(0);
    for (size_t i = 0; i < n; i++) {
        ic_batch_mark inner;

        assert_ok(ic_batch_set_mark(batch, &marks[i]));
        add_many(LAST, each);
        assert_ok(ic_batch_set_mark(batch, &inner));
        add(FIRST, i);
        assert_ok(ic_batch_rollback(batch, inner, NULL, NULL));
    }
}

static uint64_t declare_kinds(size_t n)
{
    ic_batch_options options = {.kinds = kinds, .kind_count = n};

    assert_ok(ic_batch_create(&options, &batch));
    handled = 0;
    return finish(0);
}

static uint64_t add_and_use_whole(size_t n)
{
    create(0);
    for (size_t i = 0; i < n; i++) {
        assert_ok(ic_batch_reserve(batch, ic_batch_count(batch) + 1));
        add(FIRST, (uint64_t)i << 48);
        add(FIRST, (uint64_t)(i / 2) << 48);
        add(MIDDLE, n - i);
        add(LAST, 7);
        assert_ok(ic_batch_add(
            batch, (ic_message){.kind = MIDDLE, .database = (uint32_t)i + 1}));
    }
    assert_int_equal(ic_batch_get_stats(batch).pending, 4 * n);
    assert_sound(ic_batch_check(batch));
    assert_ok(ic_batch_shrink(batch));
    return finish(0);
}

static uint64_t add_past_the_cap(size_t n)
{
    create(n);
    add_many(FIRST, 3 * n);
    run(IC_BATCH_START);
    return finish(1);
}

static uint64_t merge_small_and_large(size_t n)
{
    ic_batch *source;

    create(0);
    add(LAST, 1);
    source = batch;
    create(0);
    for (size_t i = 0; i < n; i++)
        assert_ok(ic_batch_merge(batch, source));
    assert_ok(ic_batch_merge(source, batch));
    assert_int_equal(ic_batch_count(source), n + 1);
    ic_batch_destroy(source);
    return finish(0);
}

static uint64_t shrink_and_check_many_marks(size_t n)
{
    create(0);
    add_many(FIRST, 10);
    for (size_t i = 0; i < n; i++)
        assert_ok(ic_batch_set_mark(batch, &marks[i]));
    assert_ok(ic_batch_shrink(batch));
    assert_sound(ic_batch_check(batch));
    return finish(0);
}

static void filling_and_upkeep_are_linear(void **state)
{
    (void)state;
    assert_linear_steps(declare_kinds, IC_BATCH_MAX_KINDS / 10);
    assert_linear_steps(add_and_use_whole, N);
    assert_linear_steps(add_past_the_cap, N);
    assert_linear_steps(merge_small_and_large, N);
    assert_linear_steps(shrink_and_check_many_marks, N);
}

static uint64_t work_after_a_crowd(size_t n)
{
    ic_batch_mark mark;

    nest(n, 1);
    assert_ok(ic_batch_reserve(batch, 2 * n));
    steps_restart();
    assert_ok(ic_batch_set_mark(batch, &mark));
    add(FIRST, 1);
    run(mark);
    assert_ok(ic_batch_visit(batch, mark, IC_BATCH_ALL, handle, NULL));
    assert_ok(ic_batch_rollback(batch, mark, handle, NULL));
    assert_ok(ic_batch_merge_mark(batch, marks[n - 1]));
    assert_ok(ic_batch_merge_mark(batch, marks[n / 3]));
    assert_false(ic_batch_overflowed(batch));
    assert_int_equal(ic_batch_count(batch), n);
    ic_batch_clear(batch);
    return finish(3);
}

static uint64_t work_after_a_spike(size_t n)
{
    nest(n, 1);
    ic_batch_clear(batch);
    steps_restart();
    add_many(FIRST, 40);
    assert_int_equal(ic_batch_get_stats(batch).pending, 40);
    run(IC_BATCH_START);
    assert_ok(ic_batch_shrink(batch));
    return finish(40);
}

static void earlier_and_past_messages_cost_nothing(void **state)
{
    (void)state;
    reaction = NULL;
    assert_constant_steps(work_after_a_crowd, N);
    assert_constant_steps(work_after_a_spike, N);
}

static uint64_t release_inner_marks_first(size_t n)
{
    nest(n, 1);
    steps_restart();
    for (size_t i = n; i-- > 0;) {
        run(marks[i]);
        assert_ok(ic_batch_merge_mark(batch, marks[i]));
    }
    return finish(n);
}

static uint64_t run_outer_marks_first(size_t n)
{
    nest(n, 1);
    steps_restart();
    for (size_t i = 0; i < n; i++)
        run(marks[i]);
    return finish(n);
}

/* One new message each time, beyond all that have run. */
static uint64_t add_before_running_each_mark(size_t n)
{
    nest(n, 1);
    steps_restart();
    for (size_t i = 0; i < n; i++) {
        add(LAST, i);
        run(marks[i]);
    }
    return finish(2 * n);
}

static uint64_t take_a_portion_from_each_mark(size_t n)
{
    nest(n, IC_BATCH_PORTION_LENGTH);
    steps_restart();
    for (size_t i = 0; i < n; i++)
        take_one_portion(marks[i]);
    return finish(n * IC_BATCH_PORTION_LENGTH);
}

static uint64_t roll_back_each_mark(size_t n)
{
    nest(n, 1);
    run(IC_BATCH_START);
    steps_restart();
    for (size_t i = n; i-- > 0;)
        assert_ok(ic_batch_rollback(batch, marks[i], handle, NULL));
    return finish(2 * n);
}

static void nested_marks_share_their_searches(void **state)
{
    (void)state;
    reaction = NULL;
    assert_linear_steps(release_inner_marks_first, N);
    assert_linear_steps(run_outer_marks_first, N);
    assert_linear_steps(add_before_running_each_mark, N);
    assert_linear_steps(take_a_portion_from_each_mark, N / 10);
    assert_linear_steps(roll_back_each_mark, N);
}

static void add_to_a_lower_class(const ic_message *message)
{
    if (message->kind == LAST)
        add(FIRST, 1);
}

static void add_and_roll_back(const ic_message *message)
{
    ic_batch_mark mark;

    assert_ok(ic_batch_set_mark(batch, &mark));
    add(FIRST, message->value);
    assert_ok(ic_batch_rollback(batch, mark, NULL, NULL));
}

static void run_again(const ic_message *message)
{
    (void)message;
    run(marks[0]);
}

static void throw_out(const ic_message *message)
{
    (void)message;
    longjmp(landing, 1);
}

static uint64_t run_to_the_end(size_t n)
{
    nest(n, 1);
    steps_restart();
    (void)setjmp(landing);
    run(marks[0]);
    return finish(reaction == add_to_a_lower_class ? 2 * n : n);
}

static uint64_t visit_and_roll_back(size_t n)
{
    nest(n, 1);
    while (handled < n)
        take_one_portion(IC_BATCH_START);
    steps_restart();
    assert_ok(
        ic_batch_visit(batch, marks[0], IC_BATCH_ALREADY_RUN, handle, NULL));
    assert_ok(ic_batch_rollback(batch, marks[0], handle, NULL));
    return finish(3 * n);
}

static void handlers_may_disturb_every_message(void **state)
{
    (void)state;
    reaction = add_to_a_lower_class;
    assert_linear_steps(run_to_the_end, N);
    assert_linear_steps(visit_and_roll_back, N);
    reaction = add_and_roll_back;
    assert_linear_steps(run_to_the_end, N);
    assert_linear_steps(visit_and_roll_back, N);
    reaction = throw_out;
    assert_linear_steps(run_to_the_end, N);
    /* Small, as this nests once for each message. */
    reaction = run_again;
    assert_linear_steps(run_to_the_end, N / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filling_and_upkeep_are_linear),
        cmocka_unit_test(earlier_and_past_messages_cost_nothing),
        cmocka_unit_test(nested_marks_share_their_searches),
        cmocka_unit_test(handlers_may_disturb_every_message),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
