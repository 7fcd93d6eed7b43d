/*
 * buffers.c - empty the buffers of dropped relations, found with a dropset
 * and a residency index.
 *
 * A trace may declare a huge pool and use little of it, so descriptors exist
 * only for the chunks of the pool that it has named, packed into one array.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "invalcore/residency.h"
#include "player.h"

#define CHUNK_BUFFERS 256
#define IDS_PER_SCAN 1024
#define FIRST_BATCH_ROOM 16

typedef struct descriptor {
    ic_buffer_tag tag;
    uint32_t id : 31;
    uint32_t occupied : 1; /* no tag is special, so none can mean empty */
} descriptor;

typedef struct removal {
    ic_buffer_tag first; /* the first page to go, unless all forks do */
    bool all_forks;
} removal;

typedef struct buffers_state {
    uint32_t *chunk_places; /* in `descriptors`, counting from 1; 0 for none */
    size_t pool_chunks;
    size_t used_chunks;
    size_t chunk_room;
    descriptor *descriptors;
    void *index_storage;
    ic_residency index; /* over all the room in `descriptors` */

    removal *batch;
    size_t batch_count;
    size_t batch_room;

    uint64_t dropped;
    uint64_t id_sum;
    uint64_t resident;
} buffers_state;

static void *resize_array(void *array, size_t count, size_t item_size)
{
    return count <= SIZE_MAX / item_size ? realloc(array, count * item_size)
                                         : NULL;
}

static ic_buffer_tag tag_of(const trace_event *event)
{
    return (ic_buffer_tag){
        {event->tablespace, event->database, event->relfilenumber},
        event->fork,
        event->block};
}

static ic_status declare_pool(buffers_state *state, size_t buffers)
{
    state->pool_chunks = (buffers + CHUNK_BUFFERS - 1) / CHUNK_BUFFERS;
    state->chunk_places = calloc(state->pool_chunks, sizeof(uint32_t));
    return state->chunk_places != NULL ? IC_OK : IC_NO_MEMORY;
}

static ic_status rebuild_index(buffers_state *state)
{
    ic_residency_options options = {.buffers =
                                        state->chunk_room * CHUNK_BUFFERS};
    size_t size = ic_residency_size(&options);
    ic_status status;

    free(state->index_storage);
    state->index_storage = malloc(size);
    if (state->index_storage == NULL)
        return IC_NO_MEMORY;
    status =
        ic_residency_init(state->index_storage, size, &options, &state->index);
    for (size_t i = 0;
         status == IC_OK && i < state->used_chunks * CHUNK_BUFFERS; i++)
        if (state->descriptors[i].occupied)
            status = ic_residency_report(&state->index, i,
                                         &state->descriptors[i].tag.relation);
    return status;
}

static ic_status grow_descriptors(buffers_state *state)
{
    size_t room = 2 * state->chunk_room + 1;
    descriptor *grown;

    if (room > state->pool_chunks)
        room = state->pool_chunks;
    grown = resize_array(state->descriptors, room * CHUNK_BUFFERS,
                         sizeof(descriptor));
    if (grown == NULL)
        return IC_NO_MEMORY;
    state->descriptors = grown;
    state->chunk_room = room;
    return rebuild_index(state);
}

static ic_status add_chunk(buffers_state *state, uint32_t *place)
{
    ic_status status = state->used_chunks < state->chunk_room
                           ? IC_OK
                           : grow_descriptors(state);

    if (status == IC_OK) {
        memset(&state->descriptors[state->used_chunks * CHUNK_BUFFERS], 0,
               CHUNK_BUFFERS * sizeof(descriptor));
        *place = (uint32_t)++state->used_chunks;
    }
    return status;
}

static ic_status load_page(buffers_state *state, uint32_t id, ic_buffer_tag tag)
{
    uint32_t *place = &state->chunk_places[id / CHUNK_BUFFERS];
    ic_status status = *place > 0 ? IC_OK : add_chunk(state, place);
    size_t at;

    if (status != IC_OK)
        return status;
    at = (size_t)(*place - 1) * CHUNK_BUFFERS + id % CHUNK_BUFFERS;
    state->resident += !state->descriptors[at].occupied;
    state->descriptors[at] = (descriptor){tag, id, true};
    return ic_residency_report(&state->index, at, &tag.relation);
}

static ic_status add_to_batch(buffers_state *state, removal added)
{
    if (state->batch_count == IC_DROPSET_MAX_CAPACITY)
        return IC_TOO_LARGE;
    if (state->batch_count == state->batch_room) {
        size_t room =
            state->batch_room > 0 ? 2 * state->batch_room : FIRST_BATCH_ROOM;
        removal *grown = resize_array(state->batch, room, sizeof(removal));

        if (grown == NULL)
            return IC_NO_MEMORY;
        state->batch = grown;
        state->batch_room = room;
    }
    state->batch[state->batch_count++] = added;
    return IC_OK;
}

static ic_status add_removal(ic_dropset *set, const removal *added)
{
    const ic_buffer_tag *first = &added->first;

    if (added->all_forks)
        return ic_dropset_add_relation(set, &first->relation);
    return ic_dropset_add_cutoff(set, &first->relation, first->fork,
                                 first->block);
}

static ic_status empty_buffer(buffers_state *state, size_t at)
{
    descriptor *emptied = &state->descriptors[at];

    if (!emptied->occupied)
        return IC_OK;
    emptied->occupied = false;
    state->dropped++;
    state->id_sum += emptied->id;
    state->resident--;
    return ic_residency_report_empty(&state->index, at);
}

/* No tag changes behind the scan's back, so its finds need no second match. */
static ic_status empty_matches(buffers_state *state, const ic_dropset *set)
{
    ic_buffer_pool pool = {
        .base = state->descriptors,
        .count = state->chunk_room * CHUNK_BUFFERS,
        .stride = sizeof(descriptor),
        .tablespace_offset = offsetof(descriptor, tag.relation.tablespace),
        .database_offset = offsetof(descriptor, tag.relation.database),
        .number_offset = offsetof(descriptor, tag.relation.number),
        .fork_offset = offsetof(descriptor, tag.fork),
        .block_offset = offsetof(descriptor, tag.block)};
    ic_buffer_cursor cursor = {.end = state->used_chunks * CHUNK_BUFFERS};
    ic_residency_query query;
    ic_status status = IC_OK;

    ic_residency_prepare(&state->index, set, &query);
    while (status == IC_OK && cursor.next < cursor.end) {
        uint32_t ids[IDS_PER_SCAN];
        size_t found;

        status = ic_residency_scan(&query, &pool, &cursor, ids, IDS_PER_SCAN,
                                   &found);
        for (size_t i = 0; status == IC_OK && i < found; i++)
            status = empty_buffer(state, ids[i]);
    }
    return status;
}

static ic_status apply_batch(buffers_state *state)
{
    ic_dropset_options options = {.capacity = state->batch_count};
    size_t size = ic_dropset_size(&options);
    void *storage = malloc(size);
    ic_dropset *set = NULL;
    ic_status status = storage != NULL
                           ? ic_dropset_init(storage, size, &options, &set)
                           : IC_NO_MEMORY;

    for (size_t i = 0; status == IC_OK && i < state->batch_count; i++)
        status = add_removal(set, &state->batch[i]);
    if (status == IC_OK)
        status = empty_matches(state, set);
    free(storage);
    return status;
}

static ic_status commit(buffers_state *state)
{
    bool can_match = state->batch_count > 0 && state->resident > 0;
    ic_status status = can_match ? apply_batch(state) : IC_OK;

    state->batch_count = 0;
    return status;
}

static const char *apply(void *state, const trace_event *event)
{
    ic_status status;

    switch (event->verb) {
    case TRACE_POOL:
        return cause_of(declare_pool(state, event->pool_size));
    case TRACE_BUFFER:
        return cause_of(load_page(state, event->buffer, tag_of(event)));
    case TRACE_COMMIT:
        return cause_of(commit(state));
    default:
        status = add_to_batch(
            state, (removal){tag_of(event), event->verb == TRACE_DROP});
        return status == IC_TOO_LARGE
                   ? "the batch is too long: the limit is 16777216 events"
                   : cause_of(status);
    }
}

static void print_result(const void *opaque, FILE *output)
{
    const buffers_state *state = opaque;

    fprintf(output,
            "dropped=%" PRIu64 " id_sum=%" PRIu64 " resident=%" PRIu64 "\n",
            state->dropped, state->id_sum, state->resident);
}

static void stop(void *opaque)
{
    buffers_state *state = opaque;

    free(state->chunk_places);
    free(state->descriptors);
    free(state->index_storage);
    free(state->batch);
}

const player buffers_player = {sizeof(buffers_state), NULL, apply, print_result,
                               stop};
