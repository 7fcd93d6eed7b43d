/**
 * @file
 * What all parts share: statuses, the allocator, the message, a hash.
 *
 * Conventions that hold in every header:
 *
 * - An options struct is zeroed and then filled in. Zero means the default,
 *   and a NULL options pointer means all defaults unless a field is required.
 *   Later releases may append fields, so never initialise one by position.
 * - The object is the first argument, and results come last.
 * - A call that returns anything but IC_OK has changed nothing.
 * - A pointer must be valid unless its function says that it may be NULL.
 * - Unless its header or its own comment says otherwise, a function takes
 *   constant time, never allocates, and invalidates no pointer or handle.
 * - A part that hashes has a `seed`. Leave it 0, and the part draws one from
 *   addresses that outsiders cannot know. No result or order depends on it.
 * - Names that contain `internal` are not part of the interface.
 */
#ifndef INVALCORE_BASE_H
#define INVALCORE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define IC_VERSION_MAJOR 1 /**< Rises only with a new design. */
#define IC_VERSION_MINOR 2 /**< Rises when the interface grows. */
#define IC_VERSION_PATCH 0 /**< Rises with fixes alone. */

/**
 * @def IC_API
 * Marks each function that callers link to. The shared library exports them.
 * The static library and the amalgamation hide them, so that two shared objects
 * with a copy each do not collide. Define it to choose for yourself.
 */
#ifndef IC_API
#if defined(IC_INTERNAL_EXPORT) && (defined(_WIN32) || defined(__CYGWIN__))
#define IC_API __declspec(dllexport)
#elif defined(IC_INTERNAL_EXPORT) && defined(__GNUC__)
#define IC_API __attribute__((visibility("default")))
#else /* a caller cannot know which library it will be linked with */
#define IC_API
#endif
#endif

/**
 * @def IC_NODISCARD
 * Marks a result that can report a lack of room, a bad option or an outdated
 * answer, and so must be checked.
 */
#if defined(__GNUC__) && !defined(IC_NO_EXTENSIONS)
#define IC_NODISCARD __attribute__((warn_unused_result))
#else
#define IC_NODISCARD
#endif

/**
 * @def IC_INLINE
 * Marks a function that C and C++ callers get inline. The library has a symbol
 * of the same name, for other languages.
 */
#ifdef IC_INTERNAL_EMIT_INLINE
#define IC_INLINE IC_API
#else
#define IC_INLINE static inline
#endif

/**
 * @def IC_ASSERT
 * States a precondition, and by default does nothing. To check them, define it
 * as your own assertion macro, for the library and for its callers.
 */
#ifndef IC_ASSERT
#define IC_ASSERT(condition) ((void)(0 && (condition)))
#endif

/** @cond INTERNAL */
/* Marks a function that only the library's own files call. */
#if defined(__GNUC__) && !defined(IC_NO_EXTENSIONS) && !defined(_WIN32) && \
    !defined(__CYGWIN__)
#define IC_INTERNAL __attribute__((visibility("hidden")))
#else
#define IC_INTERNAL
#endif

#if defined(__GNUC__) && !defined(IC_NO_EXTENSIONS)
#define IC_INTERNAL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define IC_INTERNAL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define IC_INTERNAL_PURE __attribute__((pure))
#else
#define IC_INTERNAL_PURE
#define IC_INTERNAL_LIKELY(condition) (condition)
#define IC_INTERNAL_UNLIKELY(condition) (condition)
#endif

#define IC_INTERNAL_HASH_MULTIPLIER UINT64_C(0xd6e8feb86659fd93)

/*
 * The core of the library's hashes, here so that inline paths can share it.
 * Mixes `word` into `seed`, for a caller that reads only the high half. For one
 * seed it is a bijection. It takes two multiplies because one collapses on keys
 * that are multiples of a large power of two.
 */
static inline uint64_t ic_internal_hash_high(uint64_t seed, uint64_t word)
{
    uint64_t mixed = (word ^ seed) * IC_INTERNAL_HASH_MULTIPLIER;

    return (mixed ^ (mixed >> 32)) * IC_INTERNAL_HASH_MULTIPLIER;
}
/** @endcond */

/** The outcome of a call. Later releases may append values. */
typedef enum ic_status {
    IC_OK = 0,          /**< Done. */
    IC_NO_MEMORY = 1,   /**< The allocator returned NULL. */
    IC_INVALID = 2,     /**< An argument or option makes no sense. */
    IC_TOO_LARGE = 3,   /**< Beyond a maximum that the header states. */
    IC_FULL = 4,        /**< The caller's storage has no room left. */
    IC_EXISTS = 5,      /**< The key is already present. */
    IC_NOT_FOUND = 6,   /**< No such key, or nothing to return. */
    IC_STALE = 7,       /**< A handle, token, mark or ticket is not current. */
    IC_UNDERFLOW = 8,   /**< The result would be below zero. */
    IC_OVERFLOW = 9,    /**< The result would not fit its type. */
    IC_UNSUPPORTED = 10 /**< This build or processor cannot do that. */
} ic_status;

/**
 * Where one object gets its memory. All zero means malloc and free, and
 * `release` without `allocate` is refused with IC_INVALID.
 *
 * The object keeps a copy of this struct. Neither function may call into the
 * object that it is serving.
 */
typedef struct ic_allocator {
    /**
     * Return `size` bytes (never 0), aligned to 8. On failure, return NULL or
     * longjmp: either leaves the object whole and leaks nothing.
     */
    void *(*allocate)(void *context, size_t size);
    /**
     * Take back a block (never NULL), given the size that was asked for. It
     * must return. Leave it NULL for an arena that is discarded whole.
     */
    void (*release)(void *context, void *block, size_t size);
    void *context; /**< Passed to both functions. */
} ic_allocator;

/** An invalidation, as a batch collects it and a registry delivers it. */
typedef struct ic_message {
    uint16_t kind;     /**< What sort of thing changed; the caller's numbers. */
    uint16_t id;       /**< Which cache of that kind. */
    uint32_t database; /**< Where it changed. */
    uint64_t value;    /**< Which thing: a hash, a relation number. */
} ic_message;

/**
 * Describe a status in a few lower-case words, such as "out of memory".
 * The text is static and never NULL.
 */
IC_API const char *ic_status_text(ic_status status);

/** The version of the linked library, such as "1.2.0". */
IC_API const char *ic_version(void);

/**
 * Turn `size` bytes, such as a string tag, into a 64-bit value. The result is
 * the same on every platform and in every release. `bytes` may have any
 * alignment, and may be NULL if `size` is 0. O(size).
 *
 * Two tags that collide are invalidated together, which is too much but never
 * too little. The hash is not cryptographic, so do not let it stand for a key.
 */
IC_API uint64_t ic_hash_tag(uint64_t seed, const void *bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
