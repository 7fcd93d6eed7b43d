/*
 * depmap_peers.cpp - a many-to-many index from Boost and GLib.
 *
 * Like the depmap, each merges repeats, keeps nothing for an unused value, and
 * writes each invalidated value into a ring for the sake of fills.
 */
#include "depmap/depmap_cases.h"

#ifdef BENCH_HAVE_BOOST
#include <boost/container/small_vector.hpp>
#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index_container.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#endif
#ifdef BENCH_HAVE_GLIB
#include <glib.h>
#endif

#if defined(BENCH_HAVE_BOOST) || defined(BENCH_HAVE_GLIB)
namespace
{

using namespace depmap_bench;

class peer : public contender
{
    uint64_t clock = 0;
    std::array<uint64_t, 1024> history = {};

  protected:
    void record(uint64_t value)
    {
        history[clock++ % history.size()] = value;
    }
    template <class Use> static void distinct(const dependencies &all, Use use)
    {
        for (auto value = all.begin(); value != all.end(); ++value)
            if (std::find(all.begin(), value, *value) == value)
                use(*value);
    }
};

#ifdef BENCH_HAVE_BOOST

/* Leaving a value searches its owners: quick for 20, but not for a million. */
class flat_pair : public peer
{
    using list = boost::container::small_vector<uint64_t, values_per_owner>;

    boost::unordered_flat_map<uint64_t, list> values_of;
    boost::unordered_flat_map<uint64_t, list> owners_of;

    void leave(uint64_t owner, uint64_t value)
    {
        auto found = owners_of.find(value);
        list &owners = found->second;

        *std::find(owners.begin(), owners.end(), owner) = owners.back();
        owners.pop_back();
        if (owners.empty())
            owners_of.erase(found);
    }

  public:
    void replace(uint64_t owner, const dependencies &values)
    {
        list &own = values_of[owner];

        for (uint64_t value : own)
            leave(owner, value);
        own.clear();
        distinct(values, [&](uint64_t value) {
            own.push_back(value);
            owners_of[value].push_back(owner);
        });
    }
    template <class Drop> void invalidate(uint64_t value, Drop drop)
    {
        auto found = owners_of.find(value);

        record(value);
        if (found == owners_of.end())
            return;
        for (uint64_t owner : found->second) {
            auto own = values_of.find(owner);

            for (uint64_t other : own->second)
                if (other != value)
                    leave(owner, other);
            values_of.erase(own);
            drop(owner);
        }
        owners_of.erase(found);
    }
};

class multi_index : public peer
{
    struct edge {
        uint64_t owner;
        uint64_t value;
    };
    template <uint64_t edge::*field>
    using by = boost::multi_index::hashed_non_unique<
        boost::multi_index::member<edge, uint64_t, field>>;

    boost::multi_index_container<edge, boost::multi_index::indexed_by<
                                           by<&edge::owner>, by<&edge::value>>>
        edges;

  public:
    void replace(uint64_t owner, const dependencies &values)
    {
        edges.erase(owner);
        distinct(values, [&](uint64_t value) { edges.insert({owner, value}); });
    }
    template <class Drop> void invalidate(uint64_t value, Drop drop)
    {
        auto &by_value = edges.get<1>();

        record(value);
        for (auto found = by_value.find(value); found != by_value.end();
             found = by_value.find(value)) {
            uint64_t owner = found->owner;

            edges.erase(owner);
            drop(owner);
        }
    }
};

#endif
#ifdef BENCH_HAVE_GLIB

/* The flat pair's shape, with keys held directly in pointers. */
class glib_pair : public peer
{
    GHashTable *values_of = table();
    GHashTable *owners_of = table();

    static GHashTable *table()
    {
        return g_hash_table_new_full(nullptr, nullptr, nullptr, [](void *list) {
            g_ptr_array_unref(static_cast<GPtrArray *>(list));
        });
    }
    static void *boxed(uint64_t key)
    {
        return GSIZE_TO_POINTER(key); // NOLINT(performance-no-int-to-ptr)
    }
    static GPtrArray *find(GHashTable *lists, void *key)
    {
        return static_cast<GPtrArray *>(g_hash_table_lookup(lists, key));
    }
    static GPtrArray *find_or_add(GHashTable *lists, void *key)
    {
        GPtrArray *list = find(lists, key);

        if (list == nullptr) {
            list = g_ptr_array_sized_new(values_per_owner);
            g_hash_table_insert(lists, key, list);
        }
        return list;
    }
    void leave(void *owner, const GPtrArray *values, const GPtrArray *spared)
    {
        for (guint i = 0; i < values->len; i++) {
            GPtrArray *owners = find(owners_of, values->pdata[i]);

            if (owners == spared)
                continue;
            g_ptr_array_remove_fast(owners, owner);
            if (owners->len == 0)
                g_hash_table_remove(owners_of, values->pdata[i]);
        }
    }

  public:
    glib_pair() = default;
    glib_pair(const glib_pair &) = delete;
    ~glib_pair()
    {
        g_hash_table_unref(values_of);
        g_hash_table_unref(owners_of);
    }
    void replace(uint64_t owner, const dependencies &values)
    {
        GPtrArray *own = find_or_add(values_of, boxed(owner));

        leave(boxed(owner), own, nullptr);
        g_ptr_array_set_size(own, 0);
        distinct(values, [&](uint64_t value) {
            g_ptr_array_add(own, boxed(value));
            g_ptr_array_add(find_or_add(owners_of, boxed(value)), boxed(owner));
        });
    }
    template <class Drop> void invalidate(uint64_t value, Drop drop)
    {
        const GPtrArray *owners = find(owners_of, boxed(value));

        record(value);
        if (owners == nullptr)
            return;
        for (guint i = 0; i < owners->len; i++) {
            void *owner = owners->pdata[i];

            leave(owner, find(values_of, owner), owners);
            g_hash_table_remove(values_of, owner);
            drop(GPOINTER_TO_SIZE(owner));
        }
        g_hash_table_remove(owners_of, boxed(value));
    }
};

#endif

} // namespace

BENCH_SUITE(depmap_peers)
{
#ifdef BENCH_HAVE_BOOST
    add_cases<flat_pair>("boost-flat-pair");
    add_cases<multi_index>("boost-multi-index");
#endif
#ifdef BENCH_HAVE_GLIB
    add_cases<glib_pair>("glib");
#endif
}
#endif
