#include "support/processes.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "support/require.h"

enum {
    PATIENCE_SECONDS = 60,
    KILLS = 40
};

static void *map(const shared_memory *memory, int protection)
{
    void *base =
        mmap(NULL, memory->size, protection, MAP_SHARED, memory->file, 0);

    REQUIRE(base != MAP_FAILED);
    return base;
}

shared_memory shared_memory_create(size_t size)
{
    shared_memory memory = {.size = size};
    FILE *file = tmpfile();

    REQUIRE(file != NULL);
    memory.file = dup(fileno(file));
    REQUIRE(fclose(file) == 0 && memory.file >= 0);
    REQUIRE(ftruncate(memory.file, (off_t)size) == 0);
    memory.base = map(&memory, PROT_READ | PROT_WRITE);
    return memory;
}

void shared_memory_destroy(shared_memory *memory)
{
    REQUIRE(munmap(memory->base, memory->size) == 0);
    REQUIRE(close(memory->file) == 0);
}

/* cmocka catches these, and would go on to run the other tests in a child. */
static void restore_fatal_signals(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};

    for (size_t i = 0; i < sizeof fatal / sizeof fatal[0]; i++)
        REQUIRE(signal(fatal[i], SIG_DFL) != SIG_ERR);
}

pid_t child_start(shared_memory *memory, void (*run)(void *context, void *base),
                  void *context)
{
    unsigned elder_siblings = memory->children++;
    pid_t child;

    REQUIRE(fflush(NULL) == 0);
    child = fork();
    REQUIRE(child >= 0);
    if (child > 0)
        return child;

#ifdef __linux__
    REQUIRE(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
#endif
    restore_fatal_signals();
    REQUIRE(mprotect(memory->base, memory->size, PROT_NONE) == 0);
    /* Use up the addresses that the siblings were given. */
    for (unsigned i = 0; i < elder_siblings; i++)
        map(memory, PROT_NONE);
    run(context, map(memory, PROT_READ | PROT_WRITE));
    _exit(EXIT_SUCCESS);
}

static void nap_since(time_t start)
{
    struct timespec nap = {.tv_nsec = 50000};

    REQUIRE(time(NULL) - start <= PATIENCE_SECONDS);
    nanosleep(&nap, NULL);
}

static int await_status(pid_t child, int flags)
{
    time_t start = time(NULL);
    int status = 0;
    pid_t changed;

    while ((changed = waitpid(child, &status, flags | WNOHANG)) == 0)
        nap_since(start);
    REQUIRE(changed == child);
    return status;
}

void child_join(pid_t child)
{
    int status = await_status(child, 0);

    REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS);
}

void child_kill(pid_t child)
{
    int status;

    REQUIRE(kill(child, SIGKILL) == 0);
    status = await_status(child, 0);
    REQUIRE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

void child_stop(pid_t child)
{
    int status;

    REQUIRE(kill(child, SIGSTOP) == 0);
    status = await_status(child, WUNTRACED);
    REQUIRE(WIFSTOPPED(status));
}

void child_continue(pid_t child)
{
    REQUIRE(kill(child, SIGCONT) == 0);
}

/* How a test directs its workers, from shared memory of its own. */
typedef struct orders {
    worker run; /* for the next child to start */
    uint32_t arrived;
    uint32_t stop;
} orders;

/* It arrives after its first run, so that it is not killed while starting. */
static void work_until_stopped(void *context, void *base)
{
    orders *given = context;
    worker run = given->run;
    unsigned index = counter_read(&given->arrived);

    run(base, index);
    counter_add(&given->arrived, 1);
    while (counter_read(&given->stop) == 0)
        run(base, index);
}

static pid_t start_working(shared_memory *memory, orders *given, worker run)
{
    uint32_t before = counter_read(&given->arrived);
    pid_t child;

    given->run = run;
    child = child_start(memory, work_until_stopped, given);
    counter_await(&given->arrived, before + 1);
    return child;
}

void kill_in_turn(shared_memory *memory, worker survivor, worker victim,
                  void (*audit)(void *base))
{
    shared_memory control = shared_memory_create(sizeof(orders));
    orders *given = control.base;
    pid_t surviving = start_working(memory, given, survivor);

    for (unsigned i = 0; i < KILLS; i++) {
        child_kill(start_working(memory, given, victim));
        child_stop(surviving);
        audit(memory->base);
        child_continue(surviving);
    }
    counter_add(&given->stop, 1);
    child_join(surviving);
    audit(memory->base);
    shared_memory_destroy(&control);
}

uint32_t counter_add(uint32_t *counter, uint32_t amount)
{
    return __atomic_add_fetch(counter, amount, __ATOMIC_SEQ_CST);
}

uint32_t counter_read(const uint32_t *counter)
{
    return __atomic_load_n(counter, __ATOMIC_SEQ_CST);
}

void counter_await(const uint32_t *counter, uint32_t at_least)
{
    time_t start = time(NULL);

    while (counter_read(counter) < at_least)
        nap_since(start);
}
