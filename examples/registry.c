/* Three caches listen to two catalogs; each message reaches only its own. */
#include <stdio.h>

#include "invalcore/registry.h"

enum {
    FUNCTIONS,
    TYPES,
    ROLES,
    CATALOG_COUNT
};

static void flush(void *cache, uint32_t catalog, const ic_message *message)
{
    if (message == NULL)
        printf("%s: flush all of catalog %u\n", (char *)cache,
               (unsigned)catalog);
    else
        printf("%s: flush hash %u\n", (char *)cache, (unsigned)message->value);
}

static ic_status demonstrate(ic_registry *registry)
{
    const ic_message received[] = {{.id = ROLES, .value = 1},
                                   {.id = FUNCTIONS, .value = 2},
                                   {.id = TYPES, .value = 3}};
    ic_registry_token plugin;
    ic_status status;

    status = ic_registry_register(registry, TYPES, flush, "types", NULL);
    if (status == IC_OK)
        status =
            ic_registry_register(registry, FUNCTIONS, flush, "plans", NULL);
    if (status == IC_OK)
        status =
            ic_registry_register(registry, TYPES, flush, "plugin", &plugin);
    if (status != IC_OK)
        return status;

    /* Calls "types", then "plugin". */
    ic_registry_dispatch(registry, TYPES, (ic_message){.value = 42});
    status = ic_registry_unregister(registry, plugin);

    /* By id, in order. Nobody hears the message about roles. */
    ic_registry_dispatch_batch(registry, NULL, received, 3, NULL);

    /* Messages were lost: every cache must start again. */
    ic_registry_reset(registry);
    return status;
}

int main(void)
{
    ic_registry_options options = {.bucket_count = CATALOG_COUNT};
    ic_registry *registry = NULL;
    ic_status status = ic_registry_create(&options, &registry);

    if (status == IC_OK)
        status = demonstrate(registry);
    ic_registry_destroy(registry);
    if (status != IC_OK)
        fprintf(stderr, "registry: %s\n", ic_status_text(status));
    return status != IC_OK;
}
