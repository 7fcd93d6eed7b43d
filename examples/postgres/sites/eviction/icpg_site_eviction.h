/*
 * icpg_site_eviction.h - the largest transaction of a reorder buffer.
 *
 * Before PostgreSQL 17, each spill to disk scans every open transaction and
 * subtransaction. Here a heap has the size and xid of each that holds memory,
 * and the server's loop is shown only the best.
 *
 * - The heap holds no pointers. A candidate is looked up in the server's table,
 *   so one that has ended is skipped. Its handle is the last field of a
 *   ReorderBufferTXN.
 * - It is built by the first scan, as the server's loop passes each
 *   transaction. Decoding that never spills pays one test for each change.
 * - The hooks never throw, so error cleanup may run them. If memory runs out,
 *   the next scan builds the heap again.
 * - The cross-check compares every transaction's size with the heap's, and
 *   with the candidate's.
 * - Among transactions of equal size, the choice may differ from the scan's.
 *   That changes which is spilled first, and nothing that is decoded.
 */
#ifndef ICPG_SITE_EVICTION_H
#define ICPG_SITE_EVICTION_H

#include "utils/hsearch.h"

#include "icpg_site.h"

extern ICPG_API icpg_site icpg_eviction_site;

/* A reorder buffer points to one, or to NULL. It goes with its context. */
typedef struct icpg_eviction_index icpg_eviction_index;

typedef enum icpg_eviction_step {
    ICPG_EVICTION_CANDIDATE, /* The heap's best is next. */
    ICPG_EVICTION_DONE,      /* It has been judged, and that is enough. */
    ICPG_EVICTION_CHECK,     /* Pass every transaction, and compare. */
    ICPG_EVICTION_BUILD,     /* Pass every transaction, and index it. */
    ICPG_EVICTION_SCAN       /* Pass every transaction. */
} icpg_eviction_step;

typedef struct icpg_eviction_scan {
    icpg_eviction_index *index;
    HASH_SEQ_STATUS *all;
    icpg_eviction_step step;
    bool verifies;
    ic_heap_entry candidate;
} icpg_eviction_scan;

/* Call after every change to a transaction's size. */
extern ICPG_API void icpg_eviction_resize(icpg_eviction_index *index,
                                          TransactionId xid,
                                          ic_heap_handle *handle, Size before,
                                          Size after);

/*
 * Take over `all`, the server's scan of its table by xid, which has been begun
 * but not stepped. The index is made in `context` if there is none.
 */
extern ICPG_API void icpg_eviction_scan_begin(icpg_eviction_scan *scan,
                                              icpg_eviction_index **index,
                                              MemoryContext context,
                                              HASH_SEQ_STATUS *all);

/* In place of hash_seq_search. */
extern ICPG_API void *icpg_eviction_scan_next(icpg_eviction_scan *scan);

/* Call for each transaction that the loop is given. */
extern ICPG_API void icpg_eviction_scan_see(icpg_eviction_scan *scan,
                                            TransactionId xid,
                                            ic_heap_handle *handle, Size size);

#endif
