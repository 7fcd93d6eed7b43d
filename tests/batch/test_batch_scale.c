/* test_batch_scale.c - sizes at which any quadratic step would never finish. */
#include "support/testing.h"

#include <stdlib.h>

#include "invalcore/batch.h"
#include "support/faulty_allocator.h"

#define MILLION 1000000

static faulty_allocator faulty;
static ic_batch *batch;
static uint64_t next_value;

static void expect_next(void *context, const ic_message *message)
{
    (void)context;
    assert_int_equal(message->value, next_value++);
}

static ic_status add(uint64_t value)
{
    return ic_batch_add(batch, (ic_message){.value = value});
}

/* Class 0 stays empty, which must cost no scan either. */
static int set_up(void **state)
{
    static const ic_batch_kind kinds[] = {{.run_class = 1}};
    ic_batch_options options = {.allocator = faulty_interface(&faulty),
                                .seed = 1,
                                .kinds = kinds,
                                .kind_count = 1};

    (void)state;
    faulty = (faulty_allocator){0};
    next_value = 0;
    return ic_batch_create(&options, &batch);
}

static int tear_down(void **state)
{
    (void)state;
    ic_batch_destroy(batch);
    return faulty.live_blocks != 0;
}

static void growth_ends_in_a_status_under_the_ceiling(void **state)
{
    uint64_t count = 0;
    ic_status status;

    (void)state;
    faulty.ceiling = ONE_GB_CEILING;
    while ((status = add(count)) == IC_OK)
        count++;
    assert_int_equal(status, IC_NO_MEMORY);
    assert_true(count >= 10 * MILLION);
    assert_ok(add(0));
    assert_ok(ic_batch_run(batch, IC_BATCH_START, expect_next, NULL));
    assert_int_equal(next_value, count);
}

static void a_million_subtransactions_follow_each_other(void **state)
{
    (void)state;
    for (uint64_t value = 0; value < MILLION; value++) {
        ic_batch_mark mark;

        assert_ok(ic_batch_set_mark(batch, &mark));
        assert_ok(add(value));
        assert_ok(ic_batch_run(batch, value % 3 ? mark : IC_BATCH_START,
                               expect_next, NULL));
        assert_ok(value % 2 ? ic_batch_rollback(batch, mark, NULL, NULL)
                            : ic_batch_merge_mark(batch, mark));
    }
    assert_int_equal(next_value, MILLION);
    assert_int_equal(ic_batch_count(batch), MILLION / 2);
    assert_sound(ic_batch_check(batch));
}

static void a_million_subtransactions_nest(void **state)
{
    ic_batch_mark *marks = calloc(MILLION, sizeof *marks);

    (void)state;
    assert_non_null(marks);
    for (size_t depth = 0; depth < MILLION; depth++) {
        assert_ok(ic_batch_set_mark(batch, &marks[depth]));
        assert_ok(add(depth));
        assert_ok(ic_batch_run(batch, marks[depth], expect_next, NULL));
    }
    for (size_t depth = MILLION; depth-- > 0;) {
        assert_ok(add(next_value));
        assert_ok(ic_batch_run(batch, marks[depth], expect_next, NULL));
        assert_ok(ic_batch_merge_mark(batch, marks[depth]));
    }
    assert_int_equal(next_value, 2 * MILLION);
    assert_sound(ic_batch_check(batch));
    free(marks);
}

static void add_a_successor(void *context, const ic_message *message)
{
    expect_next(context, message);
    if (next_value < MILLION)
        assert_ok(add(next_value));
}

static void a_handler_adds_a_million_times(void **state)
{
    (void)state;
    assert_ok(add(0));
    assert_ok(ic_batch_run(batch, IC_BATCH_START, add_a_successor, NULL));
    assert_int_equal(next_value, MILLION);
}

static void churn_keeps_memory_and_probes_flat(void **state)
{
    (void)state;
    assert_ok(ic_batch_reserve(batch, 100));
    faulty.forbidden = true;
    for (uint64_t value = 0; value < 20 * MILLION; value++) {
        if (value % 100 == 0)
            ic_batch_clear(batch);
        assert_ok(add(value));
    }
    assert_in_range(ic_batch_get_stats(batch).probes, 100, 200);
    assert_sound(ic_batch_check(batch));
}

#define scale_test(test) \
    cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        scale_test(growth_ends_in_a_status_under_the_ceiling),
        scale_test(a_million_subtransactions_follow_each_other),
        scale_test(a_million_subtransactions_nest),
        scale_test(a_handler_adds_a_million_times),
        scale_test(churn_keeps_memory_and_probes_flat),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
