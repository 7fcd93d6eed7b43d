/* crew.h - worker threads that a case sets going and gathers again. */
#ifndef BENCH_CREW_H
#define BENCH_CREW_H

#include <stdbool.h>
#include <stddef.h>

typedef struct crew crew;

/* Each worker runs `work` once. Returns when all have first parked. */
crew *crew_start(size_t workers, void (*work)(void *context, crew *team),
                 void *context);

/* For a worker: sleep until released. False means that it must return. */
bool crew_park(crew *team);

/* Release the workers, which are all parked. */
void crew_release(crew *team);

/* Wait until all have parked again. */
void crew_gather(crew *team);

/* Have the parked workers return, and free the crew. */
void crew_dismiss(crew *team);

#endif
