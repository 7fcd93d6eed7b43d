/*
 * revmap_khash.cpp - a cache invalidated by value, from two khash tables.
 *
 * This is C++ only to share the other peers' loops.
 */
#include "revmap/revmap_peer.hpp"

#ifdef BENCH_HAVE_KHASH
#include <htslib/khash.h>

namespace
{

using revmap_peer::contender;

/* khash takes the low bits, which one multiply leaves clustered. */
uint32_t mix(uint64_t word)
{
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);

    word *= multiplier;
    return static_cast<uint32_t>((word ^ word >> 32) * multiplier >> 32);
}

/* A chain of one value is linked by key; its last key links to itself. */
struct item {
    uint64_t value;
    uint64_t older;
};

/* The two tables of a cache with one hash, behind overloaded functions. */
#define KHASH_TABLE(name, type, hash)                              \
    KHASH_INIT(name, uint64_t, type, 1, hash, kh_int64_hash_equal) \
    khint_t get(const kh_##name##_t &table, uint64_t key)          \
    {                                                              \
        return kh_get(name, &table, key);                          \
    }                                                              \
    khint_t put(kh_##name##_t &table, uint64_t key, int *is_new)   \
    {                                                              \
        return kh_put(name, &table, key, is_new);                  \
    }                                                              \
    void erase(kh_##name##_t &table, khint_t place)                \
    {                                                              \
        kh_del(name, &table, place);                               \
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

} // namespace

BENCH_SUITE(revmap_khash)
{
    contender<khash_pair<kh_items_t, kh_heads_t>>::add("khash-pair");
    contender<khash_pair<kh_mixed_items_t, kh_mixed_heads_t>>::add(
        "khash-mixed-pair");
}
#endif
