#include "watermark/watermark_model.h"

#include <setjmp.h>
#include <stdlib.h>

#include "support/require.h"
#include "watermark/watermark_internal.h"

/* The first reader follows the watermark, the second a fetch function. */
enum {
    DIRECT,
    FETCHING,
    READERS
};

typedef struct model {
    choices *source;
    ic_watermark *watermark;
    ic_watermark_point truth;
    ic_watermark_reader readers[READERS];
    ic_watermark_point copies[READERS];
    unsigned fetches;
    bool fetch_throws;
    bool fetch_reenters;
    jmp_buf landing;
} model;

static bool same_point(ic_watermark_point a, ic_watermark_point b)
{
    return a.epoch == b.epoch && a.position == b.position;
}

static ic_watermark_point fetch(void *context)
{
    model *m = context;

    if (m->fetch_throws)
        longjmp(m->landing, 1);
    if (m->fetch_reenters) {
        m->fetch_reenters = false;
        return ic_watermark_refresh(&m->readers[FETCHING]);
    }
    m->fetches++;
    return m->truth;
}

/* Mostly close to `value`, where the comparisons turn. */
static uint64_t choose_near(model *m, uint64_t value)
{
    uint64_t step = choose_below(m->source, 6);

    return step == 5 ? choose_u64(m->source) : value + step - 2;
}

static void advance(model *m)
{
    uint64_t epoch = choose_bool(m->source) ? choose_near(m, m->truth.epoch)
                                            : m->truth.epoch;
    uint64_t position = choose_near(m, m->truth.position);
    bool current = epoch == m->truth.epoch;

    REQUIRE(ic_watermark_advance(m->watermark, epoch, position) ==
            (current ? IC_OK : IC_STALE));
    if (current && position > m->truth.position)
        m->truth.position = position;
}

static void switch_epoch(model *m)
{
    uint64_t epoch = choose_below(m->source, 32) == 1
                         ? choose_u64(m->source)
                         : m->truth.epoch + choose_below(m->source, 4) - 1;
    uint64_t position = choose_near(m, m->truth.position);
    bool later = epoch > m->truth.epoch;

    REQUIRE(ic_watermark_switch(m->watermark, epoch, position) ==
            (later ? IC_OK : IC_STALE));
    if (later)
        m->truth = (ic_watermark_point){epoch, position};
}

static void die_while_switching(model *m)
{
    uint64_t spare = (ic_load64(&m->watermark->switches) + 1) % 2;

    m->watermark->announced = (uint32_t)ic_load64(&m->watermark->switches) + 1;
    ic_store64(&m->watermark->sides[spare].epoch, m->truth.epoch + 1);
    ic_store64(&m->watermark->sides[spare].position, choose_u64(m->source));
}

static ic_watermark_answer judge(ic_watermark_point known,
                                 ic_watermark_point asked, bool caught_up)
{
    bool yes;

    if (asked.epoch < known.epoch)
        return IC_WATERMARK_ENDED;
    if (asked.epoch > known.epoch)
        yes = caught_up;
    else if (caught_up)
        yes = asked.position >= known.position;
    else
        yes = asked.position <= known.position;
    return yes ? IC_WATERMARK_YES : IC_WATERMARK_NO;
}

static void query(model *m, size_t reader)
{
    bool caught_up = choose_bool(m->source);
    ic_watermark_point asked =
        choose_bool(m->source) ? m->truth : m->copies[reader];
    unsigned fetches = m->fetches;
    ic_watermark_answer answer;
    bool refreshes;

    if (choose_bool(m->source))
        asked.epoch = choose_near(m, asked.epoch);
    asked.position = choose_near(m, asked.position);
    /* Only an answer that an advance could overturn needs a fresh copy. */
    refreshes = judge(m->copies[reader], asked, caught_up) ==
                (caught_up ? IC_WATERMARK_YES : IC_WATERMARK_NO);

    answer = (caught_up ? ic_watermark_caught_up : ic_watermark_available)(
        &m->readers[reader], asked.epoch, asked.position);
    if (refreshes)
        m->copies[reader] = m->truth;
    REQUIRE(answer == judge(reader == DIRECT ? m->truth : m->copies[reader],
                            asked, caught_up));
    REQUIRE(m->fetches == fetches + (refreshes && reader == FETCHING));
}

static void query_with_throwing_fetch(model *m)
{
    m->fetch_throws = true;
    if (setjmp(m->landing) == 0)
        query(m, FETCHING);
    m->fetch_throws = false;
}

static void step(model *m)
{
    size_t reader = (size_t)choose_below(m->source, READERS);

    switch (choose_below(m->source, 12)) {
    case 0:
        switch_epoch(m);
        break;
    case 1:
        die_while_switching(m);
        break;
    case 2:
        REQUIRE(
            same_point(ic_watermark_refresh(&m->readers[reader]), m->truth));
        m->copies[reader] = m->truth;
        break;
    case 3:
        query_with_throwing_fetch(m);
        break;
    case 4:
        m->fetch_reenters = true;
        break;
    case 5:
    case 6:
    case 7:
        advance(m);
        break;
    default:
        query(m, reader);
    }
}

void watermark_model_run(choices *source)
{
    model m = {.source = source};
    ic_watermark_options options = {.epoch = choose_u64(source)};
    size_t size = ic_watermark_size(&options);
    void *storage = malloc(size);
    ic_watermark_reader original;

    options.position = choose_u64(source);
    REQUIRE(ic_watermark_init(storage, size, &options, &m.watermark) == IC_OK);
    m.truth = (ic_watermark_point){options.epoch, options.position};
    m.copies[DIRECT] = m.copies[FETCHING] = m.truth;
    ic_watermark_follow(m.watermark, &original);
    m.readers[DIRECT] = original; /* a reader may be copied */
    ic_watermark_follow_fetch(fetch, &m, &m.readers[FETCHING]);

    while (choices_left(source)) {
        step(&m);
        REQUIRE(same_point(ic_watermark_read(m.watermark), m.truth));
        REQUIRE_SOUND(ic_watermark_check(m.watermark));
    }
    free(storage);
}
