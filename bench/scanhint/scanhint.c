/*
 * Clients scan one large relation. They take turns in a seeded order on one
 * thread, so the counts are those of any machine. Both contenders are the
 * library, with and without joining, so a ratio is that choice's effect.
 */
#include <stdlib.h>
#include <string.h>

#include "invalcore/scanhint.h"
#include "harness/bench.h"
#include "support/random.h"

enum {
    RELATION = 1249,
    BLOCKS = 2048,
    BLOCK_BYTES = 8192,
    MAX_CLIENTS = 64,
    /* Early exits: a connection looks up this many rows, near the start. */
    SEARCHES = 11,
    LONGEST_TURN = BLOCKS / 4,
    /* Full scans. */
    CACHE_FRAMES = 64,
    HITS_PER_TURN = 4
};

typedef struct relation {
    ic_scanhint *hints;
    unsigned char *disk;
    unsigned char *frames;
    uint64_t frame_holds[CACHE_FRAMES];
    size_t frame_of[BLOCKS];
    uint64_t reads;
    uint64_t digest;
} relation;

typedef struct setting {
    void (*work)(relation *table, const struct setting *chosen);
    size_t clients;
    ic_scanhint_mode mode;
} setting;

typedef struct searcher {
    ic_scanhint_cursor cursor;
    bool scanning;
    unsigned found;
} searcher;

/* Finding a row ends a turn: others run while the client puts it to use. */
static void search_for_a_turn(relation *table, searcher *client,
                              ic_scanhint_mode mode, uint64_t turn)
{
    uint64_t block;

    if (!client->scanning)
        ic_scanhint_begin(table->hints, RELATION, BLOCKS, mode,
                          &client->cursor);
    client->scanning = true;
    while (turn-- > 0 && ic_scanhint_next(&client->cursor, &block)) {
        table->reads++;
        if (table->disk[block * BLOCK_BYTES] == client->found + 1) {
            table->digest += block;
            client->found++;
            client->scanning = false;
            return;
        }
    }
}

/* A query that reads the whole relation over and over. It is not counted. */
static void keep_scanning(relation *table, ic_scanhint_cursor *cursor,
                          uint64_t turn)
{
    uint64_t block;

    while (turn-- > 0)
        if (!ic_scanhint_next(cursor, &block))
            ic_scanhint_begin(table->hints, RELATION, BLOCKS, IC_SCANHINT_JOIN,
                              cursor);
}

static void search_early(relation *table, const setting *chosen)
{
    searcher clients[MAX_CLIENTS];
    ic_scanhint_cursor full_scan;
    size_t active = chosen->clients;
    uint64_t seed = 1;

    /* The clients arrive together, and find the hint halfway. */
    ic_scanhint_report(table->hints, RELATION, BLOCKS / 2);
    ic_scanhint_begin(table->hints, RELATION, BLOCKS, IC_SCANHINT_JOIN,
                      &full_scan);
    for (size_t i = 0; i < active; i++) {
        clients[i] = (searcher){.found = 0};
        search_for_a_turn(table, &clients[i], chosen->mode, 0);
    }
    while (active > 0) {
        searcher *client = &clients[random_below(&seed, active)];
        uint64_t turn = 1 + random_below(&seed, LONGEST_TURN);

        search_for_a_turn(table, client, chosen->mode, turn);
        if (client->found == SEARCHES)
            *client = clients[--active];
        keep_scanning(table, &full_scan, 1 + turn / chosen->clients);
    }
}

/* The cache replaces its frames in rotation. True if the block was there. */
static bool read_through_cache(relation *table, uint64_t block)
{
    size_t frame = table->frame_of[block];
    bool hit = table->frame_holds[frame] == block;

    if (!hit) {
        frame = table->frame_of[block] = table->reads++ % CACHE_FRAMES;
        table->frame_holds[frame] = block;
        memcpy(&table->frames[frame * BLOCK_BYTES],
               &table->disk[block * BLOCK_BYTES], BLOCK_BYTES);
    }
    table->digest += block + table->frames[frame * BLOCK_BYTES];
    return hit;
}

/* A miss ends a turn, so followers catch up. False once the scan is over. */
static bool scan_for_a_turn(relation *table, ic_scanhint_cursor *cursor)
{
    uint64_t block;

    for (unsigned hits = 0; hits < HITS_PER_TURN; hits++) {
        if (!ic_scanhint_next(cursor, &block))
            return false;
        if (!read_through_cache(table, block))
            break;
    }
    return true;
}

/* The clients arrive evenly, over the time that one scan takes alone. */
static void scan_fully(relation *table, const setting *chosen)
{
    ic_scanhint_cursor cursors[MAX_CLIENTS];
    size_t arrived = 0;
    bool busy = true;

    ic_scanhint_report(table->hints, RELATION, 0);
    memset(table->frame_holds, 0xff, sizeof table->frame_holds);
    for (size_t round = 0; busy; round++) {
        if (arrived < chosen->clients &&
            round == arrived * BLOCKS / chosen->clients)
            ic_scanhint_begin(table->hints, RELATION, BLOCKS, chosen->mode,
                              &cursors[arrived++]);
        busy = arrived < chosen->clients;
        for (size_t i = 0; i < arrived; i++)
            busy |= scan_for_a_turn(table, &cursors[i]);
    }
}

static void *make_disk(const void *unused)
{
    unsigned char *disk = bench_allocate(BLOCKS, BLOCK_BYTES);

    (void)unused;
    for (size_t row = 1; row <= SEARCHES; row++)
        disk[(row - 1) * BLOCK_BYTES] = (unsigned char)row;
    return disk;
}

static void run_scans(bench_state *state, const void *argument)
{
    const setting *chosen = argument;
    size_t size = ic_scanhint_size(NULL);
    void *storage = bench_allocate(1, size);
    relation table = {.disk =
                          bench_fixture(make_disk, free, NULL, "scanhint disk"),
                      .frames = bench_allocate(CACHE_FRAMES, BLOCK_BYTES)};

    bench_require_ok(ic_scanhint_init(storage, size, NULL, &table.hints));
    while (bench_next(state)) {
        table.reads = table.digest = 0;
        chosen->work(&table, chosen);
    }
    bench_operations(state, chosen->clients);
    bench_counter(state, "blocks_read",
                  (double)table.reads / (double)chosen->clients);
    bench_answer(state, table.digest);
    free(table.frames);
    free(storage);
}

static void add_cell(const char *name, setting chosen)
{
    chosen.mode = IC_SCANHINT_JOIN;
    bench_add(run_scans, &chosen, sizeof chosen, "%s/n:%zu/joined", name,
              chosen.clients);
    chosen.mode = IC_SCANHINT_OPT_OUT;
    bench_add(run_scans, &chosen, sizeof chosen, "%s/n:%zu/opted-out", name,
              chosen.clients);
}

BENCH_SUITE(scanhint)
{
    size_t most = bench_chosen_tier() == BENCH_SMOKE ? 4 : MAX_CLIENTS;

    for (size_t n = 1; n <= most; n *= 4)
        add_cell("thread/early-exit-scans/busy",
                 (setting){.work = search_early, .clients = n});
    add_cell("scanhint/full-scans",
             (setting){.work = scan_fully, .clients = most});
}
