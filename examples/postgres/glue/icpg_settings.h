/*
 * icpg_settings.h - the operator's controls over the patched sites.
 *
 * They are custom settings, so they change neither the catalogs nor the
 * server's own tables of settings.
 */
#ifndef ICPG_SETTINGS_H
#define ICPG_SETTINGS_H

#include "icpg_totals.h"

/* Call once in each process that was not forked, before settings are read. */
extern ICPG_API void icpg_define_settings(void);

/* The line that a starting server logs. */
extern ICPG_API void icpg_log_settings(void);

#endif
