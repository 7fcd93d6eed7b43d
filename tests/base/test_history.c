/* The fill history, against a list of all that was recorded. */
#include "support/testing.h"

#include <stdlib.h>

#include "base/history.h"
#include "support/random.h"

#define WORDS 3000
#define STEPS 6000

typedef struct trial {
    ic_history history;
    uint64_t last[WORDS]; /* the clock just after each word was recorded */
} trial;

static trial *start(size_t length, uint64_t seed)
{
    trial *t = calloc(1, sizeof *t);
    void *storage = malloc(ic_internal_history_size(length));

    assert_true(t != NULL && storage != NULL);
    t->history = ic_internal_history_start(storage, length, seed);
    return t;
}

static void finish(trial *t)
{
    free(t->history.recent);
    free(t);
}

static void record(trial *t, uint64_t word)
{
    ic_internal_history_record(&t->history, word);
    t->last[word] = t->history.clock;
}

static bool has(const trial *t, uint64_t ticket, uint64_t word)
{
    return ic_internal_history_has(&t->history, ticket, &word, 1);
}

/* Phases of hot and cold words, on two seeds, which must agree. */
static void never_misses_a_word_nor_forgets_too_soon(void **state)
{
    uint64_t dice = 1;

    (void)state;
    for (size_t length = 1; length <= 256; length *= 4) {
        trial *t = start(length, 1), *twin = start(length, 2);
        uint64_t first = t->history.clock, voided = first;

        for (size_t step = 0; step < STEPS; step++) {
            uint64_t range = step / (3 * length) % 3 ? 1 + length / 8 : WORDS;
            uint64_t word = random_below(&dice, step % 7 ? range : WORDS);
            uint64_t age = random_below(&dice, 8 * length), ticket;

            record(t, word);
            record(twin, word);
            if (step % 1700 == 1699) {
                ic_history_void(&t->history);
                ic_history_void(&twin->history);
                voided = t->history.clock;
            }
            ticket = t->history.clock - (age < step ? age : step);
            word = random_below(&dice, step % 2 ? range : WORDS);
            assert_int_equal(
                has(t, ticket, word),
                has(twin, ticket - t->history.clock + twin->history.clock,
                    word));
            if (t->last[word] > ticket || ticket < voided)
                assert_true(has(t, ticket, word));
            else if (age <= length)
                assert_false(has(t, ticket, word));
        }
        finish(t);
        finish(twin);
    }
}

/* Cold words come singly or in one burst, and fill the history exactly. */
static void hot_words_take_one_place_each(void **state)
{
    (void)state;
    for (uint64_t hot = 1; hot <= 24; hot++) {
        for (uint64_t gap = 1; gap <= 9; gap += 8) {
            trial *t = start(0, hot);
            uint64_t cold = hot, ticket;

            for (uint64_t i = 0; i < 300 + hot * 40; i++)
                record(t, WORDS - 1 - i % 2000);
            ticket = t->history.clock;
            for (uint64_t i = 0; i < 20000; i++)
                record(t, i % gap == 0 && cold < (gap > 1 ? 1024 : 500)
                              ? cold++
                              : i % hot);
            assert_false(has(t, ticket, WORDS - 1));
            assert_true(has(t, ticket, hot));
            finish(t);
        }
    }
}

static void too_many_distinct_words_outlast_a_fill(void **state)
{
    trial *t = start(64, 1);
    uint64_t ticket = t->history.clock;

    (void)state;
    for (uint64_t i = 0; i < 2000; i++)
        record(t, i % 8 ? 0 : i);
    assert_true(has(t, ticket, 1));
    for (uint64_t word = 0; word < 2000; word += 8)
        assert_true(has(t, t->last[word] - 1, word));
    assert_false(has(t, t->history.clock - 400, 1));
    finish(t);
}

static void another_historys_ticket_vouches_for_nothing(void **state)
{
    static uint64_t storage[2][1024];
    ic_history own = ic_internal_history_start(storage[0], 16, 1);
    ic_history other = ic_internal_history_start(storage[1], 16, 1);
    const uint64_t word = 7;

    (void)state;
    assert_false(ic_internal_history_has(&own, own.clock, &word, 1));
    assert_true(ic_internal_history_has(&own, other.clock, &word, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(never_misses_a_word_nor_forgets_too_soon),
        cmocka_unit_test(hot_words_take_one_place_each),
        cmocka_unit_test(too_many_distinct_words_outlast_a_fill),
        cmocka_unit_test(another_historys_ticket_vouches_for_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
