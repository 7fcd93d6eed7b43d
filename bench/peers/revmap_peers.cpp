/*
 * revmap_peers.cpp - a cache invalidated by value, from Boost and Abseil.
 *
 * All but the flat pair keep their entries at stable addresses. Like the
 * revmap, each looks for negative entries at every invalidation and counts
 * invalidations for the sake of fills.
 */
#include "cases/revmap_contender.h"

#include <functional>
#include <memory>
#include <utility>
#include <vector>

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

/* Held by all caches together; the cases that ask have only one. */
size_t bytes_held;

template <class T> struct counting_allocator {
    using value_type = T;

    counting_allocator() = default;
    template <class U> counting_allocator(const counting_allocator<U> &)
    {
    }
    T *allocate(size_t count)
    {
        bytes_held += count * sizeof(T[1]);
        return std::allocator<T>().allocate(count);
    }
    void deallocate(T *block, size_t count)
    {
        bytes_held -= count * sizeof(T[1]);
        std::allocator<T>().deallocate(block, count);
    }
    template <class U> bool operator==(const counting_allocator<U> &) const
    {
        return true;
    }
    template <class U> bool operator!=(const counting_allocator<U> &) const
    {
        return false;
    }
};

template <template <class...> class Map, class Hash, class T>
using map_of = Map<uint64_t, T, Hash, std::equal_to<uint64_t>,
                   counting_allocator<std::pair<const uint64_t, T>>>;

/* Doubly linked, so that any entry could be removed or rebound in O(1). */
struct node {
    uint64_t key;
    uint64_t value;
    node *newer;
    node *older;
};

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

/* The peers' interface, with negative entries kept as those of value 0. */
template <class Cache> struct contender {
    Cache cache;
    bool has_negatives = false;
    uint64_t invalidations = 0;
    size_t bytes_before = bytes_held;

    __attribute__((noinline)) size_t evict_negatives()
    {
        has_negatives = false;
        return cache.evict(0);
    }
    size_t evict(uint64_t value)
    {
        invalidations++;
        return (has_negatives ? evict_negatives() : 0) + cache.evict(value);
    }

    static void *create(size_t reserved)
    {
        auto *self = new contender;

        if (reserved > 0)
            self->cache.reserve(reserved);
        return self;
    }
    static void destroy(void *self)
    {
        delete static_cast<contender *>(self);
    }
    static size_t bytes(const void *self)
    {
        return bytes_held - static_cast<const contender *>(self)->bytes_before;
    }
    __attribute__((flatten)) static uint64_t insert(void *self,
                                                    const uint64_t *keys,
                                                    const uint64_t *values,
                                                    size_t count)
    {
        Cache &cache = static_cast<contender *>(self)->cache;
        uint64_t added = 0;

        for (size_t i = 0; i < count; i++)
            added += cache.insert(keys[i], values[i]);
        return added;
    }
    __attribute__((flatten)) static uint64_t
    look_up(const void *self, const uint64_t *keys, size_t count)
    {
        const Cache &cache = static_cast<const contender *>(self)->cache;
        uint64_t sum = 0;

        for (size_t i = 0; i < count; i++) {
            if (const uint64_t *value = cache.find(keys[i]))
                sum += *value;
        }
        return sum;
    }
    __attribute__((flatten)) static uint64_t
    invalidate(void *self, const uint64_t *values, size_t count)
    {
        uint64_t removed = 0;

        for (size_t i = 0; i < count; i++)
            removed += static_cast<contender *>(self)->evict(values[i]);
        return removed;
    }
    __attribute__((flatten)) static inval_answer
    replay(const inval_trace *trace, ic_registry *listeners)
    {
        const inval_event *end = trace->events + trace->count;
        auto self = std::make_unique<contender>();
        inval_answer answer = {};

        for (const inval_event *event = trace->events; event < end; event++) {
            if (event->verb == TRACE_CATCACHE) {
                revmap_dispatch(listeners, event);
            } else if (event->verb == TRACE_LOOKUP) {
                if (self->cache.find(revmap_key_of(event)) != nullptr) {
                    answer.hits++;
                } else {
                    answer.misses +=
                        self->cache.insert(revmap_key_of(event), event->value);
                    self->has_negatives |= event->value == 0;
                }
            } else if (event->verb == TRACE_RELCACHE && event->value != 0) {
                answer.removed += self->evict(event->value);
            } else if (event->verb == TRACE_RELCACHE) {
                answer.removed = answer.misses;
                self = std::make_unique<contender>();
            }
        }
        answer.live = answer.misses - answer.removed;
        return answer;
    }

    static void add(const char *name, bool specialist)
    {
        static const revmap_contender functions = {name,    specialist, create,
                                                   destroy, bytes,      insert,
                                                   look_up, invalidate, replay};

        revmap_add_cases(&functions);
        revmap_add_replays(&functions);
    }
};

#ifdef BENCH_HAVE_BOOST

template <class T>
using boost_flat = map_of<boost::unordered_flat_map, boost::hash<uint64_t>, T>;

/* A flat map of pointers into a pool, which spares a malloc for each node. */
class pooled_nodes
{
    static constexpr size_t block_nodes = 1024;

    boost_flat<node *> pointers;
    std::vector<node *> blocks;
    node *spare = nullptr;

    __attribute__((noinline)) void add_block()
    {
        node *block = counting_allocator<node>().allocate(block_nodes);

        blocks.push_back(block);
        for (size_t i = block_nodes; i-- > 0; spare = &block[i])
            block[i].older = spare;
    }

  public:
    pooled_nodes() = default;
    pooled_nodes(const pooled_nodes &) = delete;
    ~pooled_nodes()
    {
        for (node *block : blocks)
            counting_allocator<node>().deallocate(block, block_nodes);
    }
    void reserve(size_t count)
    {
        pointers.reserve(count);
        while (blocks.size() * block_nodes < count)
            add_block();
    }
    const node *find(uint64_t key) const
    {
        auto found = pointers.find(key);

        return found != pointers.end() ? found->second : nullptr;
    }
    node *add(uint64_t key)
    {
        if (spare == nullptr)
            add_block();
        if (!pointers.try_emplace(key, spare).second)
            return nullptr;
        return std::exchange(spare, spare->older);
    }
    void remove(node *victim)
    {
        pointers.erase(victim->key);
        victim->older = std::exchange(spare, victim);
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
        "boost-pooled-pair", false);
    contender<multi_index>::add("boost-multi-index", true);
    contender<flat_pair>::add("boost-flat-pair", false);
#endif
#ifdef BENCH_HAVE_ABSL
    contender<stable_pair<absl_nodes, absl_flat<node *>>>::add("absl-node-pair",
                                                               false);
#endif
}
#endif
