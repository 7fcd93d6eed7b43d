/* player.h - what replays one kind of trace. */
#ifndef REPLAY_PLAYER_H
#define REPLAY_PLAYER_H

#include "invalcore/base.h"
#include "play.h"
#include "trace.h"

/* Its state starts as zeros. A text that it returns says why it failed. */
typedef struct player {
    size_t state_size;
    const char *(*start)(void *state,
                         const play_options *options); /* or NULL */
    const char *(*apply)(void *state, const trace_event *event);
    void (*print_result)(const void *state, FILE *output);
    void (*stop)(void *state); /* called after a failed start too */
} player;

extern const player reorder_player;
extern const player inval_player;
extern const player buffers_player;

static inline const char *cause_of(ic_status status)
{
    return status == IC_OK ? NULL : ic_status_text(status);
}

#endif
