/*
 * processes.h - forked children that share memory with a test.
 *
 * A child reports a failure with REQUIRE, never with cmocka. Any failure in
 * these functions, a wait of over a minute included, aborts the caller.
 */
#ifndef TESTS_PROCESSES_H
#define TESTS_PROCESSES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct shared_memory {
    void *base; /* this process's mapping: page-aligned, zero at first */
    size_t size;
    int file;
    unsigned children; /* started so far */
} shared_memory;

shared_memory shared_memory_create(size_t size);
void shared_memory_destroy(shared_memory *memory);

/*
 * Fork a child that calls `run` and exits. Its `base` differs from the
 * parent's and from every sibling's, and the parent's address faults there,
 * so a pointer stored in the memory is caught. On Linux it dies with its
 * parent.
 */
pid_t child_start(shared_memory *memory, void (*run)(void *context, void *base),
                  void *context);

/* Wait for a child, which must return from `run`. */
void child_join(pid_t child);

/* Kill a child wherever it is, and wait. It must not have ended already. */
void child_kill(pid_t child);

/* Stop a child wherever it is, returning once it has stopped; and go on. */
void child_stop(pid_t child);
void child_continue(pid_t child);

/* A bounded piece of work, in the form that run_in_threads takes too. */
typedef void (*worker)(void *base, unsigned index);

/*
 * One child runs `survivor` over and over, while a series of others run
 * `victim` until each is killed wherever it is. `audit` follows every death,
 * with the survivor stopped wherever it is, and once more when it has exited.
 */
void kill_in_turn(shared_memory *memory, worker survivor, worker victim,
                  void (*audit)(void *base));

/* Counters by which processes or threads keep step; adding gives the sum. */
uint32_t counter_add(uint32_t *counter, uint32_t amount);
uint32_t counter_read(const uint32_t *counter);
void counter_await(const uint32_t *counter, uint32_t at_least);

#endif
