/* The watermark, in one process. The model covers its ordinary use. */
#include "support/testing.h"

#include "watermark/watermark_model.h"
#include "support/require.h"
#include "watermark/watermark_internal.h"

static uint64_t storage[16];

static ic_watermark *make(uint64_t epoch, uint64_t position)
{
    ic_watermark_options options = {.epoch = epoch, .position = position};
    ic_watermark *watermark = NULL;

    memset(storage, 0xa5, sizeof storage);
    assert_ok(ic_watermark_init(storage, sizeof storage, &options, &watermark));
    return watermark;
}

typedef struct counted_source {
    const ic_watermark *watermark;
    unsigned fetches;
} counted_source;

static ic_watermark_point counted_fetch(void *context)
{
    counted_source *source = context;

    source->fetches++;
    return ic_watermark_read(source->watermark);
}

static void by_default_it_starts_at_zero(void **state)
{
    ic_watermark *watermark = make(3, 70);

    (void)state;
    assert_ok(ic_watermark_init(storage, sizeof storage, NULL, &watermark));
    assert_int_equal(ic_watermark_read(watermark).epoch, 0);
    assert_int_equal(ic_watermark_read(watermark).position, 0);
}

/* field report 14: a copy that assumes the timeline never changes. */
static void a_timeline_switch_lowers_a_cached_position(void **state)
{
    ic_watermark *watermark = make(1, 1000);
    counted_source source = {watermark, 0};
    ic_watermark_reader reader;

    (void)state;
    ic_watermark_follow_fetch(counted_fetch, &source, &reader);
    assert_int_equal(ic_watermark_available(&reader, 1, 1000),
                     IC_WATERMARK_YES);
    assert_int_equal(source.fetches, 1);
    assert_int_equal(ic_watermark_caught_up(&reader, 1, 1000),
                     IC_WATERMARK_YES);
    assert_int_equal(source.fetches, 2);

    assert_ok(ic_watermark_switch(watermark, 2, 800));
    assert_ok(ic_watermark_advance(watermark, 2, 850));
    ic_watermark_refresh(&reader);
    assert_int_equal(ic_watermark_available(&reader, 2, 900), IC_WATERMARK_NO);
    assert_int_equal(ic_watermark_available(&reader, 2, 850), IC_WATERMARK_YES);
    assert_int_equal(ic_watermark_available(&reader, 1, 700),
                     IC_WATERMARK_ENDED);
    assert_int_equal(ic_watermark_caught_up(&reader, 1, 1000),
                     IC_WATERMARK_ENDED);
}

static void a_switch_needs_no_refresh(void **state)
{
    ic_watermark *watermark = make(1, 1000);
    ic_watermark_reader one, other;

    (void)state;
    ic_watermark_follow(watermark, &one);
    ic_watermark_follow(watermark, &other);
    assert_ok(ic_watermark_switch(watermark, 2, 800));
    assert_int_equal(ic_watermark_available(&one, 1, 900), IC_WATERMARK_ENDED);
    assert_int_equal(ic_watermark_caught_up(&other, 1, 900),
                     IC_WATERMARK_ENDED);

    /* From then on the new copy answers, though shared memory has changed. */
    ic_store64(&watermark->sides[1].position, 0);
    assert_int_equal(ic_watermark_available(&one, 2, 800), IC_WATERMARK_YES);
}

static void check_names_damage(void **state)
{
    ic_watermark *watermark = make(1, 0);

    (void)state;
    assert_sound(ic_watermark_check(watermark));
    ic_store64(&watermark->switches, 2);
    assert_fault(ic_watermark_check(watermark), "epoch is too low");
    watermark->header.magic++;
    assert_fault(ic_watermark_check(watermark), "header");
}

static ic_watermark_point fetch_falling(void *epoch)
{
    return (ic_watermark_point){(*(uint64_t *)epoch)--, 0};
}

static void refresh(void *reader)
{
    ic_watermark_refresh(reader);
}

static void a_fetched_epoch_must_not_fall(void **state)
{
    uint64_t epoch = 5;
    ic_watermark_reader reader;

    (void)state;
    ic_watermark_follow_fetch(fetch_falling, &epoch, &reader);
    assert_true(breaks_precondition(refresh, &reader));
    epoch = 5;
    assert_false(breaks_precondition(refresh, &reader));
}

static void agrees_with_the_model(void **state)
{
    (void)state;
    run_seeded(watermark_model_run, 100, 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default_it_starts_at_zero),
        cmocka_unit_test(a_timeline_switch_lowers_a_cached_position),
        cmocka_unit_test(a_switch_needs_no_refresh),
        cmocka_unit_test(check_names_damage),
        cmocka_unit_test(a_fetched_epoch_must_not_fall),
        cmocka_unit_test(agrees_with_the_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
