/*
 * poison.h - tell AddressSanitizer and valgrind about pooled memory.
 *
 * To them a slab is one live block, so they would miss the use of an entry
 * that has been removed. ASan is detected; valgrind needs IC_VALGRIND.
 * Addresses and sizes must be multiples of 8, ASan's unit.
 */
#ifndef INVALCORE_SRC_POISON_H
#define INVALCORE_SRC_POISON_H

#include <stddef.h>

#if defined(__SANITIZE_ADDRESS__)
#define IC_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define IC_ASAN 1
#endif
#endif

#ifdef IC_ASAN
#include <sanitizer/asan_interface.h>
#endif
#ifdef IC_VALGRIND
#include <valgrind/memcheck.h>
#endif

/* From now on, any access to these bytes is an error. */
static inline void ic_poison(void *bytes, size_t size)
{
#ifdef IC_ASAN
    __asan_poison_memory_region(bytes, size);
#endif
#ifdef IC_VALGRIND
    (void)VALGRIND_MAKE_MEM_NOACCESS(bytes, size);
#endif
    (void)bytes;
    (void)size;
}

/* These bytes are as if freshly allocated: writable, and not yet written. */
static inline void ic_unpoison(void *bytes, size_t size)
{
#ifdef IC_ASAN
    __asan_unpoison_memory_region(bytes, size);
#endif
#ifdef IC_VALGRIND
    (void)VALGRIND_MAKE_MEM_UNDEFINED(bytes, size);
#endif
    (void)bytes;
    (void)size;
}

#endif
