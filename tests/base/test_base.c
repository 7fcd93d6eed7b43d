/* Statuses, the version and the helpers that every part relies on. */
#include "support/testing.h"

#include <stdio.h>

#include "base/allocator.h"
#include "base/compiler.h"
#include "base/growth.h"
#include "support/faulty_allocator.h"

static void each_status_has_its_own_text(void **state)
{
    const int unknown = IC_UNSUPPORTED + 1;

    (void)state;
    assert_string_equal(ic_status_text(IC_NO_MEMORY), "out of memory");
    assert_string_equal(ic_status_text((ic_status)unknown), "unknown status");
    for (int a = IC_OK; a <= unknown; a++)
        for (int b = IC_OK; b < a; b++)
            assert_string_not_equal(ic_status_text((ic_status)a),
                                    ic_status_text((ic_status)b));
}

static void version_matches_the_header(void **state)
{
    char expected[32];

    (void)state;
    snprintf(expected, sizeof expected, "%d.%d.%d", IC_VERSION_MAJOR,
             IC_VERSION_MINOR, IC_VERSION_PATCH);
    assert_string_equal(ic_version(), expected);
}

static void zeroed_allocator_becomes_libc(void **state)
{
    ic_allocator allocator = {0};
    void *block;

    (void)state;
    assert_true(ic_internal_resolve_allocator(&allocator));
    block = ic_allocate(&allocator, 3, 8);
    assert_non_null(block);
    ic_release(&allocator, block, 3, 8);

    allocator.allocate = NULL;
    assert_false(ic_internal_resolve_allocator(&allocator));
}

static void arena_needs_no_release(void **state)
{
    faulty_allocator faulty = {0};
    ic_allocator arena = faulty_interface(&faulty);

    (void)state;
    arena.release = NULL;
    assert_true(ic_internal_resolve_allocator(&arena));
    ic_release(&arena, ic_allocate(&arena, 3, 8), 3, 8);
    assert_int_equal(faulty.live_bytes, 24);
    faulty_discard_all(&faulty);
}

static void overflowing_size_is_never_requested(void **state)
{
    faulty_allocator faulty = {.forbidden = true};
    ic_allocator allocator = faulty_interface(&faulty);

    (void)state;
    assert_null(ic_allocate(&allocator, SIZE_MAX / 8 + 1, 8));
}

static void bits_are_counted_at_every_position(void **state)
{
    (void)state;
    assert_int_equal(ic_round_up_pow2(0), 1);
    for (unsigned bit = 0; bit < 63; bit++) {
        uint64_t power = UINT64_C(1) << bit;

        assert_int_equal(ic_lowest_bit(UINT64_MAX << bit), bit);
        assert_int_equal(ic_highest_bit(power | 1), bit);
        assert_int_equal(ic_round_up_pow2(power), power);
        assert_int_equal(ic_round_up_pow2(power + 1), 2 * power);
    }
}

static void growth_doubles_within_its_limit(void **state)
{
    (void)state;
    assert_int_equal(ic_grown_capacity(0, 5, 100), 5);
    assert_int_equal(ic_grown_capacity(10, 11, 100), 20);
    assert_int_equal(ic_grown_capacity(10, 37, 100), 37);
    assert_int_equal(ic_grown_capacity(51, 52, 100), 100);
    assert_int_equal(ic_grown_capacity(10, 101, 100), 100);
    assert_int_equal(
        ic_grown_capacity(SIZE_MAX / 2 + 1, SIZE_MAX / 2 + 2, SIZE_MAX),
        SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_status_has_its_own_text),
        cmocka_unit_test(version_matches_the_header),
        cmocka_unit_test(zeroed_allocator_becomes_libc),
        cmocka_unit_test(arena_needs_no_release),
        cmocka_unit_test(overflowing_size_is_never_requested),
        cmocka_unit_test(bits_are_counted_at_every_position),
        cmocka_unit_test(growth_doubles_within_its_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
