/*
 * The model is a list of every registration ever made. Each callback checks
 * that it is the one due, and then performs operations of its own, or throws.
 * Whoever catches that resumes. No resumption nests in another, since what that
 * does depends on the sizes of stack frames.
 */
#include "registry/registry_model.h"

#include <stdlib.h>

#include "invalcore/registry.h"
#include "support/faulty_allocator.h"
#include "support/require.h"

#define MAX_REGISTRATIONS 400
#define MAX_MESSAGES 300
#define MAX_NESTING 4
#define BUCKETS 6
#define ROUTES 3
#define NO_BUCKET UINT32_MAX

typedef struct registration {
    struct world *world;
    ic_registry_token token;
    uint32_t bucket;
    bool live;
} registration;

typedef struct stream {
    ic_message messages[MAX_MESSAGES];
    size_t count;
    const ic_registry_routing *routing;
    bool has_cursor;
    size_t cursor;
    size_t expected_cursor;
    size_t asked; /* `accepts` is done with the messages before this */
} stream;

/* One message's delivery, or one reset. */
typedef struct pass {
    bool resets;
    ic_message message;
    uint32_t first_bucket;
    uint32_t bucket_count;
    size_t next_registration;
    size_t made_before; /* registrations, when the pass began */
} pass;

/* One call into the registry that is under way. */
typedef struct call {
    stream *stream; /* for a batch dispatch */
    size_t floor;   /* it leaves this many passes to the calls around it */
    bool resumes;
    jmp_buf landing;
} call;

typedef struct world {
    choices *source;
    faulty_allocator faulty;
    ic_registry *registry;
    registration registrations[MAX_REGISTRATIONS];
    size_t made;
    size_t live;
    size_t reserved;
    ic_registry_route routes[ROUTES];
    ic_registry_routing routings[3];
    pass passes[IC_REGISTRY_KEPT_PASSES];
    size_t open;
    call calls[MAX_NESTING];
    stream streams[MAX_NESTING];
    size_t nesting;
} world;

static void operate(world *w);

static bool is_local(void *context, const ic_message *message)
{
    world *w = context;
    stream *s = w->calls[w->nesting - 1].stream;
    size_t index = (size_t)(message - s->messages);

    REQUIRE(index >= s->asked);
    s->asked = index + 1;
    return message->database != 0;
}

static uint32_t route(const ic_registry_routing *routing,
                      const ic_message *message)
{
    const ic_registry_route *chosen;

    if (routing != NULL && routing->accepts != NULL && message->database == 0)
        return NO_BUCKET;
    if (routing == NULL || routing->routes == NULL)
        return message->id;
    if (message->kind >= routing->route_count)
        return NO_BUCKET;
    chosen = &routing->routes[message->kind];
    if (chosen->id_count == 0)
        return chosen->bucket;
    return message->id < chosen->id_count ? chosen->bucket + message->id
                                          : NO_BUCKET;
}

static void open_pass(world *w, pass p)
{
    REQUIRE(w->open < IC_REGISTRY_KEPT_PASSES);
    p.made_before = w->made;
    w->passes[w->open++] = p;
}

static void close_pass(world *w)
{
    w->open--;
    for (size_t i = 0; i < w->nesting; i++)
        if (w->calls[i].floor > w->open)
            w->calls[i].floor = w->open;
}

/* Who must be called next, or NULL if the call must end. */
static registration *advance(world *w, const call *c)
{
    for (stream *s = c->stream;;) {
        const ic_message *message;

        for (; w->open > c->floor; close_pass(w)) {
            pass *p = &w->passes[w->open - 1];

            while (p->next_registration < p->made_before) {
                registration *r = &w->registrations[p->next_registration++];

                if (r->live && r->bucket >= p->first_bucket &&
                    r->bucket - p->first_bucket < p->bucket_count)
                    return r;
            }
        }
        if (s == NULL || s->expected_cursor >= s->count)
            return NULL;
        message = &s->messages[s->expected_cursor++];
        open_pass(w, (pass){.message = *message,
                            .first_bucket = route(s->routing, message),
                            .bucket_count = 1});
    }
}

static void require_cursor(const call *c)
{
    if (c->stream != NULL && c->stream->has_cursor)
        REQUIRE(c->stream->cursor == c->stream->expected_cursor);
}

static void unregister(world *w, registration *r)
{
    REQUIRE(ic_registry_unregister(w->registry, r->token) ==
            (r->live ? IC_OK : IC_STALE));
    w->live -= r->live;
    r->live = false;
}

/* How many of the calls under way are not nested in one that resumes. */
static size_t free_to_resume(const world *w)
{
    size_t count = 1;

    while (count < w->nesting && !w->calls[count - 1].resumes)
        count++;
    return count;
}

static void hear(void *context, uint32_t bucket, const ic_message *message)
{
    registration *self = context;
    world *w = self->world;
    const call *c = &w->calls[w->nesting - 1];
    pass p;

    REQUIRE(advance(w, c) == self);
    p = w->passes[w->open - 1];
    REQUIRE(bucket == self->bucket && (message == NULL) == p.resets);
    require_cursor(c);

    switch (choose_below(w->source, 32)) {
    case 1:
        longjmp(w->calls[choose_below(w->source, free_to_resume(w))].landing,
                1);
    case 2:
        unregister(w, self);
        /* FALLTHROUGH */
    case 3:
    case 4:
        for (uint64_t left = choose_below(w->source, 4); left > 0; left--)
            operate(w);
        break;
    default:
        break;
    }
    REQUIRE(message == NULL ||
            (message->value == p.message.value && message->id == p.message.id));
}

/* Dispatch the call's stream, or without one only resume. */
static __attribute__((noinline)) void go_on(world *w, call *c)
{
    stream *s = c->stream;

    c->resumes = s == NULL || s->cursor > 0;
    if (c->resumes)
        c->floor = 0;
    if (s == NULL)
        ic_registry_resume(w->registry);
    else
        ic_registry_dispatch_batch(w->registry, s->routing, s->messages,
                                   s->count, s->has_cursor ? &s->cursor : NULL);
}

static void fill_stream(world *w, stream *s)
{
    uint64_t routing = choose_below(w->source, 4);
    uint64_t bits = choose_below(w->source, 256);

    s->count =
        choose_below(w->source, choose_below(w->source, 8) ? 8 : MAX_MESSAGES);
    for (size_t i = 0; i < s->count; i++) {
        bits = bits * 6364136223846793005U + 1;
        /* Long streams are mostly unheard, or they would use all choices. */
        s->messages[i] = (ic_message){
            .kind = (uint16_t)((bits >> 20) % (ROUTES + 1 + s->count / 8)),
            .id = (uint16_t)((bits >> 35) % (BUCKETS + 1 + s->count / 8)),
            .database = (uint32_t)(bits >> 62),
            .value = i};
    }
    s->routing = routing < 3 ? &w->routings[routing] : NULL;
    s->has_cursor = choose_bool(w->source);
    s->cursor = s->has_cursor && free_to_resume(w) == w->nesting
                    ? choose_below(w->source, 3)
                    : 0;
    s->expected_cursor = s->cursor;
    s->asked = s->cursor;
}

static void begin(world *w, call *c)
{
    stream *outer =
        w->nesting > 1 && free_to_resume(w) == w->nesting ? c[-1].stream : NULL;
    pass p = {.first_bucket = (uint32_t)choose_below(w->source, BUCKETS + 2),
              .bucket_count = 1};
    uint64_t sort = choose_below(w->source, 5);

    if (sort == 0) {
        p = (pass){.resets = true,
                   .first_bucket = p.first_bucket / 2,
                   .bucket_count = (uint32_t)choose_u64(w->source)};
        open_pass(w, p);
        if (p.first_bucket == 0 && p.bucket_count >= BUCKETS)
            ic_registry_reset(w->registry);
        else
            ic_registry_reset_range(w->registry, p.first_bucket,
                                    p.bucket_count);
    } else if (sort <= 2) {
        p.message.value = choose_u64(w->source);
        open_pass(w, p);
        ic_registry_dispatch(w->registry, p.first_bucket, p.message);
    } else {
        c->stream = outer;
        if (outer == NULL || !outer->has_cursor || choose_bool(w->source)) {
            c->stream = &w->streams[w->nesting - 1];
            fill_stream(w, c->stream);
        }
        go_on(w, c);
    }
}

static void dispatch(world *w)
{
    const size_t nesting = w->nesting + 1;
    call *const c = &w->calls[w->nesting];

    if (nesting > MAX_NESTING || w->open == IC_REGISTRY_KEPT_PASSES)
        return;
    *c = (call){.floor = w->open};
    w->nesting = nesting;
    if (setjmp(c->landing) == 0) {
        begin(w, c);
    } else {
        w->nesting = nesting;
        if (c->stream != NULL && !c->stream->has_cursor)
            c->stream = NULL;
        go_on(w, c);
    }
    REQUIRE(advance(w, c) == NULL);
    require_cursor(c);
    w->nesting--;
}

static ic_status add_registration(world *w)
{
    registration *r = &w->registrations[w->made];
    ic_status status;

    if (w->made == MAX_REGISTRATIONS)
        return IC_OK;
    *r = (registration){.world = w,
                        .bucket = (uint32_t)choose_below(w->source, BUCKETS),
                        .live = true};
    w->faulty.forbidden = w->live < ic_registry_get_stats(w->registry).capacity;
    status = ic_registry_register(w->registry, r->bucket, hear, r, &r->token);
    if (status == IC_OK) {
        REQUIRE(r->token > (w->made > 0 ? r[-1].token : 0));
        w->made++;
        w->live++;
    }
    return status;
}

static ic_status reserve(world *w)
{
    size_t count = choose_below(w->source, 64);
    ic_status status = ic_registry_reserve(w->registry, count);

    if (status == IC_OK && count > w->reserved)
        w->reserved = count;
    return status;
}

static ic_status shrink(world *w)
{
    w->reserved = 0;
    return ic_registry_shrink(w->registry);
}

/* Perform `operation`, whose allocation may fail either way. */
static void attempt(world *w, ic_status (*operation)(world *))
{
    const uint64_t fate = choose_below(w->source, 8);
    const size_t failures = w->faulty.failures;

    w->faulty.forbidden = false;
    w->faulty.fail_at = fate >= 6 ? w->faulty.requests + 1 : 0;
    w->faulty.throws = fate == 7;
    if (setjmp(w->faulty.landing) == 0) {
        ic_status status = operation(w);

        REQUIRE(status ==
                (w->faulty.failures > failures ? IC_NO_MEMORY : IC_OK));
    }
    w->faulty.forbidden = true;
}

static void compare(const world *w)
{
    ic_registry_stats stats = ic_registry_get_stats(w->registry);
    size_t lengths[BUCKETS + 1] = {0};
    size_t in_use = 0;
    size_t longest = 0;

    REQUIRE_SOUND(ic_registry_check(w->registry));
    for (size_t i = 0; i < w->made; i++)
        lengths[w->registrations[i].bucket] += w->registrations[i].live;
    for (uint32_t bucket = 0; bucket <= BUCKETS; bucket++) {
        REQUIRE(ic_registry_has_callbacks(w->registry, bucket) ==
                (lengths[bucket] > 0));
        in_use += lengths[bucket] > 0;
        if (lengths[bucket] > longest)
            longest = lengths[bucket];
    }
    REQUIRE(ic_registry_count(w->registry) == w->live);
    REQUIRE(stats.capacity >= w->live && stats.capacity >= w->reserved);
    REQUIRE(stats.bytes == w->faulty.live_bytes);
    REQUIRE(stats.buckets_in_use == in_use && stats.longest_bucket == longest);
}

static void operate(world *w)
{
    uint64_t choice = choose_below(w->source, 64);

    if (choice < 24) {
        attempt(w, add_registration);
    } else if (choice < 42) {
        size_t age = choose_below(w->source, 16);

        if (age < w->made)
            unregister(w, &w->registrations[w->made - 1 - age]);
    } else if (choice < 59) {
        dispatch(w);
    } else if (choice < 63) {
        attempt(w, choice < 61 ? reserve : shrink);
    } else {
        ic_registry_clear(w->registry);
        for (size_t i = 0; i < w->made; i++)
            w->registrations[i].live = false;
        w->live = 0;
    }
    compare(w);
}

void registry_model_run(choices *source)
{
    world *w = calloc(1, sizeof *w);
    ic_registry_options options = {.bucket_count = BUCKETS};

    REQUIRE(w != NULL);
    w->source = source;
    for (size_t kind = 0; kind < ROUTES; kind++) {
        w->routes[kind].bucket = (uint32_t)choose_below(source, BUCKETS + 1);
        w->routes[kind].id_count = (uint32_t)choose_below(source, 4) * 2;
    }
    w->routings[0] =
        (ic_registry_routing){.routes = w->routes, .route_count = ROUTES};
    w->routings[1] = w->routings[0];
    for (size_t i = 1; i < 3; i++) {
        w->routings[i].accepts = is_local;
        w->routings[i].context = w;
    }

    options.allocator = faulty_interface(&w->faulty);
    REQUIRE(ic_registry_create(&options, &w->registry) == IC_OK);
    w->faulty.forbidden = true;
    while (choices_left(source))
        operate(w);
    ic_registry_destroy(w->registry);
    REQUIRE(w->faulty.live_blocks == 0);
    free(w);
}
