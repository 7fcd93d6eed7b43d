/**
 * @file
 * Callbacks bucketed by id, so that a message costs only its own listeners.
 *
 * A server that keeps its invalidation callbacks in one list walks all of
 * them for each message, though most messages have no listener. Here a
 * bucket leads straight to its callbacks, and an empty one costs an inline
 * test. With two or three callbacks that hear everything, a plain array
 * serves as well.
 *
 * A *pass* is one message's delivery, or one reset. It reaches the callbacks
 * that were registered when it began and still are, oldest first. So a callback
 * that registers itself again hears a message once. PostgreSQL's lists differ:
 * they also reach a callback that is registered meanwhile.
 *
 * A callback may call any function on its registry except
 * ic_registry_destroy(). Passes nest, depth first: a message that a callback
 * dispatches is heard at once, and so the callbacks behind that one hear it
 * before the outer message.
 *
 * A callback may longjmp. The registry keeps the rest of each pass that was cut
 * short, and ic_registry_resume() delivers it; the callback that threw is not
 * called again. If nobody resumes, a later dispatch or reset may deliver it.
 *
 * A registry takes no locks. Unless it says otherwise, a function takes
 * constant time, never allocates, and invalidates no token. A pass takes
 * O(log callbacks) more, amortised, when it is nested or resumed, and
 * after each callback that changes the registry or dispatches.
 */
#ifndef INVALCORE_REGISTRY_H
#define INVALCORE_REGISTRY_H

#include "invalcore/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The most buckets that a registry can have. */
#define IC_REGISTRY_MAX_BUCKETS ((uint32_t)1 << 24)

/**
 * The most unfinished passes that a registry keeps, be they nested or not yet
 * resumed. If a longjmp leaves more, a reset of every callback stands in for
 * those that are lost.
 */
#define IC_REGISTRY_KEPT_PASSES 16

/** A set of callbacks. Only memory limits their number. */
typedef struct ic_registry ic_registry;

/**
 * Names one registration. Never 0, and never reused by its registry. Another
 * registry refuses it, all but certainly.
 */
typedef uint64_t ic_registry_token;

/**
 * Hears the messages of the `bucket` that it was registered on. `message` is
 * NULL for a reset, and otherwise lasts until the callback returns.
 */
typedef void (*ic_registry_callback)(void *context, uint32_t bucket,
                                     const ic_message *message);

/** How to make a registry. */
typedef struct ic_registry_options {
    ic_allocator allocator; /**< Where memory comes from. */
    /** Buckets are numbered below this, and take a pointer each. 0 is 256. */
    uint32_t bucket_count;
} ic_registry_options;

/** Where a batch dispatch sends the messages of one kind. */
typedef struct ic_registry_route {
    uint32_t bucket; /**< The kind's first, or only, bucket. */
    /**
     * With 0, every message goes to `bucket`. Otherwise it goes to `bucket`
     * plus its id, and is skipped unless its id is below this.
     */
    uint32_t id_count;
} ic_registry_route;

/** How a batch dispatch maps and filters messages. Zero it first. */
typedef struct ic_registry_routing {
    /** Indexed by kind. With NULL, a message's bucket is its id. */
    const ic_registry_route *routes;
    size_t route_count; /**< Messages of later kinds are skipped. */
    /**
     * If not NULL, a message is skipped unless this returns true: the place
     * to filter by database. It is asked once about each message that has a
     * listener, just before delivery. It may not longjmp or use the registry.
     */
    bool (*accepts)(void *context, const ic_message *message);
    void *context; /**< Passed to `accepts`. */
} ic_registry_routing;

/** What a registry holds. */
typedef struct ic_registry_stats {
    size_t bytes;          /**< Memory held, the registry itself included. */
    size_t capacity;       /**< Callbacks that are sure to fit. */
    size_t buckets_in_use; /**< Buckets with at least one. */
    size_t longest_bucket; /**< Callbacks in the fullest bucket. */
} ic_registry_stats;

/**
 * Make an empty registry; `options` may be NULL. O(buckets), allocates once.
 *
 * @return IC_OK, IC_NO_MEMORY, IC_TOO_LARGE beyond IC_REGISTRY_MAX_BUCKETS, or
 * IC_INVALID for an allocator that can only release.
 */
IC_API IC_NODISCARD ic_status
ic_registry_create(const ic_registry_options *options, ic_registry **result);

/**
 * Free a registry; NULL is ignored. Invalidates the registry and its tokens.
 */
IC_API void ic_registry_destroy(ic_registry *registry);

/**
 * Make room, so that registering does not allocate while it leaves at most
 * `count` callbacks. Room grows at least twofold, so reserving before each
 * registration is cheap. O(callbacks), may allocate.
 *
 * @return IC_OK or IC_NO_MEMORY.
 */
IC_API IC_NODISCARD ic_status ic_registry_reserve(ic_registry *registry,
                                                  size_t count);

/**
 * Unregister everything and keep the memory. O(callbacks). Invalidates all
 * tokens.
 */
IC_API void ic_registry_clear(ic_registry *registry);

/**
 * Give back spare room, reserved room included. O(callbacks), may allocate.
 *
 * @return IC_OK, or IC_NO_MEMORY, which is harmless.
 */
IC_API ic_status ic_registry_shrink(ic_registry *registry);

/**
 * Put `callback` last in `bucket`. Registered twice, it is called twice.
 * `token` may be NULL. O(1) amortised, allocates when room runs out.
 *
 * @return IC_OK, IC_NO_MEMORY, or IC_INVALID for a NULL callback or a bucket
 * that the registry does not have.
 */
IC_API IC_NODISCARD ic_status ic_registry_register(
    ic_registry *registry, uint32_t bucket, ic_registry_callback callback,
    void *context, ic_registry_token *token);

/**
 * Remove one registration. O(log callbacks) amortised. Invalidates only that
 * token.
 *
 * @return IC_OK or IC_STALE.
 */
IC_API ic_status ic_registry_unregister(ic_registry *registry,
                                        ic_registry_token token);

/** Whether `bucket` has a callback; false for a bucket that does not exist. */
IC_INLINE bool ic_registry_has_callbacks(const ic_registry *registry,
                                         uint32_t bucket);

/**
 * Call the callbacks of `bucket`, oldest first. Any number is a valid bucket.
 * O(its callbacks), an inline test if it has none.
 */
IC_INLINE void ic_registry_dispatch(ic_registry *registry, uint32_t bucket,
                                    ic_message message);

/**
 * Dispatch `messages` in order. With a NULL `routing`, each goes to the bucket
 * that its id names. The messages and the routing must not change during the
 * call. O(messages + callbacks called).
 *
 * `next`, unless NULL, is a cursor: dispatch starts at that index and leaves
 * `count` in it. It moves past a message before that message's first callback
 * runs, so after a longjmp the message that threw is at `*next - 1`. A call
 * whose cursor is not 0 begins with ic_registry_resume(). So a second call with
 * the same cursor, after a longjmp or nested, takes over just where the first
 * one is: the rest of that message's callbacks, and then the later messages.
 * If every callback does that, the calls nest about twice for each message.
 */
IC_API void ic_registry_dispatch_batch(ic_registry *registry,
                                       const ic_registry_routing *routing,
                                       const ic_message *messages, size_t count,
                                       volatile size_t *next);

/**
 * Call every callback with a NULL message, in order of registration whatever
 * its bucket. O(callbacks).
 */
IC_API void ic_registry_reset(ic_registry *registry);

/**
 * The same for the `count` buckets from `first` on, for a host that resets one
 * kind of cache before another. O(all callbacks).
 */
IC_API void ic_registry_reset_range(ic_registry *registry, uint32_t first,
                                    uint32_t count);

/**
 * Finish every pass that a longjmp cut short, the latest first. It costs what
 * they would have. From within a callback it finishes the passes under way too.
 *
 * To bound the stack, a pass can be resumed from deeper than the call before
 * only once, plus 15 times that all unfinished passes share. After that it
 * waits for a call that is no deeper than the last.
 */
IC_API void ic_registry_resume(ic_registry *registry);

/** The number of callbacks. */
IC_API size_t ic_registry_count(const ic_registry *registry);

/** Measure a registry. O(callbacks). */
IC_API ic_registry_stats ic_registry_get_stats(const ic_registry *registry);

/**
 * Audit every invariant and name the first fault, or return NULL.
 * O(buckets + callbacks).
 */
IC_API const char *ic_registry_check(const ic_registry *registry);

/** @cond INTERNAL */
typedef struct ic_registry_internal_entry {
    ic_registry_callback callback; /* NULL once unregistered: a hole */
    void *context;
    struct ic_registry_internal_entry *next; /* NULL for a bucket's newest */
    ic_registry_token token;
    struct ic_registry_internal_entry
        *previous; /* the oldest's is the newest */
    uint32_t bucket;
} ic_registry_internal_entry;

/* The start of every registry. */
typedef struct ic_registry_internal_head {
    uint32_t bucket_count;
    uint32_t depth; /* unfinished passes */
} ic_registry_internal_head;

/*
 * Where its buckets start. A pointer to them would cost each message a load:
 * see the benchmark registry/message.
 */
#define IC_REGISTRY_INTERNAL_BUCKETS_AT 1024

/* The oldest callback of each bucket. */
static inline ic_registry_internal_entry *const *
ic_registry_internal_buckets(const ic_registry *registry)
{
    const void *start =
        (const char *)registry + IC_REGISTRY_INTERNAL_BUCKETS_AT;

    return (ic_registry_internal_entry *const *)start;
}

/* Call a bucket that is not empty. */
IC_API void ic_internal_registry_deliver(ic_registry *registry, uint32_t bucket,
                                         ic_message message);

IC_INLINE bool ic_registry_has_callbacks(const ic_registry *registry,
                                         uint32_t bucket)
{
    const ic_registry_internal_head *head =
        (const ic_registry_internal_head *)(const void *)registry;

    return bucket < head->bucket_count &&
           ic_registry_internal_buckets(registry)[bucket] != NULL;
}

IC_INLINE void ic_registry_dispatch(ic_registry *registry, uint32_t bucket,
                                    ic_message message)
{
    const ic_registry_internal_head *head =
        (const ic_registry_internal_head *)(const void *)registry;
    const ic_registry_internal_entry *entry;

    if (IC_INTERNAL_LIKELY(!ic_registry_has_callbacks(registry, bucket)))
        return;
    entry = ic_registry_internal_buckets(registry)[bucket];
    if (entry->next != NULL || head->depth != 0) {
        ic_internal_registry_deliver(registry, bucket, message);
    } else {
        /* Only this copy needs an address: an empty bucket stores nothing. */
        const ic_message heard = message;

        /* With nobody behind it, there is no pass to keep. */
        entry->callback(entry->context, bucket, &heard);
    }
}
/** @endcond */

#ifdef __cplusplus
}
#endif

#endif
