/* Each cost that dropset.h states, in its least favourable use. */
#include "support/testing.h"

#include <stdlib.h>

#include "invalcore/dropset.h"
#include "support/steps/steps.h"
#include "support/unhash.h"

/* The i-th page of some family, each of which needs an entry of its own. */
typedef ic_buffer_tag (*family)(uint32_t i);

static ic_buffer_tag forks(uint32_t i)
{
    return (ic_buffer_tag){{1, 2, 3}, i, 0};
}

static ic_buffer_tag strided_numbers(uint32_t i)
{
    return (ic_buffer_tag){{1, 2, i << 16}, 0, 0};
}

/* These all look alike to the filter. */
static ic_buffer_tag tablespaces(uint32_t i)
{
    return (ic_buffer_tag){{i, 2, 3}, 0, 0};
}

static ic_buffer_tag databases(uint32_t i)
{
    return (ic_buffer_tag){{1, i, 3}, 0, 0};
}

/* So do these, though their numbers differ. */
static ic_buffer_tag chosen_against_the_filter(uint32_t i)
{
    return (ic_buffer_tag){
        {1, 2, i * (uint32_t)inverse_of_odd(0x9e3779b1)}, 0, 0};
}

static ic_buffer_tag page_with_word(uint64_t word)
{
    return (ic_buffer_tag){{0, (uint32_t)(word >> 32), (uint32_t)word}, 0, 0};
}

/* These share a bucket, at the sizes below, until the table changes hash. */
static ic_buffer_tag chosen_against_division(uint32_t i)
{
    return page_with_word((uint64_t)i * 4093 * 65521);
}

/* And these would go on to share one, if the next hash had no secret. */
static ic_buffer_tag chosen_against_mixing(uint32_t i)
{
    return i < 20 ? chosen_against_division(i) : page_with_word(unhash(0, i));
}

static family pages;
static uint64_t seed;

/* Release it with free. */
static ic_dropset *set_of(size_t entries, size_t capacity)
{
    ic_dropset_options options = {.capacity = capacity, .seed = seed};
    size_t size = ic_dropset_size(&options);
    ic_dropset *set;

    assert_ok(ic_dropset_init(malloc(size), size, &options, &set));
    for (uint32_t i = 0; i < entries; i++) {
        ic_buffer_tag tag = pages(i);

        assert_ok(ic_dropset_add_cutoff(set, &tag.relation, tag.fork, 0));
    }
    return set;
}

static uint64_t adding_and_auditing(size_t n)
{
    ic_dropset *set = set_of(n, n);

    assert_sound(ic_dropset_check(set));
    for (uint32_t i = 0; i < n; i++) {
        ic_buffer_tag tag = pages(i);

        assert_ok(ic_dropset_add_relation(set, &tag.relation));
    }
    ic_dropset_clear(set);
    for (uint32_t i = 0; i < n; i++)
        assert_ok(ic_dropset_add_database(set, i << 16));
    free(set);
    return steps_taken();
}

static uint64_t matching(size_t n)
{
    ic_dropset *set = set_of(n, n);

    steps_restart();
    for (uint32_t i = 0; i < 500; i++) {
        ic_buffer_tag present = pages(i);
        ic_buffer_tag absent = pages((uint32_t)n + i);

        assert_true(ic_dropset_matches(set, &present));
        assert_false(ic_dropset_matches(set, &absent));
    }
    free(set);
    return steps_taken();
}

static uint64_t using_little_of_a_large_set(size_t capacity)
{
    ic_dropset *set = set_of(100, capacity);

    assert_int_equal(ic_dropset_count(set), 100);
    assert_sound(ic_dropset_check(set));
    free(set);
    return steps_taken();
}

static uint64_t clearing_after_a_spike(size_t n)
{
    ic_dropset *set = set_of(n, n);

    steps_restart();
    ic_dropset_clear(set);
    assert_sound(ic_dropset_check(set));
    free(set);
    return steps_taken();
}

/* One id at a time, where one buffer in `gap` matches. */
static uint64_t scan(size_t entries, size_t buffers, size_t gap)
{
    ic_dropset *set = set_of(entries, entries);
    ic_buffer_tag *tags = calloc(buffers, sizeof *tags);
    ic_buffer_pool pool = {tags, buffers, sizeof *tags, 0, 4, 8, 12, 16};
    ic_buffer_cursor cursor = {.end = buffers};
    size_t total = 0;

    for (size_t id = 0; id < buffers; id++)
        tags[id] =
            pages((uint32_t)(id % entries + (id % gap == 0 ? 0 : entries)));
    steps_restart();
    while (cursor.next < cursor.end) {
        uint32_t id;
        size_t found;

        assert_ok(ic_dropset_scan(set, &pool, &cursor, &id, 1, &found));
        total += found;
    }
    assert_int_equal(total, buffers / gap);
    free(tags);
    free(set);
    return steps_taken();
}

static uint64_t resuming_at_every_buffer(size_t buffers)
{
    return scan(10, buffers, 1);
}

static uint64_t resuming_now_and_then(size_t buffers)
{
    return scan(10, buffers, 500);
}

static uint64_t scanning_for_a_large_set(size_t entries)
{
    return scan(entries, 2000, 100);
}

static steps_scenario averaged;

/* Costs are expected ones, and the chains of a single seed vary too much. */
static uint64_t over_seeds(size_t n)
{
    uint64_t steps = 0;

    for (seed = 1; seed <= 32; seed++) {
        steps_restart();
        steps += averaged(n);
    }
    return steps;
}

#define assert_constant_on_average(scenario, n) \
    (averaged = (scenario), assert_constant_steps(over_seeds, n))

static void costs_hold_for_every_family(void **state)
{
    static const family families[] = {
        forks,     strided_numbers,           tablespaces,
        databases, chosen_against_the_filter, chosen_against_division};

    (void)state;
    for (size_t i = 0; i < sizeof families / sizeof families[0]; i++) {
        pages = families[i];
        seed = 1;
        assert_linear_steps(adding_and_auditing, 1000);
        assert_constant_steps(using_little_of_a_large_set, 10000);
        assert_constant_steps(clearing_after_a_spike, 1000);
        assert_linear_steps(resuming_at_every_buffer, 1000);
        assert_linear_steps(resuming_now_and_then, 5000);
        assert_constant_on_average(matching, 1000);
        assert_constant_on_average(scanning_for_a_large_set, 1000);
    }
}

static void the_default_seed_is_a_secret(void **state)
{
    (void)state;
    pages = chosen_against_mixing;
    seed = 0;
    assert_linear_steps(adding_and_auditing, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_hold_for_every_family),
        cmocka_unit_test(the_default_seed_is_a_secret),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
