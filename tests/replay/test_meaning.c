/* test_meaning.c - what events do, where the bundled traces are silent. */
#include <inttypes.h>
#include <stdio.h>

#include "harness.h"
#include "support/random.h"
#include "support/testing.h"

static const char *outcome_at(uint64_t limit, const char *trace)
{
    return outcome_of_bytes(trace, strlen(trace), limit);
}

static void eviction_starts_at_the_limit(void **state)
{
    (void)state;
    assert_outcome("change 1 1048575", "changes=1 evictions=0\n");
    assert_outcome("change 1 1048575\nchange 1 1",
                   "evict 1 1048576\nchanges=2 evictions=1\n");
    assert_string_equal(outcome_at(1, "change 0 0\nchange 0 1\nchange 0 0"),
                        "evict 0 1\nchanges=3 evictions=1\n");
}

static void the_largest_is_evicted_and_grows_again_from_zero(void **state)
{
    (void)state;
    assert_string_equal(outcome_at(100,
                                   "change 1 60\nchange 2 30\nchange 3 20\n"
                                   "change 1 25\nchange 1 25\n"),
                        "evict 1 60\nevict 1 50\nchanges=5 evictions=2\n");
}

static void an_end_gives_back_only_what_is_held(void **state)
{
    (void)state;
    assert_string_equal(outcome_at(100, "end 9\nchange 1 90\nend 1\nend 1\n"
                                        "change 2 70\nchange 1 40\nend 2\n"
                                        "change 3 59\nchange 4 1\n"),
                        "evict 2 70\nevict 3 59\nchanges=5 evictions=2\n");
}

static void the_total_may_pass_64_bits(void **state)
{
    (void)state;
    assert_outcome("change 1 5\nchange 2 18446744073709551615\n"
                   "change 3 1048570\nchange 4 1\n",
                   "evict 2 18446744073709551615\nevict 3 1048570\n"
                   "changes=4 evictions=2\n");
    assert_string_equal(outcome_at(UINT64_MAX,
                                   "change 1 9223372036854775809\n"
                                   "change 2 9223372036854775808\n"),
                        "evict 1 9223372036854775809\nchanges=2 evictions=1\n");
}

static void a_size_may_not_pass_64_bits(void **state)
{
    (void)state;
    assert_outcome("change 1 1\nchange 1 18446744073709551615\n",
                   "2: BYTES is out of range: the transaction's size would "
                   "overflow 64 bits");
}

static void a_hit_changes_nothing(void **state)
{
    (void)state;
    assert_outcome("lookup 1 2 7\nlookup 1 2 8\nlookup 2 1 8\nrelcache 8\n"
                   "commit\nlookup 1 2 0\nrelcache 9\n",
                   "hits=2 misses=2 removed=1 live=1 callbacks=0\n");
}

static void negative_entries_go_with_every_invalidation(void **state)
{
    (void)state;
    assert_outcome("lookup 0 0 0\nlookup 0 0 7\ncatcache 3 0\ncommit\n",
                   "hits=1 misses=1 removed=0 live=1 callbacks=1\n");
    assert_outcome("lookup 1 1 7\nlookup 1 2 7\nlookup 1 3 8\nlookup 1 4 0\n"
                   "relcache 7\nlookup 1 4 0\nrelcache 99\n",
                   "hits=0 misses=5 removed=4 live=1 callbacks=0\n");
}

static void relation_zero_removes_everything(void **state)
{
    (void)state;
    assert_outcome("lookup 1 1 4294967295\nlookup 1 2 8\nlookup 1 3 0\n"
                   "relcache 0\nrelcache 0\nlookup 1 2 8\n",
                   "hits=0 misses=4 removed=3 live=1 callbacks=0\n");
}

static void listeners_hear_their_own_cache(void **state)
{
    char trace[256 * sizeof "catcache 255 0\n"];
    int used = 0;

    (void)state;
    assert_mentions(outcome_of("catcache 38 1"), "callbacks=3\n");
    assert_mentions(outcome_of("catcache 82 0"), "callbacks=2\n");
    assert_mentions(outcome_of("catcache 0 0"), "callbacks=0\n");
    for (int id = 0; id < 256; id++)
        used += sprintf(trace + used, "catcache %d 0\n", id);
    assert_mentions(outcome_of(trace), "callbacks=21\n");
}

static void a_batch_waits_for_its_commit(void **state)
{
    (void)state;
    assert_outcome("pool 9\nbuffer 3 1 1 1 0 0\ndrop 1 1 1\n",
                   "dropped=0 id_sum=0 resident=1\n");
    assert_outcome("pool 9\nbuffer 3 1 1 1 0 0\ndrop 1 1 1\n"
                   "buffer 3 1 1 2 0 0\nbuffer 5 1 1 1 0 0\ncommit\n",
                   "dropped=1 id_sum=5 resident=1\n");
    assert_outcome("pool 9\ndrop 1 1 1\ncommit\nbuffer 3 1 1 1 0 0\ncommit\n",
                   "dropped=0 id_sum=0 resident=1\n");
}

static void no_tag_is_special(void **state)
{
    (void)state;
    assert_outcome("pool 9\nbuffer 2 0 0 0 0 0\nbuffer 3 1 1 1 0 0\n"
                   "drop 0 0 0\ncommit\ndrop 0 0 0\ncommit\n",
                   "dropped=1 id_sum=2 resident=1\n");
    assert_outcome(
        "pool 9\nbuffer 4 4294967295 4294967295 4294967295 4294967295 "
        "4294967295\ntruncate 4294967295 4294967295 4294967295 4294967295 "
        "4294967295\ncommit\n",
        "dropped=1 id_sum=4 resident=0\n");
}

/* So large a batch gets the plain scan, which sees empty buffers' tags too. */
static void a_large_batch_passes_over_empty_buffers(void **state)
{
    static char trace[10000 * sizeof "drop 0 0 9999\n" + 128];
    int used = sprintf(trace, "pool 9\nbuffer 2 0 0 5 0 0\nbuffer 3 0 0 6 0 0\n"
                              "buffer 4 1 0 0 0 0\ndrop 0 0 5\ncommit\n");

    (void)state;
    for (int i = 0; i < 10000; i++)
        used += sprintf(trace + used, "drop 0 0 %d\n", i);
    sprintf(trace + used, "commit\n");
    assert_outcome(trace, "dropped=2 id_sum=5 resident=1\n");
}

static void the_largest_pool_is_whole(void **state)
{
    (void)state;
    assert_outcome("pool 1073741824\nbuffer 1073741823 1 1 1 0 0\n"
                   "buffer 1073741822 1 1 1 1 0\nbuffer 1073741821 1 1 1 2 0\n"
                   "buffer 1073741820 1 1 1 3 0\nbuffer 536870912 1 1 1 0 1\n"
                   "buffer 0 1 1 2 0 0\ndrop 1 1 1\ncommit\n",
                   "dropped=5 id_sum=4831838198 resident=1\n");
}

enum {
    POOL = 5000,
    EVENTS = 12000
};

typedef struct page {
    bool held;
    unsigned tablespace, database, number, fork, block;
} page;

typedef struct pool_model {
    page pages[POOL];
    page batch[EVENTS]; /* `held` marks a drop of all forks */
    size_t pending;
    uint64_t dropped, id_sum;
} pool_model;

static void commit_model(pool_model *model)
{
    for (; model->pending > 0; model->pending--) {
        const page *cut = &model->batch[model->pending - 1];

        for (size_t id = 0; id < POOL; id++) {
            page *at = &model->pages[id];

            if (at->held && at->tablespace == cut->tablespace &&
                at->database == cut->database && at->number == cut->number &&
                (cut->held ||
                 (at->fork == cut->fork && at->block >= cut->block))) {
                at->held = false;
                model->dropped++;
                model->id_sum += id;
            }
        }
    }
}

/* Apply a random event to the model, and spell it in `line`. */
static int random_event(pool_model *model, uint64_t *seed, unsigned relations,
                        char *line)
{
    unsigned choice = (unsigned)random_below(seed, 1000);
    unsigned id = (unsigned)random_below(seed, POOL);
    uint64_t bits = random_next(seed);
    page drawn = {choice % 2 == 0, bits & 1,
                  bits >> 1 & 1,   (unsigned)(bits >> 32) % relations,
                  bits >> 2 & 3,   bits >> 4 & 7};

    if (choice == 0) {
        commit_model(model);
        return sprintf(line, "commit\n");
    }
    if (choice > 40) {
        drawn.held = true;
        model->pages[id] = drawn;
        return sprintf(line, "buffer %u %u %u %u %u %u\n", id, drawn.tablespace,
                       drawn.database, drawn.number, drawn.fork, drawn.block);
    }
    model->batch[model->pending++] = drawn;
    if (drawn.held)
        return sprintf(line, "drop %u %u %u\n", drawn.tablespace,
                       drawn.database, drawn.number);
    return sprintf(line, "truncate %u %u %u %u %u\n", drawn.tablespace,
                   drawn.database, drawn.number, drawn.fork, drawn.block);
}

static void random_pools_agree_with_a_model(void **state)
{
    static char trace[EVENTS * 32];
    static pool_model model;

    (void)state;
    for (unsigned relations = 1; relations <= 400; relations *= 20) {
        int used = sprintf(trace, "pool %d\n", POOL);
        uint64_t seed = relations;
        unsigned resident = 0;
        char expected[80];

        memset(&model, 0, sizeof model);
        for (size_t i = 0; i < EVENTS; i++)
            used += random_event(&model, &seed, relations, trace + used);
        for (size_t id = 0; id < POOL; id++)
            resident += model.pages[id].held;
        assert_true(model.dropped > 0 && resident > 0);
        sprintf(expected,
                "dropped=%" PRIu64 " id_sum=%" PRIu64 " resident=%u\n",
                model.dropped, model.id_sum, resident);
        assert_outcome(trace, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eviction_starts_at_the_limit),
        cmocka_unit_test(the_largest_is_evicted_and_grows_again_from_zero),
        cmocka_unit_test(an_end_gives_back_only_what_is_held),
        cmocka_unit_test(the_total_may_pass_64_bits),
        cmocka_unit_test(a_size_may_not_pass_64_bits),
        cmocka_unit_test(a_hit_changes_nothing),
        cmocka_unit_test(negative_entries_go_with_every_invalidation),
        cmocka_unit_test(relation_zero_removes_everything),
        cmocka_unit_test(listeners_hear_their_own_cache),
        cmocka_unit_test(a_batch_waits_for_its_commit),
        cmocka_unit_test(no_tag_is_special),
        cmocka_unit_test(a_large_batch_passes_over_empty_buffers),
        cmocka_unit_test(the_largest_pool_is_whole),
        cmocka_unit_test(random_pools_agree_with_a_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
