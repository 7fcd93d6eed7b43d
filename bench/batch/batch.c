/* batch.c - collecting a transaction's relation invalidations. */
#include <stdlib.h>

#include "batch/baselines/message_list.h"
#include "invalcore/batch.h"
#include "harness/bench.h"
#include "support/random.h"

#ifdef BENCH_HAVE_KHASH
#include <htslib/khash.h>

/* NOLINTNEXTLINE(clang-analyzer-*): khash's own code */
KHASH_SET_INIT_INT64(relations)
#endif

#define DATABASE 5
#define FIRST_RELATION 16384

/* Short transactions are repeated up to this many messages an iteration. */
#define LEAST_MESSAGES 8192

#define MESSAGES_PER_COMMAND 8

typedef enum contender {
    INVALCORE,
    POSTGRES,
    BEFORE,
    KHASH
} contender;

typedef struct batch_case {
    contender contender;
    size_t commands; /* in a transaction */
    size_t length;   /* of a command */
    size_t distinct; /* relations in a command */
} batch_case;

typedef struct tally {
    uint64_t calls;
    uint64_t relations;
} tally;

typedef struct workload {
    batch_case shape;
    size_t total;
    uint32_t *relations;
    ic_batch *batch;
    message_list list;
#ifdef BENCH_HAVE_KHASH
    khash_t(relations) * sent;
#endif
} workload;

static void tally_message(void *context, const ic_message *message)
{
    tally *heard = context;

    heard->calls++;
    heard->relations += message->value;
}

static void tally_listed(void *context, const listed_message *message)
{
    tally *heard = context;

    heard->calls++;
    heard->relations += message->relation;
}

BENCH_INLINE void transact_with_batch(workload *work, const batch_case shape,
                                      tally *heard, bench_watcher *watcher)
{
    const uint32_t *relation = work->relations;
    const uint32_t *end = relation + work->total;
    ic_batch *batch = work->batch;

    while (relation < end) {
        for (size_t command = 0; command < shape.commands; command++) {
            for (size_t i = 0; i < shape.length; i++) {
                ic_message message = {.database = DATABASE,
                                      .value = *relation++};

                bench_require_ok(ic_batch_add(batch, message));
                bench_lap(watcher);
            }
            ic_batch_run(batch, IC_BATCH_START, tally_message, heard);
        }
        ic_batch_clear(batch);
        bench_lap(watcher);
    }
}

BENCH_INLINE void transact_with_list(workload *work, const batch_case shape,
                                     tally *heard, bench_watcher *watcher)
{
    const uint32_t *relation = work->relations;
    const uint32_t *end = relation + work->total;
    message_list *list = &work->list;

    while (relation < end) {
        for (size_t command = 0; command < shape.commands; command++) {
            for (size_t i = 0; i < shape.length; i++) {
                message_list_add(list, DATABASE, *relation++);
                bench_lap(watcher);
            }
            if (shape.contender == BEFORE)
                message_list_run_all(list, tally_listed, heard);
            else
                message_list_run_command(list, tally_listed, heard);
        }
        message_list_clear(list);
        bench_lap(watcher);
    }
}

#ifdef BENCH_HAVE_KHASH
/* The same list, with a set of the command's messages beside it. */
BENCH_INLINE void transact_with_khash(workload *work, const batch_case shape,
                                      tally *heard, bench_watcher *watcher)
{
    const uint32_t *relation = work->relations;
    const uint32_t *end = relation + work->total;
    message_list *list = &work->list;

    while (relation < end) {
        for (size_t command = 0; command < shape.commands; command++) {
            for (size_t i = 0; i < shape.length; i++, relation++) {
                int added;

                kh_put(relations, work->sent,
                       (uint64_t)DATABASE << 32 | *relation, &added);
                if (added < 0)
                    bench_die("out of memory");
                if (added > 0)
                    message_list_append(list, DATABASE, *relation);
                bench_lap(watcher);
            }
            message_list_run_command(list, tally_listed, heard);
            kh_clear(relations, work->sent);
        }
        message_list_clear(list);
        bench_lap(watcher);
    }
}
#endif

BENCH_INLINE tally transact(workload *work, bench_watcher *watcher)
{
    const batch_case shape = work->shape;
    tally heard = {0};

    if (shape.contender == INVALCORE)
        transact_with_batch(work, shape, &heard, watcher);
#ifdef BENCH_HAVE_KHASH
    else if (shape.contender == KHASH)
        transact_with_khash(work, shape, &heard, watcher);
#endif
    else
        transact_with_list(work, shape, &heard, watcher);
    return heard;
}

/*
 * Fill in one command with new relations, a few numbers apart, and repeats of
 * them at random places. Returns the new ones' tally.
 */
static tally generate_command(const batch_case *shape, uint32_t *relations,
                              uint64_t *seed)
{
    uint32_t *sent = bench_allocate(shape->distinct, sizeof *sent);
    uint32_t newest = FIRST_RELATION + (uint32_t)random_below(seed, 1 << 20);
    tally fresh = {0};

    for (size_t i = 0; i < shape->length; i++) {
        if (i > 0 && random_below(seed, shape->length - i) >=
                         shape->distinct - fresh.calls) {
            relations[i] = sent[random_below(seed, fresh.calls)];
            continue;
        }
        newest += 1 + (uint32_t)random_below(seed, 6);
        relations[i] = sent[fresh.calls++] = newest;
        fresh.relations += newest;
    }
    free(sent);
    return fresh;
}

/* Returns what the handlers must hear. */
static tally generate(workload *work)
{
    const batch_case *shape = &work->shape;
    uint64_t seed = 3;
    tally expected = {0};

    for (size_t command = 0; command < work->total / shape->length; command++) {
        tally fresh = generate_command(
            shape, &work->relations[command * shape->length], &seed);
        uint64_t runs = shape->contender == BEFORE
                            ? shape->commands - command % shape->commands
                            : 1;

        expected.calls += runs * fresh.calls;
        expected.relations += runs * fresh.relations;
    }
    return expected;
}

static void open_queue(workload *work)
{
    static const ic_batch_kind relation_rules = {.wildcard =
                                                     IC_BATCH_SHARED_WILDCARD};
    ic_batch_options options = {.kinds = &relation_rules, .kind_count = 1};

    if (work->shape.contender == INVALCORE)
        bench_require_ok(ic_batch_create(&options, &work->batch));
#ifdef BENCH_HAVE_KHASH
    if (work->shape.contender == KHASH)
        work->sent = kh_init(relations);
#endif
}

static void close_queue(workload *work)
{
    ic_batch_destroy(work->batch);
#ifdef BENCH_HAVE_KHASH
    kh_destroy(relations, work->sent);
#endif
    free(work->list.messages);
}

/* `unopened` is a workload that has its messages, and no queue yet. */
static void watch_transactions(bench_watcher *watcher, const void *unopened)
{
    workload work = *(const workload *)unopened;

    open_queue(&work);
    bench_lap(watcher);
    transact(&work, watcher);
    close_queue(&work);
}

static void run_transactions(bench_state *state, const void *argument)
{
    batch_case shape = *(const batch_case *)argument;
    size_t messages = shape.commands * shape.length;
    workload work = {.shape = shape,
                     .total =
                         (LEAST_MESSAGES + messages - 1) / messages * messages};
    tally expected;
    tally heard;

    work.relations = bench_allocate(work.total, sizeof *work.relations);
    expected = generate(&work);
    bench_watch(state, watch_transactions, &work);
    open_queue(&work);

    /* An untimed pass gives the answer, and leaves the arrays grown. */
    heard = transact(&work, NULL);
    while (bench_next(state))
        bench_keep(transact(&work, NULL).calls);

    bench_operations(state, work.total);
    bench_expect(state, "messages run", heard.calls, expected.calls);
    bench_expect(state, "relations", heard.relations, expected.relations);
    close_queue(&work);
    free(work.relations);
}

static void add_case(const char *work, size_t n, batch_case shape,
                     contender chosen, const char *name)
{
    shape.contender = chosen;
    bench_add(run_transactions, &shape, sizeof shape, "batch/%s/n:%zu/%s", work,
              n, name);
}

static void add_cell(const char *work, size_t n, batch_case shape)
{
    add_case(work, n, shape, INVALCORE, "invalcore");
    add_case(work, n, shape, POSTGRES, "postgres");
    if (shape.commands > 1)
        add_case(work, n, shape, BEFORE, "before");
#ifdef BENCH_HAVE_KHASH
    add_case(work, n, shape, KHASH, "khash");
#endif
}

BENCH_SUITE(batch)
{
    static const size_t sizes[] = {4, 100, 10000};
    const batch_case commands = {.commands = 100,
                                 .length = MESSAGES_PER_COMMAND,
                                 .distinct = MESSAGES_PER_COMMAND};

    for (size_t i = 0; i < BENCH_LENGTH(sizes); i++)
        add_cell("collect-and-run", sizes[i],
                 (batch_case){.commands = 1,
                              .length = sizes[i],
                              .distinct = sizes[i] / 2});
    add_cell("commands", commands.commands, commands);
}
