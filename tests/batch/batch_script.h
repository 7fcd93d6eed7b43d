/*
 * batch_script.h - a batch under PostgreSQL's rules, spoken to in short words.
 *
 * A word is a kind's letter and a value, then maybe `#` and an id, and `@` and
 * a database other than 5: "c7#2@0". A reset is written "*".
 */
#ifndef TESTS_BATCH_SCRIPT_H
#define TESTS_BATCH_SCRIPT_H

#include <stdio.h>
#include <stdlib.h>

#include "invalcore/batch.h"
#include "support/faulty_allocator.h"
#include "support/testing.h"

/* Catcache, catalog, relcache, relsync, snapshot; smgr is not declared. */
static const char kind_letters[] = "cgrysm";

static const ic_batch_kind postgres_kinds[] = {
    {.run_class = 0},
    {.run_class = 0},
    {.run_class = 1, .wildcard = IC_BATCH_SHARED_WILDCARD},
    {.run_class = 1, .wildcard = IC_BATCH_DATABASE_WILDCARD},
    {.run_class = 1},
};

#define OWN_DATABASE 5

static faulty_allocator faulty;
static ic_batch *batch;
static char transcript[1024];

/* If set, the handler calls it after the next message. */
static void (*reaction)(void);

/* So that reading a released block goes wrong without a sanitizer too. */
static inline void spoil_and_release(void *context, void *block, size_t size)
{
    faulty_interface(context).release(context, memset(block, 0xa5, size), size);
}

static inline ic_batch *create_batch(size_t cap)
{
    ic_batch_options options = {.allocator = faulty_interface(&faulty),
                                .kinds = postgres_kinds,
                                .kind_count = sizeof postgres_kinds /
                                              sizeof postgres_kinds[0],
                                .cap = cap};
    ic_batch *created;

    options.allocator.release = spoil_and_release;
    assert_ok(ic_batch_create(&options, &created));
    return created;
}

static inline void add_to(ic_batch *target, const char *words)
{
    while (*words != '\0') {
        char *end;
        ic_message message = {
            .kind = (uint16_t)(strchr(kind_letters, *words) - kind_letters),
            .database = OWN_DATABASE,
            .value = strtoull(words + 1, &end, 10)};

        if (*end == '#')
            message.id = (uint16_t)strtoul(end + 1, &end, 10);
        if (*end == '@')
            message.database = (uint32_t)strtoul(end + 1, &end, 10);
        assert_ok(ic_batch_add(target, message));
        words = end + (*end == ' ');
    }
}

static inline void add(const char *words)
{
    add_to(batch, words);
}

static inline void write_number(char prefix, uint64_t number)
{
    size_t length = strlen(transcript);

    snprintf(transcript + length, sizeof transcript - length, "%c%llu", prefix,
             (unsigned long long)number);
}

static inline void transcribe(void *context, const ic_message *message)
{
    void (*react)(void) = reaction;
    size_t length = strlen(transcript);

    (void)context;
    snprintf(transcript + length, sizeof transcript - length, "%s%s",
             length > 0 ? " " : "", message == NULL ? "*" : "");
    if (message != NULL) {
        write_number(kind_letters[message->kind], message->value);
        if (message->id != 0)
            write_number('#', message->id);
        if (message->database != OWN_DATABASE)
            write_number('@', message->database);
    }
    reaction = NULL;
    if (react != NULL)
        react();
}

static inline void expect_heard(const char *words)
{
    assert_string_equal(transcript, words);
    transcript[0] = '\0';
    assert_sound(ic_batch_check(batch));
}

static inline void expect_run(ic_batch_mark since, const char *words)
{
    assert_ok(ic_batch_run(batch, since, transcribe, NULL));
    expect_heard(words);
}

static inline void expect_visit(ic_batch_selection selection, const char *words)
{
    assert_ok(
        ic_batch_visit(batch, IC_BATCH_START, selection, transcribe, NULL));
    expect_heard(words);
}

static inline void expect_rollback(ic_batch_mark mark, const char *words)
{
    assert_ok(ic_batch_rollback(batch, mark, transcribe, NULL));
    expect_heard(words);
}

static inline ic_batch_mark set_mark(void)
{
    ic_batch_mark mark;

    assert_ok(ic_batch_set_mark(batch, &mark));
    return mark;
}

static inline void set_cap(size_t cap)
{
    ic_batch_destroy(batch);
    batch = create_batch(cap);
}

static inline int set_up(void **state)
{
    (void)state;
    faulty = (faulty_allocator){0};
    transcript[0] = '\0';
    reaction = NULL;
    batch = create_batch(0);
    return 0;
}

static inline int tear_down(void **state)
{
    (void)state;
    ic_batch_destroy(batch);
    return faulty.live_blocks != 0;
}

#define batch_test(test) \
    cmocka_unit_test_setup_teardown(test, set_up, tear_down)

#endif
