/*
 * message_list.h - how PostgreSQL 18 collects relation invalidations.
 *
 * Messages are 16-byte unions in one growing array. Each new one is compared
 * with all that the current command has sent, and dropped if one of them
 * names its relation, or relation 0.
 */
#ifndef BENCH_MESSAGE_LIST_H
#define BENCH_MESSAGE_LIST_H

#include <stdint.h>

typedef struct listed_message {
    int8_t kind;
    uint32_t database;
    uint32_t relation;
    uint32_t unused; /* other kinds of message are longer */
} listed_message;

/* Zero it to start, and free `messages` at the end. */
typedef struct message_list {
    listed_message *messages;
    int capacity;
    int command_start;
    int count;
} message_list;

typedef void (*listed_handler)(void *context, const listed_message *message);

void message_list_add(message_list *list, uint32_t database, uint32_t relation);

/* Add it without the search, for a caller that knows it to be new. */
void message_list_append(message_list *list, uint32_t database,
                         uint32_t relation);

/* Run the current command's messages, and start the next command. */
void message_list_run_command(message_list *list, listed_handler handler,
                              void *context);

/* The 2017 decoder's way: run the whole transaction's messages instead. */
void message_list_run_all(message_list *list, listed_handler handler,
                          void *context);

void message_list_clear(message_list *list);

#endif
