/* icpg_site_subtransactions.c - the relations that a transaction must clean. */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/rel.h"

#include "icpg_site_subtransactions.h"

/* Looking a relation up costs as much as scanning about so many entries. */
#define LOOKUP_COST 4

icpg_site icpg_subtransactions_site = ICPG_SITE("subtransactions");

typedef struct listed_relation {
    Oid relid;
    void *entry;     /* In the relcache's table, whose entries never move. */
    uint64 removals; /* The entry is good while this is current. */
} listed_relation;

static uint64 removals;
static listed_relation *listed;
static size_t count;
static size_t room;
static bool incomplete;

/* Where a relation may be listed already, as one truncated in a loop is. */
static uint32 hints[256];

void icpg_subtransactions_add(Oid relid)
{
    uint32 *hint = &hints[relid % lengthof(hints)];

    if (*hint < count && listed[*hint].relid == relid)
        return;
    if (count == room) {
        listed_relation *grown =
            icpg_try_grow(TopMemoryContext, listed, &room, sizeof(*listed));

        if (grown == NULL) {
            incomplete = true;
            return;
        }
        listed = grown;
    }
    *hint = (uint32)count;
    listed[count++] = (listed_relation){.relid = relid};
}

void icpg_subtransactions_reset(void)
{
    icpg_free(listed);
    listed = NULL;
    count = room = 0;
    incomplete = false;
}

void icpg_subtransactions_removed(void)
{
    removals++;
}

void icpg_subtransactions_begin(struct icpg_subtransactions_scan *scan,
                                HASH_SEQ_STATUS *all, SubTransactionId ending)
{
    size_t cached = (size_t)hash_get_num_entries(all->hashp);

    scan->ending = ending;
    scan->mode = icpg_site_begin(&icpg_subtransactions_site,
                                 !incomplete && count <= cached / LOOKUP_COST);
    scan->sweeping = scan->mode == ICPG_OFF;
    scan->left = count;
}

void *icpg_subtransactions_step(struct icpg_subtransactions_scan *scan,
                                HASH_SEQ_STATUS *all)
{
    while (scan->left > 0) {
        listed_relation *each = &listed[--scan->left];

        if (each->entry == NULL || each->removals != removals) {
            each->entry =
                hash_search(all->hashp, &each->relid, HASH_FIND, NULL);
            each->removals = removals;
        }
        if (each->entry != NULL)
            return each->entry;
    }
    if (scan->mode == ICPG_ON) {
        hash_seq_term(all);
        return NULL;
    }
    scan->sweeping = true;
    return hash_seq_search(all);
}

/* The listed relations are cleaned up by now, so none of them names it. */
void icpg_subtransactions_check(Relation relation, SubTransactionId ending)
{
    if (relation->rd_createSubid == ending ||
#if PG_VERSION_NUM >= 160000
        relation->rd_newRelfilelocatorSubid == ending ||
        relation->rd_firstRelfilelocatorSubid == ending ||
#else
        relation->rd_newRelfilenodeSubid == ending ||
        relation->rd_firstRelfilenodeSubid == ending ||
#endif
        relation->rd_droppedSubid == ending)
        ICPG_SITE_MISS(&icpg_subtransactions_site, "relation %u",
                       relation->rd_id);
}
