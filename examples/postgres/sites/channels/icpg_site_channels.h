/*
 * icpg_site_channels.h - an index over the channels that a backend listens on.
 *
 * For each LISTEN, UNLISTEN and notification, the stock server before 19
 * compares the name with every one in its list. Here a revmap binds the address
 * of each listed name to its hash.
 *
 * - The list stays the server's, and so does pg_listening_channels()'s order.
 * - The list only grows at its end, so each lookup first indexes what is new,
 *   and adding needs no hook. After a failed allocation or a time switched off,
 *   a later lookup carries on from the same place.
 * - The index must hear of each name that is freed, even while switched off.
 * - The list changes after the commit, so nothing here may throw.
 * - UNLISTEN still passes over the list's addresses, as closing the gap does.
 * - A list of under 64 channels is scanned as before, and not counted.
 */
#ifndef ICPG_SITE_CHANNELS_H
#define ICPG_SITE_CHANNELS_H

#include "nodes/pg_list.h"

#include "icpg_site.h"

extern ICPG_API icpg_site icpg_channels_site;

/* The first place in the list that may hold `name`; its length if none may. */
extern ICPG_API int icpg_channels_position(const List *channels,
                                           const char *name);

/* Store the list's copy of `name`, or NULL. If false, the caller must scan. */
extern ICPG_API bool icpg_channels_find(const List *channels, const char *name,
                                        const char **listed);

/* Call before freeing one of the list's names. */
extern ICPG_API void icpg_channels_forget(const char *listed);

/* Free the index. A later lookup in a long list builds it again. */
extern ICPG_API void icpg_channels_reset(void);

#endif
