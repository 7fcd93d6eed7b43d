/* icpg_walk.c - the buffers that one of the server's loops visits. */
#include "postgres.h"

#include "icpg_walk.h"

static void make_set(icpg_walk *walk, int entries)
{
    ic_dropset_options options = {.capacity = (size_t)Max(entries, 1)};
    size_t size = ic_dropset_size(&options);
    void *storage = (char *)walk->storage + (uintptr_t)walk->storage % 8;

    walk->allocated = NULL;
    walk->watched = (ic_relation){0};
    if (size > sizeof(walk->storage) - sizeof(*walk->storage)) {
        walk->allocated = icpg_try_alloc(CurrentMemoryContext, size);
        storage = walk->allocated;
    }
    if (ic_dropset_init(storage, size, &options, &walk->set) != IC_OK)
        walk->set = NULL;
}

static void add_relation(icpg_walk *walk, const icpg_locator *locator)
{
    ic_relation name = icpg_relation(locator);

    walk->watched = name;
    if (walk->set != NULL && ic_dropset_add_relation(walk->set, &name) != IC_OK)
        walk->set = NULL;
}

void icpg_walk_choose_relation(icpg_walk *walk, const icpg_locator *locator)
{
    make_set(walk, 1);
    add_relation(walk, locator);
}

void icpg_walk_choose_forks(icpg_walk *walk, const icpg_locator *locator,
                            const ForkNumber *forks, int nforks,
                            const BlockNumber *cutoffs)
{
    ic_relation name = icpg_relation(locator);

    make_set(walk, Min(nforks, ICPG_WALK_INLINE_ENTRIES));
    walk->watched = name;
    for (int i = 0; walk->set != NULL && i < nforks; i++)
        if (ic_dropset_add_cutoff(walk->set, &name, (uint32_t)forks[i],
                                  cutoffs[i]) != IC_OK)
            walk->set = NULL;
}

void icpg_walk_choose_relations(icpg_walk *walk, const SMgrRelation *relations,
                                int count)
{
    make_set(walk, count);
    for (int i = 0; i < count; i++)
        add_relation(walk, icpg_locator_of(relations[i]));
}

static void find_candidate(icpg_walk *walk)
{
    if (!icpg_buffer_scan_next(&walk->scan, &walk->candidate))
        walk->candidate = walk->end;
}

void icpg_walk_begin(icpg_walk *walk, const icpg_walker *walker, bool is_whole)
{
    walk->walker = walker;
    walk->next = 0;
    walk->end = walker->local ? NLocBuffer : NBuffers;
    walk->given = NULL;
    /* A backend has no local pool until it first needs one. */
    walk->mode = walk->end == 0
                     ? ICPG_OFF
                     : icpg_site_begin(walker->site, is_whole && walk->set);
    if (walk->mode == ICPG_OFF)
        return;
    if (walker->local)
        icpg_buffer_scan_begin_local(&walk->scan, walk->set, walker->index);
    else
        icpg_buffer_scan_begin(&walk->scan, walk->set, walker->index);
    if (walk->mode == ICPG_VERIFY)
        find_candidate(walk);
}

typedef bool buffer_test(const icpg_walk *walk);

/* Did the index not hear that the last buffer given was emptied? */
static bool is_stale(const icpg_walk *walk)
{
    return walk->given->tag.forkNum == InvalidForkNumber &&
           ic_residency_may_hold(walk->walker->index, (size_t)walk->next - 1,
                                 &walk->watched);
}

/* May its page have come after the scan had passed it? */
static bool came_late(const icpg_walk *walk)
{
    return icpg_buffer_scan_would_give(&walk->scan, walk->next - 1) ||
           memcmp(&walk->given->tag, &walk->tag_given, sizeof(BufferTag)) != 0;
}

/* Only under its header lock does a buffer have to agree with the index. */
static bool confirm(const icpg_walk *walk, buffer_test *test)
{
    bool holds;

    if (walk->walker->local) {
        holds = test(walk);
    } else {
#if PG_VERSION_NUM >= 190000
        LockBufHdr(walk->given);
        holds = test(walk);
        UnlockBufHdr(walk->given);
#else
        uint32 state = LockBufHdr(walk->given);

        holds = test(walk);
        UnlockBufHdr(walk->given, state);
#endif
    }
    return holds;
}

static void check_given(const icpg_walk *walk)
{
    const icpg_walker *walker = walk->walker;

    if (walk->must_be_idle && *walker->actions != walk->actions_begun &&
        !(walker->admits_loads && confirm(walk, came_late)))
        ICPG_SITE_MISS(walker->site, "buffer %d", walk->next - 1);
    /* Harmless to a scan, but a drop's actions are counted by that report. */
    if (is_stale(walk) && confirm(walk, is_stale))
        ICPG_SITE_MISS(walker->site, "the emptying of buffer %d",
                       walk->next - 1);
}

/*
 * Merge the candidates into the walk over every buffer. A second pass after
 * them would take a page that was flushed, and then dirtied again, for a miss.
 */
static void cross_check(icpg_walk *walk)
{
    if (walk->given != NULL)
        check_given(walk);
    walk->given = NULL;
    if (walk->next == walk->end)
        return;
    walk->given = walk->walker->local
                      ? &LocalBufferDescriptors[walk->next]
                      : &BufferDescriptors[walk->next].bufferdesc;
    walk->tag_given = walk->given->tag;
    walk->actions_begun = *walk->walker->actions;
    walk->must_be_idle = walk->next != walk->candidate;
    if (!walk->must_be_idle) {
        walk->watched = icpg_buffer_relation(walk->given);
        find_candidate(walk);
    }
}

bool icpg_walk_step(icpg_walk *walk, int *id)
{
    if (walk->mode == ICPG_VERIFY)
        cross_check(walk);
    if (walk->mode == ICPG_ON) {
        if (icpg_buffer_scan_next(&walk->scan, id))
            return true;
    } else if (walk->next < walk->end) {
        *id = walk->next++;
        return true;
    }
    icpg_free(walk->allocated);
    walk->allocated = NULL;
    return false;
}
