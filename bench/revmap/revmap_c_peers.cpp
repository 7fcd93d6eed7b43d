/*
 * revmap_c_peers.cpp - a cache invalidated by value, from khash, uthash, GLib.
 *
 * They are compiled as C++ only to share the other peers' loops. None reports
 * its bytes. The entries of khash move; the others' lie in a pool.
 */
#include "revmap/revmap_peer.hpp"

#ifdef BENCH_HAVE_KHASH
#include <htslib/khash.h>
#endif
#ifdef BENCH_HAVE_UTHASH
/* Its own hash goes byte by byte; its manual invites one that suits the key. */
#define HASH_FUNCTION(key, size, hash) \
    ((hash) = mix(*reinterpret_cast<const uint64_t *>(key)))
#include <uthash.h>
#endif
#ifdef BENCH_HAVE_GLIB
#include <glib.h>
#endif

namespace
{

using namespace revmap_peer;

/* Both tables take the low bits, which one multiply leaves clustered. */
[[maybe_unused]] uint32_t mix(uint64_t word)
{
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);

    word *= multiplier;
    return static_cast<uint32_t>((word ^ word >> 32) * multiplier >> 32);
}

#ifdef BENCH_HAVE_KHASH

/* A chain of one value is linked by key; its last key links to itself. */
struct item {
    uint64_t value;
    uint64_t older;
};

/* The two tables of a cache with one hash, behind overloaded functions. */
#define KHASH_TABLE(name, type, hash)                                 \
    KHASH_INIT(name, uint64_t, type, 1, hash, kh_int64_hash_equal)    \
    khint_t get(const kh_##name##_t &table, uint64_t key)             \
    {                                                                 \
        return kh_get(name, &table, key);                             \
    }                                                                 \
    khint_t put(kh_##name##_t &table, uint64_t key, int *is_new)      \
    {                                                                 \
        return kh_put(name, &table, key, is_new);                     \
    }                                                                 \
    void erase(kh_##name##_t &table, khint_t place)                   \
    {                                                                 \
        kh_del(name, &table, place);                                  \
    }                                                                 \
    void resize(kh_##name##_t &table, size_t count)                   \
    {                                                                 \
        kh_resize(name, &table, static_cast<khint_t>(count * 4 / 3)); \
    }

/* NOLINTBEGIN: khash's own code */
KHASH_TABLE(items, item, kh_int64_hash_func)
KHASH_TABLE(heads, uint64_t, kh_int64_hash_func)
KHASH_TABLE(mixed_items, item, mix)
KHASH_TABLE(mixed_heads, uint64_t, mix)
/* NOLINTEND */

template <class Items, class Heads> class khash_pair
{
    Items items = {};
    Heads heads = {};

    template <class Table> static void release(Table &table)
    {
        free(table.flags);
        free(table.keys);
        free(table.vals);
    }

  public:
    khash_pair() = default;
    khash_pair(const khash_pair &) = delete;
    ~khash_pair()
    {
        release(items);
        release(heads);
    }
    void reserve(size_t count)
    {
        resize(items, count);
        resize(heads, count);
    }
    const uint64_t *find(uint64_t key) const
    {
        khint_t place = get(items, key);

        return place != kh_end(&items) ? &items.vals[place].value : nullptr;
    }
    bool insert(uint64_t key, uint64_t value)
    {
        int is_new;
        khint_t place = put(items, key, &is_new);

        if (is_new <= 0)
            return false;
        khint_t head = put(heads, value, &is_new);
        items.vals[place] = {value, is_new != 0 ? key : heads.vals[head]};
        heads.vals[head] = key;
        return true;
    }
    size_t evict(uint64_t value)
    {
        khint_t head = get(heads, value);

        if (head == kh_end(&heads))
            return 0;
        uint64_t key = heads.vals[head];
        erase(heads, head);
        for (size_t removed = 1;; removed++) {
            khint_t place = get(items, key);
            uint64_t older = items.vals[place].older;

            erase(items, place);
            if (std::exchange(key, older) == older)
                return removed;
        }
    }
};

#endif
#ifdef BENCH_HAVE_UTHASH

/* One node is in both tables. The first of a value heads its chain. */
/* NOLINTBEGIN: uthash's macros */
class uthash_pair
{
    struct entry {
        uint64_t key;
        uint64_t value;
        entry *older;
        UT_hash_handle by_key;
        UT_hash_handle by_value;
    };

    node_pool<entry> pool;
    entry *keys = nullptr;
    entry *values = nullptr;

  public:
    ~uthash_pair()
    {
        HASH_CLEAR(by_key, keys);
        HASH_CLEAR(by_value, values);
    }
    void reserve(size_t count)
    {
        pool.reserve(count);
    }
    const uint64_t *find(uint64_t key) const
    {
        entry *found;

        HASH_FIND(by_key, keys, &key, sizeof key, found);
        return found != nullptr ? &found->value : nullptr;
    }
    bool insert(uint64_t key, uint64_t value)
    {
        entry *added, *head;

        if (find(key) != nullptr)
            return false;
        added = pool.take();
        added->key = key;
        added->value = value;
        added->older = nullptr;
        HASH_ADD(by_key, keys, key, sizeof key, added);
        HASH_FIND(by_value, values, &value, sizeof value, head);
        if (head != nullptr)
            added->older = std::exchange(head->older, added);
        else
            HASH_ADD(by_value, values, value, sizeof value, added);
        return true;
    }
    size_t evict(uint64_t value)
    {
        size_t removed = 0;
        entry *next;

        HASH_FIND(by_value, values, &value, sizeof value, next);
        if (next != nullptr)
            HASH_DELETE(by_value, values, next);
        for (; next != nullptr; removed++) {
            entry *victim = std::exchange(next, next->older);

            HASH_DELETE(by_key, keys, victim);
            pool.give_back(victim);
        }
        return removed;
    }
};
/* NOLINTEND */

#endif
#ifdef BENCH_HAVE_GLIB

/* Words are stored as pointers and compared directly, GLib's quickest way. */
class glib_pair
{
    node_pool<node> pool;
    GHashTable *keys = g_hash_table_new(fold, nullptr);
    GHashTable *values = g_hash_table_new(fold, nullptr);

    static guint fold(gconstpointer pointer)
    {
        uint64_t word = GPOINTER_TO_SIZE(pointer);

        return static_cast<guint>(word ^ word >> 32);
    }
    static gpointer as_key(uint64_t word)
    {
        return GSIZE_TO_POINTER(word); // NOLINT(performance-no-int-to-ptr)
    }
    static node *look_up(GHashTable *table, uint64_t word)
    {
        return static_cast<node *>(g_hash_table_lookup(table, as_key(word)));
    }

  public:
    glib_pair() = default;
    glib_pair(const glib_pair &) = delete;
    ~glib_pair()
    {
        g_hash_table_destroy(keys);
        g_hash_table_destroy(values);
    }
    void reserve(size_t count)
    {
        pool.reserve(count);
    }
    const uint64_t *find(uint64_t key) const
    {
        const node *found = look_up(keys, key);

        return found != nullptr ? &found->value : nullptr;
    }
    bool insert(uint64_t key, uint64_t value)
    {
        if (find(key) != nullptr)
            return false;
        node *added = pool.take();
        *added = {key, value, nullptr, look_up(values, value)};
        g_hash_table_insert(keys, as_key(key), added);
        g_hash_table_insert(values, as_key(value), added);
        return true;
    }
    size_t evict(uint64_t value)
    {
        gpointer head = nullptr;
        size_t removed = 0;

        g_hash_table_steal_extended(values, as_key(value), nullptr, &head);
        for (auto *next = static_cast<node *>(head); next != nullptr;
             removed++) {
            node *victim = std::exchange(next, next->older);

            g_hash_table_remove(keys, as_key(victim->key));
            pool.give_back(victim);
        }
        return removed;
    }
};

#endif

} // namespace

BENCH_SUITE(revmap_c_peers)
{
#ifdef BENCH_HAVE_KHASH
    contender<khash_pair<kh_items_t, kh_heads_t>>::add("khash-pair",
                                                       REVMAP_UNMIXED, false);
    contender<khash_pair<kh_mixed_items_t, kh_mixed_heads_t>>::add(
        "khash-mixed-pair", REVMAP_SPECIALIST, false);
#endif
#ifdef BENCH_HAVE_UTHASH
    contender<uthash_pair>::add("uthash-pair", REVMAP_OUTSIDER, false);
#endif
#ifdef BENCH_HAVE_GLIB
    if (sizeof(gpointer) == sizeof(uint64_t))
        contender<glib_pair>::add("glib-pair", REVMAP_OUTSIDER, false);
#endif
}
