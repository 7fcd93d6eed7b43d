/*
 * depmap_model.c - a depmap against a bit matrix. Taking and visiting are steps
 * like any other, so every call is tried in the middle of both loops.
 */
#include "depmap_model.h"

#include <string.h>

#include "invalcore/depmap.h"
#include "support/faulty_allocator.h"
#include "support/require.h"

/* Owners and values are the same 64 keys, and a set of them is one word. */
#define KEYS 64
#define BIT(key) (UINT64_C(1) << (key))

typedef struct model {
    choices *source;
    ic_depmap *map;
    faulty_allocator faulty;
    bool cascade;
    size_t history;
    uint64_t stride;

    uint64_t known, stale, due;
    uint64_t depends[KEYS];
    ic_depmap_visit visit;

    ic_depmap_ticket ticket;
    uint64_t invalidated; /* since the ticket */
    size_t invalidations;
    bool voided;
} model;

typedef struct value_list {
    uint64_t values[KEYS];
    size_t count;
    uint64_t set;
} value_list;

/* Key 0 is all-ones, and with a stride of 1 key 1 is zero. */
static uint64_t spell(const model *m, unsigned key)
{
    return key * m->stride - 1;
}

static unsigned key_of(const model *m, uint64_t word)
{
    uint64_t key = (word + 1) / m->stride;

    REQUIRE(key < KEYS && spell(m, (unsigned)key) == word);
    return (unsigned)key;
}

static size_t size_of(uint64_t set)
{
    return (size_t)__builtin_popcountll(set);
}

static unsigned choose_key(model *m)
{
    return (unsigned)choose_below(m->source, KEYS);
}

static value_list choose_values(model *m)
{
    size_t most = choose_below(m->source, 4) == 0 ? KEYS : 4;
    value_list list = {.count = (size_t)choose_below(m->source, most)};

    for (size_t i = 0; i < list.count; i++) {
        unsigned key = choose_key(m);

        list.values[i] = spell(m, key);
        list.set |= BIT(key);
    }
    return list;
}

static uint64_t owners_of(const model *m, uint64_t values)
{
    uint64_t owners = 0;

    for (unsigned owner = 0; owner < KEYS; owner++)
        if (m->depends[owner] & values)
            owners |= BIT(owner);
    return owners;
}

/* The stale owners that count as invalidated values. */
static uint64_t stale_values(const model *m)
{
    return m->cascade ? m->stale : 0;
}

static void strip(model *m, uint64_t owners)
{
    m->invalidations += size_of(owners & stale_values(m));
    for (unsigned owner = 0; owner < KEYS; owner++)
        if (owners & BIT(owner))
            m->depends[owner] = 0;
    m->stale &= ~owners;
    m->due &= ~owners;
}

static void forget(model *m, uint64_t owners)
{
    strip(m, owners);
    m->known &= ~owners;
}

static size_t make_stale(model *m, uint64_t values, size_t count)
{
    size_t before = size_of(m->stale);

    m->invalidations += count;
    while (values != 0) {
        uint64_t owners = owners_of(m, values);

        m->invalidated |= values;
        strip(m, owners);
        m->stale |= owners;
        values = m->cascade ? owners : 0;
    }
    return size_of(m->stale) - before;
}

/* With cascades, a change to an owner reaches its dependents. */
static void outdate(model *m, unsigned owner)
{
    if (m->cascade)
        make_stale(m, BIT(owner), 1);
}

static void depend(model *m, unsigned owner, uint64_t values)
{
    m->known |= BIT(owner);
    if (m->stale & BIT(owner))
        return;
    m->depends[owner] |= values;
    if (values & stale_values(m))
        make_stale(m, values & stale_values(m), 0);
}

/* Whether a call that may allocate went through. */
static bool succeeded(const model *m, ic_status status)
{
    REQUIRE(status == (m->faulty.failures > 0 ? IC_NO_MEMORY : IC_OK));
    return status == IC_OK;
}

static void step_that_allocates(model *m)
{
    unsigned owner = choose_key(m);
    uint64_t name = spell(m, owner);
    value_list list = choose_values(m);
    uint64_t choice = choose_below(m->source, 16);

    if (choice == 0) {
        succeeded(m, ic_depmap_shrink(m->map));
    } else if (choice == 1) {
        succeeded(m, ic_depmap_reserve(m->map, owner, owner, 9 * list.count));
    } else if (choice < 8) {
        for (size_t i = 0; i < list.count; i++) {
            uint64_t value = BIT(key_of(m, list.values[i]));

            m->faulty.forbidden = (m->depends[owner] & value) != 0;
            if (!succeeded(m, ic_depmap_add(m->map, name, list.values[i])))
                break;
            depend(m, owner, value);
        }
    } else {
        uint64_t stale = m->stale;

        m->faulty.forbidden =
            (m->known & BIT(owner)) && (list.set & ~m->depends[owner]) == 0;
        if (!succeeded(
                m, ic_depmap_replace(m->map, name, list.values, list.count)))
            return;
        strip(m, BIT(owner));
        if (m->known & ~stale & BIT(owner))
            outdate(m, owner);
        depend(m, owner, list.set);
    }
}

static void step_with_faults(model *m)
{
    m->faulty.forbidden = false;
    m->faulty.failures = 0;
    m->faulty.fail_at = m->faulty.requests + choose_below(m->source, 16);
    m->faulty.throws = choose_bool(m->source);
    if (setjmp(m->faulty.landing) == 0)
        step_that_allocates(m);
    m->faulty.forbidden = true;
}

static void step_invalidate(model *m)
{
    uint64_t choice = choose_below(m->source, 64);
    value_list list = choose_values(m);
    unsigned key = choose_key(m);

    if (choice > 9) {
        REQUIRE(ic_depmap_invalidate(m->map, spell(m, key)) ==
                make_stale(m, BIT(key), 1));
    } else if (choice > 1) {
        REQUIRE(ic_depmap_invalidate_batch(m->map, list.values, list.count) ==
                make_stale(m, list.set, list.count));
    } else if (choice == 1) {
        REQUIRE(ic_depmap_invalidate_all(m->map) ==
                size_of(m->known & ~m->stale));
        strip(m, m->known & ~m->stale);
        m->stale = m->known;
        m->voided = true;
    } else {
        ic_depmap_clear(m->map);
        forget(m, m->known);
        m->voided = true;
    }
}

static void step_take(model *m)
{
    uint64_t owner = 0;

    REQUIRE(ic_depmap_take_stale(m->map, &owner) == (m->stale != 0));
    if (m->stale != 0) {
        REQUIRE(m->stale & BIT(key_of(m, owner)));
        forget(m, BIT(key_of(m, owner)));
    }
}

static void step_forget(model *m)
{
    unsigned owner = choose_key(m);
    bool was_stale = (m->stale & BIT(owner)) != 0;

    REQUIRE(ic_depmap_forget(m->map, spell(m, owner)) ==
            (m->known & BIT(owner) ? IC_OK : IC_NOT_FOUND));
    forget(m, BIT(owner));
    if (!was_stale)
        outdate(m, owner);
}

static void step_remove(model *m)
{
    unsigned owner = choose_key(m);
    value_list list = choose_values(m);

    for (size_t i = 0; i < list.count; i++) {
        uint64_t edge = m->depends[owner] & BIT(key_of(m, list.values[i]));

        REQUIRE(ic_depmap_remove(m->map, spell(m, owner), list.values[i]) ==
                (edge != 0 ? IC_OK : IC_NOT_FOUND));
        m->depends[owner] &= ~edge;
        if (edge != 0)
            outdate(m, owner);
    }
}

static void step_visit(model *m)
{
    uint64_t owner = 0;

    if (m->visit == 0 || choose_below(m->source, 6) == 0) {
        value_list list = choose_values(m);
        ic_depmap_visit ended = m->visit;

        m->visit = ic_depmap_begin_visit(m->map, list.values, list.count);
        m->due = owners_of(m, list.set);
        REQUIRE(ic_depmap_next(m->map, ended, &owner) == IC_STALE);
    }
    REQUIRE(ic_depmap_next(m->map, m->visit, &owner) ==
            (m->due != 0 ? IC_OK : IC_NOT_FOUND));
    if (m->due != 0) {
        REQUIRE(m->due & BIT(key_of(m, owner)));
        m->due &= ~BIT(key_of(m, owner));
    }
}

static void step_fill(model *m)
{
    value_list list = choose_values(m);
    ic_status status =
        ic_depmap_confirm_fill(m->map, m->ticket, list.values, list.count);

    if ((list.set & m->invalidated) || m->voided)
        REQUIRE(status == IC_STALE);
    else if (m->invalidations <= m->history)
        REQUIRE(status == IC_OK);
    if (choose_below(m->source, 4) == 0) {
        m->ticket = ic_depmap_begin_fill(m->map);
        m->invalidated = stale_values(m);
        m->invalidations = 0;
        m->voided = false;
    }
}

static void compare(const model *m)
{
    ic_depmap_stats stats = ic_depmap_get_stats(m->map);
    uint64_t used = 0;
    size_t edges = 0;

    REQUIRE_SOUND(ic_depmap_check(m->map));
    for (unsigned owner = 0; owner < KEYS; owner++) {
        uint64_t values[KEYS];
        size_t count = ic_depmap_list(m->map, spell(m, owner), values, KEYS);
        uint64_t set = 0;

        REQUIRE(count == size_of(m->depends[owner]));
        for (size_t i = 0; i < count; i++)
            set |= BIT(key_of(m, values[i]));
        REQUIRE(set == m->depends[owner]);
        used |= set;
        edges += count;
    }
    REQUIRE(ic_depmap_count(m->map) == size_of(m->known));
    REQUIRE(stats.edges == edges && stats.values == size_of(used));
    REQUIRE(stats.stale == size_of(m->stale));
    REQUIRE(stats.bytes == m->faulty.live_bytes);
}

void depmap_model_run(choices *source)
{
    static void (*const steps[])(model *) = {
        step_with_faults, step_with_faults, step_with_faults, step_with_faults,
        step_invalidate,  step_take,        step_take,        step_forget,
        step_visit,       step_visit,       step_remove,      step_fill};
    model m = {.source = source};
    ic_depmap_options options = {.allocator = faulty_interface(&m.faulty)};

    options.seed = choose_u64(source);
    options.cascade = m.cascade = choose_bool(source);
    options.history = m.history = (size_t)1 << choose_below(source, 11);
    m.stride = BIT(choose_below(source, 4) * 19);
    REQUIRE(ic_depmap_create(&options, &m.map) == IC_OK);
    m.ticket = ic_depmap_begin_fill(m.map);
    m.faulty.forbidden = true;
    while (choices_left(source)) {
        steps[choose_below(source, sizeof steps / sizeof *steps)](&m);
        compare(&m);
    }
    ic_depmap_destroy(m.map);
    REQUIRE(m.faulty.live_blocks == 0);
}
