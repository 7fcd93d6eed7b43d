/*
 * icpg_reverse.h - the entries of a server's hash table that name a relation.
 *
 * A revmap beside the table maps each entry's key to an Oid in that entry. It
 * holds keys and no pointers, and checks each candidate against the table, so
 * it must hear when an Oid is stored, but not when an entry goes or is wiped.
 *
 * It grows with the table from its first entry, for a few percent of what
 * filling that costs, so no one lookup pays for it all. A lookup builds it only
 * if it missed that start, as after a failed allocation or a time switched off.
 * Nothing here runs out of memory with an ERROR, or changes the table.
 */
#ifndef ICPG_REVERSE_H
#define ICPG_REVERSE_H

#include "utils/hsearch.h"

#include "icpg_site.h"

typedef struct icpg_reverse {
    icpg_site *site;
    size_t key_size;
    size_t oid_offset; /* Within an entry. */
    ic_revmap *map;    /* In CacheMemoryContext. */
    uint32 epoch;      /* See icpg_site_trusts(). */
} icpg_reverse;

/* An initialiser, given the types of the table's keys and entries. */
#define ICPG_REVERSE(its_site, key, entry, oid_field) \
    {                                                 \
        .site = (its_site), .key_size = sizeof(key),  \
        .oid_offset = offsetof(entry, oid_field)      \
    }

typedef struct icpg_reverse_cursor {
    icpg_reverse *index;
    HTAB *table;
    Oid oid;
    ic_revmap_cursor place;
    const ic_revmap_entry *last;
} icpg_reverse_cursor;

static inline Oid icpg_reverse_oid(const icpg_reverse *index, const void *entry)
{
    return *(const Oid *)((const char *)entry + index->oid_offset);
}

/* Call after storing the Oid in one of the table's entries. */
extern ICPG_API void icpg_reverse_bind(icpg_reverse *index, HTAB *table,
                                       const void *entry);

/* Free the index, until it is next needed. */
extern ICPG_API void icpg_reverse_discard(icpg_reverse *index);

/* Build the index if need be. False if its site is off, or memory is short. */
extern ICPG_API bool icpg_reverse_prepare(icpg_reverse *index, HTAB *table);

/*
 * Visit the entries that hold `oid`, through a prepared index. Between steps
 * the caller may remove the entry that it was given, but may not bind. Any
 * Oid is an ordinary value, InvalidOid included.
 */
extern ICPG_API icpg_reverse_cursor icpg_reverse_find(icpg_reverse *index,
                                                      HTAB *table, Oid oid);
extern ICPG_API void *icpg_reverse_next(icpg_reverse_cursor *cursor);

#endif
