/* A watermark shared by real processes, and by threads. */
#include "support/testing.h"

#include "invalcore/watermark.h"
#include "support/processes.h"
#include "support/require.h"
#include "support/threads.h"

enum {
    READERS = 3,
    TURNS = 1000,
    RECORDS = 20000,
    EPOCH_SPAN = 1000
};

typedef struct region {
    uint32_t followers;
    uint64_t watermark[16];
    uint32_t log[RECORDS]; /* plain memory, ordered by the watermark alone */
} region;

static shared_memory make(uint64_t epoch, uint64_t position)
{
    shared_memory memory = shared_memory_create(sizeof(region));
    region *shared = memory.base;
    ic_watermark_options options = {.epoch = epoch, .position = position};
    ic_watermark *watermark;

    assert_ok(ic_watermark_init(shared->watermark, sizeof shared->watermark,
                                &options, &watermark));
    return memory;
}

static ic_watermark *attach(region *shared)
{
    ic_watermark *watermark;

    REQUIRE(ic_watermark_attach(shared->watermark, sizeof shared->watermark,
                                &watermark) == IC_OK);
    return watermark;
}

/* Each epoch has positions of its own, all lower than the last one's. */
static uint64_t floor_of(uint64_t epoch)
{
    return UINT64_MAX - (epoch + 1) * EPOCH_SPAN;
}

static void switch_epochs(void *base, unsigned index)
{
    ic_watermark *watermark = attach(base);
    uint64_t first = ic_watermark_read(watermark).epoch + 1;

    (void)index;
    for (uint64_t epoch = first; epoch < first + TURNS; epoch++) {
        REQUIRE(ic_watermark_switch(watermark, epoch, floor_of(epoch)) ==
                IC_OK);
        REQUIRE(ic_watermark_advance(watermark, epoch, floor_of(epoch) + 1) ==
                IC_OK);
    }
}

static void read_epochs(void *base, unsigned index)
{
    ic_watermark_reader reader;
    uint64_t epoch = 0;

    (void)index;
    ic_watermark_follow(attach(base), &reader);
    for (unsigned turn = 0; turn < TURNS; turn++) {
        ic_watermark_point point = ic_watermark_refresh(&reader);

        REQUIRE(point.epoch >= epoch);
        epoch = point.epoch;
        REQUIRE(point.position - floor_of(epoch) <= 1);
        REQUIRE(ic_watermark_available(&reader, epoch, floor_of(epoch) + 2) !=
                IC_WATERMARK_YES);
    }
}

static void assert_switched_wholly(void *base)
{
    ic_watermark_point point = ic_watermark_read(attach(base));

    assert_true(point.epoch >= TURNS);
    assert_in_range(point.position - floor_of(point.epoch), 0, 1);
    assert_sound(ic_watermark_check(attach(base)));
}

static void writers_killed_mid_switch_block_no_one(void **state)
{
    shared_memory memory = make(0, floor_of(0));

    (void)state;
    kill_in_turn(&memory, read_epochs, switch_epochs, assert_switched_wholly);
    shared_memory_destroy(&memory);
}

static void write_log(region *shared)
{
    ic_watermark *watermark = attach(shared);

    counter_await(&shared->followers, READERS);
    for (uint32_t record = 0; record < RECORDS; record++) {
        shared->log[record] = ~record;
        REQUIRE(ic_watermark_advance(watermark, 1, record + 1) == IC_OK);
    }
}

static void follow_log(void *context, void *base)
{
    region *shared = base;
    ic_watermark_reader reader;
    uint32_t record = 0;

    (void)context;
    ic_watermark_follow(attach(shared), &reader);
    counter_add(&shared->followers, 1);
    while (record < RECORDS) {
        if (ic_watermark_available(&reader, 1, record + 1) ==
            IC_WATERMARK_YES) {
            REQUIRE(shared->log[record] == ~record);
            record++;
        }
    }
    REQUIRE(ic_watermark_caught_up(&reader, 1, record) == IC_WATERMARK_YES);
}

static void write_or_follow(void *base, unsigned index)
{
    if (index == 0)
        write_log(base);
    else
        follow_log(NULL, base);
}

static void processes_read_only_what_has_been_written(void **state)
{
    shared_memory memory = make(1, 0);
    pid_t readers[READERS];

    (void)state;
    for (size_t i = 0; i < READERS; i++)
        readers[i] = child_start(&memory, follow_log, NULL);
    write_log(memory.base);
    for (size_t i = 0; i < READERS; i++)
        child_join(readers[i]);
    shared_memory_destroy(&memory);
}

static void threads_read_only_what_has_been_written(void **state)
{
    shared_memory memory = make(1, 0);

    (void)state;
    run_in_threads(1 + READERS, write_or_follow, memory.base);
    shared_memory_destroy(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writers_killed_mid_switch_block_no_one),
        cmocka_unit_test(processes_read_only_what_has_been_written),
        cmocka_unit_test(threads_read_only_what_has_been_written),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
