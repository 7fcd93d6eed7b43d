/* plugin.h - what a user of the library exports. */
#ifndef CONSUMER_PLUGIN_H
#define CONSUMER_PLUGIN_H

#include <stdint.h>

/* Queue three priorities and return the largest, or 0 on failure. */
uint64_t largest_priority(void);

/* A string that lives inside the copy of the library that was called. */
const char *version_text(void);

#endif
