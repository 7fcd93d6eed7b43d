/* The index, its views and its upkeep. */
#include "support/testing.h"

#include "residency/residency_model.h"
#include "residency/residency_internal.h"
#include "support/unhash.h"

enum {
    BUFFERS = 100
};

static const ic_residency_options usual = {.buffers = BUFFERS, .seed = 7};
static const ic_relation orders = {1663, 5, 16384};

static uint64_t storage[64];

static ic_residency fresh_index(void)
{
    ic_residency view;

    memset(storage, 0xa5, sizeof storage);
    assert_ok(ic_residency_init(storage, sizeof storage, &usual, &view));
    return view;
}

static void size_is_within_four_bytes_a_buffer(void **state)
{
    ic_residency_options options = {0};

    (void)state;
    assert_int_equal(ic_residency_size(NULL), 0);
    assert_int_equal(ic_residency_size(&options), 0);
    for (options.buffers = 8; options.buffers < 1 << 28; options.buffers *= 3)
        assert_in_range(ic_residency_size(&options), 2 * options.buffers,
                        4 * options.buffers);
    options.buffers = SIZE_MAX;
    assert_int_equal(ic_residency_size(&options), 0);
    options.buffers = IC_RESIDENCY_MAX_BUFFERS;
    assert_int_equal(ic_residency_size(&options) != 0, SIZE_MAX > UINT32_MAX);
    options.buffers++;
    assert_int_equal(ic_residency_size(&options), 0);
}

static void init_refuses_without_touching_the_storage(void **state)
{
    const ic_residency_options none = {0};
    const ic_residency_options huge = {.buffers = SIZE_MAX};
    size_t size = ic_residency_size(&usual);
    ic_residency view = fresh_index();
    ic_residency other;

    (void)state;
    assert_ok(ic_residency_report(&view, 3, &orders));
    assert_int_equal(ic_residency_init(storage, size, NULL, &other),
                     IC_INVALID);
    assert_int_equal(ic_residency_init(storage, size, &none, &other),
                     IC_INVALID);
    assert_int_equal(ic_residency_init(storage, size, &huge, &other),
                     IC_TOO_LARGE);
    assert_int_equal(ic_residency_init(NULL, size, &usual, &other), IC_INVALID);
    assert_int_equal(ic_residency_init(storage, size - 1, &usual, &other),
                     IC_INVALID);
    assert_int_equal(
        ic_residency_init((char *)storage + 4, size, &usual, &other),
        IC_INVALID);
    assert_sound(ic_residency_check(&view));
    assert_true(ic_residency_may_hold(&view, 3, &orders));
}

static void init_empties_every_buffer_and_no_more(void **state)
{
    ic_residency view = fresh_index();
    ic_residency_stats stats = ic_residency_get_stats(&view);

    (void)state;
    assert_int_equal(stats.buffers, BUFFERS);
    assert_int_equal(stats.bytes, ic_residency_size(&usual));
    for (size_t id = 0; id < BUFFERS; id++)
        assert_int_equal(view.internal_cells[id], IC_RESIDENCY_EMPTY);
    assert_int_equal(((unsigned char *)storage)[stats.bytes], 0xa5);
}

static void a_copy_at_another_address_is_the_same_index(void **state)
{
    uint64_t copy[64];
    ic_residency view = fresh_index();
    ic_residency other;

    (void)state;
    assert_ok(ic_residency_report(&view, 99, &orders));
    memcpy(copy, storage, sizeof copy);
    memset(storage, 0, sizeof storage);
    assert_ok(ic_residency_attach(copy, ic_residency_size(&usual), &other));
    assert_sound(ic_residency_check(&other));
    assert_true(ic_residency_may_hold(&other, 99, &orders));
    assert_false(ic_residency_may_hold(&other, 98, &orders));
}

/* Scan a pool whose buffer 3 holds `orders`, for the query's set. */
static ic_status scan_pool(const ic_residency_query *query, size_t *found)
{
    ic_buffer_tag tags[BUFFERS] = {[3] = {.relation = orders}};
    ic_buffer_pool pool = {
        .base = tags,
        .count = BUFFERS,
        .stride = sizeof *tags,
        .tablespace_offset = offsetof(ic_buffer_tag, relation.tablespace),
        .database_offset = offsetof(ic_buffer_tag, relation.database),
        .number_offset = offsetof(ic_buffer_tag, relation.number),
        .fork_offset = offsetof(ic_buffer_tag, fork),
        .block_offset = offsetof(ic_buffer_tag, block)};
    ic_buffer_cursor cursor = {.end = BUFFERS};
    uint32_t ids[BUFFERS];

    return ic_residency_scan(query, &pool, &cursor, ids, BUFFERS, found);
}

static const ic_dropset *set_of_orders(void)
{
    static uint64_t words[IC_DROPSET_STORAGE_WORDS(16)];
    ic_dropset *set = NULL;

    assert_ok(ic_dropset_init(words, sizeof words, NULL, &set));
    assert_ok(ic_dropset_add_relation(set, &orders));
    return set;
}

static void a_view_follows_an_index_made_again_with_another_seed(void **state)
{
    static uint64_t shared[4096];
    const ic_dropset *set = set_of_orders();

    (void)state;
    for (int summary = 0; summary <= IC_HAVE_ATOMICS; summary++) {
        for (size_t reporter = 0; reporter < 2; reporter++) {
            ic_residency_options options = {.buffers = BUFFERS,
                                            .summary = summary};
            ic_residency views[2];
            ic_residency_query query;
            size_t found;

            for (size_t i = 0; i < 2; i++) {
                options.seed = 7 + i;
                assert_ok(ic_residency_init(shared, sizeof shared, &options,
                                            &views[i]));
            }
            assert_ok(ic_residency_report(&views[reporter], 3, &orders));
            assert_true(ic_residency_prepare(&views[!reporter], set, &query));
            assert_ok(scan_pool(&query, &found));
            assert_int_equal(found, 1);
            assert_true(ic_residency_may_hold(&views[0], 3, &orders));
            assert_sound(ic_residency_check(&views[0]));
        }
    }
}

static void a_query_for_an_earlier_index_is_refused(void **state)
{
    static uint64_t shared[4096];
    const ic_residency_options others[] = {
        {.buffers = BUFFERS, .seed = usual.seed + 1},
        {.buffers = BUFFERS - 1, .seed = usual.seed},
        {.buffers = BUFFERS, .seed = usual.seed, .summary = true}};

    (void)state;
    for (size_t i = 0; i < (IC_HAVE_ATOMICS ? 3U : 2U); i++) {
        ic_residency view;
        ic_residency_query query;
        size_t found;

        assert_ok(ic_residency_init(shared, sizeof shared, &usual, &view));
        assert_true(ic_residency_prepare(&view, set_of_orders(), &query));
        assert_ok(ic_residency_init(shared, sizeof shared, &others[i], &view));
        assert_ok(ic_residency_report(&view, 3, &orders));
        assert_int_equal(scan_pool(&query, &found), IC_STALE);
    }
}

static void attach_refuses_what_is_not_a_whole_index(void **state)
{
    ic_residency_header *header = (ic_residency_header *)storage;
    size_t size = ic_residency_size(&usual);
    ic_residency view = fresh_index();

    (void)state;
    assert_int_equal(ic_residency_attach(NULL, size, &view), IC_INVALID);
    assert_int_equal(ic_residency_attach(storage, 8, &view), IC_INVALID);
    assert_int_equal(ic_residency_attach(storage, size - 1, &view), IC_INVALID);
    assert_int_equal(ic_residency_attach((char *)storage + 2, size, &view),
                     IC_INVALID);
    header->shared.capacity = 0;
    assert_int_equal(ic_residency_attach(storage, size, &view), IC_INVALID);
    header->shared.capacity = BUFFERS;
    header->shared.magic++;
    assert_int_equal(ic_residency_attach(storage, size, &view), IC_INVALID);
}

static void a_report_changes_one_buffer_or_is_refused(void **state)
{
    uint64_t before[64];
    ic_residency view = fresh_index();

    (void)state;
    for (size_t id = 0; id < BUFFERS; id++)
        assert_ok(ic_residency_report(&view, id, &orders));
    assert_ok(ic_residency_report_empty(&view, 40));
    assert_ok(ic_residency_report(&view, 41, &(ic_relation){1664, 5, 16384}));
    assert_ok(ic_residency_report(&view, 42, &(ic_relation){1663, 6, 16384}));
    assert_ok(ic_residency_report(&view, 43, &(ic_relation){1663, 5, 16385}));
    for (size_t id = 0; id < BUFFERS; id++)
        assert_int_equal(ic_residency_may_hold(&view, id, &orders),
                         id < 40 || id > 43);

    view.internal_cells[BUFFERS] = view.internal_cells[0];
    memcpy(before, storage, sizeof before);
    assert_false(ic_residency_may_hold(&view, BUFFERS, &orders));
    assert_int_equal(ic_residency_report(&view, BUFFERS, &(ic_relation){0}),
                     IC_INVALID);
    assert_int_equal(ic_residency_report_empty(&view, BUFFERS), IC_INVALID);
    assert_memory_equal(before, storage, sizeof before);
}

static void no_relation_looks_like_an_empty_buffer(void **state)
{
    const ic_residency_options unseeded = {.buffers = 1};
    ic_residency view;

    (void)state;
    assert_ok(ic_residency_init(storage, sizeof storage, &unseeded, &view));
    for (uint32_t number = 0; number < 300000; number++)
        assert_false(
            ic_residency_may_hold(&view, 0, &(ic_relation){0, 0, number}));
}

static void chosen_relations_are_told_apart(void **state)
{
    ic_residency view;
    size_t alike = 0;

    (void)state;
    assert_ok(ic_residency_init(storage, sizeof storage,
                                &(ic_residency_options){.buffers = 1}, &view));
    assert_ok(ic_residency_report(&view, 0, &(ic_relation){0, 0, 0}));
    for (uint64_t i = 1; i <= 1000; i++) {
        uint64_t word = unhash(0, i);

        alike += ic_residency_may_hold(
            &view, 0,
            &(ic_relation){0, (uint32_t)(word >> 32), (uint32_t)word});
    }
    assert_in_range(alike, 0, 5);
}

/* Processes built at different times share an index, so these are fixed. */
static void fingerprints_are_the_same_on_every_platform(void **state)
{
    ic_residency view = fresh_index();

    (void)state;
    assert_ok(ic_residency_report(&view, 0, &orders));
    assert_int_equal(view.internal_cells[0], 0x5f03);
    assert_int_equal(ic_residency_fingerprint(0, &orders), 0xfe2a);
}

static void the_best_path_is_the_processors_own(void **state)
{
    ic_residency view = fresh_index();
    ic_residency_path best = IC_RESIDENCY_PORTABLE;
    bool has[5] = {true, true, false, false, false};

    (void)state;
#if IC_GNU_C && (defined(__x86_64__) || defined(__i386__))
    has[IC_RESIDENCY_SSE2] = __builtin_cpu_supports("sse2") != 0;
    has[IC_RESIDENCY_AVX2] = __builtin_cpu_supports("avx2") != 0;
#elif IC_GNU_C && defined(__AARCH64EL__)
    has[IC_RESIDENCY_NEON] = true;
#endif
    for (ic_residency_path path = IC_RESIDENCY_PORTABLE;
         path <= IC_RESIDENCY_NEON; path++) {
        ic_residency forced = view;

        assert_int_equal(ic_residency_set_path(&forced, path),
                         has[path] ? IC_OK : IC_UNSUPPORTED);
        assert_int_equal(ic_residency_get_stats(&forced).path,
                         has[path] ? path : view.internal_path);
        best = has[path] ? path : best;
    }
    assert_int_equal(ic_residency_get_stats(&view).path, best);
    assert_ok(ic_residency_set_path(&view, IC_RESIDENCY_PORTABLE));
    assert_ok(ic_residency_set_path(&view, IC_RESIDENCY_BEST));
    assert_int_equal(ic_residency_get_stats(&view).path, best);
    assert_int_equal(ic_residency_set_path(&view, (ic_residency_path)5),
                     IC_INVALID);

    view.internal_best_path = IC_RESIDENCY_NEON;
    assert_int_equal(ic_residency_set_path(&view, IC_RESIDENCY_SSE2),
                     IC_UNSUPPORTED);
}

static void check_names_each_fault(void **state)
{
    ic_residency_header *header = (ic_residency_header *)storage;
    ic_residency view = {0};

    (void)state;
    assert_fault(ic_residency_check(&view), "not attached");
    view = fresh_index();
    view.internal_path = IC_RESIDENCY_BEST;
    assert_fault(ic_residency_check(&view), "not supported");
    header->shared.capacity++;
    assert_fault(ic_residency_check(&view), "differ in size");
    header->shared.magic++;
    assert_fault(ic_residency_check(&view), "holds no index");
}

static void random_operations_agree_with_the_model(void **state)
{
    (void)state;
    run_seeded(residency_model_run, 50, 1500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(size_is_within_four_bytes_a_buffer),
        cmocka_unit_test(init_refuses_without_touching_the_storage),
        cmocka_unit_test(init_empties_every_buffer_and_no_more),
        cmocka_unit_test(a_copy_at_another_address_is_the_same_index),
        cmocka_unit_test(a_view_follows_an_index_made_again_with_another_seed),
        cmocka_unit_test(a_query_for_an_earlier_index_is_refused),
        cmocka_unit_test(attach_refuses_what_is_not_a_whole_index),
        cmocka_unit_test(a_report_changes_one_buffer_or_is_refused),
        cmocka_unit_test(no_relation_looks_like_an_empty_buffer),
        cmocka_unit_test(chosen_relations_are_told_apart),
        cmocka_unit_test(fingerprints_are_the_same_on_every_platform),
        cmocka_unit_test(the_best_path_is_the_processors_own),
        cmocka_unit_test(check_names_each_fault),
        cmocka_unit_test(random_operations_agree_with_the_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
