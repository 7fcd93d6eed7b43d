/*
 * Reader threads follow a writer through a log, asking of each record whether
 * it has been flushed. One that has caught up sleeps until the next flush.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "watermark/baselines/flush_position.h"
#include "harness/crew.h"
#include "invalcore/watermark.h"
#include "harness/bench.h"
#include "support/random.h"

enum {
    EPOCH = 1,
    LENGTHS = 4096 /* record lengths, 64 bytes on average, repeat after this */
};

typedef enum method {
    SPINLOCK,
    ATOMIC_INLINE,
    CACHED_ATOMIC,
    WATERMARK
} method;

typedef struct workload {
    const char *name;
    uint64_t flushes;
    uint64_t records_per_flush;
    long flush_ns; /* how long the writer sleeps for the disk */
} workload;

typedef struct setting {
    workload load;
    size_t readers;
    method how;
} setting;

typedef struct log_stream {
    flush_position *flushed; /* these two have cache lines of their own */
    ic_watermark *watermark;
    setting chosen;
    uint8_t lengths[LENGTHS];

    /* Under the mutex. */
    pthread_mutex_t mutex;
    pthread_cond_t advanced;
    uint64_t announced;
    uint64_t cpu_ns;
    uint64_t bytes_read;
} log_stream;

typedef struct sender {
    log_stream *log;
    ic_watermark_reader reader;
    uint64_t cached;
} sender;

static uint64_t thread_cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline bool is_flushed(sender *self, flush_position *flushed, method how,
                              uint64_t end)
{
    switch (how) {
    case SPINLOCK:
        return end <= flush_position_read_locked(flushed);
    case ATOMIC_INLINE:
        return end <= __atomic_load_n(&flushed->position, __ATOMIC_ACQUIRE);
    case CACHED_ATOMIC:
        if (end > self->cached)
            self->cached = flush_position_read_atomic(flushed);
        return end <= self->cached;
    default:
        return ic_watermark_available(&self->reader, EPOCH, end) ==
               IC_WATERMARK_YES;
    }
}

static void sleep_until_flushed(log_stream *log, uint64_t end)
{
    pthread_mutex_lock(&log->mutex);
    while (log->announced < end)
        pthread_cond_wait(&log->advanced, &log->mutex);
    pthread_mutex_unlock(&log->mutex);
}

/* Inlined with `how` constant, so that each method has a loop of its own. */
BENCH_INLINE uint64_t send_records(sender *self, method how, uint64_t end)
{
    log_stream *log = self->log;
    flush_position *flushed = log->flushed;
    uint64_t records =
        log->chosen.load.flushes * log->chosen.load.records_per_flush;

    for (uint64_t i = 0; i < records; i++) {
        end += log->lengths[i % LENGTHS];
        while (__builtin_expect(!is_flushed(self, flushed, how, end), 0))
            sleep_until_flushed(log, end);
        /* Decoding would go here, and nothing would stay in a register. */
        bench_keep(end);
    }
    return end;
}

static uint64_t send_by_method(sender *self, uint64_t end)
{
    switch (self->log->chosen.how) {
    case SPINLOCK:
        return send_records(self, SPINLOCK, end);
    case ATOMIC_INLINE:
        return send_records(self, ATOMIC_INLINE, end);
    case CACHED_ATOMIC:
        return send_records(self, CACHED_ATOMIC, end);
    default:
        return send_records(self, WATERMARK, end);
    }
}

static void run_sender(void *context, crew *team)
{
    log_stream *log = context;
    sender self = {.log = log};
    uint64_t end = 0;
    uint64_t cpu_ns = 0;

    ic_watermark_follow(log->watermark, &self.reader);
    while (crew_park(team)) {
        uint64_t start = thread_cpu_ns();

        end = send_by_method(&self, end);
        cpu_ns += thread_cpu_ns() - start;
    }

    pthread_mutex_lock(&log->mutex);
    log->cpu_ns += cpu_ns;
    log->bytes_read += end;
    pthread_mutex_unlock(&log->mutex);
}

static void flush(log_stream *log, uint64_t end)
{
    if (log->chosen.load.flush_ns != 0)
        nanosleep(&(struct timespec){.tv_nsec = log->chosen.load.flush_ns},
                  NULL);
    if (log->chosen.how == WATERMARK)
        ic_watermark_advance(log->watermark, EPOCH, end);
    else if (log->chosen.how == SPINLOCK)
        flush_position_write_locked(log->flushed, end);
    else
        flush_position_write_atomic(log->flushed, end);

    pthread_mutex_lock(&log->mutex);
    log->announced = end;
    pthread_mutex_unlock(&log->mutex);
    pthread_cond_broadcast(&log->advanced);
}

static uint64_t write_records(log_stream *log, uint64_t end)
{
    const workload load = log->chosen.load;
    uint64_t record = 0;

    for (uint64_t i = 0; i < load.flushes; i++) {
        for (uint64_t j = 0; j < load.records_per_flush; j++)
            end += log->lengths[record++ % LENGTHS];
        flush(log, end);
    }
    return end;
}

static void run_followers(bench_state *state, const void *argument)
{
    log_stream log = {.chosen = *(const setting *)argument,
                      .mutex = PTHREAD_MUTEX_INITIALIZER,
                      .advanced = PTHREAD_COND_INITIALIZER};
    ic_watermark_options options = {.epoch = EPOCH};
    size_t size = ic_watermark_size(&options);
    void *storage = bench_allocate(1, size);
    uint64_t per_pass = log.chosen.readers * log.chosen.load.flushes *
                        log.chosen.load.records_per_flush;
    uint64_t seed = 1;
    uint64_t end = 0;
    double records = 0;
    crew *team;

    bench_require_ok(
        ic_watermark_init(storage, size, &options, &log.watermark));
    log.flushed = bench_allocate(1, sizeof *log.flushed);
    for (size_t i = 0; i < LENGTHS; i++)
        log.lengths[i] = (uint8_t)(32 + random_below(&seed, 65));

    team = crew_start(log.chosen.readers, run_sender, &log);
    while (bench_next(state)) {
        crew_release(team);
        end = write_records(&log, end);
        crew_gather(team);
        records += (double)per_pass;
    }
    crew_dismiss(team);

    bench_operations(state, per_pass);
    bench_counter(state, "reader_cpu_ns", (double)log.cpu_ns / records);
    bench_counter(
        state, "bytes",
        (double)(log.chosen.how == WATERMARK ? size : sizeof *log.flushed));
    bench_expect(state, "bytes read", log.bytes_read, end * log.chosen.readers);
    free(log.flushed);
    free(storage);
}

static void add_cell(workload load, size_t readers)
{
    static const char *const contenders[] = {"before", "atomic-inline",
                                             "postgres", "invalcore"};

    for (method how = SPINLOCK; how <= WATERMARK; how++) {
        setting chosen = {load, readers, how};

        bench_add(run_followers, &chosen, sizeof chosen,
                  "thread/flush-position/%s/n:%zu/%s", load.name, readers,
                  contenders[how]);
    }
}

BENCH_SUITE(watermark)
{
    static const size_t readers[] = {1, 2, 4, 8, 20};
    bench_tier tier = bench_chosen_tier();
    /* A bulk load is flushed a megabyte at a time; commits, one by one. */
    workload bulk = {"bulk", tier == BENCH_SMOKE ? 2 : 16, 16384, 0};
    workload commits = {"commits", 32, 8, 20000};

    for (size_t i = 0; i < BENCH_LENGTH(readers); i++) {
        if (tier != BENCH_SMOKE || readers[i] <= 2)
            add_cell(bulk, readers[i]);
        if (readers[i] == (tier == BENCH_SMOKE ? 2 : 20))
            add_cell(commits, readers[i]);
    }
}
