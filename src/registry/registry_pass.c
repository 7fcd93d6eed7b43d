/*
 * registry_pass.c - calling the callbacks, whatever they do meanwhile.
 *
 * A pass that has callbacks left lies on a stack within the registry, so that a
 * longjmp leaves it there to be finished. A callback may change the array, so
 * a pass names its next one by token, and seeks it if `version` has moved.
 *
 * A flag cannot tell a pass that was cut short from one that is still running
 * around the present call, but a frame address can vouch for the first: a pass
 * whose frame is no higher than the present call's has been unwound. Stacks are
 * taken to grow downwards. A call that is told to resume takes over a doubtful
 * pass too, but not without limit, or each callback could nest one level more.
 */
#include "registry_internal.h"

#include "../base/stack.h"

#define IC_REGISTRY_MOST_RETAKES 15

/* The first callback from `position` on that a reset reaches. */
static const ic_registry_entry *
ic_registry_next_to_reset(const ic_registry *registry,
                          const ic_registry_pass *pass, size_t position)
{
    for (; position < registry->used; position++) {
        const ic_registry_entry *entry = &registry->entries[position];

        if (entry->callback != NULL && entry->bucket >= pass->bucket &&
            entry->bucket - pass->bucket < pass->reset_count)
            return entry;
    }
    return NULL;
}

/* Find a pass's place again. A hole still leads to what came after it. */
static IC_NOINLINE const ic_registry_entry *
ic_registry_find_due(const ic_registry *registry, const ic_registry_pass *pass)
{
    const ic_registry_entry *entry;

    if (pass->reset_count > 0)
        return ic_registry_next_to_reset(
            registry, pass, ic_registry_seek(registry, pass->due_token));
    entry = ic_registry_find(registry, pass->due_token);
    if (entry == NULL)
        entry = ic_registry_internal_buckets(registry)[pass->bucket];
    while (entry != NULL &&
           (entry->callback == NULL || entry->token < pass->due_token))
        entry = entry->next;
    return entry;
}

static ic_registry_pass ic_registry_reset_pass(const ic_registry *registry,
                                               uint32_t first, uint32_t count)
{
    return (ic_registry_pass){
        .last_token = registry->version, .bucket = first, .reset_count = count};
}

/* Go on with the top pass from `entry`, until it ends or is disturbed. */
static IC_ALWAYS_INLINE void ic_registry_follow(ic_registry *registry,
                                                ic_registry_pass *pass,
                                                const ic_registry_entry *entry,
                                                const ic_message *message)
{
    const uint64_t version = registry->version;

    for (;;) {
        const ic_registry_entry *next =
            message != NULL
                ? entry->next
                : ic_registry_next_to_reset(
                      registry, pass, (size_t)(entry - registry->entries) + 1);

        if (next == NULL || next->token > pass->last_token)
            break;
        pass->due_token = next->token;
        entry->callback(entry->context, entry->bucket, message);
        if (IC_UNLIKELY(registry->version != version))
            return;
        entry = next;
    }
    registry->head.depth--;
    entry->callback(entry->context, entry->bucket, message);
}

/* Push a reset if a longjmp has unwound a call that had displaced a pass. */
static bool ic_registry_stand_in(ic_registry *registry, uintptr_t frame)
{
    if (registry->displaced == 0 || frame < registry->displacer_frame)
        return false;
    registry->displaced = 0;
    registry->passes[registry->head.depth++] =
        ic_registry_reset_pass(registry, 0, IC_REGISTRY_MAX_BUCKETS);
    return true;
}

/* All passes share one allowance of repeats, or their depths would multiply. */
static bool ic_registry_take_over(ic_registry *registry, ic_registry_pass *pass)
{
    if (pass->taken_over) {
        if (registry->passes[0].retakes == IC_REGISTRY_MOST_RETAKES)
            return false;
        registry->passes[0].retakes++;
    }
    pass->taken_over = true;
    return true;
}

IC_NOINLINE void ic_internal_registry_drain(ic_registry *registry,
                                            uint32_t floor, uintptr_t frame,
                                            bool resumes)
{
    while (registry->head.depth > floor ||
           (floor == 0 && ic_registry_stand_in(registry, frame))) {
        ic_registry_pass *pass = &registry->passes[registry->head.depth - 1];
        const ic_message message = pass->message;
        const ic_registry_entry *entry;

        if (pass->frame > frame &&
            !(resumes && ic_registry_take_over(registry, pass)))
            return;
        pass->frame = frame;
        registry->version++; /* disturbs any call that follows a pass */
        entry = ic_registry_find_due(registry, pass);
        if (entry == NULL || entry->token > pass->last_token)
            registry->head.depth--;
        else
            ic_registry_follow(registry, pass, entry,
                               pass->reset_count > 0 ? NULL : &message);
    }
}

/* Run a new pass. If the stack is full, it displaces the top one meanwhile. */
static IC_NOINLINE void ic_registry_run(ic_registry *registry,
                                        ic_registry_pass pass, uintptr_t frame)
{
    const uint32_t top = IC_REGISTRY_KEPT_PASSES - 1;

    if (registry->head.depth > top) {
        const ic_registry_pass displaced = registry->passes[top];

        if (registry->displaced++ == 0 || frame > registry->displacer_frame)
            registry->displacer_frame = frame;
        registry->passes[top] = pass;
        ic_internal_registry_drain(registry, top, frame, false);
        registry->displaced--;
        pass = displaced;
    }
    registry->passes[registry->head.depth++] = pass;
    ic_internal_registry_drain(registry, 0, frame, false);
}

void ic_registry_resume(ic_registry *registry)
{
    ic_registry_catch_up(registry, IC_FRAME(), true);
}

void ic_internal_registry_deliver(ic_registry *registry, uint32_t bucket,
                                  ic_message message)
{
    ic_registry_pass *pass = registry->passes;
    /* By field: one wide load of what two registers stored would stall. */
    const ic_message heard = {message.kind, message.id, message.database,
                              message.value};

    if (IC_UNLIKELY(registry->head.depth > 0)) {
        ic_registry_run(registry,
                        (ic_registry_pass){.last_token = registry->version,
                                           .bucket = bucket,
                                           .message = message},
                        IC_FRAME());
        return;
    }
    registry->head.depth = 1;
    *pass = (ic_registry_pass){.last_token = registry->version,
                               .frame = IC_FRAME(),
                               .bucket = bucket,
                               .message = message};
    ic_registry_follow(registry, pass,
                       ic_registry_internal_buckets(registry)[bucket], &heard);
    ic_registry_catch_up(registry, IC_FRAME(), false);
}

void ic_registry_reset_range(ic_registry *registry, uint32_t first,
                             uint32_t count)
{
    if (count > 0)
        ic_registry_run(registry,
                        ic_registry_reset_pass(registry, first, count),
                        IC_FRAME());
}

void ic_registry_reset(ic_registry *registry)
{
    ic_registry_reset_range(registry, 0, IC_REGISTRY_MAX_BUCKETS);
}
