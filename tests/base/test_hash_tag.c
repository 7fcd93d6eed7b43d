/* test_hash_tag.c - the exported hash of bytes. */
#include "support/testing.h"

/* Users may have stored these, and CI runs this on both byte orders. */
static void values_never_change(void **state)
{
    const char *accented = "category:caf\xc3\xa9/page:12";

    (void)state;
    assert_int_equal(ic_hash_tag(0, NULL, 0), 0x61b27f1123599941);
    assert_int_equal(ic_hash_tag(0, "product", 7), 0x3e93c76ed991f35a);
    assert_int_equal(ic_hash_tag(1, "product:", 8), 0x3623ef9f3460fa5);
    assert_int_equal(ic_hash_tag(UINT64_MAX, accented, strlen(accented)),
                     0xf9a0716ba4682d4e);
}

static void seed_size_and_every_bit_matter(void **state)
{
    unsigned char bytes[26] = {0};
    unsigned char *unaligned = bytes + 1;

    (void)state;
    for (size_t size = 1; size < sizeof bytes; size++) {
        uint64_t plain = ic_hash_tag(0, unaligned, size);

        assert_int_not_equal(ic_hash_tag(1, unaligned, size), plain);
        assert_int_not_equal(ic_hash_tag(0, unaligned, size - 1), plain);
        for (size_t bit = 0; bit < 8 * size; bit++) {
            unaligned[bit / 8] = (unsigned char)(1U << bit % 8);
            assert_int_not_equal(ic_hash_tag(0, unaligned, size), plain);
            unaligned[bit / 8] = 0;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_never_change),
        cmocka_unit_test(seed_size_and_every_bit_matter),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
