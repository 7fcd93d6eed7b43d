#include "watermark/baselines/flush_position.h"

#include <time.h>

enum {
    SPINS_BEFORE_SLEEP = 1000,
    SLEEP_NS = 1000000
};

/* Spin on a plain read, and sleep if the holder seems to be off its core. */
__attribute__((noinline)) static void lock_slowly(unsigned char *lock)
{
    unsigned spins = 0;

    while (__atomic_load_n(lock, __ATOMIC_RELAXED) ||
           __atomic_test_and_set(lock, __ATOMIC_ACQUIRE)) {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#endif
        if (++spins % SPINS_BEFORE_SLEEP == 0)
            nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
    }
}

static inline void lock(flush_position *flushed)
{
    if (__atomic_test_and_set(&flushed->lock, __ATOMIC_ACQUIRE))
        lock_slowly(&flushed->lock);
}

uint64_t flush_position_read_locked(flush_position *flushed)
{
    uint64_t position;

    lock(flushed);
    position = flushed->position;
    __atomic_clear(&flushed->lock, __ATOMIC_RELEASE);
    return position;
}

void flush_position_write_locked(flush_position *flushed, uint64_t position)
{
    lock(flushed);
    flushed->position = position;
    __atomic_clear(&flushed->lock, __ATOMIC_RELEASE);
}

uint64_t flush_position_read_atomic(flush_position *flushed)
{
    return __atomic_load_n(&flushed->position, __ATOMIC_ACQUIRE);
}

void flush_position_write_atomic(flush_position *flushed, uint64_t position)
{
    __atomic_store_n(&flushed->position, position, __ATOMIC_RELEASE);
}
