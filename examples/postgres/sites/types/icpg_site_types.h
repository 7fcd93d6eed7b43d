/*
 * icpg_site_types.h - indexes over the type cache, by relation and by hash.
 *
 * The type cache never removes an entry, not even a dropped table's row type.
 * Before 18 the stock server scans it all for each message about a relation or
 * a type. Here two revmaps bind the address of each entry.
 *
 * - A type's message concerns the entries with its hash value.
 * - A relation's message concerns its row type, and any domain over a row type.
 *   So every domain is a candidate.
 * - The one hook follows each copy of a pg_type row into an entry. Once an Oid
 *   is reused, that may make the entry another kind of type.
 * - A cache of under 64 types has no index. It is scanned as before, and not
 *   counted. The indexes then grow with it, and a lookup builds one only if it
 *   was lost, to a failed allocation or a time switched off.
 * - The loops' bodies only reset entries, so the cross-check may repeat them.
 */
#ifndef ICPG_SITE_TYPES_H
#define ICPG_SITE_TYPES_H

#include "utils/hsearch.h"
#include "utils/typcache.h"

#include "icpg_site.h"

extern ICPG_API icpg_site icpg_types_site;

typedef enum icpg_type_index {
    ICPG_TYPES_BY_HASH,
    ICPG_TYPES_BY_RELATION,
    ICPG_TYPE_INDEXES
} icpg_type_index;

typedef struct icpg_type_scan {
    HASH_SEQ_STATUS *all;
    icpg_mode mode;
    icpg_type_index index;
    uint32 wanted;
    bool sweeping; /* Whether the candidates are behind us. */
    ic_revmap_cursor domains;
    ic_revmap_cursor matches;
} icpg_type_scan;

/* Call when the server has stored an entry's hash value, kind and relation. */
extern ICPG_API void icpg_types_filled(HTAB *cache,
                                       const TypeCacheEntry *entry);

/*
 * Take over `all`, the server's scan, which has been begun but not stepped.
 * `wanted` is a message's hash value or relation, and 0 means everything.
 */
extern ICPG_API void icpg_type_scan_begin(icpg_type_scan *scan,
                                          HASH_SEQ_STATUS *all,
                                          icpg_type_index index, uint32 wanted);

extern ICPG_API void *icpg_type_scan_step(icpg_type_scan *scan);

/* In place of hash_seq_search. Switched off, it costs no further call. */
static inline void *icpg_type_scan_next(icpg_type_scan *scan)
{
    return scan->mode == ICPG_OFF ? hash_seq_search(scan->all)
                                  : icpg_type_scan_step(scan);
}

#endif
