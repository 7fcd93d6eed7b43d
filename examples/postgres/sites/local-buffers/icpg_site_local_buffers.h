/*
 * icpg_site_local_buffers.h - a private residency index of temporary tables.
 *
 * The local mapping table is private to its file, so the places there that
 * enter a page are the only way to load one.
 *
 * The index takes two bytes a local buffer. It is built from the descriptors
 * at first need, and again after the site was off or memory ran out; until
 * then a walk gives every buffer. Nothing here throws.
 *
 * There is no visible gain at the default temp_buffers of 8 MB. With more,
 * nearly all the time that remains goes to truncating files and rebuilding
 * indexes.
 */
#ifndef ICPG_SITE_LOCAL_BUFFERS_H
#define ICPG_SITE_LOCAL_BUFFERS_H

#include "icpg_walk.h"

extern ICPG_API icpg_site icpg_local_buffers_site;

/* Call when `tag` has been entered in the table, for local buffer `id`. */
extern ICPG_API void icpg_local_page_mapped(const BufferTag *tag, int id);

/* Begin a walk over the local buffers of one relation. */
extern ICPG_API void icpg_local_begin(icpg_walk *walk,
                                      const icpg_locator *locator);

/* The same for `nforks` of its forks, each from its cutoff on. */
extern ICPG_API void icpg_local_begin_forks(icpg_walk *walk,
                                            const icpg_locator *locator,
                                            const ForkNumber *forks, int nforks,
                                            const BlockNumber *cutoffs);

#endif
