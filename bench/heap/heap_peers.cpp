// heap_peers.cpp - the heap's peers from Boost, Abseil and libstdc++.
#include <optional>
#include <vector>

#include "heap/baselines/pairing_heap.h"
#include "heap/heap_cases.h"
#include "heap/node_pool.hpp"

#ifdef BENCH_HAVE_BOOST
#include <boost/heap/d_ary_heap.hpp>
#include <boost/heap/pairing_heap.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#endif
#ifdef BENCH_HAVE_ABSL
#include <absl/container/flat_hash_map.h>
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
template <typename Heap> struct BoostHeap {
    using Handle = typename Heap::handle_type;
    Heap heap;

    explicit BoostHeap(const heap_setup &setup)
    {
        if constexpr (Heap::has_reserve)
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

using Pooled = boost::heap::allocator<NodePool<heap_item>>;

template <unsigned arity>
using BoostDAry =
    BoostHeap<boost::heap::d_ary_heap<heap_item, boost::heap::arity<arity>,
                                      boost::heap::mutable_<true>,
                                      boost::heap::compare<Smaller>, Pooled>>;
using BoostPairing =
    BoostHeap<boost::heap::pairing_heap<heap_item,
                                        boost::heap::compare<Smaller>, Pooled>>;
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

// The stand-in for PostgreSQL's, with a pool of nodes for a map to point at.
struct PostgresPairing {
    struct Node : pairing_node {
        heap_item item;
    };
    using Handle = Node *;
    pairing_heap heap{compare, nullptr, nullptr};
    std::vector<Node> pool;
    size_t used = 0;
    pairing_node *spare = nullptr;

    explicit PostgresPairing(const heap_setup &setup) : pool(setup.items)
    {
    }

    static int compare(const pairing_node *a, const pairing_node *b, void *)
    {
        return heap_compare(static_cast<const Node *>(a)->item.priority,
                            static_cast<const Node *>(b)->item.priority);
    }

    heap_item recycle(Node *node)
    {
        node->right = spare;
        spare = node;
        return node->item;
    }

    Handle push(heap_item item)
    {
        Node *node = static_cast<Node *>(spare);

        if (node != nullptr)
            spare = node->right;
        else
            node = &pool[used++];
        node->item = item;
        pairing_heap_insert(&heap, node);
        return node;
    }

    heap_item pop()
    {
        return recycle(static_cast<Node *>(pairing_heap_pop(&heap)));
    }

    void update(Handle node, uint64_t priority)
    {
        pairing_heap_remove(&heap, node);
        node->item.priority = priority;
        pairing_heap_insert(&heap, node);
    }

    void grow(Handle node, uint64_t bytes)
    {
        update(node, node->item.priority + bytes);
    }

    uint64_t remove(Handle node)
    {
        pairing_heap_remove(&heap, node);
        return recycle(node).priority;
    }
};

// A caller that keeps each item's handle in the item's own struct.
template <typename Heap> struct ByHandle {
    static constexpr bool by_key = false;
    Heap heap;
    std::vector<std::optional<typename Heap::Handle>> handles;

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

        handles[item.id].reset();
        return item;
    }

    void update(heap_item item)
    {
        heap.update(*handles[item.id], item.priority);
    }

    void grow(uint64_t id, uint64_t bytes)
    {
        if (handles[id])
            heap.grow(*handles[id], bytes);
        else
            push({id, bytes});
    }

    uint64_t end(uint64_t id)
    {
        const uint64_t priority = handles[id] ? heap.remove(*handles[id]) : 0;

        handles[id].reset();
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

// For heap_contender::minor.
[[maybe_unused]] constexpr unsigned leading = 0;
[[maybe_unused]] constexpr unsigned trailing = HEAP_MIX | HEAP_DRAIN;

template <typename Caller>
void add_peer(const char *name, unsigned minor, unsigned more_work = 0)
{
    static const heap_contender contender{name, HEAP_PEER_WORK | more_work,
                                          minor, false, 0};

    Workloads<Caller>::add_contender(&contender);
}

} // namespace

BENCH_SUITE(heap_peers)
{
#ifdef BENCH_HAVE_BOOST
    using boost::unordered_flat_map;

    add_peer<ByHandle<BoostDAry<2>>>("boost-binary", trailing);
    add_peer<ByHandle<BoostDAry<4>>>("boost-4ary", leading);
    add_peer<ByHandle<BoostDAry<8>>>("boost-8ary", trailing);
    add_peer<ByHandle<BoostPairing>>("boost-pairing", trailing);
    add_peer<ByKey<BoostDAry<4>, unordered_flat_map>>("boost-map-4ary", leading,
                                                      HEAP_WORST);
    add_peer<ByKey<PostgresPairing, unordered_flat_map>>("boost-map-pairing",
                                                         trailing);
#endif
#ifdef BENCH_HAVE_ABSL
    add_peer<ByKey<PostgresPairing, absl::flat_hash_map>>("absl-map-pairing",
                                                          trailing);
#endif
#ifdef BENCH_HAVE_PB_DS
    add_peer<ByHandle<PbdsPairing>>("pbds-pairing", trailing);
#endif
}
