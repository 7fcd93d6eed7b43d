#include "scanhint/scanhint_model.h"

#include <stdlib.h>
#include <string.h>

#include "invalcore/scanhint.h"
#include "support/require.h"

enum {
    MAX_CAPACITY = 5,
    KEYS = 7,
    SCANS = 3,
    MAX_BLOCKS = 24
};

typedef struct hint {
    uint64_t key;
    uint64_t block;
} hint;

typedef struct scan {
    ic_scanhint_cursor cursor;
    uint64_t key;
    uint64_t blocks;
    uint64_t start;
    uint64_t given;
    bool joined;
} scan;

/* Without races the table is exactly least-recently-reported. */
typedef struct model {
    choices *source;
    ic_scanhint *table;
    ic_scanhint_options options;
    uint64_t keys[KEYS];
    hint hints[MAX_CAPACITY + 1]; /* newest first */
    size_t count;
    scan scans[SCANS];
} model;

static size_t rank_of(const model *m, uint64_t key)
{
    size_t rank = 0;

    while (rank < m->count && m->hints[rank].key != key)
        rank++;
    return rank;
}

static uint64_t expected_start(const model *m, uint64_t key, uint64_t blocks)
{
    size_t rank = rank_of(m, key);

    if (rank == m->count || m->hints[rank].block >= blocks)
        return 0;
    return m->hints[rank].block;
}

static bool note_report(model *m, uint64_t key, uint64_t block)
{
    size_t rank = rank_of(m, key);

    if (block % m->options.report_interval != 0)
        return false;
    memmove(&m->hints[1], &m->hints[0], rank * sizeof(hint));
    m->hints[0] = (hint){key, block};
    if (rank == m->count && m->count < m->options.capacity)
        m->count++;
    return true;
}

static void begin(model *m, scan *s, uint64_t key)
{
    bool opts_out = choose_below(m->source, 4) == 0;

    s->key = key;
    s->blocks = choose_below(m->source, 8) == 0
                    ? choose_u64(m->source)
                    : choose_below(m->source, MAX_BLOCKS);
    s->joined = !opts_out && s->blocks > m->options.join_above;
    s->start = s->joined ? expected_start(m, key, s->blocks) : 0;
    s->given = 0;
    ic_scanhint_begin(m->table, key, s->blocks,
                      opts_out ? IC_SCANHINT_OPT_OUT : IC_SCANHINT_JOIN,
                      &s->cursor);
}

static uint64_t block_due(const scan *s)
{
    uint64_t before_wrap = s->blocks - s->start;

    return s->given < before_wrap ? s->start + s->given
                                  : s->given - before_wrap;
}

static void next(model *m, scan *s)
{
    uint64_t block = 0;

    REQUIRE(ic_scanhint_next(&s->cursor, &block) == (s->given < s->blocks));
    if (s->given == s->blocks)
        return;
    REQUIRE(block == block_due(s));
    s->given++;
    if (s->joined)
        note_report(m, s->key, block_due(s));
}

static void step(model *m)
{
    uint64_t key = m->keys[choose_below(m->source, KEYS)];
    scan *s = &m->scans[choose_below(m->source, SCANS)];
    uint64_t action = choose_below(m->source, 8);

    if (action == 0) {
        begin(m, s, key);
    } else if (action < 4) {
        uint64_t block = action == 1 ? choose_u64(m->source)
                                     : choose_below(m->source, MAX_BLOCKS);

        REQUIRE(ic_scanhint_report(m->table, key, block) ==
                note_report(m, key, block));
    } else {
        for (uint64_t i = 3; i < action; i++)
            next(m, s);
    }
}

static void compare(const model *m, uint64_t blocks)
{
    for (size_t i = 0; i < KEYS; i++)
        REQUIRE(ic_scanhint_find(m->table, m->keys[i], blocks) ==
                expected_start(m, m->keys[i], blocks));
    REQUIRE_SOUND(ic_scanhint_check(m->table));
}

void scanhint_model_run(choices *source)
{
    model m = {.source = source, .keys = {0, UINT64_MAX, 1}};
    size_t size;
    void *storage;

    m.options.capacity = 1 + (size_t)choose_below(source, MAX_CAPACITY);
    m.options.report_interval = 1 + choose_below(source, 4);
    m.options.join_above = choose_below(source, MAX_BLOCKS / 2);
    for (size_t i = 3; i < KEYS; i++)
        m.keys[i] = choose_u64(source);
    size = ic_scanhint_size(&m.options);
    storage = malloc(size);
    REQUIRE(ic_scanhint_init(storage, size, &m.options, &m.table) == IC_OK);
    for (size_t i = 0; i < SCANS; i++)
        begin(&m, &m.scans[i], m.keys[i]);

    while (choices_left(source)) {
        step(&m);
        compare(&m, UINT64_MAX);
        compare(&m, choose_below(source, MAX_BLOCKS));
    }
    free(storage);
}
