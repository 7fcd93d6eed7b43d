/*
 * A page cache with string keys. A page has several tags, may include another
 * page, and is not kept if one of its tags is purged while it is rendered.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <invalcore/depmap.h>

#define MOST_TAGS 2
#define PAGES 3

typedef struct page {
    const char *path;
    const char *tags[MOST_TAGS]; /* a path among them is an included page */
    bool cached;
} page;

static page pages[PAGES] = {
    {"/lamp", {"product:1", "prices"}, false},
    {"/desk", {"product:2", "prices"}, false},
    {"/", {"/lamp", "banner"}, false},
};

/*
 * A page's owner is its index. A collision between owners would lose edges, so
 * only tags are hashed; one that collides just purges too much.
 */
static uint64_t value_of(const char *tag)
{
    for (uint64_t id = 0; id < PAGES; id++) /* a real cache has a table */
        if (strcmp(pages[id].path, tag) == 0)
            return id;
    return ic_hash_tag(0, tag, strlen(tag));
}

static void drop_stale(ic_depmap *map, const char *cause)
{
    uint64_t id;

    while (ic_depmap_take_stale(map, &id)) {
        pages[id].cached = false;
        printf("%s purges %s\n", cause, pages[id].path);
    }
}

static void purge(ic_depmap *map, const char *tag)
{
    ic_depmap_invalidate(map, value_of(tag));
    drop_stale(map, tag);
}

static void render(ic_depmap *map, const char *path, const char *meanwhile)
{
    ic_depmap_ticket ticket = ic_depmap_begin_fill(map);
    uint64_t id = value_of(path);
    uint64_t tags[MOST_TAGS];

    for (size_t i = 0; i < MOST_TAGS; i++)
        tags[i] = value_of(pages[id].tags[i]);
    purge(map, meanwhile); /* rendering is slow, and purges keep arriving */

    pages[id].cached =
        ic_depmap_confirm_fill(map, ticket, tags, MOST_TAGS) == IC_OK &&
        ic_depmap_replace(map, id, tags, MOST_TAGS) == IC_OK;
    if (!pages[id].cached)
        ic_depmap_forget(map, id);
    drop_stale(map, path); /* the pages that included an earlier one */
    printf("%s is %s\n", path, pages[id].cached ? "kept" : "not kept");
}

int main(void)
{
    ic_depmap_options options = {.cascade = true};
    ic_depmap *map;

    if (ic_depmap_create(&options, &map) != IC_OK) {
        fprintf(stderr, "out of memory\n");
        return EXIT_FAILURE;
    }
    render(map, "/lamp", "product:9");
    render(map, "/desk", "product:2");
    render(map, "/", "product:9");
    purge(map, "prices");
    ic_depmap_destroy(map);
    return EXIT_SUCCESS;
}
