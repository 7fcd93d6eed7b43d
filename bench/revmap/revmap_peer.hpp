/*
 * revmap_peer.hpp - what makes a contender of another library's tables, in C++.
 *
 * Like the revmap, each looks for negative entries at every invalidation and
 * counts invalidations for the sake of fills.
 */
#ifndef BENCH_REVMAP_PEER_HPP
#define BENCH_REVMAP_PEER_HPP

#include "revmap/revmap_contender.h"

#include <memory>
#include <utility>
#include <vector>

namespace revmap_peer
{

/* Held by all caches together; the cases that ask have only one. */
inline size_t bytes_held;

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

/* Doubly linked, so that any entry could be removed or rebound in O(1). */
struct node {
    uint64_t key;
    uint64_t value;
    node *newer;
    node *older;
};

/* Spares a malloc for each node. Free ones are linked through `older`. */
template <class Node> class node_pool
{
    static constexpr size_t block_nodes = 1024;

    std::vector<Node *> blocks;
    Node *spare = nullptr;

    __attribute__((noinline)) void add_block()
    {
        Node *block = counting_allocator<Node>().allocate(block_nodes);

        blocks.push_back(block);
        for (size_t i = block_nodes; i-- > 0;)
            give_back(&block[i]);
    }

  public:
    node_pool() = default;
    node_pool(const node_pool &) = delete;
    ~node_pool()
    {
        for (Node *block : blocks)
            counting_allocator<Node>().deallocate(block, block_nodes);
    }
    void reserve(size_t count)
    {
        while (blocks.size() * block_nodes < count)
            add_block();
    }
    Node *take()
    {
        if (spare == nullptr)
            add_block();
        return std::exchange(spare, spare->older);
    }
    void give_back(Node *unused)
    {
        unused->older = std::exchange(spare, unused);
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

    static void add(const char *name, revmap_role role,
                    bool counts_bytes = true)
    {
        static const revmap_contender functions = {
            name,
            role,
            create,
            destroy,
            counts_bytes ? bytes : nullptr,
            insert,
            look_up,
            invalidate,
            replay};

        revmap_add_cases(&functions);
        revmap_add_replays(&functions);
    }
};

} // namespace revmap_peer

#endif
