/*
 * icpg_buftable.h - tell the residency index what the mapping table learns.
 *
 * Nobody can find a page that is not in the mapping table, so all code that
 * loads one, a module's too, passes BufTableInsert(). The index has one
 * relation for each buffer, and keeps this invariant:
 *
 *     While a buffer is tagged with a page, and the table maps that page to it,
 *     the index has the page's relation. That holds for whoever has the page's
 *     partition lock, or has waited for the loader's lock on the relation.
 *
 * - From 16 on, the server maps a page to a victim that it has pinned and
 *   emptied. Nobody else can map to that buffer, so we report at once.
 * - 14 and 15 map the new page while the victim still holds its old one, which
 *   others may dirty, and back out if they do. An early report would hide the
 *   old page from a drop. The server holds both partition locks until it has
 *   unmapped one of the two, so we report when the old one goes.
 * - A module may use either order on any version, so the rule goes by the
 *   buffer's tag. At any other order, such as tagging before mapping, the index
 *   is given up until shared memory is made anew, and every walk scans.
 * - Two orders are seen too late or never, and both leave a mapping that
 *   disagrees with its buffer's tag: wiping the tag of a mapped page and later
 *   restoring it, and unlocking the new page before the old one is unmapped.
 *
 * An emptied buffer is not reported, since its tag rules it out. No call here
 * takes a lock or throws.
 */
#ifndef ICPG_BUFTABLE_H
#define ICPG_BUFTABLE_H

#include "icpg_bufmgr.h"

/* Call when `tag` has been entered in the table, for buffer `id`. */
extern ICPG_API void icpg_page_mapped(const BufferTag *tag, int id);

/* Call when `tag` has been removed from it. */
extern ICPG_API void icpg_page_unmapped(const BufferTag *tag);

#endif
