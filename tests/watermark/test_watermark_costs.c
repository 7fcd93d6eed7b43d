/* Every call of watermark.h takes constant time, whatever came before. */
#include "support/testing.h"

#include "invalcore/watermark.h"
#include "support/steps/steps.h"

static uint64_t a_reader_that_slept_through_switches(size_t n)
{
    uint64_t storage[16];
    ic_watermark_reader reader;
    ic_watermark *watermark;

    assert_ok(ic_watermark_init(storage, sizeof storage, NULL, &watermark));
    ic_watermark_follow(watermark, &reader);
    for (uint64_t epoch = 1; epoch < n; epoch++)
        assert_ok(ic_watermark_switch(watermark, epoch, 0));

    steps_restart();
    assert_ok(ic_watermark_attach(storage, sizeof storage, &watermark));
    assert_ok(ic_watermark_switch(watermark, n, 0));
    assert_ok(ic_watermark_advance(watermark, n, n));
    assert_int_equal(ic_watermark_available(&reader, 0, 1), IC_WATERMARK_ENDED);
    assert_int_equal(ic_watermark_caught_up(&reader, n, n), IC_WATERMARK_YES);
    assert_sound(ic_watermark_check(watermark));
    return steps_taken();
}

static void history_costs_nothing(void **state)
{
    (void)state;
    assert_constant_steps(a_reader_that_slept_through_switches, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(history_costs_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
