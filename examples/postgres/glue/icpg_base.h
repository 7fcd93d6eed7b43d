/*
 * icpg_base.h - invalcore's allocator and statuses in PostgreSQL's terms.
 *
 * Like every server header, the icpg_ headers expect postgres.h first.
 */
#ifndef ICPG_BASE_H
#define ICPG_BASE_H

#include "invalcore.h"

/* Keeps the glue of two extensions apart; before 16 nothing else does. */
#define ICPG_API IC_API

/* The least `history`, for a map that only indexes the server's own cache. */
#define ICPG_NO_FILLS 1

/*
 * An allocator on `context`. Running out of memory is an ERROR, as with
 * palloc, and leaves the object whole. Blocks may exceed 1 GB. Resetting or
 * deleting the context discards its objects, which need no destroy call.
 */
extern ICPG_API ic_allocator icpg_allocator(MemoryContext context);

/*
 * The same for code that may not throw, such as a callback during abort. It
 * gives NULL when memory runs out, and always in a critical section.
 */
extern ICPG_API ic_allocator icpg_try_allocator(MemoryContext context);

/* One such block, aligned to 8, and its release. Freeing NULL does nothing. */
extern ICPG_API void *icpg_try_alloc(MemoryContext context, size_t size);
extern ICPG_API void icpg_free(void *block);

/*
 * Move an array of such memory, or NULL, to one with about twice its `*room`.
 * If that gives NULL, both stay as they were.
 */
extern ICPG_API void *icpg_try_grow(MemoryContext context, void *array,
                                    size_t *room, size_t element_size);

#ifdef USE_ASSERT_CHECKING
/* For tests: unless 0, one in so many of those allocations fails. */
extern ICPG_API int icpg_fail_every;
extern ICPG_API int icpg_allocations_since_failure;

/* Tests clear it, to run the sites as a build without assertions does. */
extern ICPG_API bool icpg_always_verify;
#endif

/*
 * Raise an ERROR with the SQLSTATE that fits `status`, unless it is IC_OK.
 * The message reads "could not <action>: <status>".
 */
extern ICPG_API void icpg_check(ic_status status, const char *action);

#endif
