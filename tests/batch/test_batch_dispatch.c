/* test_batch_dispatch.c - a batch feeds a registry whose callbacks throw. */
#include "support/testing.h"

#include "invalcore/batch.h"

#define CACHES 3

static ic_batch *batch;
static ic_registry *registry;
static jmp_buf landing;
static char calls[64];
static size_t call_count;
static const char *throwers;
static bool throws_once;

/* Writes its letter and the value, or * for a reset. */
static void hear(void *letter, uint32_t bucket, const ic_message *message)
{
    (void)bucket;
    assert_true(call_count + 2 < sizeof calls);
    calls[call_count++] = *(char *)letter;
    calls[call_count++] = (char)(message != NULL ? '0' + message->value : '*');
    if (strchr(throwers, *(char *)letter) != NULL &&
        (!throws_once || call_count == 2))
        longjmp(landing, 1);
}

static void forward(void *context, const ic_message *message)
{
    ic_registry_dispatch_batch(context, NULL, message, 1, NULL);
}

static void by_handler(void)
{
    assert_ok(ic_batch_run(batch, IC_BATCH_START, forward, registry));
}

static void directly(void)
{
    assert_ok(ic_batch_dispatch(batch, IC_BATCH_START, registry, NULL));
}

/* Send `count` messages, and call `run` until it returns. */
static void expect(void (*run)(void), uint64_t count, const char *who_throws,
                   const char *heard)
{
    static char letters[CACHES] = {'A', 'B', 'C'};

    assert_ok(ic_batch_create(&(ic_batch_options){.cap = 2}, &batch));
    assert_ok(ic_registry_create(NULL, &registry));
    for (size_t i = 0; i < CACHES; i++)
        assert_ok(ic_registry_register(registry, 0, hear, &letters[i], NULL));
    for (uint64_t value = 1; value <= count; value++)
        assert_ok(ic_batch_add(batch, (ic_message){.value = value}));
    throwers = who_throws;
    call_count = 0;
    if (setjmp(landing) != 0) {
        size_t before = call_count;

        /* A call that is refused resumes nothing. */
        assert_int_equal(ic_batch_dispatch(batch, 1, registry, NULL), IC_STALE);
        assert_int_equal(call_count, before);
    }
    run();
    calls[call_count] = '\0';
    assert_string_equal(calls, heard);
    ic_registry_destroy(registry);
    ic_batch_destroy(batch);
}

static void every_callback_hears_every_message_once(void **state)
{
    static const char *const sets[] = {"", "A", "B", "C", "AB", "ABC"};

    (void)state;
    for (size_t i = 0; i < sizeof sets / sizeof sets[0]; i++) {
        expect(directly, 1, sets[i], "A1B1C1");
        expect(directly, 2, sets[i], "A1B1C1A2B2C2");
        expect(directly, 3, sets[i], "A*B*C*");
    }
}

static void a_handlers_next_dispatch_finishes_the_last(void **state)
{
    (void)state;
    throws_once = true;
    expect(by_handler, 2, "A", "A1A2B2C2B1C1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_callback_hears_every_message_once),
        cmocka_unit_test(a_handlers_next_dispatch_finishes_the_last),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
