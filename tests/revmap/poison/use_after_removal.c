/*
 * Read an entry after it has left a revmap in the way that the argument
 * names. A memory checker must object, unless the way is "mark_stale".
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "revmap/revmap_words.h"

int main(int argc, char **argv)
{
    const char *way = argc == 2 ? argv[1] : "";
    ic_revmap *map = words_create(NULL, sizeof(uint64_t));
    ic_revmap_entry *entry = words_put(map, 1, 7);
    const uint64_t *payload = ic_revmap_payload(map, entry);
    uint64_t read;

    words_put(map, 2, 8);
    if (strcmp(way, "remove") == 0)
        words_remove(map, 1);
    else if (strcmp(way, "evict") == 0)
        ic_revmap_evict(map, 7, NULL, NULL);
    else if (strcmp(way, "clear") == 0)
        ic_revmap_clear(map);
    else
        ic_revmap_mark_stale(map, 7, NULL, NULL);

    read = strcmp(way, "remove") == 0 ? ic_revmap_value(entry) : *payload;
    printf("read %" PRIu64 "\n", read);
    words_finish(map);
    return 0;
}
