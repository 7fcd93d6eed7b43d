/*
 * A scan is paused between its loads of the summary, while tidiers run.
 *
 * This program supplies the atomics itself, in place of the explorer, so that
 * each is a callback.
 */
#include "support/testing.h"

#include "residency/indexed_pool.h"
#include "scheduled_atomics.h"

static struct {
    const ic_residency *view; /* NULL unless the scan is running */
    unsigned loads;           /* that it has made */
    unsigned clear_at;        /* before this load, a tidier gets halfway */
    unsigned refill_at;       /* and before this one, the next finishes */
    bool dies_at_fence;
    jmp_buf death;
} plan;

/* At its fence, a tidier has cleared the strip and set no bit again. */
static void tidy_halfway(const ic_residency *view)
{
    plan.dies_at_fence = true;
    if (setjmp(plan.death) == 0)
        ic_residency_tidy(view, SIZE_MAX);
    plan.dies_at_fence = false;
}

void ic_fence_full(void)
{
    if (plan.dies_at_fence)
        longjmp(plan.death, 1);
}

uint64_t ic_load64(const ic_atomic64 *cell)
{
    const ic_residency *view = plan.view;

    if (view != NULL) {
        plan.view = NULL;
        if (plan.loads == plan.clear_at)
            tidy_halfway(view);
        if (plan.loads++ == plan.refill_at)
            ic_residency_tidy(view, SIZE_MAX);
        plan.view = view;
    }
    return cell->value;
}

void ic_store64(ic_atomic64 *cell, uint64_t value)
{
    cell->value = value;
}

void ic_init64(ic_atomic64 *cell, uint64_t value)
{
    cell->value = value;
}

bool ic_compare_swap64(ic_atomic64 *cell, uint64_t expected, uint64_t value)
{
    assert_int_equal(cell->value, expected); /* one runs at a time */
    cell->value = value;
    return true;
}

uint16_t ic_load_relaxed16(const uint16_t *cell)
{
    return *cell;
}

void ic_store_relaxed16(uint16_t *cell, uint16_t value)
{
    *cell = value;
}

/* Require that the one page is found. Returns the loads that the scan made. */
static unsigned scan_with_pauses(unsigned clear_at, unsigned refill_at)
{
    indexed_pool indexed = indexed_pool_create(100, true);
    naive_set *set = set_of_first(1);
    ic_buffer_cursor cursor = {.end = 100};
    ic_residency_query query;

    indexed_pool_load(&indexed, 77, page_of(0));
    ic_residency_prepare(&indexed.view, set->real, &query);
    plan.view = &indexed.view;
    plan.loads = 0;
    plan.clear_at = clear_at;
    plan.refill_at = refill_at;
    assert_int_equal(naive_scan(set, &query, &indexed.pool, &cursor, 2), 1);
    plan.view = NULL;
    naive_set_destroy(set);
    indexed_pool_destroy(&indexed);
    return plan.loads;
}

/*
 * At worst the scan reads an even version, then cleared words, and then an even
 * version again. Only the change of version shows that the words were wrong.
 */
static void a_strip_rebuilt_under_a_scan_hides_no_page(void **state)
{
    unsigned loads = scan_with_pauses(~0U, ~0U);

    (void)state;
    assert_true(loads > 1);
    for (unsigned clear_at = 0; clear_at < loads; clear_at++)
        for (unsigned refill_at = clear_at; refill_at <= loads; refill_at++)
            scan_with_pauses(clear_at, refill_at);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_strip_rebuilt_under_a_scan_hides_no_page),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
