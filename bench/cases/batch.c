/* batch.c - collecting a transaction's relation invalidations. */
#include <stdlib.h>

#include "baselines/message_list.h"
#include "cases/listeners.h"
#include "invalcore/batch.h"
#include "shim/bench.h"
#include "support/random.h"

#define DATABASE 5
#define FIRST_RELATION 16384

/* Short transactions are repeated up to this many messages an iteration. */
#define LEAST_MESSAGES 8192

#define MESSAGES_PER_COMMAND 8

typedef enum contender {
    INVALCORE,
    POSTGRES,
    BEFORE
} contender;

typedef struct batch_case {
    contender contender;
    size_t commands; /* in a transaction */
    size_t length;   /* of a command */
    size_t distinct; /* relations in a command */
    bool runs;       /* whether a command's end runs its messages */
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

static void transact_with_batch(workload *work, const batch_case shape,
                                tally *heard)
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
            }
            if (shape.runs)
                ic_batch_run(batch, IC_BATCH_START, tally_message, heard);
        }
        ic_batch_clear(batch);
    }
}

static void transact_with_list(workload *work, const batch_case shape,
                               tally *heard)
{
    const uint32_t *relation = work->relations;
    const uint32_t *end = relation + work->total;
    message_list *list = &work->list;

    while (relation < end) {
        for (size_t command = 0; command < shape.commands; command++) {
            for (size_t i = 0; i < shape.length; i++)
                message_list_add(list, DATABASE, *relation++);
            if (!shape.runs)
                continue;
            if (shape.contender == BEFORE)
                message_list_run_all(list, tally_listed, heard);
            else
                message_list_run_command(list, tally_listed, heard);
        }
        message_list_clear(list);
    }
}

static tally transact(workload *work, batch_case shape)
{
    tally heard = {0};

    if (shape.contender == INVALCORE)
        transact_with_batch(work, shape, &heard);
    else
        transact_with_list(work, shape, &heard);
    return heard;
}

/*
 * Fill in one command with new relations, a few numbers apart, and repeats of
 * them at random places. Returns the new ones' tally, and adds to `compared`
 * the comparisons that a linear search needs.
 */
static tally generate_command(const batch_case *shape, uint32_t *relations,
                              uint64_t *seed, uint64_t *compared)
{
    uint32_t *sent = bench_allocate(shape->distinct, sizeof *sent);
    uint32_t newest = FIRST_RELATION + (uint32_t)random_below(seed, 1 << 20);
    tally fresh = {0};

    for (size_t i = 0; i < shape->length; i++) {
        if (i > 0 && random_below(seed, shape->length - i) >=
                         shape->distinct - fresh.calls) {
            uint64_t original = random_below(seed, fresh.calls);

            relations[i] = sent[original];
            *compared += original + 1;
            continue;
        }
        newest += 1 + (uint32_t)random_below(seed, 6);
        *compared += fresh.calls;
        relations[i] = sent[fresh.calls++] = newest;
        fresh.relations += newest;
    }
    free(sent);
    return fresh;
}

/* Returns what the handlers must hear. */
static tally generate(workload *work, uint64_t *compared)
{
    const batch_case *shape = &work->shape;
    uint64_t seed = 3;
    tally expected = {0};

    for (size_t command = 0; command < work->total / shape->length; command++) {
        tally fresh = generate_command(
            shape, &work->relations[command * shape->length], &seed, compared);
        uint64_t runs = shape->contender == BEFORE
                            ? shape->commands - command % shape->commands
                            : 1;

        expected.calls += runs * fresh.calls;
        expected.relations += runs * fresh.relations;
    }
    return expected;
}

/* Hash slots read for each message; a short command is not hashed. */
static void report_probes(bench_state *state, workload *work)
{
    uint64_t probes;

    for (size_t i = 0; i < work->shape.length; i++)
        bench_require_ok(ic_batch_add(
            work->batch,
            (ic_message){.database = DATABASE, .value = work->relations[i]}));
    probes = ic_batch_get_stats(work->batch).probes;
    if (probes > 0)
        bench_counter(state, "comparisons",
                      (double)probes / (double)ic_batch_count(work->batch));
}

static void run_transactions(bench_state *state, const void *argument)
{
    static const ic_batch_kind relation_rules = {.wildcard =
                                                     IC_BATCH_SHARED_WILDCARD};
    ic_batch_options options = {.kinds = &relation_rules, .kind_count = 1};
    batch_case shape = *(const batch_case *)argument;
    size_t messages = shape.commands * shape.length;
    workload work = {.shape = shape,
                     .total =
                         (LEAST_MESSAGES + messages - 1) / messages * messages};
    uint64_t compared = 0;
    tally expected;
    tally heard;

    work.relations = bench_allocate(work.total, sizeof *work.relations);
    expected = generate(&work, &compared);
    bench_require_ok(ic_batch_create(&options, &work.batch));

    /* An untimed pass gives the answer, and leaves both arrays grown. */
    shape.runs = true;
    heard = transact(&work, shape);
    while (bench_next(state))
        bench_keep(transact(&work, work.shape).calls);

    bench_operations(state, work.total);
    bench_expect(state, "messages run", heard.calls, expected.calls);
    bench_expect(state, "relations", heard.relations, expected.relations);
    if (shape.commands > 1)
        bench_counter(state, "calls", (double)heard.calls / (double)work.total);
    else if (shape.contender != INVALCORE)
        bench_counter(state, "comparisons",
                      (double)compared / (double)work.total);
    else
        report_probes(state, &work);
    ic_batch_destroy(work.batch);
    free(work.list.messages);
    free(work.relations);
}

static void add_cell(const char *work, size_t n, batch_case shape)
{
    static const char *const names[] = {"invalcore", "postgres", "before"};
    contender last = shape.commands > 1 ? BEFORE : POSTGRES;

    for (shape.contender = INVALCORE; shape.contender <= last;
         shape.contender++)
        bench_add(run_transactions, &shape, sizeof shape, "batch/%s/n:%zu/%s",
                  work, n, names[shape.contender]);
}

BENCH_SUITE(batch)
{
    static const size_t sizes[] = {4, 16, 100, 1000, 10000, 30000};
    static const size_t size_counts[] = {
        [BENCH_SMOKE] = 2, [BENCH_DEFAULT] = 5, [BENCH_FULL] = 6};

    for (size_t i = 0; i < size_counts[bench_chosen_tier()]; i++) {
        size_t n = sizes[i];

        add_cell("collect", n,
                 (batch_case){.commands = 1, .length = n, .distinct = n});
        if (n > 10000)
            continue;
        add_cell(
            "collect-and-run", n,
            (batch_case){
                .commands = 1, .length = n, .distinct = n / 2, .runs = true});
        if (n > 1000)
            continue;
        add_cell("commands", n,
                 (batch_case){.commands = n,
                              .length = MESSAGES_PER_COMMAND,
                              .distinct = MESSAGES_PER_COMMAND,
                              .runs = true});
    }
}
