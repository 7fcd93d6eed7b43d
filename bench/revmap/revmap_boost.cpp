/* revmap_boost.cpp - a cache invalidated by value, from Boost's flat maps. */
#include "revmap/revmap_peer.hpp"

#ifdef BENCH_HAVE_BOOST
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace
{

using revmap_peer::contender;

template <class T> using boost_flat = boost::unordered_flat_map<uint64_t, T>;

/* Like the revmap's, its entries keep their addresses. */
class pooled_pair
{
    /* Doubly linked, so that any entry could be removed or rebound in O(1). */
    struct node {
        uint64_t key;
        uint64_t value;
        node *newer;
        node *older; /* or the next spare one */
    };
    static constexpr size_t block_nodes = 1024;

    boost_flat<node *> nodes;
    boost_flat<node *> heads;
    std::vector<std::unique_ptr<node[]>> blocks;
    node *spare = nullptr;

    __attribute__((noinline)) void add_block()
    {
        node *block = blocks.emplace_back(new node[block_nodes]).get();

        for (size_t i = block_nodes; i-- > 0;)
            block[i].older = std::exchange(spare, &block[i]);
    }

  public:
    const uint64_t *find(uint64_t key) const
    {
        auto found = nodes.find(key);

        return found != nodes.end() ? &found->second->value : nullptr;
    }
    bool insert(uint64_t key, uint64_t value)
    {
        auto [place, is_new] = nodes.try_emplace(key);

        if (!is_new)
            return false;
        if (spare == nullptr)
            add_block();
        node *added = place->second = std::exchange(spare, spare->older);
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
            node *victim = std::exchange(next, next->older);

            nodes.erase(victim->key);
            victim->older = std::exchange(spare, victim);
        }
        heads.erase(head);
        return removed;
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

} // namespace

BENCH_SUITE(revmap_boost)
{
    contender<pooled_pair>::add("boost-pooled-pair");
    contender<flat_pair>::add("boost-flat-pair");
}
#endif
