// node_pool.hpp - an allocator that spares node-based heaps their mallocs.
#ifndef BENCH_HEAP_NODE_POOL_HPP
#define BENCH_HEAP_NODE_POOL_HPP

#include <cstddef>
#include <memory>
#include <vector>

// One for each pool that has memory. Call it only while no node is in use.
inline std::vector<void (*)()> node_pool_releases;

// A free list for each type, over chunks that outlast a queue. Arrays come from
// the usual allocator.
template <typename T> class NodePool
{
  public:
    using value_type = T;
    using size_type = size_t;
    using difference_type = ptrdiff_t;

    NodePool() = default;

    template <typename Other> NodePool(const NodePool<Other> &)
    {
    }

    T *allocate(size_t count)
    {
        if (count != 1)
            return std::allocator<T>().allocate(count);
        void *node = spare;

        live++;
        if (node == nullptr)
            return carve();
        spare = *static_cast<void **>(node);
        return static_cast<T *>(node);
    }

    void deallocate(T *node, size_t count)
    {
        if (count != 1) {
            std::allocator<T>().deallocate(node, count);
        } else if (--live != 0) {
            spare = new (node) void *(spare);
        } else {
            // Start again in address order, or one case would slow the next.
            spare = nullptr;
            carved = 0;
        }
    }

    bool operator==(const NodePool &) const
    {
        return true;
    }

    bool operator!=(const NodePool &) const
    {
        return false;
    }

  private:
    static constexpr size_t chunk_nodes = 64;
    static inline std::vector<std::unique_ptr<char[]>> chunks;
    static inline void *spare = nullptr;
    static inline size_t carved = 0;
    static inline size_t live = 0;

    static T *carve()
    {
        static_assert(sizeof(T) >= sizeof spare);
        const size_t number = carved++;

        if (chunks.empty())
            node_pool_releases.push_back([] { chunks.clear(); });
        if (number / chunk_nodes == chunks.size())
            chunks.emplace_back(new char[chunk_nodes * sizeof(T)]);
        return reinterpret_cast<T *>(chunks[number / chunk_nodes].get()) +
               number % chunk_nodes;
    }
};

#endif
