/* test_registry_scale.c - many callbacks, and long churn in flat memory. */
#include "support/testing.h"

#include <stdlib.h>

#include "invalcore/registry.h"
#include "support/faulty_allocator.h"

#define CALLBACKS 1000000

static ic_registry *registry;
static ic_registry_token *tokens;
static size_t calls;
static size_t stride;

/* Checks that it is due; every other one then unregisters itself. */
static void hear(void *token, uint32_t bucket, const ic_message *message)
{
    (void)bucket;
    (void)message;
    assert_ptr_equal(token, &tokens[calls * stride]);
    if (calls++ % 2 == 1)
        assert_ok(
            ic_registry_unregister(registry, *(ic_registry_token *)token));
}

/* Walking the bucket again after each change would never finish. */
static void a_million_callbacks_may_leave_mid_dispatch(void **state)
{
    (void)state;
    tokens = calloc(CALLBACKS, sizeof *tokens);
    assert_non_null(tokens);
    assert_ok(ic_registry_create(NULL, &registry));
    for (size_t i = 0; i < CALLBACKS; i++)
        assert_ok(
            ic_registry_register(registry, 1, hear, &tokens[i], &tokens[i]));
    for (stride = 1; stride < CALLBACKS; stride *= 2) {
        calls = 0;
        ic_registry_dispatch(registry, 1, (ic_message){.value = 1});
        assert_int_equal(calls, (CALLBACKS + stride - 1) / stride);
        assert_sound(ic_registry_check(registry));
    }
    assert_int_equal(ic_registry_count(registry), 1);
    ic_registry_destroy(registry);
    free(tokens);
}

static void churn_allocates_nothing(void **state)
{
    faulty_allocator faulty = {0};
    ic_registry_options options = {.allocator = faulty_interface(&faulty)};
    ic_registry_token live[8];

    (void)state;
    assert_ok(ic_registry_create(&options, &registry));
    assert_ok(ic_registry_reserve(registry, 8));
    faulty.forbidden = true;
    for (uint32_t i = 0; i < 10000000; i++) {
        if (i >= 8)
            assert_ok(ic_registry_unregister(registry, live[i % 8]));
        assert_ok(
            ic_registry_register(registry, i % 5, hear, NULL, &live[i % 8]));
    }
    assert_sound(ic_registry_check(registry));
    ic_registry_destroy(registry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_callbacks_may_leave_mid_dispatch),
        cmocka_unit_test(churn_allocates_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
