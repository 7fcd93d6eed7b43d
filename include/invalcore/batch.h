/**
 * @file
 * A collector of invalidation messages that runs each of them once.
 *
 * A transaction tends to send the same invalidation many times. Searching a
 * list for each one is quadratic, and not searching runs them all. A batch
 * drops repeats in O(1), and knows which messages it has run already. It is
 * not a queue: messages stay after they have run, for the host to broadcast
 * on commit or to replay on abort. Messages that must take effect at once,
 * or that never repeat, do not belong in one.
 *
 * A message is *pending* until it is *run*. A new one is dropped only in
 * favour of a pending one that equals it or is a wildcard for it, and only
 * if no mark was set, merged or rolled back between the two.
 *
 * Messages are handed out by class, lowest first, and in the order of their
 * arrival within a class.
 *
 * PostgreSQL's rules, as tests/batch/test_batch_postgres.c declares them:
 *
 * | Message           | Class | Wildcard (relation 0)                     |
 * |-------------------|-------|-------------------------------------------|
 * | catcache, catalog | 0     | none                                      |
 * | relcache          | 1     | IC_BATCH_SHARED_WILDCARD, with database 0 |
 * | relsync           | 1     | IC_BATCH_DATABASE_WILDCARD                |
 * | snapshot          | 1     | none                                      |
 * | smgr, relmap      |       | not declared: they are sent at once       |
 *
 * A handler may longjmp, and may call any function on its batch except
 * ic_batch_destroy(). A batch takes no locks.
 *
 * Unless it says otherwise, a function takes constant time, never allocates,
 * and invalidates no mark. A call that hands messages out may also have to find
 * its place, in O(log messages) amortised: when it starts, when it skips
 * messages that have already run, and after a handler has changed the batch.
 * Clearing, running, taking, and setting or closing a mark may also empty the
 * hash table, at a cost that is charged to the additions that filled it.
 */
#ifndef INVALCORE_BATCH_H
#define INVALCORE_BATCH_H

#include "invalcore/registry.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The most kinds that a batch can declare. */
#define IC_BATCH_MAX_KINDS 256

/** Classes are numbered below this. */
#define IC_BATCH_MAX_CLASSES 8

/** The most messages in one ic_batch_portion. */
#define IC_BATCH_PORTION_LENGTH 64

/** The mark before all messages. Nothing closes or invalidates it. */
#define IC_BATCH_START ((ic_batch_mark)0)

/** A set of messages. Beyond 2^30 of them, it reports IC_NO_MEMORY. */
typedef struct ic_batch ic_batch;

/**
 * The start of a command or subtransaction. Never reused by its batch. Another
 * batch refuses it, all but certainly.
 */
typedef uint64_t ic_batch_mark;

/**
 * Receives one message, which lasts until it returns. A NULL `message` means
 * "reset everything", and comes only from a batch that has overflowed.
 */
typedef void (*ic_batch_handler)(void *context, const ic_message *message);

/** Which later messages, of its own kind and id, a wildcard stands for. */
typedef enum ic_batch_wildcard {
    IC_BATCH_NO_WILDCARD = 0,       /**< No value is special. */
    IC_BATCH_DATABASE_WILDCARD = 1, /**< Those in its own database. */
    /** Those in its own database, or in any if that is `shared_database`. */
    IC_BATCH_SHARED_WILDCARD = 2
} ic_batch_wildcard;

/** The rules for one kind. All zero: class 0, and equal messages merge. */
typedef struct ic_batch_kind {
    unsigned run_class;         /**< Lower classes run first. */
    bool keep_repeats;          /**< Never merge. Excludes a wildcard. */
    ic_batch_wildcard wildcard; /**< What `wildcard_value` stands for. */
    uint32_t shared_database;   /**< For IC_BATCH_SHARED_WILDCARD. */
    uint64_t wildcard_value;    /**< The value that makes a wildcard. */
} ic_batch_kind;

/** How to make a batch. */
typedef struct ic_batch_options {
    ic_allocator allocator; /**< Where memory comes from. */
    /**
     * The rules, indexed by kind; they are copied. With NULL, every kind
     * below IC_BATCH_MAX_KINDS has the all-zero rules.
     */
    const ic_batch_kind *kinds;
    size_t kind_count; /**< The length of `kinds`; 0 if that is NULL. */
    /**
     * The most messages to hold, run ones included; 0 for no cap. One more
     * overflows the batch: see ic_batch_overflowed(). A cap suits only a
     * receiver, since a sender cannot broadcast a reset in their place.
     */
    size_t cap;
    uint64_t seed; /**< For the hash; 0 takes a secret one. */
} ic_batch_options;

/** Which messages to visit. */
typedef enum ic_batch_selection {
    IC_BATCH_ALL = 0,        /**< Both sorts, as a commit broadcasts them. */
    IC_BATCH_PENDING = 1,    /**< Those not run yet. */
    IC_BATCH_ALREADY_RUN = 2 /**< The others. */
} ic_batch_selection;

/** What ic_batch_take() hands out: a reset, or at least one message. */
typedef struct ic_batch_portion {
    bool reset;   /**< Reset everything; `count` is 0. */
    size_t count; /**< How many of `messages` are filled in. */
    ic_message messages[IC_BATCH_PORTION_LENGTH]; /**< In running order. */
} ic_batch_portion;

/** What a batch holds. */
typedef struct ic_batch_stats {
    size_t bytes;    /**< Memory held, the batch itself included. */
    size_t capacity; /**< Messages that fit without allocating. */
    size_t pending;  /**< Messages not run yet. */
    size_t marks;    /**< Open marks, IC_BATCH_START aside. */
    uint64_t probes; /**< Comparisons to find each hashed message once. */
} ic_batch_stats;

/**
 * Make an empty batch; `options` may be NULL. O(kinds), allocates once.
 *
 * @return IC_OK, IC_NO_MEMORY, IC_TOO_LARGE beyond IC_BATCH_MAX_KINDS or
 * IC_BATCH_MAX_CLASSES, or IC_INVALID for options that make no sense.
 */
IC_API IC_NODISCARD ic_status ic_batch_create(const ic_batch_options *options,
                                              ic_batch **result);

/** Free a batch; NULL is ignored. Invalidates the batch and its marks. */
IC_API void ic_batch_destroy(ic_batch *batch);

/**
 * Make room for `count` messages in all, or for the cap if that is lower. Room
 * grows at least twofold, so reserving before each addition is cheap. O(count),
 * may allocate.
 *
 * @return IC_OK or IC_NO_MEMORY.
 */
IC_API IC_NODISCARD ic_status ic_batch_reserve(ic_batch *batch, size_t count);

/**
 * Forget all messages and any overflow, and keep the memory. Invalidates all
 * marks.
 */
IC_API void ic_batch_clear(ic_batch *batch);

/**
 * Give back spare room, reserved room included. O(messages + marks), may
 * allocate.
 *
 * @return IC_OK, or IC_NO_MEMORY, which is harmless.
 */
IC_API ic_status ic_batch_shrink(ic_batch *batch);

/**
 * Add a pending message, unless an earlier one stands for it. O(1) amortised,
 * allocates when room runs out. Whatever else sending a message implies for the
 * caller is due for a merged one too.
 *
 * @return IC_OK, whether it was kept, merged or overflowed the batch;
 * IC_NO_MEMORY; or IC_INVALID for a kind that was not declared.
 */
IC_API IC_NODISCARD ic_status ic_batch_add(ic_batch *batch, ic_message message);

/**
 * Add every message of `source`, run or not, under the rules of `batch`. If
 * `source` has overflowed, so does `batch`, cap or no cap.
 * O(messages in `source`) amortised, allocates unless all of them would fit.
 *
 * @return IC_OK, IC_NO_MEMORY, or IC_INVALID if the two are one batch or a
 * message has a kind that `batch` did not declare.
 */
IC_API IC_NODISCARD ic_status ic_batch_merge(ic_batch *batch,
                                             const ic_batch *source);

/**
 * Open a mark after the messages so far, inside any marks that are open. O(1)
 * amortised, may allocate if more than three are then open.
 *
 * @return IC_OK or IC_NO_MEMORY.
 */
IC_API IC_NODISCARD ic_status ic_batch_set_mark(ic_batch *batch,
                                                ic_batch_mark *mark);

/**
 * Close `mark` and leave its messages, run or pending, to the mark around it: a
 * subtransaction's commit. O(1) for the innermost mark, else O(log marks).
 * Invalidates the mark and those inside it.
 *
 * @return IC_OK or IC_STALE.
 */
IC_API ic_status ic_batch_merge_mark(ic_batch *batch, ic_batch_mark mark);

/**
 * Undo what came after `mark`: an abort. Pending messages are discarded; run
 * ones are handed to `handler`, unless it is NULL, and then discarded. Messages
 * that the handler adds stay. O(messages after the mark). Invalidates the mark
 * and those inside it.
 *
 * After a longjmp the mark is still open and its run messages are still there,
 * so rolling back again hands back all of them.
 *
 * @return IC_OK or IC_STALE.
 */
IC_API ic_status ic_batch_rollback(ic_batch *batch, ic_batch_mark mark,
                                   ic_batch_handler handler, void *context);

/**
 * Run the pending messages that came after `since`, those that `handler` adds
 * included, until none is left or the handler closes the mark. O(1) amortised
 * for each message.
 *
 * A message counts as run before its handler is called. So one that throws is
 * not run again, the rest stay pending, and a nested call runs them in the
 * outer call's place, one level deeper in the stack.
 *
 * Handlers that keep adding each other's messages keep the run going. A batch
 * cannot end that for them: a cache may have been filled again since a message
 * ran, so dropping the repeat, or leaving it pending, would leave it stale.
 *
 * @return IC_OK, IC_STALE, or IC_INVALID for a NULL handler.
 */
IC_API ic_status ic_batch_run(ic_batch *batch, ic_batch_mark since,
                              ic_batch_handler handler, void *context);

/**
 * ic_batch_run() with a registry for its handler: each message is dispatched
 * under `routing`, which may be NULL, and a reset resets the registry. It
 * begins with ic_registry_resume(), so after a longjmp a second call reaches
 * the callbacks behind the one that threw, and then the later messages. A call
 * from a callback does the same in the outer call's place.
 *
 * @return IC_OK or IC_STALE.
 */
IC_API ic_status ic_batch_dispatch(ic_batch *batch, ic_batch_mark since,
                                   ic_registry *registry,
                                   const ic_registry_routing *routing);

/**
 * Copy out the next messages that ic_batch_run() would run, and count them as
 * run. Call it until it fails. O(1) amortised for each message.
 *
 * Delivering them is then the caller's job: no later or nested run or take
 * hands them out again. If a callback may longjmp, keep `portion` and the
 * dispatch's cursor where they outlive the jump and resume from there, or use
 * ic_batch_dispatch() instead. A nested call needs a portion of its own. A
 * message that is added meanwhile runs after the portion, whatever its class,
 * and a rollback hands back every message taken, delivered or not.
 *
 * @return IC_OK, IC_NOT_FOUND if none is pending after `since`, or IC_STALE.
 */
IC_API ic_status ic_batch_take(ic_batch *batch, ic_batch_mark since,
                               ic_batch_portion *portion);

/**
 * Show `handler` the selected messages that came after `since`, without running
 * them. Those that it adds or discards meanwhile are left out.
 * O(messages after the mark).
 *
 * @return IC_OK, IC_STALE, or IC_INVALID for a NULL handler or an unknown
 * selection.
 */
IC_API ic_status ic_batch_visit(const ic_batch *batch, ic_batch_mark since,
                                ic_batch_selection selection,
                                ic_batch_handler handler, void *context);

/**
 * Whether the batch has passed its cap.
 *
 * It then holds no messages, and hands out one reset in place of any that it
 * would have handed out, whatever the mark. Each addition makes the reset
 * pending again. Only ic_batch_clear() or a rollback to IC_BATCH_START ends
 * this state.
 */
IC_API bool ic_batch_overflowed(const ic_batch *batch);

/** The number of messages, run ones included. */
IC_API size_t ic_batch_count(const ic_batch *batch);

/** Measure a batch. O(messages). */
IC_API ic_batch_stats ic_batch_get_stats(const ic_batch *batch);

/**
 * Audit every invariant and name the first fault, or return NULL.
 * O(capacity + messages x marks).
 */
IC_API const char *ic_batch_check(const ic_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
