/* batch_dispatch.c - running a batch through a registry. */
#include "batch_internal.h"

typedef struct ic_batch_audience {
    ic_registry *registry;
    const ic_registry_routing *routing;
} ic_batch_audience;

static void ic_batch_forward(void *context, const ic_message *message)
{
    const ic_batch_audience *audience = context;

    if (message == NULL)
        ic_registry_reset(audience->registry);
    else
        ic_registry_dispatch_batch(audience->registry, audience->routing,
                                   message, 1, NULL);
}

ic_status ic_batch_dispatch(ic_batch *batch, ic_batch_mark since,
                            ic_registry *registry,
                            const ic_registry_routing *routing)
{
    ic_batch_audience audience = {registry, routing};

    if (ic_batch_find_level(batch, since) == NULL)
        return IC_STALE;
    ic_registry_resume(registry);
    return ic_batch_run(batch, since, ic_batch_forward, &audience);
}
