/* The watermark over every interleaving and death of writers and readers. */
#include "support/testing.h"

#include "explorer.h"
#include "invalcore/watermark.h"

/* Each call ends in a point: the one that it wrote, or the one that it read. */
enum {
    ADVANCE = 1,
    SWITCH,
    READ
};

typedef call script[PARTICIPANTS][MAX_CALLS];

static const outcome start = {IC_OK, 1, 100};

static outcome perform(memory *shared, call made, outcome previous)
{
    ic_watermark *watermark = (ic_watermark *)shared;
    outcome result = {IC_OK, made.first, made.second};

    (void)previous;
    if (made.kind == READ) {
        ic_watermark_point point = ic_watermark_read(watermark);

        return (outcome){IC_OK, point.epoch, point.position};
    }
    result.status =
        (made.kind == ADVANCE ? ic_watermark_advance : ic_watermark_switch)(
            watermark, made.first, made.second);
    return result;
}

static outcome read_point(memory *shared)
{
    return perform(shared, (call){.kind = READ}, start);
}

static bool precedes(outcome a, outcome b)
{
    return a.first < b.first || (a.first == b.first && a.second < b.second);
}

static bool same_point(outcome a, outcome b)
{
    return a.first == b.first && a.second == b.second;
}

static bool survives(memory *copy)
{
    outcome wanted = {IC_OK, read_point(copy).first + 1, 7};

    perform(copy, (call){SWITCH, wanted.first, wanted.second}, start);
    return same_point(read_point(copy), wanted) &&
           ic_watermark_check((ic_watermark *)copy) == NULL;
}

/* A read gives a point that was written, and none older than an earlier one. */
static bool read_is_right(const event *events, size_t count, outcome point,
                          unsigned after)
{
    bool written = same_point(point, start);

    for (size_t i = 0; i < count; i++) {
        if ((after >> i & 1) != 0 && precedes(point, events[i].result))
            return false;
        if (events[i].made.kind != READ && same_point(point, events[i].result))
            written = true;
    }
    return written;
}

static bool accepts(const event *events, size_t count, memory *copy)
{
    for (size_t i = 0; i < count; i++) {
        const event *e = &events[i];

        if (e->result.status != IC_OK ||
            (e->made.kind == READ &&
             !read_is_right(events, count, e->result, e->after)))
            return false;
    }
    return read_is_right(events, count, read_point(copy), ~0U);
}

static void explore_race(void **calls)
{
    static const subject rules = {
        .perform = perform, .survives = survives, .accepts = accepts};
    ic_watermark_options options = {.epoch = start.first,
                                    .position = start.second};
    memory shared = {{0}};
    ic_watermark *watermark;
    exploration totals;

    assert_ok(ic_watermark_init(&shared, sizeof shared, &options, &watermark));
    totals = explore(&rules, &shared, *calls);
    assert_int_equal(totals.faults, 0);
    assert_true(totals.endings > 1);
}

static script readers_never_mix_two_epochs = {
    {{SWITCH, 2, 50}, {SWITCH, 3, 200}, {SWITCH, 4, 10}},
    {{.kind = READ}},
    {{.kind = READ}}};

static script readers_follow_advances_across_a_switch = {
    {{ADVANCE, 1, 150}, {SWITCH, 2, 50}, {ADVANCE, 2, 60}},
    {{.kind = READ}, {.kind = READ}},
    {{.kind = READ}}};

static script overlapping_advances_never_lower_the_position = {
    {{ADVANCE, 1, 110}, {ADVANCE, 1, 130}},
    {{ADVANCE, 1, 120}},
    {{.kind = READ}, {.kind = READ}}};

#define RACE(race)                                                         \
    {                                                                      \
        .name = #race, .test_func = explore_race, .initial_state = &(race) \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        RACE(readers_never_mix_two_epochs),
        RACE(readers_follow_advances_across_a_switch),
        RACE(overlapping_advances_never_lower_the_position),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
