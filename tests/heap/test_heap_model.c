/* test_heap_model.c - seeded random operations against the naive model. */
#include "support/testing.h"

#include "heap/heap_model.h"

static void agrees_with_an_unsorted_array(void **state)
{
    (void)state;
    run_seeded(heap_model_run, 100, 3000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_an_unsorted_array),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
