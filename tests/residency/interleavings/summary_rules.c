#include "residency/interleavings/summary_rules.h"

#include "residency/residency_internal.h"
#include "support/require.h"

enum {
    BUFFERS = 3,
    RESIDENT = 1 << 2 /* buffers, as a mask */
};

static const ic_relation wanted = {1, 1, 1};
static ic_relation other = {1, 1, 1};

/* Every descriptor matches, so a scan finds all that the index offers. */
static const uint32_t descriptors[BUFFERS] = {1, 1, 1};
static const ic_buffer_pool pool = {
    .base = descriptors, .count = BUFFERS, .stride = sizeof descriptors[0]};

static ic_residency_query query;

/* Attaching would ask the processor each time, which is slow. */
static const ic_residency *view_of(memory *shared)
{
    ic_residency *view = &query.internal_view;
    ptrdiff_t gap =
        (char *)view->internal_summary - (char *)view->internal_cells;

    view->internal_cells = (uint16_t *)((ic_residency_header *)shared + 1);
    view->internal_summary = (char *)view->internal_cells + gap;
    return view;
}

/* The buffers found, as a mask. */
static uint64_t scan(memory *shared)
{
    ic_buffer_cursor cursor = {.end = BUFFERS};
    uint32_t ids[BUFFERS];
    uint64_t mask = 0;
    size_t found;

    view_of(shared);
    REQUIRE(ic_residency_scan(&query, &pool, &cursor, ids, BUFFERS, &found) ==
            IC_OK);
    while (found > 0)
        mask |= 1U << ids[--found];
    return mask;
}

static outcome perform(memory *shared, call made, outcome previous)
{
    (void)previous;
    if (made.kind == SCAN)
        return (outcome){.first = scan(shared)};
    if (made.kind == TIDY || made.kind == MORTAL_TIDY) {
        pass_through_lock();
        ic_residency_tidy(view_of(shared), SIZE_MAX);
    } else {
        ic_residency_report(view_of(shared), (size_t)made.first,
                            made.kind == LOAD_WANTED ? &wanted : &other);
        pass_through_lock();
    }
    return (outcome){0};
}

/* Both as memory is, and once a newcomer has tidied it. */
static bool finds(memory *copy, uint64_t buffers)
{
    uint64_t before = scan(copy);
    const ic_residency_summary *summary = view_of(copy)->internal_summary;

    ic_residency_tidy(view_of(copy), SIZE_MAX);
    return (before & scan(copy) & buffers) == buffers &&
           ic_load64(&summary->rows[0]) % 2 == 0;
}

static bool survives(memory *copy)
{
    return finds(copy, RESIDENT);
}

/* No scenario replaces a wanted page. */
static uint64_t loaded_by(const event *events, size_t count, unsigned ended)
{
    uint64_t buffers = RESIDENT;

    for (size_t i = 0; i < count; i++) {
        if ((ended >> i & 1) != 0 && events[i].made.kind == LOAD_WANTED)
            buffers |= 1U << events[i].made.first;
    }
    return buffers;
}

static bool accepts(const event *events, size_t count, memory *copy)
{
    for (size_t i = 0; i < count; i++) {
        if (events[i].made.kind == SCAN &&
            (loaded_by(events, count, events[i].after) &
             ~events[i].result.first) != 0)
            return false;
    }
    return finds(copy, loaded_by(events, count, ~0U));
}

static bool shares_slice(unsigned hash)
{
    return ic_residency_slice(ic_residency_signature(0, &wanted), hash) ==
           ic_residency_slice(ic_residency_signature(0, &other), hash);
}

exploration explore_summary(const call calls[PARTICIPANTS][MAX_CALLS],
                            unsigned unfenced_kind)
{
    static uint64_t room[IC_DROPSET_STORAGE_WORDS(16)];
    const subject rules = {.perform = perform,
                           .survives = survives,
                           .accepts = accepts,
                           .ordered_kind = SCAN,
                           .buffers_stores = true,
                           .unfenced_kind = unfenced_kind,
                           .mortal_kind = MORTAL_TIDY};
    ic_residency_options options = {
        .buffers = BUFFERS, .seed = 1, .summary = true};
    memory start = {{0}};
    ic_residency view;
    ic_dropset *set;

    REQUIRE(ic_residency_init(&start, sizeof start, &options, &view) == IC_OK);
    /* Vector loads would go behind the explorer's back. */
    REQUIRE(ic_residency_set_path(&view, IC_RESIDENCY_PORTABLE) == IC_OK);
    while (!shares_slice(0) || shares_slice(1))
        other.number++;
    ic_residency_report(&view, 0, &wanted);
    ic_residency_report(&view, 2, &wanted);
    ic_residency_report(&view, 0, &other);
    ic_residency_report_empty(&view, 0);

    REQUIRE(ic_dropset_init(room, sizeof room, NULL, &set) == IC_OK);
    REQUIRE(ic_dropset_add_relation(set, &wanted) == IC_OK);
    ic_residency_prepare(&view, set, &query);
    return explore(&rules, &start, calls);
}
