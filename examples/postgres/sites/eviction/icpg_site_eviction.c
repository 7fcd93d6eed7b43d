/* icpg_site_eviction.c - the largest transaction of a reorder buffer. */
#include "postgres.h"

#include "icpg_site_eviction.h"
#include "icpg_txn_queue.h"

struct icpg_eviction_index {
    ic_heap *heap;
    uint32 epoch; /* See icpg_site_trusts. */
};

icpg_site icpg_eviction_site = ICPG_SITE("eviction");

static bool is_whole(const icpg_eviction_index *index)
{
    return index != NULL && icpg_site_trusts(&icpg_eviction_site, index->epoch);
}

/* NULL if memory is short. */
static icpg_eviction_index *create_index(MemoryContext context)
{
    icpg_eviction_index *index = icpg_try_alloc(context, sizeof(*index));
    ic_heap_options options = {.allocator = icpg_try_allocator(context)};

    if (index == NULL || ic_heap_create(&options, &index->heap) != IC_OK) {
        icpg_free(index);
        return NULL;
    }
    index->epoch = 0;
    return index;
}

static bool resize(icpg_eviction_index *index, TransactionId xid,
                   ic_heap_handle *handle, Size before, Size after)
{
    void *data = (void *)(uintptr_t)xid; /* NOLINT(performance-no-int-to-ptr) */

    return icpg_txn_heap_resize(index->heap, handle, before, after, data) ==
           IC_OK;
}

void icpg_eviction_resize(icpg_eviction_index *index, TransactionId xid,
                          ic_heap_handle *handle, Size before, Size after)
{
    if (is_whole(index) && !resize(index, xid, handle, before, after))
        index->epoch = 0;
}

void icpg_eviction_scan_begin(icpg_eviction_scan *scan,
                              icpg_eviction_index **index,
                              MemoryContext context, HASH_SEQ_STATUS *all)
{
    icpg_mode mode = icpg_site_begin(&icpg_eviction_site, is_whole(*index));

    scan->all = all;
    scan->verifies = mode == ICPG_VERIFY;
    scan->step =
        mode == ICPG_OFF ? ICPG_EVICTION_SCAN : ICPG_EVICTION_CANDIDATE;
    if (mode == ICPG_OFF && icpg_site_is_on(&icpg_eviction_site)) {
        if (*index == NULL)
            *index = create_index(context);
        if (*index != NULL) {
            ic_heap_clear((*index)->heap);
            scan->step = ICPG_EVICTION_BUILD;
        }
    }
    scan->index = *index;
}

static TransactionId candidate_xid(const icpg_eviction_scan *scan)
{
    return (TransactionId)(uintptr_t)scan->candidate.data;
}

/* The server can free a transaction without bringing its size to 0. */
static void *find_candidate(icpg_eviction_scan *scan)
{
    ic_heap *heap = scan->index->heap;

    while (ic_heap_peek(heap, &scan->candidate) == IC_OK) {
        TransactionId xid = candidate_xid(scan);
        void *entry = hash_search(scan->all->hashp, &xid, HASH_FIND, NULL);

        if (entry != NULL)
            return entry;
        ic_heap_pop(heap, NULL);
    }
    return NULL;
}

static void distrust_index(icpg_eviction_scan *scan)
{
    scan->index->epoch = 0;
    scan->step = ICPG_EVICTION_SCAN;
}

void *icpg_eviction_scan_next(icpg_eviction_scan *scan)
{
    void *entry;

    if (scan->step == ICPG_EVICTION_CANDIDATE) {
        entry = find_candidate(scan);
        scan->step = scan->verifies ? ICPG_EVICTION_CHECK : ICPG_EVICTION_DONE;
        if (entry != NULL)
            return entry;

        /* The server asks only while some transaction holds memory. */
        ICPG_SITE_MISS(&icpg_eviction_site, "%s", "every transaction");
        distrust_index(scan);
    }
    if (scan->step == ICPG_EVICTION_DONE) {
        hash_seq_term(scan->all);
        return NULL;
    }
    entry = hash_seq_search(scan->all);

    /* An empty heap means that the loop has told us of nothing. */
    if (entry == NULL && scan->step == ICPG_EVICTION_BUILD &&
        ic_heap_count(scan->index->heap) != 0)
        scan->index->epoch = icpg_eviction_site.epoch;
    return entry;
}

/*
 * Every mode checks the candidate, since the server would spill an empty one
 * for ever. The cross-check then holds every other transaction against it.
 */
static void check_size(icpg_eviction_scan *scan, TransactionId xid,
                       ic_heap_handle handle, Size size)
{
    ic_heap_entry indexed = {.priority = 0};

    ic_heap_find(scan->index->heap, handle, &indexed);
    if (size != indexed.priority || size > scan->candidate.priority)
        ICPG_SITE_MISS(&icpg_eviction_site, "the size of transaction %u", xid);
    else if (xid != candidate_xid(scan) || handle == scan->candidate.handle)
        return;
    /* A miss, or a candidate left over from an earlier use of its xid. */
    distrust_index(scan);
}

void icpg_eviction_scan_see(icpg_eviction_scan *scan, TransactionId xid,
                            ic_heap_handle *handle, Size size)
{
    if (scan->step == ICPG_EVICTION_BUILD) {
        if (!resize(scan->index, xid, handle, 0, size))
            scan->step = ICPG_EVICTION_SCAN;
    } else if (scan->step != ICPG_EVICTION_SCAN) {
        check_size(scan, xid, *handle, size);
    }
}
