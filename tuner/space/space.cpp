#include "tuner/space/space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tuner/base/error.hpp"
#include "tuner/space/cluster.hpp"

namespace ktune {

struct Space::Content {
    Domain domain;
    Shard shard;
    Config default_config;
    std::vector<Cluster> clusters;
    double whole_size = 1;  ///< Of all Shards together.
    bool listed = true;

    void count() {
        for (const Cluster& cluster : clusters) {
            whole_size *= cluster.size();
            listed = listed && cluster.listed();
        }
        listed = listed && whole_size < 0x1p53;
    }

    /// Each run of `shard.count` numbers gives one to each Shard, and this is the place of ours.
    /// Whole runs are turned at random, so that no Shard is left with just one value of a param.
    [[nodiscard]] std::uint64_t place_in_run(std::uint64_t run) const {
        const bool whole = run < static_cast<std::uint64_t>(whole_size) / shard.count;
        return (shard.index + (whole ? Random(run).below(shard.count) : 0)) % shard.count;
    }

    [[nodiscard]] bool in_shard(const Point& point) const {
        if (shard.count == 1) return true;
        if (!listed) return PointHash()(point) % shard.count == shard.index;
        std::uint64_t number = 0;
        for (auto cluster = clusters.rbegin(); cluster != clusters.rend(); ++cluster) {
            number = number * static_cast<std::uint64_t>(cluster->size()) + *cluster->rank(point);
        }
        return number % shard.count == place_in_run(number / shard.count);
    }
};

namespace {

/// The params of `candidates`, with each one's values in ascending order.
std::vector<Param> params_of_candidates(const std::vector<Config>& candidates) {
    std::map<std::string, std::set<Value>> values;
    const auto same_name = [](const auto& a, const auto& b) { return a.first == b.first; };
    for (const Config& config : candidates) {
        if (!std::ranges::equal(config, candidates.front(), same_name)) {
            throw InputError(fmt::format("the candidates \"{}\" and \"{}\" have different params",
                                         to_text(candidates.front()), to_text(config)));
        }
        for (const auto& [name, value] : config) values[name].insert(value);
    }
    std::vector<Param> params;
    params.reserve(values.size());
    for (const auto& [name, set] : values) params.push_back({name, {set.begin(), set.end()}});
    return params;
}

}  // namespace

Space::Space(Domain domain, Shard shard, const Checkpoint& checkpoint) {
    if (shard.index >= shard.count) {
        throw InputError(fmt::format("there is no shard {} (counting from 0) among {}", shard.index,
                                     shard.count));
    }
    Content content{.domain = std::move(domain), .shard = shard};
    content.default_config = ktune::default_config(content.domain, checkpoint);
    content.clusters = make_clusters(
        content.domain, to_point(content.domain, content.default_config).value(), checkpoint);
    content.count();
    content_ = std::make_shared<const Content>(std::move(content));
}

Space::Space(const std::vector<Config>& candidates) {
    if (candidates.empty()) throw InputError("there are no candidates to try", "empty_space");
    Content content{.domain = {.params = params_of_candidates(candidates)},
                    .default_config = candidates.front()};
    std::vector<Point> points;
    for (const Config& config : candidates) {
        Point& point = points.emplace_back();
        for (const auto& [name, values] : content.domain.params) {
            point.push_back(std::lower_bound(values.begin(), values.end(), config.at(name)) -
                            values.begin());
        }
    }
    if (!content.domain.params.empty()) {
        content.clusters.emplace_back(content.domain, std::move(points));
    }
    content.count();
    content_ = std::make_shared<const Content>(std::move(content));
}

const std::vector<Param>& Space::params() const {
    return content_->domain.params;
}

Config Space::default_config() const {
    return content_->default_config;
}

bool Space::contains(const Config& config) const {
    return find(config).has_value();
}

double Space::size() const {
    const auto [index, count] = content_->shard;
    if (!listed()) return std::ceil(content_->whole_size / count);
    const auto whole = static_cast<std::uint64_t>(content_->whole_size);
    const std::uint64_t share = whole / count + (index < whole % count ? 1 : 0);
    return static_cast<double>(share);
}

bool Space::listed() const {
    return content_->listed;
}

Config Space::config(const Point& point) const {
    return to_config(content_->domain, point);
}

std::optional<Point> Space::find(const Config& config) const {
    auto point = to_point(content_->domain, config);
    if (point && !allows(*point)) return std::nullopt;
    return point;
}

bool Space::allows(const Point& point) const {
    return std::ranges::all_of(content_->clusters,
                               [&](const Cluster& cluster) { return cluster.allows(point); }) &&
           content_->in_shard(point);
}

Point Space::at(std::uint64_t number) const {
    number = number * content_->shard.count + content_->place_in_run(number);
    Point point(params().size());
    for (const Cluster& cluster : content_->clusters) {
        const auto size = static_cast<std::uint64_t>(cluster.size());
        cluster.unrank(number % size, point);
        number /= size;
    }
    return point;
}

std::optional<Point> Space::sample(Random& random) const {
    if (size() == 0) return std::nullopt;
    if (listed()) return at(random.below(static_cast<std::uint64_t>(size())));
    Point point(params().size());
    for (std::uint64_t attempt = 0; attempt < 20ULL * content_->shard.count; ++attempt) {
        for (const Cluster& cluster : content_->clusters) cluster.sample(random, point);
        if (content_->in_shard(point)) return point;
    }
    return std::nullopt;
}

}  // namespace ktune
