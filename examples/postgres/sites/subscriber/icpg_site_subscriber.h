/*
 * icpg_site_subscriber.h - reverse indexes for an apply worker's two maps.
 *
 * A worker maps remote relations, and local partitions, to what it knows of
 * the local relation. On each relcache invalidation the stock server scans
 * both maps for that relation, and clears the flag of the first match.
 *
 * - One hook for each map follows the store of the local Oid. Wiping an entry
 *   needs none, since every candidate is checked against the map.
 * - The callback neither moves nor frees an entry, and neither do we.
 * - Two remote relations can name one local one, after the publisher drops and
 *   recreates a table. Which the server's loop stops at depends on the hash
 *   order, so that lookup falls back to the scan.
 * - The loop stops at a match, so the cross-check comes first, as a pass of its
 *   own. After a miss the server's loop gets every entry.
 */
#ifndef ICPG_SITE_SUBSCRIBER_H
#define ICPG_SITE_SUBSCRIBER_H

#include "icpg_reverse.h"

extern ICPG_API icpg_site icpg_subscriber_site;

typedef struct icpg_subscriber_scan {
    HASH_SEQ_STATUS *all;
    bool sweeping;
    void *match; /* Unless sweeping, the one entry left to give. */
} icpg_subscriber_scan;

/* Take over `all`, the server's scan, which has been begun but not stepped. */
extern ICPG_API void icpg_subscriber_scan_begin(icpg_subscriber_scan *scan,
                                                icpg_reverse *index,
                                                HASH_SEQ_STATUS *all,
                                                Oid relid);

/* In place of hash_seq_search: a caller that stops early must end `all`. */
extern ICPG_API void *icpg_subscriber_scan_next(icpg_subscriber_scan *scan);

#endif
