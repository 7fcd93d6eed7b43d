/*
 * faulty_allocator.h - an allocator that counts, checks and fails to order.
 *
 * It gives the least that the library may assume: blocks aligned to 8 but
 * not to 16, full of junk. It checks the size passed to every release.
 */
#ifndef TESTS_FAULTY_ALLOCATOR_H
#define TESTS_FAULTY_ALLOCATOR_H

#include <setjmp.h>

#include "invalcore/base.h"

/* PostgreSQL's MaxAllocSize. */
#define ONE_GB_CEILING ((size_t)0x3fffffff)

/*
 * Zero one to get an allocator that never fails. Around a setjmp, keep it
 * static or behind a pointer, as a local's value is lost in the jump.
 */
typedef struct faulty_allocator {
    /* Settings, which may change at any time. */
    size_t fail_at;  /* the value of `requests` that fails; 0 for none */
    bool persistent; /* later requests fail too */
    bool throws;     /* fail by longjmp to `landing`, not by NULL */
    size_t ceiling;  /* larger requests fail; 0 for none */
    bool forbidden;  /* any request aborts the test */
    jmp_buf landing;

    /* Counts. */
    size_t requests; /* the current one included */
    size_t failures;
    size_t live_blocks;
    size_t live_bytes;
    size_t peak_bytes;

    struct faulty_block *blocks;
} faulty_allocator;

ic_allocator faulty_interface(faulty_allocator *faulty);

/* Free every block without telling its owner, as a memory context would. */
void faulty_discard_all(faulty_allocator *faulty);

/*
 * Run `scenario` with request 1 failing, then request 2, and so on until a
 * run meets no failure: by NULL and by longjmp, once and persistently. The
 * scenario sets `landing` itself, and must leave no block behind.
 */
void faulty_sweep(void (*scenario)(faulty_allocator *));

#endif
