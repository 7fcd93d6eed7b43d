// heap_peers.cpp - the heap's peers from Boost and libstdc++.
#include <utility>
#include <vector>

#include "heap/heap_cases.h"
#include "heap/node_pool.hpp"

#ifdef BENCH_HAVE_BOOST
#include <boost/heap/d_ary_heap.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#endif
#ifdef BENCH_HAVE_PB_DS
#include <ext/pb_ds/priority_queue.hpp>
#endif

namespace
{

struct Smaller {
    bool operator()(const heap_item &a, const heap_item &b) const
    {
        return a.priority < b.priority;
    }
};

// Each peer heap is wrapped in the same few operations on handles.

#ifdef BENCH_HAVE_BOOST
template <unsigned arity> struct BoostHeap {
    using Heap =
        boost::heap::d_ary_heap<heap_item, boost::heap::arity<arity>,
                                boost::heap::mutable_<true>,
                                boost::heap::compare<Smaller>,
                                boost::heap::allocator<NodePool<heap_item>>>;
    using Handle = typename Heap::handle_type;
    Heap heap;

    explicit BoostHeap(const heap_setup &setup)
    {
        heap.reserve(setup.reserve ? setup.items : 0);
    }

    Handle push(heap_item item)
    {
        return heap.push(item);
    }

    heap_item pop()
    {
        const heap_item top = heap.top();

        heap.pop();
        return top;
    }

    void update(Handle handle, uint64_t priority)
    {
        heap.update(handle, {(*handle).id, priority});
    }

    void grow(Handle handle, uint64_t bytes)
    {
        (*handle).priority += bytes;
        heap.increase(handle);
    }

    uint64_t remove(Handle handle)
    {
        const uint64_t priority = (*handle).priority;

        heap.erase(handle);
        return priority;
    }
};
#endif

#ifdef BENCH_HAVE_PB_DS
struct PbdsPairing {
    using Heap = __gnu_pbds::priority_queue<
        heap_item, Smaller, __gnu_pbds::pairing_heap_tag, NodePool<char>>;
    using Handle = Heap::point_iterator;
    Heap heap;

    explicit PbdsPairing(const heap_setup &)
    {
    }

    Handle push(heap_item item)
    {
        return heap.push(item);
    }

    heap_item pop()
    {
        const heap_item largest = heap.top();

        heap.pop();
        return largest;
    }

    void update(const Handle &handle, uint64_t priority)
    {
        heap.modify(handle, {handle->id, priority});
    }

    void grow(const Handle &handle, uint64_t bytes)
    {
        update(handle, handle->priority + bytes);
    }

    uint64_t remove(const Handle &handle)
    {
        const uint64_t priority = handle->priority;

        heap.erase(handle);
        return priority;
    }
};
#endif

// A caller that keeps each item's handle in the item's own struct.
template <typename Heap> struct ByHandle {
    static constexpr bool by_key = false;
    using Handle = typename Heap::Handle;
    Heap heap;
    std::vector<Handle> handles; // Handle() while the item is not queued

    explicit ByHandle(const heap_setup &setup)
        : heap(setup), handles(setup.items)
    {
    }

    void push(heap_item item)
    {
        handles[item.id] = heap.push(item);
    }

    heap_item pop()
    {
        return heap.pop();
    }

    heap_item evict()
    {
        const heap_item item = pop();

        handles[item.id] = Handle();
        return item;
    }

    void update(heap_item item)
    {
        heap.update(handles[item.id], item.priority);
    }

    void grow(uint64_t id, uint64_t bytes)
    {
        if (handles[id] != Handle())
            heap.grow(handles[id], bytes);
        else
            push({id, bytes});
    }

    uint64_t end(uint64_t id)
    {
        const uint64_t priority =
            handles[id] != Handle() ? heap.remove(handles[id]) : 0;

        handles[id] = Handle();
        return priority;
    }
};

// A caller that finds handles through a flat hash map.
template <typename Heap, template <typename...> class Map> struct ByKey {
    static constexpr bool by_key = true;
    Heap heap;
    Map<uint64_t, typename Heap::Handle> handles;

    explicit ByKey(const heap_setup &setup) : heap(setup)
    {
        handles.reserve(setup.reserve ? setup.items : 0);
    }

    void push(heap_item item)
    {
        handles.try_emplace(item.id, heap.push(item));
    }

    heap_item pop()
    {
        const heap_item item = heap.pop();

        handles.erase(item.id);
        return item;
    }

    heap_item evict()
    {
        return pop();
    }

    void update(heap_item item)
    {
        heap.update(handles.find(item.id)->second, item.priority);
    }

    void grow(uint64_t id, uint64_t bytes)
    {
        const auto [entry, is_new] = handles.try_emplace(id);

        if (is_new)
            entry->second = heap.push({id, bytes});
        else
            heap.grow(entry->second, bytes);
    }

    uint64_t end(uint64_t id)
    {
        const auto entry = handles.find(id);

        if (entry == handles.end())
            return 0;
        const uint64_t priority = heap.remove(entry->second);
        handles.erase(entry);
        return priority;
    }
};

template <typename Caller> struct Workloads {
    // Raw room, since the workloads open and close a queue as C does.
    union queue {
        Caller caller;

        queue()
        {
        }

        ~queue()
        {
        }
    };

    static constexpr bool queue_by_key = Caller::by_key;

    static void queue_open(queue *q, const heap_setup *setup)
    {
        new (&q->caller) Caller(*setup);
    }

    static void queue_close(queue *q)
    {
        q->caller.~Caller();
    }

    static void queue_push(queue *q, uint64_t id, uint64_t priority)
    {
        q->caller.push({id, priority});
    }

    static heap_item queue_pop(queue *q)
    {
        return q->caller.pop();
    }

    static heap_item queue_evict(queue *q)
    {
        return q->caller.evict();
    }

    static void queue_update(queue *q, uint64_t id, uint64_t priority)
    {
        q->caller.update({id, priority});
    }

    static void queue_grow(queue *q, uint64_t id, uint64_t bytes)
    {
        q->caller.grow(id, bytes);
    }

    static uint64_t queue_end(queue *q, uint64_t id)
    {
        return q->caller.end(id);
    }

#include "heap/heap_workloads.h"
};

template <typename Caller>
void add_peer(const char *name, unsigned works = HEAP_PEER_WORK)
{
    static const heap_contender contender{name, works, 0};

    Workloads<Caller>::add_contender(&contender);
}

} // namespace

void heap_release_node_pools()
{
    for (auto release : std::exchange(node_pool_releases, {}))
        release();
}

BENCH_SUITE(heap_peers)
{
#ifdef BENCH_HAVE_BOOST
    using boost::unordered_flat_map;

    add_peer<ByHandle<BoostHeap<2>>>("boost-binary");
    add_peer<ByHandle<BoostHeap<4>>>("boost-4ary");
    add_peer<ByHandle<BoostHeap<8>>>("boost-8ary");
    add_peer<ByKey<BoostHeap<4>, unordered_flat_map>>("boost-map-4ary",
                                                      HEAP_MIX);
#endif
#ifdef BENCH_HAVE_PB_DS
    add_peer<ByHandle<PbdsPairing>>("pbds-pairing");
#endif
}
