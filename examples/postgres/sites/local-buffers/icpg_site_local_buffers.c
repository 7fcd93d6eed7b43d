/* icpg_site_local_buffers.c - a private residency index of temporary tables. */
#include "postgres.h"

#include "storage/bufmgr.h"
#include "utils/memutils.h"

#include "icpg_site_local_buffers.h"

icpg_site icpg_local_buffers_site = ICPG_SITE("local-buffers");

static void *storage; /* The pool is never resized or freed, so nor is this. */
static ic_residency residency;
static uint32 epoch;
static bool pool_is_used; /* Until then, the descriptors need not be read. */

static bool rebuild(void)
{
    ic_residency_options options = {.buffers = (size_t)NLocBuffer};
    size_t size = ic_residency_size(&options);

    if (storage == NULL)
        storage = icpg_try_alloc(TopMemoryContext, size);
    if (ic_residency_init(storage, size, &options, &residency) != IC_OK)
        return false;
    for (int id = 0; pool_is_used && id < NLocBuffer; id++)
        if (icpg_buffer_is_tagged(&LocalBufferDescriptors[id]))
            icpg_buffer_report_local(&residency, &LocalBufferDescriptors[id]);
    epoch = icpg_local_buffers_site.epoch;
    return true;
}

static const ic_residency *whole_index(void)
{
    const icpg_site *site = &icpg_local_buffers_site;

    if (icpg_site_trusts(site, epoch) ||
        (icpg_site_is_on(site) && NLocBuffer > 0 && rebuild()))
        return &residency;
    return NULL;
}

/* This builds it too, since a truncation's critical section may not. */
void icpg_local_page_mapped(const BufferTag *tag, int id)
{
    ic_relation relation = icpg_tag_relation(tag);

    if (whole_index() != NULL)
        ic_residency_report(&residency, (size_t)id, &relation);
    pool_is_used = true;
}

void icpg_local_begin(icpg_walk *walk, const icpg_locator *locator)
{
    icpg_walk_choose_relation(walk, locator);
    icpg_walk_begin(walk, &icpg_local_buffers_site, whole_index, true);
}

void icpg_local_begin_forks(icpg_walk *walk, const icpg_locator *locator,
                            const ForkNumber *forks, int nforks,
                            const BlockNumber *cutoffs)
{
    icpg_walk_choose_forks(walk, locator, forks, nforks, cutoffs);
    icpg_walk_begin(walk, &icpg_local_buffers_site, whole_index, true);
}
