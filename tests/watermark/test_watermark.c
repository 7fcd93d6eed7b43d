/* The watermark and its readers, in one process. */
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

static void assert_at(const ic_watermark *watermark, uint64_t epoch,
                      uint64_t position)
{
    ic_watermark_point point = ic_watermark_read(watermark);

    assert_int_equal(point.epoch, epoch);
    assert_int_equal(point.position, position);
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

static void only_a_later_epoch_lowers_the_position(void **state)
{
    ic_watermark *watermark = make(5, 100);

    (void)state;
    assert_ok(ic_watermark_advance(watermark, 5, 99));
    assert_int_equal(ic_watermark_advance(watermark, 4, 200), IC_STALE);
    assert_int_equal(ic_watermark_advance(watermark, 6, 200), IC_STALE);
    assert_int_equal(ic_watermark_switch(watermark, 5, 10), IC_STALE);
    assert_int_equal(ic_watermark_switch(watermark, 4, 10), IC_STALE);
    assert_at(watermark, 5, 100);

    assert_ok(ic_watermark_switch(watermark, UINT64_MAX, 0));
    assert_at(watermark, UINT64_MAX, 0);
    assert_ok(ic_watermark_advance(watermark, UINT64_MAX, UINT64_MAX));
    assert_at(watermark, UINT64_MAX, UINT64_MAX);
}

static void a_reader_fetches_once_per_flush(void **state)
{
    ic_watermark *watermark = make(1, 0);
    counted_source source = {watermark, 0};
    ic_watermark_reader reader;

    (void)state;
    ic_watermark_follow_fetch(counted_fetch, &source, &reader);
    for (uint64_t record = 1; record <= 1000; record++) {
        if (record % 100 == 1)
            assert_ok(ic_watermark_advance(watermark, 1, record + 99));
        assert_int_equal(ic_watermark_available(&reader, 1, record),
                         IC_WATERMARK_YES);
    }
    assert_int_equal(source.fetches, 1 + 10);
}

/* field report 14: a copy that assumes the timeline never changes. */
static void a_timeline_switch_lowers_a_cached_position(void **state)
{
    ic_watermark *watermark = make(1, 1000);
    counted_source source = {watermark, 0};
    ic_watermark_reader reader;

    (void)state;
    ic_watermark_follow_fetch(counted_fetch, &source, &reader);
    source.fetches = 0;
    assert_int_equal(ic_watermark_available(&reader, 1, 1000),
                     IC_WATERMARK_YES);
    assert_int_equal(source.fetches, 0);
    assert_int_equal(ic_watermark_caught_up(&reader, 1, 1000),
                     IC_WATERMARK_YES);
    assert_int_equal(source.fetches, 1);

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

static void an_old_copy_never_answers_for_a_new_epoch(void **state)
{
    ic_watermark *watermark = make(1, 1000);
    ic_watermark_reader reader;
    ic_watermark_reader twin;

    (void)state;
    ic_watermark_follow(watermark, &reader);
    assert_int_equal(ic_watermark_available(&reader, 2, 0), IC_WATERMARK_NO);
    assert_int_equal(ic_watermark_caught_up(&reader, 2, 0), IC_WATERMARK_YES);

    twin = reader;
    assert_ok(ic_watermark_switch(watermark, 2, 850));
    assert_int_equal(ic_watermark_available(&reader, 2, 900), IC_WATERMARK_NO);
    assert_int_equal(ic_watermark_caught_up(&twin, 2, 850), IC_WATERMARK_YES);
}

static void a_switch_leaves_the_side_in_use_alone(void **state)
{
    ic_watermark *watermark = make(1, 1000);

    (void)state;
    assert_ok(ic_watermark_switch(watermark, 2, 800));
    /* As if the writer had died just before its last store. */
    ic_store64(&watermark->switches, 0);
    assert_at(watermark, 1, 1000);
    assert_ok(ic_watermark_switch(watermark, 2, 700));
    assert_at(watermark, 2, 700);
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
        cmocka_unit_test(only_a_later_epoch_lowers_the_position),
        cmocka_unit_test(a_reader_fetches_once_per_flush),
        cmocka_unit_test(a_timeline_switch_lowers_a_cached_position),
        cmocka_unit_test(an_old_copy_never_answers_for_a_new_epoch),
        cmocka_unit_test(a_switch_leaves_the_side_in_use_alone),
        cmocka_unit_test(check_names_damage),
        cmocka_unit_test(a_fetched_epoch_must_not_fall),
        cmocka_unit_test(agrees_with_the_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
