/* play.c - feed a trace's events to the player of its kind. */
#include "play.h"

#include <stdlib.h>

#include "player.h"

static const player *const players[] = {
    [TRACE_REORDER] = &reorder_player,
    [TRACE_INVAL] = &inval_player,
    [TRACE_BUFFERS] = &buffers_player,
};

/* Returns why it failed, or NULL. */
static const char *play_events(trace_reader *reader,
                               const play_options *options)
{
    const player *chosen;
    const char *cause;
    trace_event event;
    void *state;

    if (!trace_next(reader, &event))
        return trace_error(reader);
    chosen = players[trace_kind_of(reader)];
    state = calloc(1, chosen->state_size);
    if (state == NULL)
        return cause_of(IC_NO_MEMORY);

    cause = chosen->start != NULL ? chosen->start(state, options) : NULL;
    while (cause == NULL && !ferror(options->output)) {
        cause = chosen->apply(state, &event);
        if (cause == NULL && !trace_next(reader, &event)) {
            cause = trace_error(reader);
            if (cause == NULL)
                chosen->print_result(state, options->output);
            break;
        }
    }
    chosen->stop(state);
    free(state);
    return cause;
}

bool play_trace(FILE *trace, const play_options *options, play_failure *failure)
{
    trace_reader *reader = trace_open(trace);
    const char *cause =
        reader != NULL ? play_events(reader, options) : cause_of(IC_NO_MEMORY);

    if (cause != NULL) {
        failure->line = reader != NULL ? trace_line(reader) : 1;
        snprintf(failure->cause, sizeof failure->cause, "%s", cause);
    }
    trace_close(reader);
    return cause == NULL;
}
