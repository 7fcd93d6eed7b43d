#include "harness/crew.h"

#include <pthread.h>
#include <stdlib.h>

#include "harness/bench.h"

struct crew {
    pthread_mutex_t mutex;
    pthread_cond_t released;
    pthread_cond_t all_parked;
    size_t workers;
    size_t parked;
    uint64_t releases;
    bool dismissed;
    void (*work)(void *context, crew *team);
    void *context;
    pthread_t *threads;
};

static void *run_worker(void *argument)
{
    crew *team = argument;

    team->work(team->context, team);
    return NULL;
}

crew *crew_start(size_t workers, void (*work)(void *context, crew *team),
                 void *context)
{
    crew *team = bench_allocate(1, sizeof *team);

    pthread_mutex_init(&team->mutex, NULL);
    pthread_cond_init(&team->released, NULL);
    pthread_cond_init(&team->all_parked, NULL);
    team->workers = workers;
    team->work = work;
    team->context = context;
    team->threads = bench_allocate(workers, sizeof(pthread_t));
    for (size_t i = 0; i < workers; i++)
        if (pthread_create(&team->threads[i], NULL, run_worker, team) != 0)
            bench_die("cannot start %zu threads", workers);
    crew_gather(team);
    return team;
}

bool crew_park(crew *team)
{
    uint64_t releases;
    bool dismissed;

    pthread_mutex_lock(&team->mutex);
    releases = team->releases;
    if (++team->parked == team->workers)
        pthread_cond_signal(&team->all_parked);
    while (team->releases == releases)
        pthread_cond_wait(&team->released, &team->mutex);
    dismissed = team->dismissed;
    pthread_mutex_unlock(&team->mutex);
    return !dismissed;
}

void crew_release(crew *team)
{
    pthread_mutex_lock(&team->mutex);
    team->parked = 0;
    team->releases++;
    pthread_mutex_unlock(&team->mutex);
    pthread_cond_broadcast(&team->released);
}

void crew_gather(crew *team)
{
    pthread_mutex_lock(&team->mutex);
    while (team->parked < team->workers)
        pthread_cond_wait(&team->all_parked, &team->mutex);
    pthread_mutex_unlock(&team->mutex);
}

void crew_dismiss(crew *team)
{
    team->dismissed = true;
    crew_release(team);
    for (size_t i = 0; i < team->workers; i++)
        pthread_join(team->threads[i], NULL);
    pthread_cond_destroy(&team->all_parked);
    pthread_cond_destroy(&team->released);
    pthread_mutex_destroy(&team->mutex);
    free(team->threads);
    free(team);
}
