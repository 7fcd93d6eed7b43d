/* icpg_walk.c - the buffers that one of the server's loops visits. */
#include "postgres.h"

#include "icpg_walk.h"

/*
 * Where more than one buffer in four matches, finding each costs more than the
 * server's loop spends on the rest. So it gets the next so many in one run.
 */
#define DENSE 4
#define DENSE_RUN 2048

static void make_set(icpg_walk *walk, int entries)
{
    ic_dropset_options options = {.capacity = (size_t)Max(entries, 1)};
    size_t size = ic_dropset_size(&options);
    void *storage = (char *)walk->storage + (uintptr_t)walk->storage % 8;

    walk->allocated = NULL;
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

void icpg_walk_begin(icpg_walk *walk, icpg_site *site,
                     icpg_index_getter *get_index, bool local)
{
    const ic_residency *index = get_index();
    bool is_indexed = icpg_site_is_on(site) && index && walk->set;

    if (is_indexed) {
        if (local)
            icpg_buffer_scan_begin_local(&walk->scan, walk->set, index);
        else
            icpg_buffer_scan_begin(&walk->scan, walk->set, index);
    }
    walk->site = site;
    walk->get_index = get_index;
    walk->local = local;
    walk->run_start = walk->next = walk->run_end = 0;
    walk->end = local ? NLocBuffer : NBuffers;
    /* A backend has no local pool until it first needs one. */
    walk->mode = walk->end == 0 ? ICPG_OFF : icpg_site_begin(site, is_indexed);
    /* For a large batch the library scans, though faster than the server. */
    if (walk->mode != ICPG_OFF && !walk->scan.indexed)
        icpg_site_count(site, ICPG_FALLBACKS);
}

static bool is_hidden(const icpg_walk *walk, BufferDesc *buffer, int id)
{
    return icpg_buffer_is_tagged(buffer) &&
           icpg_buffer_matches(walk->set, buffer) &&
           !icpg_buffer_scan_would_give(&walk->scan, id);
}

/* Only under its partition lock must the index know of a shared page. */
static bool is_missed(const icpg_walk *walk, int id)
{
    BufferDesc *buffer = walk->local ? &LocalBufferDescriptors[id]
                                     : &BufferDescriptors[id].bufferdesc;
    BufferTag tag = buffer->tag;
    bool missed = is_hidden(walk, buffer, id);

    if (missed && !walk->local) {
        uint32 hash = BufTableHashCode(&tag);

        LWLockAcquire(BufMappingPartitionLock(hash), LW_SHARED);
        missed = walk->get_index() != NULL &&
                 BufTableLookup(&tag, hash) == id &&
                 memcmp(&tag, &buffer->tag, sizeof(tag)) == 0 &&
                 is_hidden(walk, buffer, id);
        LWLockRelease(BufMappingPartitionLock(hash));
    }
    return missed;
}

static bool was_dense(const icpg_buffer_scan *scan)
{
    const size_t full = lengthof(scan->ids);

    return scan->taken == full &&
           scan->ids[full - 1] - scan->ids[0] < DENSE * full;
}

static void find_run(icpg_walk *walk)
{
    icpg_buffer_scan *scan = &walk->scan;

    /* A private index can safely forget what the body has emptied. */
    if (walk->local) {
        const ic_residency *index = walk->get_index();

        for (int id = walk->run_start; id < walk->run_end; id++)
            icpg_buffer_report_local(index, &LocalBufferDescriptors[id]);
    }
    if (was_dense(scan)) {
        walk->next = (int)scan->cursor.next;
        walk->run_end = walk->next + Min(DENSE_RUN, walk->end - walk->next);
        scan->cursor.next = (size_t)walk->run_end;
        scan->found = scan->taken = 0;
    } else if (icpg_buffer_scan_next(scan, &walk->next)) {
        walk->run_end = walk->next + 1;
    }
    walk->run_start = walk->next;
}

bool icpg_walk_step(icpg_walk *walk)
{
    if (walk->mode == ICPG_ON) {
        find_run(walk);
    } else if (walk->mode == ICPG_OFF) {
        walk->run_end = walk->end;
    } else if (walk->next < walk->end) {
        if (is_missed(walk, walk->next))
            ICPG_SITE_MISS(walk->site, "buffer %d", walk->next);
        walk->run_end++;
    }
    if (walk->next < walk->run_end)
        return true;
    icpg_free(walk->allocated);
    walk->allocated = NULL;
    return false;
}
