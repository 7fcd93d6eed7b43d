#include "batch/baselines/message_list.h"

#include <stdlib.h>

#include "harness/bench.h"

#define RELATION_KIND (-2)
#define FIRST_CAPACITY 32

static __attribute__((noinline)) void grow(message_list *list)
{
    list->capacity = list->capacity > 0 ? 2 * list->capacity : FIRST_CAPACITY;
    list->messages = realloc(list->messages,
                             (size_t)list->capacity * sizeof(listed_message));
    if (list->messages == NULL)
        bench_die("out of memory");
}

static inline void append(message_list *list, uint32_t database,
                          uint32_t relation)
{
    if (list->count == list->capacity)
        grow(list);
    list->messages[list->count++] = (listed_message){
        .kind = RELATION_KIND, .database = database, .relation = relation};
}

void message_list_add(message_list *list, uint32_t database, uint32_t relation)
{
    for (int i = list->command_start; i < list->count; i++) {
        const listed_message *sent = &list->messages[i];

        if (sent->kind == RELATION_KIND &&
            (sent->relation == relation || sent->relation == 0))
            return;
    }
    append(list, database, relation);
}

void message_list_append(message_list *list, uint32_t database,
                         uint32_t relation)
{
    append(list, database, relation);
}

void message_list_run_command(message_list *list, listed_handler handler,
                              void *context)
{
    for (int i = list->command_start; i < list->count; i++)
        handler(context, &list->messages[i]);
    list->command_start = list->count;
}

void message_list_run_all(message_list *list, listed_handler handler,
                          void *context)
{
    list->command_start = 0;
    message_list_run_command(list, handler, context);
}

void message_list_clear(message_list *list)
{
    list->command_start = 0;
    list->count = 0;
}
