/* Dropsets and residency indexes at the sizes of the largest servers. */
#include "support/testing.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "invalcore/residency.h"

/* A pool of bare words: each is every field of its buffer's tag. */
static ic_buffer_pool pool_of_words(const uint32_t *words, size_t count)
{
    return (ic_buffer_pool){.base = words, .count = count, .stride = 4};
}

static ic_relation relation_of(uint32_t word)
{
    return (ic_relation){word, word, word};
}

static void a_million_relations_match_and_their_neighbours_do_not(void **state)
{
    ic_dropset_options options = {.capacity = 1000000};
    size_t size = ic_dropset_size(&options);
    void *storage = malloc(size);
    ic_dropset *set;

    (void)state;
    assert_ok(ic_dropset_init(storage, size, &options, &set));
    for (uint32_t i = 0; i < options.capacity; i++)
        assert_ok(ic_dropset_add_relation(set, &(ic_relation){1, 5, i << 12}));
    assert_int_equal(ic_dropset_add_database(set, 6), IC_FULL);
    assert_sound(ic_dropset_check(set));
    for (uint32_t i = 0; i < 2 * options.capacity; i++) {
        ic_buffer_tag tag = {{1, 5, i << 11}, 0, 0};

        assert_int_equal(ic_dropset_matches(set, &tag), i % 2 == 0);
    }
    free(storage);
}

static void a_drop_from_40m_buffers_reads_few_descriptors(void **state)
{
    enum {
        BUFFERS = 40000000,
        RELATIONS = 1000000
    };
    ic_residency_options options = {.buffers = BUFFERS, .seed = 1};
    size_t size = ic_residency_size(&options);
    void *shared = malloc(size);
    uint32_t *words = malloc(BUFFERS * sizeof *words);
    ic_buffer_pool pool = pool_of_words(words, BUFFERS);
    ic_buffer_cursor cursor = {.end = BUFFERS};
    ic_relation last = relation_of(RELATIONS - 1);
    uint64_t storage[IC_DROPSET_STORAGE_WORDS(16)];
    ic_residency_query query;
    ic_residency view;
    ic_dropset *set;
    uint32_t ids[64];
    size_t found;

    (void)state;
    assert_ok(ic_residency_init(shared, size, &options, &view));
    for (uint32_t id = 0; id < BUFFERS; id++) {
        ic_relation relation = relation_of(words[id] = id % RELATIONS);

        assert_ok(ic_residency_report(&view, id, &relation));
    }
    assert_ok(ic_dropset_init(storage, sizeof storage, NULL, &set));
    assert_ok(ic_dropset_add_relation(set, &last));
    ic_residency_prepare(&view, set, &query);
    assert_ok(ic_residency_scan(&query, &pool, &cursor, ids, 64, &found));
    assert_int_equal(found, BUFFERS / RELATIONS);
    for (size_t i = 0; i < found; i++)
        assert_int_equal(ids[i], (i + 1) * RELATIONS - 1);
    assert_in_range(cursor.visited, found, BUFFERS / 20000);
    free(words);
    free(shared);
}

/* Only the pages that are scanned get any memory. */
static void the_highest_buffer_ids_do_not_wrap(void **state)
{
#if SIZE_MAX > UINT32_MAX
    size_t count = IC_DROPSET_MAX_BUFFERS;
    uint32_t *words = mmap(NULL, count * sizeof *words, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ic_buffer_pool pool = pool_of_words(words, count);
    ic_buffer_cursor cursor = {.next = count - 10000, .end = count};
    uint64_t storage[IC_DROPSET_STORAGE_WORDS(16)];
    ic_dropset *set;
    uint32_t ids[4];
    size_t found;

    if (words == MAP_FAILED)
        skip();
    words[count - 5000] = words[count - 1] = 7;
    assert_ok(ic_dropset_init(storage, sizeof storage, NULL, &set));
    assert_ok(ic_dropset_add_database(set, 7));
    assert_ok(ic_dropset_scan(set, &pool, &cursor, ids, 4, &found));
    assert_int_equal(found, 2);
    assert_int_equal(ids[0], count - 5000);
    assert_int_equal(ids[1], count - 1);
    assert_int_equal(munmap(words, count * sizeof *words), 0);
#else
    skip();
#endif
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_relations_match_and_their_neighbours_do_not),
        cmocka_unit_test(a_drop_from_40m_buffers_reads_few_descriptors),
        cmocka_unit_test(the_highest_buffer_ids_do_not_wrap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
