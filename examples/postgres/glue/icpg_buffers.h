/*
 * icpg_buffers.h - the buffers that a dropset names.
 *
 * Nothing here allocates or takes a lock, so all of it may run in a critical
 * section. What to do with a buffer is left to the caller:
 *
 *     icpg_buffer_scan_begin(&scan, set, index);
 *     while (icpg_buffer_scan_next(&scan, &id))
 *         lock its header, and act if icpg_buffer_matches() still holds
 */
#ifndef ICPG_BUFFERS_H
#define ICPG_BUFFERS_H

#include "storage/buf_internals.h"

#include "icpg_base.h"

#if PG_VERSION_NUM >= 160000
typedef RelFileLocator icpg_locator;
#else
typedef RelFileNode icpg_locator;
#endif

/* About 10 kB, meant for the stack. An ERROR may abandon it. */
typedef struct icpg_buffer_scan {
    const ic_dropset *set;
    ic_buffer_pool pool;
    bool indexed; /* False without an index, and for a set too large for it. */
    ic_residency_query query; /* Set only if indexed. */
    ic_buffer_cursor cursor;
    size_t found; /* How many of ids are filled. */
    size_t taken; /* How many of those were returned. */
    uint32_t ids[128];
} icpg_buffer_scan;

/* A relation's files, as a dropset names them. */
extern ICPG_API ic_relation icpg_relation(const icpg_locator *locator);

/* The same for a page. */
extern ICPG_API ic_relation icpg_tag_relation(const BufferTag *tag);

/* The same for the page in `buffer`. Without its header lock, maybe torn. */
extern ICPG_API ic_relation icpg_buffer_relation(const BufferDesc *buffer);

/* Does `buffer` hold a page, or is one being read into it? */
static inline bool icpg_buffer_is_tagged(BufferDesc *buffer)
{
#if PG_VERSION_NUM >= 190000
    return (pg_atomic_read_u64(&buffer->state) & BM_TAG_VALID) != 0;
#else
    return (pg_atomic_read_u32(&buffer->state) & BM_TAG_VALID) != 0;
#endif
}

/*
 * Start a pass over the shared buffers. With an `index` of NBuffers buffers it
 * reads only the descriptors that may match; with NULL it reads them all.
 * `set` must stay as it is until the pass ends.
 */
extern ICPG_API void icpg_buffer_scan_begin(icpg_buffer_scan *scan,
                                            const ic_dropset *set,
                                            const ic_residency *index);

/* The same for this backend's local buffers, counted from 0. */
extern ICPG_API void icpg_buffer_scan_begin_local(icpg_buffer_scan *scan,
                                                  const ic_dropset *set,
                                                  const ic_residency *index);

/*
 * Give the next buffer id, for GetBufferDescriptor, or return false. No buffer
 * is missed as long as nobody loads pages of the set meanwhile, but one may
 * have been reused by the time that it is returned.
 */
extern ICPG_API bool icpg_buffer_scan_next(icpg_buffer_scan *scan, int *id);

/* Would the pass give buffer `id`, if it came to it now? */
extern ICPG_API bool icpg_buffer_scan_would_give(const icpg_buffer_scan *scan,
                                                 int id);

/* Does `set` name the page in `buffer`? Hold the buffer's header lock. */
extern ICPG_API bool icpg_buffer_matches(const ic_dropset *set,
                                         const BufferDesc *buffer);

/* Tell `index` what `buffer` now holds, if anything. Hold its header lock. */
extern ICPG_API void icpg_buffer_report(const ic_residency *index,
                                        const BufferDesc *buffer);

/* The same for an index of local buffers, which have no lock. */
extern ICPG_API void icpg_buffer_report_local(const ic_residency *index,
                                              const BufferDesc *buffer);

#endif
