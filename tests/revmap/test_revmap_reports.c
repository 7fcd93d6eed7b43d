/* Faults that other hash tables and caches have had. */
#include "support/testing.h"

#include <stdlib.h>

#include "revmap/revmap_collisions.h"
#include "revmap/revmap_words.h"
#include "support/random.h"

#define COPIED 100000

/* Probes for each key, summed over the sizes that the copy passes through. */
static uint64_t probes_to_copy(const uint64_t *keys)
{
    ic_revmap *copy = words_create(NULL, 0);
    uint64_t probes = 0;

    for (size_t i = 1; i <= COPIED; i++) {
        words_put_negative(copy, keys[i - 1]);
        if (i % 1000 == 0)
            probes += ic_revmap_get_stats(copy).key_probes;
    }
    ic_revmap_destroy(copy);
    return probes;
}

/* field report 4 */
static void copying_in_scan_order_does_not_cluster(void **state)
{
    uint64_t *keys = calloc(COPIED, sizeof *keys);
    ic_revmap *map = words_create(NULL, 0);
    ic_revmap_cursor cursor = ic_revmap_scan(map);
    uint64_t in_order, seed = 4;

    (void)state;
    REQUIRE(keys != NULL);
    words_fill(map, COPIED);
    assert_true(ic_revmap_get_stats(map).bytes <= 72 * COPIED);
    for (size_t i = 0; i < COPIED; i++)
        keys[i] = words_key(ic_revmap_next(map, &cursor));
    in_order = probes_to_copy(keys);
    random_shuffle(&seed, keys, COPIED);
    assert_true(in_order < probes_to_copy(keys) * 11 / 10);
    ic_revmap_destroy(map);
    free(keys);
}

/* field report 4 */
static void collisions_cause_no_growth(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    ic_revmap *spread = words_create(NULL, 0);

    (void)state;
    words_fill(spread, 2000);
    for (uint64_t i = 0; i < 2000; i++)
        words_put(map, revmap_colliding(i), i);
    assert_int_equal(ic_revmap_get_stats(map).bytes,
                     ic_revmap_get_stats(spread).bytes);

    for (uint64_t i = 2000; i-- > 300;)
        words_remove(map, revmap_colliding(i));
    for (uint64_t i = 0; i < 2000; i++)
        assert_int_equal(words_valid(map, revmap_colliding(i)), i < 300);
    words_finish(map);
    words_finish(spread);
}

/* field report 5 */
static void churn_leaves_no_tombstones(void **state)
{
    faulty_allocator faulty = {0};
    ic_revmap *map = words_create(&faulty, 0);

    (void)state;
    words_fill(map, 8);
    faulty.forbidden = true;
    for (uint64_t key = 8; key < 100000; key++) {
        words_remove(map, key - 8);
        REQUIRE(!words_present(map, key - 8));
        words_put(map, key, key);
    }
    assert_int_equal(ic_revmap_get_stats(map).key_probes, 8);
    assert_int_equal(ic_revmap_get_stats(map).value_probes, 8);
    words_finish(map);
}

/* field report 5, where B collides with A */
static void a_removal_leaves_no_ghost_key(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    uint64_t b = revmap_colliding(12);

    (void)state;
    for (uint64_t i = 0; i <= 12; i++)
        words_put(map, revmap_colliding(i), i);
    for (uint64_t i = 0; i < 12; i++)
        words_remove(map, revmap_colliding(i));
    assert_int_equal(ic_revmap_insert(map, &b, 99, NULL), IC_EXISTS);
    words_remove(map, b);
    assert_false(words_present(map, b));
    assert_int_equal(ic_revmap_count(map), 0);
    assert_int_equal(ic_revmap_get_stats(map).key_probes, 0);
    words_finish(map);
}

/* Four keys of value 7 collide with ten of value 8. */
static ic_revmap *create_colliding(uint64_t keys[4])
{
    ic_revmap *map = words_create(NULL, 0);

    for (uint64_t i = 4; i < 14; i++)
        words_put(map, revmap_colliding(i), 8);
    for (uint64_t i = 0; i < 4; i++) {
        keys[i] = revmap_colliding(i);
        words_put(map, keys[i], 7);
    }
    return map;
}

static void remove_subset_in_scan(unsigned subset, bool by_value)
{
    uint64_t keys[4];
    ic_revmap *map = create_colliding(keys);
    ic_revmap_cursor cursor =
        by_value ? ic_revmap_scan_value(map, 7) : ic_revmap_scan(map);
    const ic_revmap_entry *entry;
    unsigned visits[4] = {0};

    while ((entry = ic_revmap_next(map, &cursor)) != NULL) {
        uint64_t key = words_key(entry);

        for (unsigned i = 0; i < 4; i++) {
            visits[i] += key == keys[i];
            if (key == keys[i] && (subset >> i & 1) != 0)
                assert_ok(ic_revmap_remove(map, ic_revmap_key(entry)));
        }
    }
    for (unsigned i = 0; i < 4; i++) {
        assert_int_equal(visits[i], 1);
        assert_int_equal(words_present(map, keys[i]), (subset >> i & 1) == 0);
    }
    words_finish(map);
}

/* field report 6 */
static void removing_in_a_scan_visits_each_once(void **state)
{
    (void)state;
    for (unsigned subset = 0; subset < 16; subset++) {
        remove_subset_in_scan(subset, false);
        remove_subset_in_scan(subset, true);
    }
}

/* field report 6 */
static void a_scan_outlives_its_next_entry(void **state)
{
    uint64_t keys[4];
    ic_revmap *map = create_colliding(keys);
    ic_revmap_cursor cursor = ic_revmap_scan_value(map, 7);

    (void)state;
    assert_int_equal(words_key(ic_revmap_next(map, &cursor)), keys[3]);
    assert_ok(ic_revmap_rebind(map, &keys[2], 9));
    assert_int_equal(ic_revmap_evict(map, 9, NULL, NULL), 1);
    words_put(map, 1, 7); /* takes the slot of the entry that was next */
    assert_int_equal(words_key(ic_revmap_next(map, &cursor)), keys[1]);
    assert_int_equal(ic_revmap_evict(map, 7, NULL, NULL), 4);
    assert_ok(ic_revmap_shrink(map));
    assert_null(ic_revmap_next(map, &cursor));
    words_finish(map);
}

/* What the steps of the failure sweep share. */
static faulty_allocator *swept;
static ic_revmap *swept_map;

static ic_status create_swept(uint64_t payload_size)
{
    ic_revmap_options options = {.allocator = faulty_interface(swept),
                                 .payload_size = (size_t)payload_size};

    return ic_revmap_create(&options, &swept_map);
}

static ic_status insert_swept(uint64_t key)
{
    return ic_revmap_insert(swept_map, &key, key / 2, NULL);
}

static ic_status reserve_swept(uint64_t count)
{
    return ic_revmap_reserve(swept_map, (size_t)count);
}

static ic_status shrink_swept(uint64_t unused)
{
    (void)unused;
    return ic_revmap_shrink(swept_map);
}

static ic_status attempt(ic_status (*step)(uint64_t), uint64_t argument)
{
    if (setjmp(swept->landing) != 0)
        return IC_NO_MEMORY;
    return step(argument);
}

/* A step that fails must leave the first `count` keys, and succeed later. */
static void insist(ic_status (*step)(uint64_t), uint64_t argument, size_t count)
{
    ic_status status;

    for (int tries = 1; (status = attempt(step, argument)) != IC_OK; tries++) {
        assert_int_equal(status, IC_NO_MEMORY);
        assert_true(tries <= 2);
        if (tries == 2)
            swept->fail_at = 0;
        if (swept_map == NULL)
            continue;
        assert_sound(ic_revmap_check(swept_map));
        assert_int_equal(ic_revmap_count(swept_map), count);
        for (uint64_t key = 0; key < count; key++)
            assert_true(words_valid(swept_map, key));
    }
}

static void grow_and_shrink(faulty_allocator *faulty)
{
    swept = faulty;
    swept_map = NULL;
    insist(create_swept, 8, 0);
    for (size_t key = 0; key < 100; key++)
        insist(insert_swept, key, key);
    insist(reserve_swept, 600, 100);
    insist(shrink_swept, 0, 100);
    assert_int_equal(ic_revmap_evict(swept_map, 49, NULL, NULL), 2);
    words_finish(swept_map);
}

/* field report 7 */
static void survives_every_failed_allocation(void **state)
{
    (void)state;
    faulty_sweep(grow_and_shrink);
}

/* field report 7 */
static void an_impossible_reserve_changes_nothing(void **state)
{
    faulty_allocator faulty = {.ceiling = ONE_GB_CEILING};
    ic_revmap *map = words_create(&faulty, 0);
    size_t bytes;

    (void)state;
    words_fill(map, 100);
    bytes = faulty.live_bytes;
    assert_int_equal(ic_revmap_reserve(map, SIZE_MAX), IC_TOO_LARGE);
    assert_int_equal(ic_revmap_reserve(map, IC_REVMAP_MAX_ENTRIES + 1),
                     IC_TOO_LARGE);
    assert_int_equal(ic_revmap_reserve(map, IC_REVMAP_MAX_ENTRIES),
                     IC_NO_MEMORY);
    assert_int_equal(ic_revmap_reserve(map, 200000000), IC_NO_MEMORY);
    assert_int_equal(faulty.live_bytes, bytes);
    assert_int_equal(ic_revmap_count(map), 100);
    words_finish(map);
}

static jmp_buf landing;

/* Fill `key` with `relation`, or as negative for 0, as `meanwhile` happens. */
static void fill(ic_revmap *map, uint64_t key, uint64_t relation,
                 void (*meanwhile)(ic_revmap *))
{
    ic_revmap_ticket ticket = ic_revmap_begin_fill(map);
    ic_status status;

    if (meanwhile != NULL)
        meanwhile(map);
    status = ic_revmap_store(map, ticket, &key,
                             relation != 0 ? &relation : NULL, NULL, NULL);
    assert_int_equal(status, meanwhile != NULL ? IC_STALE : IC_OK);
}

static void evict_42(ic_revmap *map)
{
    assert_int_equal(ic_revmap_evict(map, 42, NULL, NULL), 0);
}

static void mark_42(ic_revmap *map)
{
    assert_int_equal(ic_revmap_mark_stale(map, 42, NULL, NULL), 0);
}

static void evict_all(ic_revmap *map)
{
    ic_revmap_evict_all(map, NULL, NULL);
}

/* A later ticket must not bring the outer one back to life. */
static void evict_42_then_fill(ic_revmap *map)
{
    evict_42(map);
    fill(map, 2, 43, NULL);
    assert_true(words_valid(map, 2));
}

static void evict_42_then_throw(ic_revmap *map)
{
    evict_42(map);
    longjmp(landing, 1);
}

static void fill_disturbed(uint64_t relation, void (*meanwhile)(ic_revmap *))
{
    static ic_revmap *map;

    map = words_create(NULL, 0);
    if (setjmp(landing) == 0)
        fill(map, 1, relation, meanwhile);
    assert_false(words_present(map, 1));
    fill(map, 1, relation, NULL);
    assert_true(words_valid(map, 1));
    words_finish(map);
}

/* field report 8 */
static void an_invalidation_voids_a_fill(void **state)
{
    void (*const disturbances[])(ic_revmap *) = {
        evict_42,           mark_42,
        evict_all,          ic_revmap_mark_all_stale,
        ic_revmap_clear,    evict_42_then_fill,
        evict_42_then_throw};

    (void)state;
    for (size_t i = 0; i < sizeof disturbances / sizeof *disturbances; i++) {
        fill_disturbed(42, disturbances[i]);
        fill_disturbed(0, disturbances[i]);
    }
}

/* field report 8 */
static void an_unfinished_entry_is_neither_valid_nor_evicted(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    ic_revmap_entry *entry;
    uint64_t key = 1;

    (void)state;
    assert_ok(ic_revmap_insert_unbound(map, &key, &entry));
    assert_int_equal(ic_revmap_evict(map, 0, NULL, NULL), 0);
    assert_int_equal(ic_revmap_evict_all(map, NULL, NULL), 0);
    assert_false(ic_revmap_is_valid(map, entry));
    assert_ok(ic_revmap_rebind(map, &key, 42));
    assert_ptr_equal(ic_revmap_find(map, &key), entry);
    words_finish(map);
}

static void ignore(void *context, ic_revmap_entry *entry)
{
    (void)context;
    (void)entry;
}

#define REMOVAL_PATHS 5

/* Remove a value's entries and the negative ones, in one of several ways. */
static void remove_by_path(ic_revmap *map, uint64_t value, int path)
{
    ic_revmap_hook hook = path % 2 != 0 ? ignore : NULL;
    ic_revmap_cursor cursor = ic_revmap_scan(map);
    const ic_revmap_entry *entry;

    if (path < 2) {
        ic_revmap_evict(map, value, hook, NULL);
    } else if (path < 4) {
        ic_revmap_evict_batch(map, &value, 1, hook, NULL);
    } else {
        ic_revmap_mark_stale(map, value, ignore, NULL);
        while ((entry = ic_revmap_next(map, &cursor)) != NULL) {
            if (!ic_revmap_is_valid(map, entry))
                words_remove(map, words_key(entry));
        }
    }
    assert_sound(ic_revmap_check(map));
}

/* field report 9 */
static void both_indexes_agree_after_any_removal(void **state)
{
    (void)state;
    for (int path = 0; path < REMOVAL_PATHS + 2; path++) {
        ic_revmap *map = words_create(NULL, 0);
        uint64_t b = 'B';

        words_put(map, 'A', 7);
        words_put(map, 'B', 7);
        words_put(map, 'C', 8);
        words_put_negative(map, 'N');
        assert_ok(ic_revmap_rebind(map, &b, 8));
        remove_by_path(map, 7, path % REMOVAL_PATHS);
        assert_int_equal(ic_revmap_count(map), 2);
        assert_true(words_valid(map, 'B') && words_valid(map, 'C'));

        /* The last two are what a caller makes of a hash or relation of 0. */
        if (path < REMOVAL_PATHS)
            remove_by_path(map, 8, path);
        else
            (path == REMOVAL_PATHS ? evict_all : ic_revmap_clear)(map);
        assert_int_equal(ic_revmap_count(map), 0);
        assert_int_equal(ic_revmap_get_stats(map).values, 0);
        words_finish(map);
    }
}

typedef struct tagged_pages {
    ic_revmap *pages;
    ic_revmap *links; /* from a page and a slot to a tag */
} tagged_pages;

static void forget_page(const tagged_pages *cache, uint64_t page)
{
    ic_revmap_remove(cache->pages, &page);
    for (uint64_t link[2] = {page, 0}; link[1] < 2; link[1]++)
        ic_revmap_remove(cache->links, link);
}

static void forget_linked_page(void *cache, ic_revmap_entry *link)
{
    forget_page(cache, words_key(link));
}

static void store_page(const tagged_pages *cache, uint64_t page, uint64_t first,
                       uint64_t second)
{
    forget_page(cache, page);
    words_put(cache->pages, page, 0);
    assert_ok(
        ic_revmap_insert(cache->links, (uint64_t[]){page, 0}, first, NULL));
    assert_ok(
        ic_revmap_insert(cache->links, (uint64_t[]){page, 1}, second, NULL));
}

/* ASP.NET's output cache left records behind for an entry with two tags. */
static void a_second_map_gives_an_entry_two_tags(void **state)
{
    ic_revmap_options options = {.key_size = 16};
    tagged_pages cache = {.pages = words_create(NULL, 0)};

    (void)state;
    assert_ok(ic_revmap_create(&options, &cache.links));
    store_page(&cache, 1, 10, 11);
    store_page(&cache, 2, 10, 12);
    store_page(&cache, 1, 13, 12);
    ic_revmap_evict(cache.links, 10, forget_linked_page, &cache);
    assert_true(words_valid(cache.pages, 1) && !words_present(cache.pages, 2));
    ic_revmap_evict(cache.links, 12, forget_linked_page, &cache);
    assert_int_equal(ic_revmap_count(cache.pages), 0);
    assert_int_equal(ic_revmap_count(cache.links), 0);
    words_finish(cache.pages);
    words_finish(cache.links);
}

/* field report 10 */
static void a_stale_entry_stays_readable(void **state)
{
    ic_revmap *map = words_create(NULL, sizeof "in use");
    ic_revmap_entry *held = words_put(map, 5, 5);

    (void)state;
    memcpy(ic_revmap_payload(map, held), "in use", sizeof "in use");
    assert_int_equal(ic_revmap_mark_stale(map, 5, NULL, NULL), 1);
    for (uint64_t key = 6; key < 10006; key++)
        words_put(map, key, key);
    assert_string_equal(ic_revmap_payload(map, held), "in use");
    assert_ptr_equal(ic_revmap_find_any(map, ic_revmap_key(held)), held);
    assert_false(ic_revmap_is_valid(map, held));

    assert_true(words_valid(map, 10005));
    ic_revmap_mark_all_stale(map);
    for (uint64_t key = 5; key < 10006; key++)
        REQUIRE(words_present(map, key) && !words_valid(map, key));
    words_finish(map);
}

typedef struct arena {
    size_t used;
    uint64_t words[16384];
} arena;

static void *arena_allocate(void *context, size_t size)
{
    arena *from = context;
    uint64_t *block = from->words + from->used;

    from->used += (size + 7) / 8;
    REQUIRE(from->used <= sizeof from->words / sizeof *block);
    return block;
}

/* field report 10 */
static void an_arena_may_vanish_with_its_map(void **state)
{
    static arena reused;
    ic_revmap_options options = {
        .allocator = {.allocate = arena_allocate, .context = &reused}};

    (void)state;
    for (; options.payload_size < 24; options.payload_size += 8) {
        ic_revmap *map;

        memset(&reused, 0, sizeof reused);
        assert_ok(ic_revmap_create(&options, &map));
        words_fill(map, 100);
        assert_int_equal(ic_revmap_evict(map, 5, NULL, NULL), 1);
        assert_sound(ic_revmap_check(map));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copying_in_scan_order_does_not_cluster),
        cmocka_unit_test(collisions_cause_no_growth),
        cmocka_unit_test(churn_leaves_no_tombstones),
        cmocka_unit_test(a_removal_leaves_no_ghost_key),
        cmocka_unit_test(removing_in_a_scan_visits_each_once),
        cmocka_unit_test(a_scan_outlives_its_next_entry),
        cmocka_unit_test(survives_every_failed_allocation),
        cmocka_unit_test(an_impossible_reserve_changes_nothing),
        cmocka_unit_test(an_invalidation_voids_a_fill),
        cmocka_unit_test(an_unfinished_entry_is_neither_valid_nor_evicted),
        cmocka_unit_test(both_indexes_agree_after_any_removal),
        cmocka_unit_test(a_second_map_gives_an_entry_two_tags),
        cmocka_unit_test(a_stale_entry_stays_readable),
        cmocka_unit_test(an_arena_may_vanish_with_its_map),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
