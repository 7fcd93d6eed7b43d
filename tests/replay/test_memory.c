/* test_memory.c - how much a replay allocates, and what a refusal does. */
#include <stdio.h>

#include "harness.h"
#include "support/testing.h"

#define LINES 600

static size_t requests, requested_bytes, fail_at;

static bool granted(size_t size)
{
    requested_bytes += size;
    return ++requests != fail_at;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size)
{
    return granted(size) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return granted(count * size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *block, size_t size)
{
    return granted(size) ? __real_realloc(block, size) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static const char *outcome_failing_at(size_t request, const char *trace)
{
    requests = requested_bytes = 0;
    fail_at = request;
    return outcome_of(trace);
}

/* `format` makes the lines after `first`, from the numbers below `count`. */
static const char *repeated(const char *first, const char *format, int count)
{
    static char trace[10 * LINES * 64];
    int used = sprintf(trace, "%s", first);

    for (int i = 0; i < count; i++)
        used += sprintf(trace + used, format, i);
    return trace;
}

static void sweep(const char *trace, const char *result)
{
    size_t needed;

    assert_string_equal(outcome_failing_at(0, trace), result);
    needed = requests;
    assert_true(needed > 4);
    for (size_t request = 1; request <= needed; request++) {
        const char *outcome = outcome_failing_at(request, trace);

        assert_string_equal(outcome + strspn(outcome, "0123456789"),
                            ": out of memory");
    }
}

static void each_refused_allocation_is_reported(void **state)
{
    (void)state;
    sweep(repeated("", "change %d 1\n", LINES), "changes=600 evictions=0\n");
    sweep(repeated("", "lookup 1 %1$d %1$d\n", LINES),
          "hits=0 misses=600 removed=0 live=600 callbacks=0\n");
    sweep(repeated("pool 60000\n", "buffer %d00 1 1 1 0 0\n", LINES),
          "dropped=0 id_sum=0 resident=600\n");
    sweep("pool 9\nbuffer 7 1 1 1 0 0\ndrop 1 1 1\ncommit\n",
          "dropped=1 id_sum=7 resident=0\n");
}

static void a_huge_pool_costs_what_is_used(void **state)
{
    (void)state;
    assert_string_equal(
        outcome_failing_at(0, "pool 67108864\nbuffer 0 1 1 1 0 0\n"
                              "buffer 67108863 1 1 2 0 0\ndrop 1 1 2\ncommit"),
        "dropped=1 id_sum=67108863 resident=1\n");
    assert_true(requested_bytes < 2 << 20);
}

static void memory_follows_what_is_live(void **state)
{
    static const char *const churns[] = {"change %1$d 1\nend %1$d\n",
                                         "lookup 1 %d 7\nrelcache 7\n"};

    (void)state;
    for (size_t i = 0; i < 2; i++) {
        size_t after_few;

        outcome_failing_at(0, repeated("", churns[i], LINES));
        after_few = requested_bytes;
        outcome_failing_at(0, repeated("", churns[i], 10 * LINES));
        assert_int_equal(requested_bytes, after_few);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_refused_allocation_is_reported),
        cmocka_unit_test(a_huge_pool_costs_what_is_used),
        cmocka_unit_test(memory_follows_what_is_live),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
