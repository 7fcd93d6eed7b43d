/*
 * revmap_peers.cpp - a cache invalidated by value, from Boost and Abseil.
 *
 * All but the flat pair keep their entries at stable addresses.
 */
#include "revmap/revmap_peer.hpp"

#include <functional>
#include <utility>

#ifdef BENCH_HAVE_BOOST
#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index_container.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#endif
#ifdef BENCH_HAVE_ABSL
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#endif

#if defined(BENCH_HAVE_BOOST) || defined(BENCH_HAVE_ABSL)
namespace
{

using namespace revmap_peer;

template <template <class...> class Map, class Hash, class T>
using map_of = Map<uint64_t, T, Hash, std::equal_to<uint64_t>,
                   counting_allocator<std::pair<const uint64_t, T>>>;

/* A map of keys to stable nodes, and a flat one of values to their chains. */
template <class Nodes, class Heads> class stable_pair
{
    Nodes nodes;
    Heads heads;

  public:
    void reserve(size_t count)
    {
        nodes.reserve(count);
        heads.reserve(count);
    }
    const uint64_t *find(uint64_t key) const
    {
        const node *found = nodes.find(key);

        return found != nullptr ? &found->value : nullptr;
    }
    bool insert(uint64_t key, uint64_t value)
    {
        node *added = nodes.add(key);

        if (added == nullptr)
            return false;
        node *&head = heads[value];
        *added = {key, value, nullptr, head};
        if (head != nullptr)
            head->newer = added;
        head = added;
        return true;
    }
    size_t evict(uint64_t value)
    {
        auto head = heads.find(value);
        size_t removed = 0;

        if (head == heads.end())
            return 0;
        for (node *next = head->second; next != nullptr; removed++) {
            node *victim = next;

            next = victim->older;
            nodes.remove(victim);
        }
        heads.erase(head);
        return removed;
    }
};

#ifdef BENCH_HAVE_BOOST

template <class T>
using boost_flat = map_of<boost::unordered_flat_map, boost::hash<uint64_t>, T>;

class pooled_nodes
{
    boost_flat<node *> pointers;
    node_pool<node> pool;

  public:
    void reserve(size_t count)
    {
        pointers.reserve(count);
        pool.reserve(count);
    }
    const node *find(uint64_t key) const
    {
        auto found = pointers.find(key);

        return found != pointers.end() ? found->second : nullptr;
    }
    node *add(uint64_t key)
    {
        auto [added, is_new] = pointers.try_emplace(key);

        return is_new ? added->second = pool.take() : nullptr;
    }
    void remove(node *victim)
    {
        pointers.erase(victim->key);
        pool.give_back(victim);
    }
};

/* Entries move, so a chain is linked by key; its last key links to itself. */
class flat_pair
{
    struct item {
        uint64_t value;
        uint64_t older;
    };

    boost_flat<item> items;
    boost_flat<uint64_t> heads;

  public:
    void reserve(size_t count)
    {
        items.reserve(count);
        heads.reserve(count);
    }
    const uint64_t *find(uint64_t key) const
    {
        auto found = items.find(key);

        return found != items.end() ? &found->second.value : nullptr;
    }
    bool insert(uint64_t key, uint64_t value)
    {
        auto [added, is_new] = items.try_emplace(key, item{value, key});

        if (!is_new)
            return false;
        auto [head, is_first] = heads.try_emplace(value, key);
        if (!is_first)
            added->second.older = std::exchange(head->second, key);
        return true;
    }
    size_t evict(uint64_t value)
    {
        auto head = heads.find(value);

        if (head == heads.end())
            return 0;
        uint64_t key = head->second;
        heads.erase(head);
        for (size_t removed = 1;; removed++) {
            auto victim = items.find(key);
            uint64_t older = victim->second.older;

            items.erase(victim);
            if (std::exchange(key, older) == older)
                return removed;
        }
    }
};

class multi_index
{
    struct item {
        uint64_t key;
        uint64_t value;
    };
    template <uint64_t item::*Field>
    using by = boost::multi_index::member<item, uint64_t, Field>;

    boost::multi_index_container<
        item,
        boost::multi_index::indexed_by<
            boost::multi_index::hashed_unique<by<&item::key>>,
            boost::multi_index::hashed_non_unique<by<&item::value>>>,
        counting_allocator<item>>
        items;

  public:
    void reserve(size_t count)
    {
        items.reserve(count);
        items.get<1>().reserve(count);
    }
    const uint64_t *find(uint64_t key) const
    {
        auto found = items.find(key);

        return found != items.end() ? &found->value : nullptr;
    }
    bool insert(uint64_t key, uint64_t value)
    {
        return items.insert({key, value}).second;
    }
    size_t evict(uint64_t value)
    {
        return items.get<1>().erase(value);
    }
};

#endif
#ifdef BENCH_HAVE_ABSL

template <class T>
using absl_flat = map_of<absl::flat_hash_map, absl::Hash<uint64_t>, T>;

class absl_nodes
{
    map_of<absl::node_hash_map, absl::Hash<uint64_t>, node> nodes;

  public:
    void reserve(size_t count)
    {
        nodes.reserve(count);
    }
    const node *find(uint64_t key) const
    {
        auto found = nodes.find(key);

        return found != nodes.end() ? &found->second : nullptr;
    }
    node *add(uint64_t key)
    {
        auto [added, is_new] = nodes.try_emplace(key);

        return is_new ? &added->second : nullptr;
    }
    void remove(const node *victim)
    {
        nodes.erase(nodes.find(victim->key));
    }
};

#endif

} // namespace

BENCH_SUITE(revmap_peers)
{
#ifdef BENCH_HAVE_BOOST
    contender<stable_pair<pooled_nodes, boost_flat<node *>>>::add(
        "boost-pooled-pair", REVMAP_EVERYWHERE);
    contender<multi_index>::add("boost-multi-index", REVMAP_SPECIALIST);
    contender<flat_pair>::add("boost-flat-pair", REVMAP_EVERYWHERE);
#endif
#ifdef BENCH_HAVE_ABSL
    contender<stable_pair<absl_nodes, absl_flat<node *>>>::add("absl-node-pair",
                                                               REVMAP_OUTSIDER);
#endif
}
#endif
