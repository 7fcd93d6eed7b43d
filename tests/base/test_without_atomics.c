/* The shared-memory parts start exactly where the build has atomics. */
#include "support/testing.h"

#include "base/atomics.h"
#include "invalcore/gate.h"
#include "invalcore/residency.h"
#include "invalcore/scanhint.h"
#include "invalcore/watermark.h"

static void init_and_attach_need_atomics(void **state)
{
    const ic_status expected = IC_HAVE_ATOMICS ? IC_OK : IC_UNSUPPORTED;
    uint64_t storage[256];
    size_t size = sizeof storage;
    ic_watermark *watermark;
    ic_scanhint *table;
    ic_gate *gate;

    (void)state;
    assert_int_equal(ic_watermark_init(storage, size, NULL, &watermark),
                     expected);
    assert_int_equal(ic_watermark_attach(storage, size, &watermark), expected);
    assert_int_equal(ic_scanhint_init(storage, size, NULL, &table), expected);
    assert_int_equal(ic_scanhint_attach(storage, size, &table), expected);
    assert_int_equal(ic_gate_init(storage, size, NULL, &gate), expected);
    assert_int_equal(ic_gate_attach(storage, size, &gate), expected);
}

static void residency_needs_them_only_for_a_summary(void **state)
{
    static uint64_t storage[5000];
    ic_residency_options options = {.buffers = 100};
    ic_residency view;

    (void)state;
    assert_ok(ic_residency_init(storage, sizeof storage, &options, &view));
    options.summary = true;
    assert_int_equal(
        ic_residency_init(storage, sizeof storage, &options, &view),
        IC_HAVE_ATOMICS ? IC_OK : IC_UNSUPPORTED);
}

static ic_watermark_point fetch(void *context)
{
    return *(ic_watermark_point *)context;
}

static void a_reader_of_the_hosts_position_needs_none(void **state)
{
    ic_watermark_point flushed = {1, 100};
    ic_watermark_reader reader;

    (void)state;
    ic_watermark_follow_fetch(fetch, &flushed, &reader);
    assert_int_equal(ic_watermark_available(&reader, 1, 101), IC_WATERMARK_NO);
    flushed.position++;
    assert_int_equal(ic_watermark_available(&reader, 1, 101), IC_WATERMARK_YES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(init_and_attach_need_atomics),
        cmocka_unit_test(residency_needs_them_only_for_a_summary),
        cmocka_unit_test(a_reader_of_the_hosts_position_needs_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
