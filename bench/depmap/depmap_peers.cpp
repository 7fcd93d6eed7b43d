/*
 * depmap_peers.cpp - a many-to-many index from Boost.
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

} // namespace

BENCH_SUITE(depmap_peers)
{
    add_cases<flat_pair>("boost-flat-pair");
    add_cases<multi_index>("boost-multi-index");
}
#endif
