/*
 * icpg_site_relfilenumber.h - a reverse index for the relfilenumber map.
 *
 * Logical decoding caches which relation owns a file. Each relcache
 * invalidation removes that relation's entries and every negative one, which
 * the stock server finds by scanning the whole map.
 *
 * - A negative entry holds InvalidOid, so it is indexed like any other, and a
 *   lookup asks for two values. Removing very many is quicker by the scan, so
 *   only the first few since the last lookup are indexed.
 * - The one hook follows the store into a new entry, which the server makes
 *   only after its catalog search.
 * - InvalidOid empties the map, so it keeps the scan and frees the index.
 * - The cross-check counts the map's entries: once the candidates have been
 *   judged, the server's loop must remove nothing more.
 */
#ifndef ICPG_SITE_RELFILENUMBER_H
#define ICPG_SITE_RELFILENUMBER_H

#include "icpg_reverse.h"

extern ICPG_API icpg_site icpg_relfilenumber_site;

typedef struct icpg_relfilenumber_scan {
    HASH_SEQ_STATUS *all;
    Oid relid;
    icpg_mode mode;
    bool is_partial; /* Whether some negative entries are no candidates. */
    bool sweeping;   /* Whether the candidates are behind us. */
    int64 entries;   /* In the map, at the last step of the sweep. */
    icpg_reverse_cursor candidates;
} icpg_relfilenumber_scan;

/* Call when the server has filled in a new entry. */
extern ICPG_API void icpg_relfilenumber_added(icpg_reverse *index, HTAB *table,
                                              const void *entry);

/* Take over `all`, the server's scan, which has been begun but not stepped. */
extern ICPG_API void
icpg_relfilenumber_scan_begin(icpg_relfilenumber_scan *scan,
                              icpg_reverse *index, HASH_SEQ_STATUS *all,
                              Oid relid);

/* In place of hash_seq_search. */
extern ICPG_API void *
icpg_relfilenumber_scan_next(icpg_relfilenumber_scan *scan);

#endif
