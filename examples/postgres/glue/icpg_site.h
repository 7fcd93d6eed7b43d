/*
 * icpg_site.h - what every site has: a mode and counters.
 *
 * At most sites an index beside the server's own structure picks candidates,
 * and the server's own loop body judges them, so a stale candidate is harmless.
 * A site's state is private to a process, and no call here throws an ERROR.
 *
 * A loop falls back to the scan for a message about everything, a list too
 * short or a batch too large to index, a plan that is not yet indexed, or lack
 * of memory.
 */
#ifndef ICPG_SITE_H
#define ICPG_SITE_H

#include "miscadmin.h"

#include "icpg_base.h"

/* Which entries a site's loop visits. */
typedef enum icpg_mode {
    ICPG_OFF,   /* All of them, as in a stock server. */
    ICPG_ON,    /* The candidates. */
    ICPG_VERIFY /* The candidates, and then all of them. */
} icpg_mode;

typedef enum icpg_counter {
    ICPG_LOOKUPS,   /* Loops begun while the site was on. */
    ICPG_FALLBACKS, /* Those of them that scanned, for whatever reason. */
    ICPG_MISSES,    /* Entries that a cross-check found, and the index not. */
    ICPG_COUNTERS
} icpg_counter;

typedef struct icpg_site {
    const char *name;
    icpg_mode mode;
    uint32 epoch; /* Never 0. Changes when the site is switched off. */
    int column;   /* Of its first counter among the cluster's totals. */
    uint64 counts[ICPG_COUNTERS];
} icpg_site;

/* Add one, for this process and for the cluster, even in a critical section. */
extern ICPG_API void icpg_site_count(icpg_site *site, icpg_counter counter);

#define ICPG_SITE(site_name)                             \
    {                                                    \
        .name = (site_name), .mode = ICPG_ON, .epoch = 1 \
    }

/* With assertions, every lookup is cross-checked and a miss is fatal. */
#ifdef USE_ASSERT_CHECKING
#define ICPG_ALWAYS_VERIFY icpg_always_verify
#else
#define ICPG_ALWAYS_VERIFY false
#endif

/*
 * Report an entry that the index missed. The caller then acts on the entry, so
 * the report must not serve a pending cancel, as elog otherwise would.
 */
#define ICPG_SITE_MISS(site, format, ...)                           \
    do {                                                            \
        icpg_site_count(site, ICPG_MISSES);                         \
        HOLD_INTERRUPTS();                                          \
        elog(ICPG_ALWAYS_VERIFY ? PANIC : LOG,                      \
             "invalcore: site \"%s\" missed " format, (site)->name, \
             __VA_ARGS__);                                          \
        RESUME_INTERRUPTS();                                        \
    } while (0)

static inline bool icpg_site_is_on(const icpg_site *site)
{
    return site->mode != ICPG_OFF;
}

/*
 * Has a private index heard of every change? It stores the site's epoch when
 * it is whole, and 0 when it loses an update. While this is false it needs no
 * upkeep, and must be rebuilt before use. A shared index is always kept up,
 * since processes do not change mode together.
 */
static inline bool icpg_site_trusts(const icpg_site *site, uint32 index_epoch)
{
    return icpg_site_is_on(site) && index_epoch == site->epoch;
}

/* Count one loop, and say how to run it. */
static inline icpg_mode icpg_site_begin(icpg_site *site, bool index_is_usable)
{
    if (!icpg_site_is_on(site))
        return ICPG_OFF;
    icpg_site_count(site, ICPG_LOOKUPS);
    if (!index_is_usable) {
        icpg_site_count(site, ICPG_FALLBACKS);
        return ICPG_OFF;
    }
    return ICPG_ALWAYS_VERIFY ? ICPG_VERIFY : site->mode;
}

#endif
