/* A batch feeds a registry in portions, and loses nothing to an error. */
#include <setjmp.h>
#include <stdio.h>

#include "invalcore/batch.h"
#include "invalcore/registry.h"

/* What has been taken and not yet delivered. It must outlive a longjmp. */
typedef struct delivery {
    ic_batch_portion portion;
    volatile size_t next;
} delivery;

static jmp_buf on_error;

static void flush(void *context, uint32_t bucket, const ic_message *message)
{
    (void)context;
    (void)bucket;
    if (message == NULL)
        printf("flush everything\n");
    else if (message->value == 2)
        longjmp(on_error, 1);
    else
        printf("flush table %u\n", (unsigned)message->value);
}

/* Finish any portion that an error interrupted, then take more. */
static void deliver(ic_batch *batch, ic_registry *registry, delivery *rest)
{
    ic_registry_resume(registry);
    do {
        if (rest->portion.reset) {
            rest->portion.reset = false;
            ic_registry_reset(registry);
        }
        ic_registry_dispatch_batch(registry, NULL, rest->portion.messages,
                                   rest->portion.count, &rest->next);
        rest->portion.count = 0;
        rest->next = 0;
    } while (ic_batch_take(batch, IC_BATCH_START, &rest->portion) == IC_OK);
}

static void end_command(ic_batch *batch, ic_registry *registry)
{
    static delivery rest;

    if (setjmp(on_error) != 0)
        printf("error, resuming\n");
    deliver(batch, registry, &rest);
}

int main(void)
{
    ic_batch *batch = NULL;
    ic_registry *registry = NULL;
    ic_status status = ic_batch_create(NULL, &batch);

    if (status == IC_OK)
        status = ic_registry_create(NULL, &registry);
    if (status == IC_OK)
        status = ic_registry_register(registry, 0, flush, NULL, NULL);
    for (uint64_t table = 1; table <= 4 && status == IC_OK; table++)
        status = ic_batch_add(batch, (ic_message){.value = table});
    if (status == IC_OK)
        end_command(batch, registry);
    ic_registry_destroy(registry);
    ic_batch_destroy(batch);
    if (status != IC_OK)
        fprintf(stderr, "batch_portions: %s\n", ic_status_text(status));
    return status != IC_OK;
}
