/*
 * icpg_totals.h - the sites' counters, summed over the whole cluster.
 *
 * Each PGPROC has a row of counters in shared memory, on cache lines of its
 * own. Only its process writes them, and the next process to get that PGPROC
 * counts on, so no count is lost at exit. A reader adds up the rows.
 */
#ifndef ICPG_TOTALS_H
#define ICPG_TOTALS_H

#include "storage/shmem.h"

#include "icpg_site.h"

/*
 * From icpg_sites.c, which the vendor command writes: the sites of this tree,
 * and the names of all that there are. Each list ends with NULL.
 */
extern ICPG_API icpg_site *const icpg_wired_sites[];
extern ICPG_API const char *const icpg_site_names[];

#ifdef ShmemRequestStruct
/* From 19 on: call along with the server's own subsystems. */
extern ICPG_API void icpg_totals_register(void);
#else
extern ICPG_API Size icpg_totals_shmem_size(void);

/* Create the counters, or attach to them. */
extern ICPG_API void icpg_totals_shmem_init(void);
#endif

/* Since shared memory was made. O(PGPROCs), and takes no lock. */
extern ICPG_API uint64 icpg_total(const icpg_site *site, icpg_counter counter);

#endif
