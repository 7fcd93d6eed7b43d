/*
 * icpg_messages.h - shared invalidation messages, collected in a batch.
 *
 * The batch is a plain ic_batch that knows the server's rules: catcache and
 * catalog messages run before the rest, equal messages merge, and relation 0
 * stands for later relcache or relsync messages. Set and merge its marks, and
 * clear it, with the library's own calls.
 */
#ifndef ICPG_MESSAGES_H
#define ICPG_MESSAGES_H

#include "storage/sinval.h"

#include "icpg_base.h"

/*
 * ic_message.kind. Its id is a catcache's, otherwise 0; its value is a
 * catcache's hash, otherwise a relation.
 */
typedef enum icpg_message_kind {
    ICPG_CATCACHE,
    ICPG_CATALOG,
    ICPG_RELCACHE,
    ICPG_RELSYNC, /* From PostgreSQL 18 on. */
    ICPG_SNAPSHOT,
    ICPG_MESSAGE_KINDS
} icpg_message_kind;

/*
 * Where messages go: usually LocalExecuteInvalidationMessage and
 * InvalidateSystemCaches. Either may throw, or add to the batch. Only a batch
 * that has passed its cap calls `reset`.
 */
typedef struct icpg_executor {
    void (*execute)(SharedInvalidationMessage *message);
    void (*reset)(void);
} icpg_executor;

/*
 * Beyond `cap` messages the batch turns into one reset. Only a receiver may
 * set a cap: a batch that will be broadcast needs 0, which is none.
 */
extern ICPG_API ic_batch *icpg_messages_create(MemoryContext context, Size cap);

/* The options of such a batch, for a caller with an allocator of its own. */
extern ICPG_API ic_batch_options icpg_messages_options(ic_allocator allocator);

/*
 * Collect a message. False means one that cannot wait, smgr or relmap: it is
 * not collected, and the caller must act on it now.
 */
extern ICPG_API bool
icpg_messages_add(ic_batch *batch, const SharedInvalidationMessage *message);

/* End of a command: execute the pending messages that came after `since`. */
extern ICPG_API void icpg_messages_run(ic_batch *batch, ic_batch_mark since,
                                       icpg_executor executor);

/* Abort: execute again those after `mark` that had run, and discard all. */
extern ICPG_API void icpg_messages_rollback(ic_batch *batch, ic_batch_mark mark,
                                            icpg_executor executor);

/*
 * Commit: every message, in running order, as a palloc'd array for
 * SendSharedInvalidMessages. An ERROR if the batch has passed its cap.
 */
extern ICPG_API SharedInvalidationMessage *
icpg_messages_export(const ic_batch *batch, int *count);

/* Convert, field by field. False for a message that a batch cannot hold. */
extern ICPG_API bool
icpg_message_from_server(const SharedInvalidationMessage *message,
                         ic_message *result);
extern ICPG_API SharedInvalidationMessage
icpg_message_to_server(const ic_message *message);

#endif
