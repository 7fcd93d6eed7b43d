/*
 * A cache of pages that read tables and each other. Once the queue is empty, no
 * page may be cached that rests, through any others, on a table that changed.
 */
#include "support/testing.h"

#include "invalcore/depmap.h"
#include "support/choices.h"

#define PAGES 12
#define TABLES 6
#define MOST_READS 3

typedef struct page {
    bool cached;
    bool outdated;   /* the truth, which the map is never told */
    unsigned tables; /* all that its text came from, as bits */
    uint64_t reads[MOST_READS];
    size_t read_count;
} page;

typedef struct cache {
    choices *source;
    ic_depmap *map;
    page pages[PAGES];
    page draft; /* being built */
} cache;

static void take_step(cache *c);

/* Pages are the values below PAGES, and tables come after them. */
static uint64_t read_something(cache *c, uint64_t id, page *reader)
{
    uint64_t value = choose_below(c->source, PAGES + TABLES);

    if (value < PAGES && value != id && c->pages[value].cached) {
        reader->tables |= c->pages[value].tables;
        reader->outdated |= c->pages[value].outdated;
    } else {
        value = PAGES + value % TABLES;
        reader->tables |= 1U << (value - PAGES);
    }
    return reader->reads[reader->read_count++] = value;
}

static void change_table(cache *c)
{
    uint64_t table = choose_below(c->source, TABLES);

    for (size_t id = 0; id < PAGES; id++)
        c->pages[id].outdated |= c->pages[id].tables >> table & 1;
    c->draft.outdated |= c->draft.tables >> table & 1;
    ic_depmap_invalidate(c->map, PAGES + table);
}

/* A slow build meets other steps, and so confirms its ticket. */
static void build(cache *c, uint64_t id, bool slow)
{
    ic_depmap_ticket ticket = ic_depmap_begin_fill(c->map);
    page quick = {.cached = true};
    page *built = slow ? &c->draft : &quick;

    *built = quick;
    for (size_t i = choose_below(c->source, MOST_READS); i < MOST_READS; i++) {
        read_something(c, id, built);
        if (slow)
            take_step(c);
    }
    if (!slow || ic_depmap_confirm_fill(c->map, ticket, built->reads,
                                        built->read_count) == IC_OK) {
        assert_ok(
            ic_depmap_replace(c->map, id, built->reads, built->read_count));
        c->pages[id] = *built;
    }
}

/* The page is edited so that nothing in it comes from its one read. */
static void empty_page(cache *c, uint64_t id)
{
    page *edited = &c->pages[id];

    if (edited->read_count == 1 &&
        ic_depmap_remove(c->map, id, edited->reads[0]) == IC_OK)
        *edited = (page){.cached = true};
}

static bool take_one(cache *c)
{
    uint64_t id;

    if (!ic_depmap_take_stale(c->map, &id))
        return false;
    c->pages[id] = (page){.cached = false};
    return true;
}

static void take_step(cache *c)
{
    uint64_t choice = choose_below(c->source, 16);
    uint64_t id = choose_below(c->source, PAGES);

    if (choice < 7) {
        build(c, id, false);
    } else if (choice < 9) {
        change_table(c);
    } else if (choice == 9) {
        ic_depmap_forget(c->map, id);
        c->pages[id] = (page){.cached = false};
    } else if (choice == 10) {
        empty_page(c, id);
    } else if (choice == 11 && c->pages[id].cached &&
               c->pages[id].read_count < MOST_READS) {
        /* It grows, so whatever includes it now includes too little. */
        ic_depmap_invalidate(c->map, id);
        assert_ok(
            ic_depmap_add(c->map, id, read_something(c, id, &c->pages[id])));
    } else if (choice < 15) {
        take_one(c);
    } else {
        while (take_one(c))
            continue;
        for (id = 0; id < PAGES; id++)
            assert_false(c->pages[id].cached && c->pages[id].outdated);
    }
}

static void run(choices *source)
{
    cache c = {.source = source};

    assert_ok(ic_depmap_create(&(ic_depmap_options){.cascade = true}, &c.map));
    while (choices_left(source)) {
        if (choose_below(source, 8) == 0)
            build(&c, choose_below(source, PAGES), true);
        else
            take_step(&c);
    }
    assert_sound(ic_depmap_check(c.map));
    ic_depmap_destroy(c.map);
}

static void no_outdated_page_is_served(void **state)
{
    (void)state;
    run_seeded(run, 100, 4000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_outdated_page_is_served),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
