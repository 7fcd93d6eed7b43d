/*
 * A caller with a 4-byte key, such as an Oid. The test is that it builds
 * without a warning under link-time optimisation, as distributions build.
 */
#include <invalcore/revmap.h>

int main(int argc, char **argv)
{
    ic_revmap_options options = {.key_size = sizeof(uint32_t)};
    uint32_t oid = (uint32_t)argc;
    ic_revmap *map;
    bool failed;

    (void)argv;
    if (ic_revmap_create(&options, &map) != IC_OK)
        return 1;
    failed = ic_revmap_insert(map, &oid, 1, NULL) != IC_OK ||
             ic_revmap_find(map, &oid) == NULL ||
             ic_revmap_store(map, 0, &oid, NULL, NULL, NULL) != IC_STALE ||
             !ic_revmap_mark_key_stale(map, &oid) ||
             ic_revmap_rebind(map, &oid, 2) != IC_OK ||
             ic_revmap_remove(map, &oid) != IC_OK;
    ic_revmap_destroy(map);
    return failed;
}
