/*
 * Processes, or threads, replace buffers while others drop relations.
 *
 * They keep the three rules of residency.h. A spinlock guards each buffer, and
 * another each relation, standing for the lock that stops its pages loading.
 */
#include "support/testing.h"

#include <pthread.h>
#include <sched.h>

#include "invalcore/residency.h"
#include "support/processes.h"
#include "support/random.h"
#include "support/require.h"

enum {
    BUFFERS = 1500,
    RELATIONS = 64,
    PAIRS = 2, /* of a replacer and a dropper */
    BACKENDS = 2 * PAIRS,
    DROPS = 200,
    LOADS_BETWEEN_DROPS = 300
};

typedef struct descriptor {
    ic_buffer_tag tag;
    uint32_t lock;
} descriptor;

typedef struct server {
    descriptor descriptors[BUFFERS];
    uint32_t relation_locks[RELATIONS];
    uint32_t loads;
    uint32_t emptied;
    uint32_t passes; /* of the tidier */
    uint32_t droppers_done;
    uint32_t tidier_lock;
    uint64_t index[5000];
} server;

typedef struct backend {
    server *shared;
    ic_residency view;
    uint64_t seed;
} backend;

static bool try_lock(uint32_t *word)
{
    return __atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE) == 0;
}

static void lock(uint32_t *word)
{
    while (!try_lock(word))
        sched_yield();
}

static void unlock(uint32_t *word)
{
    __atomic_store_n(word, 0, __ATOMIC_RELEASE);
}

/* Relaxed, so that keeping step adds no ordering that the contract lacks. */
static uint32_t bump(uint32_t *counter, uint32_t amount)
{
    return __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

/* Number 0 marks an empty buffer. */
static ic_relation relation_at(size_t place)
{
    return (ic_relation){1663, 5, (uint32_t)place + 1};
}

static void attach(backend *self, void *base)
{
    self->shared = base;
    REQUIRE(ic_residency_attach(self->shared->index, sizeof self->shared->index,
                                &self->view) == IC_OK);
}

/* Replace a random buffer, unless a drop forbids it. */
static void load_a_page(backend *self)
{
    server *shared = self->shared;
    size_t place = random_below(&self->seed, RELATIONS);
    size_t id = random_below(&self->seed, BUFFERS);
    descriptor *buffer = &shared->descriptors[id];

    if (!try_lock(&shared->relation_locks[place]))
        return;
    lock(&buffer->lock);
    buffer->tag = (ic_buffer_tag){relation_at(place), 0, (uint32_t)id % 8};
    REQUIRE(ic_residency_report(&self->view, id, &buffer->tag.relation) ==
            IC_OK);
    unlock(&buffer->lock);
    unlock(&shared->relation_locks[place]);
    bump(&shared->loads, 1);
}

static void replace_buffers(void *context, void *base)
{
    backend *self = context;

    attach(self, base);
    for (unsigned turn = 1; bump(&self->shared->droppers_done, 0) < PAIRS;
         turn++) {
        load_a_page(self);
        if (turn % 512 == 0)
            sched_yield();
        if (turn % 128 == 0 && try_lock(&self->shared->tidier_lock)) {
            ic_residency_tidy(&self->view, BUFFERS / 2);
            unlock(&self->shared->tidier_lock);
        }
    }
}

static void empty_if_matching(backend *self, const ic_dropset *set, size_t id)
{
    descriptor *buffer = &self->shared->descriptors[id];

    lock(&buffer->lock);
    if (ic_dropset_matches(set, &buffer->tag)) {
        buffer->tag = (ic_buffer_tag){.fork = UINT32_MAX};
        REQUIRE(ic_residency_report_empty(&self->view, id) == IC_OK);
        bump(&self->shared->emptied, 1);
    }
    unlock(&buffer->lock);
}

static void empty_matches(backend *self, const ic_dropset *set, bool plain)
{
    const ic_buffer_pool pool = {
        .base = self->shared->descriptors,
        .count = BUFFERS,
        .stride = sizeof(descriptor),
        .database_offset = offsetof(descriptor, tag.relation.database),
        .number_offset = offsetof(descriptor, tag.relation.number),
        .fork_offset = offsetof(descriptor, tag.fork),
        .block_offset = offsetof(descriptor, tag.block),
    };
    ic_buffer_cursor cursor = {.end = BUFFERS};
    ic_residency_query query;

    ic_residency_prepare(&self->view, set, &query);
    while (cursor.next < cursor.end) {
        uint32_t ids[16];
        size_t found;

        REQUIRE((plain ? ic_dropset_scan(set, &pool, &cursor, ids, 16, &found)
                       : ic_residency_scan(&query, &pool, &cursor, ids, 16,
                                           &found)) == IC_OK);
        for (size_t i = 0; i < found; i++)
            empty_if_matching(self, set, ids[i]);
    }
}

/* Under each lock in turn: no page of the set is left; the index is true. */
static void audit_pool(backend *self, const ic_dropset *set)
{
    for (size_t id = 0; id < BUFFERS; id++) {
        descriptor *buffer = &self->shared->descriptors[id];

        lock(&buffer->lock);
        REQUIRE(!ic_dropset_matches(set, &buffer->tag));
        REQUIRE(ic_residency_may_hold(&self->view, id, &buffer->tag.relation) ==
                (buffer->tag.relation.number != 0));
        unlock(&buffer->lock);
    }
}

/* Drop or truncate a run of relations, by each method in turn. */
static void drop_once(backend *self, unsigned turn)
{
    uint64_t storage[IC_DROPSET_STORAGE_WORDS(16)];
    size_t count = 1 + random_below(&self->seed, turn % 2 == 0 ? 3 : 16);
    size_t first = random_below(&self->seed, RELATIONS - count + 1);
    bool plain = ic_residency_set_path(&self->view,
                                       (ic_residency_path)(turn % 5)) != IC_OK;
    ic_dropset *set;

    REQUIRE(ic_dropset_init(storage, sizeof storage, NULL, &set) == IC_OK);
    for (size_t place = first; place < first + count; place++) {
        ic_relation relation = relation_at(place);

        lock(&self->shared->relation_locks[place]);
        REQUIRE((place % 3 == 0
                     ? ic_dropset_add_cutoff(set, &relation, 0, 4)
                     : ic_dropset_add_relation(set, &relation)) == IC_OK);
    }
    empty_matches(self, set, plain);
    audit_pool(self, set);
    for (size_t place = first; place < first + count; place++)
        unlock(&self->shared->relation_locks[place]);
}

static void drop_relations(void *context, void *base)
{
    backend *self = context;

    attach(self, base);
    for (unsigned turn = 0; turn < DROPS; turn++) {
        uint32_t before = bump(&self->shared->loads, 0);

        /* Load pages too, so that no schedule leaves nothing to drop. */
        while (bump(&self->shared->loads, 0) - before < LOADS_BETWEEN_DROPS)
            load_a_page(self);
        drop_once(self, turn);
    }
    bump(&self->shared->droppers_done, 1);
}

static shared_memory start_server(backend *self, void **with_summary)
{
    shared_memory memory = shared_memory_create(sizeof(server));
    ic_residency_options options = {
        .buffers = BUFFERS, .seed = 11, .summary = *with_summary != NULL};

    self->shared = memory.base;
    assert_ok(ic_residency_init(self->shared->index, sizeof self->shared->index,
                                &options, &self->view));
    return memory;
}

static void processes_never_miss_a_page(void **state)
{
    backend self = {0};
    shared_memory memory = start_server(&self, state);
    pid_t children[BACKENDS];

    for (size_t i = 0; i < BACKENDS; i++) {
        self.seed = i;
        children[i] = child_start(
            &memory, i < PAIRS ? drop_relations : replace_buffers, &self);
    }
    for (size_t i = 0; i < BACKENDS; i++)
        child_join(children[i]);
    assert_true(self.shared->emptied > 10 * DROPS);
    shared_memory_destroy(&memory);
}

static void *replacing_thread(void *self)
{
    replace_buffers(self, ((backend *)self)->shared);
    return NULL;
}

static void *dropping_thread(void *self)
{
    drop_relations(self, ((backend *)self)->shared);
    return NULL;
}

static void threads_never_miss_a_page(void **state)
{
    backend self = {0};
    shared_memory memory = start_server(&self, state);
    backend backends[BACKENDS];
    pthread_t threads[BACKENDS];

    for (size_t i = 0; i < BACKENDS; i++) {
        backends[i] = (backend){.shared = self.shared, .seed = 100 + i};
        assert_int_equal(
            pthread_create(&threads[i], NULL,
                           i < PAIRS ? dropping_thread : replacing_thread,
                           &backends[i]),
            0);
    }
    for (size_t i = 0; i < BACKENDS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_true(self.shared->emptied > 10 * DROPS);
    shared_memory_destroy(&memory);
}

/* Holds one buffer, whose cell has neighbours in its word, and retags it. */
static void retag_until_killed(void *context, void *base)
{
    backend *self = context;
    descriptor *buffer;

    attach(self, base);
    buffer = &self->shared->descriptors[1];
    lock(&buffer->lock);
    for (size_t turn = 0;; turn++) {
        buffer->tag.relation = relation_at(turn % RELATIONS);
        ic_residency_report(&self->view, 1, &buffer->tag.relation);
        if (turn == 1000)
            counter_add(&self->shared->loads, 1);
    }
}

static void a_killed_reporter_harms_no_other_buffer(void **state)
{
    backend self = {0};
    shared_memory memory = start_server(&self, state);
    descriptor *descriptors = self.shared->descriptors;

    for (unsigned turn = 0; turn < 10; turn++) {
        pid_t victim;

        self.shared->loads = 0;
        victim = child_start(&memory, retag_until_killed, &self);
        counter_await(&self.shared->loads, 1);
        for (size_t step = 0; step < 20000; step++) {
            size_t id = step % 2 * 2;
            ic_relation *relation = &descriptors[id].tag.relation;

            assert_int_equal(ic_residency_may_hold(&self.view, id, relation),
                             relation->number != 0);
            *relation = relation_at(step % 61);
            assert_ok(ic_residency_report(&self.view, id, relation));
        }
        child_kill(victim);

        /* The host takes over the dead process's lock, and reports again. */
        assert_ok(
            ic_residency_report(&self.view, 1, &descriptors[1].tag.relation));
        unlock(&descriptors[1].lock);
        assert_sound(ic_residency_check(&self.view));
        drop_once(&self, turn);
    }
    shared_memory_destroy(&memory);
}

static void tidy_until_killed(void *context, void *base)
{
    backend *self = context;

    attach(self, base);
    for (;;) {
        ic_residency_tidy(&self->view, SIZE_MAX);
        counter_add(&self->shared->passes, 1);
    }
}

static void a_killed_tidier_hides_no_page(void **state)
{
    backend self = {0};
    shared_memory memory = start_server(&self, state);

    for (unsigned turn = 0; turn < 10; turn++) {
        pid_t victim;

        self.shared->passes = 0;
        victim = child_start(&memory, tidy_until_killed, &self);
        counter_await(&self.shared->passes, 1);
        for (size_t step = 0; step < BUFFERS; step++)
            load_a_page(&self);
        child_kill(victim);
        assert_sound(ic_residency_check(&self.view));
        drop_once(&self, turn);
    }
    shared_memory_destroy(&memory);
}

#define WITH_SUMMARY(test)                                  \
    {                                                       \
#test " with a summary", test, NULL, NULL, &summary \
    }

int main(void)
{
    static bool summary = true;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processes_never_miss_a_page),
        cmocka_unit_test(a_killed_reporter_harms_no_other_buffer),
        WITH_SUMMARY(processes_never_miss_a_page),
        WITH_SUMMARY(a_killed_reporter_harms_no_other_buffer),
        WITH_SUMMARY(a_killed_tidier_hides_no_page),
        cmocka_unit_test(threads_never_miss_a_page),
        WITH_SUMMARY(threads_never_miss_a_page),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
