/*
 * Client threads find a shared result missing at the same moment. The time runs
 * from when all have looked until all have a result.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "harness/crew.h"
#include "invalcore/gate.h"
#include "harness/bench.h"
#include "support/random.h"

enum {
    KEY = 5,
    MAX_CLIENTS = 64,
    NAP_NS = 100000,
    COSTLY_ROWS = 1 << 20,
    CHEAP_ROWS = 1 << 10,
    VALID_KEYS = 16,
    CLAIMS_PER_PASS = 1024
};

#define LEASE_NS UINT64_C(60000000000)

typedef struct setting {
    size_t clients;
    uint64_t rows;
    bool has_gate; /* which lets a cheap rebuild through */
} setting;

typedef struct server {
    setting chosen;
    ic_gate *gate;
    uint64_t result; /* no lease runs out, so leaders can share one place */
    uint64_t rebuilds;
    uint64_t digest;
} server;

/* The caller frees it. */
static ic_gate *make_gate(void)
{
    size_t size = ic_gate_size(NULL);
    ic_gate *gate;

    bench_require_ok(ic_gate_init(bench_allocate(1, size), size, NULL, &gate));
    return gate;
}

static ic_gate_answer claim(ic_gate *gate, const ic_gate_request *request)
{
    ic_gate_answer answer;

    if (ic_gate_claim(gate, request, &answer) != IC_OK)
        bench_die("the gate refused a claim");
    return answer;
}

static ic_gate_answer ask(const server *shared)
{
    ic_gate_request request = {.key = KEY,
                               .now = bench_nanoseconds(),
                               .lease = LEASE_NS,
                               .cheap = shared->chosen.rows == CHEAP_ROWS};

    if (!shared->chosen.has_gate)
        return (ic_gate_answer){.outcome = IC_GATE_BUILD_ALONE};
    return claim(shared->gate, &request);
}

static uint64_t rebuild(server *shared)
{
    uint64_t seed = 1;
    uint64_t result = 0;

    __atomic_fetch_add(&shared->rebuilds, 1, __ATOMIC_RELAXED);
    for (uint64_t rows = shared->chosen.rows; rows > 0; rows--)
        result += random_next(&seed);
    return result;
}

static uint64_t obtain(server *shared, ic_gate_answer answer)
{
    while (answer.outcome == IC_GATE_WAIT &&
           (answer = ask(shared)).outcome == IC_GATE_WAIT)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);

    if (answer.outcome == IC_GATE_BUILD_ALONE)
        return rebuild(shared);
    if (answer.outcome == IC_GATE_LEAD) {
        shared->result = rebuild(shared);
        ic_gate_publish(shared->gate, answer.ticket);
    }
    return shared->result;
}

static void run_client(void *context, crew *team)
{
    server *shared = context;

    while (crew_park(team)) {
        ic_gate_answer answer = ask(shared);

        crew_park(team);
        __atomic_fetch_add(&shared->digest, obtain(shared, answer),
                           __ATOMIC_RELAXED);
    }
}

static void run_rebuild(bench_state *state, const void *argument)
{
    server shared = {.chosen = *(const setting *)argument, .gate = make_gate()};
    const setting *chosen = &shared.chosen;
    bool gated = chosen->has_gate && chosen->rows != CHEAP_ROWS;
    crew *team = crew_start(chosen->clients, run_client, &shared);
    uint64_t passes = 0;

    while (bench_next(state)) {
        bench_pause(state);
        ic_gate_invalidate(shared.gate, KEY);
        shared.result = shared.digest = 0;
        crew_release(team);
        crew_gather(team);
        bench_resume(state);
        crew_release(team);
        crew_gather(team);
        passes++;
    }
    crew_dismiss(team);

    bench_operations(state, 1);
    bench_counter(state, "rebuilds", (double)shared.rebuilds / (double)passes);
    bench_expect(state, "rebuilds", shared.rebuilds,
                 passes * (gated ? 1 : chosen->clients));
    bench_answer(state, shared.digest);
    free(shared.gate);
}

/* What the gate costs when there is nothing to rebuild. */
static void run_valid_claims(bench_state *state, const void *unused)
{
    ic_gate *gate = make_gate();
    ic_gate_request request = {.lease = LEASE_NS};
    uint64_t ready = 0;

    (void)unused;
    for (request.key = 0; request.key < VALID_KEYS; request.key++)
        ic_gate_publish(gate, claim(gate, &request).ticket);
    while (bench_next(state)) {
        ready = 0;
        for (uint64_t i = 0; i < CLAIMS_PER_PASS; i++) {
            request.key = i % VALID_KEYS;
            ready += claim(gate, &request).outcome == IC_GATE_READY;
        }
    }
    bench_operations(state, CLAIMS_PER_PASS);
    bench_expect(state, "results ready", ready, CLAIMS_PER_PASS);
    free(gate);
}

/* A blanket gate: one lock, here uncontended, around every look. */
static void run_locked_looks(bench_state *state, const void *unused)
{
    pthread_mutexattr_t between_processes;
    pthread_mutex_t mutex;
    bool valid[VALID_KEYS];
    uint64_t ready = 0;

    (void)unused;
    pthread_mutexattr_init(&between_processes);
    pthread_mutexattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&mutex, &between_processes);
    for (size_t key = 0; key < VALID_KEYS; key++)
        valid[key] = true;
    bench_keep((uintptr_t)valid);
    while (bench_next(state)) {
        ready = 0;
        for (uint64_t i = 0; i < CLAIMS_PER_PASS; i++) {
            pthread_mutex_lock(&mutex);
            ready += valid[i % VALID_KEYS];
            pthread_mutex_unlock(&mutex);
        }
    }
    bench_operations(state, CLAIMS_PER_PASS);
    bench_expect(state, "results ready", ready, CLAIMS_PER_PASS);
    pthread_mutex_destroy(&mutex);
    pthread_mutexattr_destroy(&between_processes);
}

static void add_rebuild(const char *cost, uint64_t rows, size_t clients)
{
    for (int has_gate = 0; has_gate <= 1; has_gate++)
        bench_add(run_rebuild, &(setting){clients, rows, has_gate},
                  sizeof(setting), "thread/rebuild/%s/n:%zu/%s", cost, clients,
                  has_gate ? "invalcore" : "before");
}

BENCH_SUITE(gate)
{
    size_t most = bench_chosen_tier() == BENCH_SMOKE ? 4 : MAX_CLIENTS;

    for (size_t n = 1; n <= most; n *= 4)
        add_rebuild("costly", COSTLY_ROWS, n);
    add_rebuild("cheap", CHEAP_ROWS, 16);
    bench_add(run_valid_claims, "", 0, "gate/valid-result/invalcore");
    bench_add(run_locked_looks, "", 0, "gate/valid-result/one-mutex");
}
