#include "tuner/space/cluster.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace ktune {
namespace {

/// The most nodes that listing visits: room for the whole tree of 10^7 combinations.
constexpr std::int64_t listing_effort = 21'000'000;
constexpr double most_listed = 12e6;
constexpr std::size_t anchor_count = 256;
constexpr std::int64_t nodes_between_checkpoints = 1024;

bool reads(const Rule& rule, std::size_t param) {
    return std::ranges::find(rule.params, param) != rule.params.end();
}

/// The param to bind next: one of the rule that the fewest further combinations complete.
std::size_t next_to_bind(const Domain& domain, const std::vector<Rule>& rules,
                         const std::vector<std::size_t>& unbound) {
    std::size_t next = unbound.front();
    std::optional<double> fewest;
    for (const Rule& rule : rules) {
        double combinations = 1;
        std::size_t last = next;
        for (const auto param : unbound) {
            if (!reads(rule, param)) continue;
            combinations *= static_cast<double>(domain.params[param].values.size());
            last = param;
        }
        if (fewest && combinations >= *fewest) continue;
        fewest = combinations;
        next = last;
    }
    return next;
}

/// The Domain's rules, in parts that tie few params together. A rule that is meant for another kind
/// of device or Problem falls away, and so does one that a param with one allowed value settles.
std::vector<Rule> loosest_rules(const Domain& domain, const Point& allowed) {
    std::map<std::size_t, std::uint32_t> fixed;
    std::vector<Rule> fixing;
    while (true) {
        std::vector<Rule> rules = fixing;
        for (const Rule& rule : domain.rules) {
            for (Rule& part : rule.simplify ? rule.simplify(fixed) : std::vector{rule}) {
                if (!part.params.empty()) rules.push_back(std::move(part));
            }
        }
        const auto fixed_before = fixed.size();
        for (const Rule& rule : rules) {
            const auto param = rule.params.front();
            if (rule.params.size() > 1 || fixed.contains(param)) continue;
            Point point = allowed;
            int passed = 0;
            for (point[param] = 0; point[param] < domain.params[param].values.size() && passed < 2;
                 ++point[param])
                passed += rule.allows(point) ? 1 : 0;
            if (passed > 1) continue;
            fixed[param] = allowed[param];
            fixing.push_back(rule);
        }
        if (fixed.size() == fixed_before) return rules;
    }
}

}  // namespace

bool Cluster::Level::allows(const Point& point) const {
    return std::ranges::all_of(rules, [&](const Rule& rule) { return rule.allows(point); });
}

Cluster::Cluster(const Domain& domain, std::vector<Rule> rules, std::vector<std::size_t> params,
                 const Point& allowed, const Checkpoint& checkpoint) {
    while (!params.empty()) {
        const auto param = next_to_bind(domain, rules, params);
        std::erase(params, param);
        const auto complete =
            std::stable_partition(rules.begin(), rules.end(), [&](const Rule& rule) {
                return std::ranges::any_of(params, [&](auto other) { return reads(rule, other); });
            });
        levels_.push_back({.param = param,
                           .values = static_cast<std::uint32_t>(domain.params[param].values.size()),
                           .rules = {complete, rules.end()}});
        rules.erase(complete, rules.end());
    }

    Point point = allowed;
    const Estimate guess = estimate(point, checkpoint);
    std::int64_t effort = listing_effort;
    std::size_t changed = 0;
    if (guess.nodes <= listing_effort && guess.size <= most_listed &&
        list(0, changed, point, effort, checkpoint)) {
        size_ = static_cast<double>(levels_.back().nodes.size());
        return;
    }

    for (Level& level : levels_) level.nodes = std::vector<std::uint64_t>();
    sparse_ = guess.hits < 0.25;
    anchors_ = {allowed};  // From here on allows() asks the rules.
    Random random(0);
    Point walker = allowed;
    std::set<Point> anchors{allowed};
    for (std::size_t i = 0; i < anchor_count; ++i) {
        checkpoint();
        double nodes = 0;
        wander(random, walker, 32 * levels_.size());
        anchors.insert(descend(random, point, nodes) > 0 ? point : walker);
    }
    anchors_.assign(anchors.begin(), anchors.end());
    size_ = std::max(guess.size, static_cast<double>(anchors_.size()));
}

Cluster::Cluster(const Domain& domain, std::vector<Point> points) {
    for (const Param& param : domain.params) {
        levels_.push_back(
            {.param = levels_.size(), .values = static_cast<std::uint32_t>(param.values.size())});
    }
    std::ranges::sort(points);
    append(0, points.front());
    for (std::size_t i = 1; i < points.size(); ++i) {
        append(std::ranges::mismatch(points[i], points[i - 1]).in1 - points[i].begin(), points[i]);
    }
    size_ = static_cast<double>(levels_.back().nodes.size());
}

/// Takes a random allowed value at each level. Returns one over the chance of the leaf that it
/// reaches, or 0 at a dead end. The means of that and of `nodes` are Knuth's estimates of the tree.
double Cluster::descend(Random& random, Point& point, double& nodes) const {
    // Where a param has very many values, only a few are tried.
    constexpr std::uint32_t most_tested = 32;
    double weight = 1;
    for (const Level& level : levels_) {
        nodes += weight * level.values;
        const auto tested = level.rules.empty() ? 1 : std::min(level.values, most_tested);
        std::uint32_t passed = 0;
        std::uint32_t chosen = 0;
        for (std::uint32_t i = 0; i < tested; ++i) {
            point[level.param] = tested == level.values ? i : random.below(level.values);
            if (level.allows(point) && random.below(++passed) == 0) chosen = point[level.param];
        }
        if (passed == 0) return 0;
        point[level.param] = chosen;
        weight *= static_cast<double>(passed) * level.values / tested;
    }
    return weight;
}

Cluster::Estimate Cluster::estimate(Point point, const Checkpoint& checkpoint) const {
    double combinations = 1;
    for (const Level& level : levels_) combinations *= level.values;
    constexpr int descents = 2000;
    if (combinations < 100 * descents) return {};

    Random random(0);
    Estimate sum;
    for (int i = 0; i < descents; ++i) {
        checkpoint();
        const double weight = descend(random, point, sum.nodes);
        sum.size += weight;
        sum.hits += weight > 0 ? 1 : 0;
    }
    return {sum.size / descents, sum.nodes / descents, sum.hits / descents};
}

/// Lists the leaves below `depth`, or returns false once `effort` is spent. `changed` is the first
/// level whose value differs from the last leaf's.
bool Cluster::list(std::size_t depth, std::size_t& changed, Point& point, std::int64_t& effort,
                   const Checkpoint& checkpoint) {
    const Level& level = levels_[depth];
    if ((effort -= level.values) < 0) return false;
    if (effort % nodes_between_checkpoints < level.values) checkpoint();
    for (std::uint32_t value = 0; value < level.values; ++value) {
        point[level.param] = value;
        changed = std::min(changed, depth);
        if (!level.allows(point)) continue;
        if (depth + 1 == levels_.size()) {
            append(changed, point);
            changed = depth;
        } else if (!list(depth + 1, changed, point, effort, checkpoint)) {
            return false;
        }
    }
    return true;
}

void Cluster::append(std::size_t changed, const Point& point) {
    for (std::size_t depth = changed; depth < levels_.size(); ++depth) {
        Level& level = levels_[depth];
        const std::uint64_t parent = depth == 0 ? 0 : levels_[depth - 1].nodes.size() - 1;
        level.nodes.push_back(parent * level.values + point[level.param]);
    }
}

/// A random walk among allowed Points. A step changes up to three params, because a rule such as
/// `a * b == 256` lets none change alone. Every other step keeps to adjacent values, which such a
/// rule allows far more often.
void Cluster::wander(Random& random, Point& point, std::size_t steps) const {
    Point next;
    for (std::size_t step = 0; step < steps; ++step) {
        next = point;
        for (std::size_t change = 0; change <= step % 3; ++change) {
            const Level& level = levels_[random.below(levels_.size())];
            const std::uint64_t adjacent = next[level.param] + 2 * random.below(2) - 1;
            const std::uint64_t value = step % 2 == 0 ? random.below(level.values) : adjacent;
            if (value < level.values) next[level.param] = value;
        }
        if (allows(next)) point.swap(next);
    }
}

bool Cluster::allows(const Point& point) const {
    if (listed()) return rank(point).has_value();
    return std::ranges::all_of(levels_, [&](const Level& level) { return level.allows(point); });
}

void Cluster::sample(Random& random, Point& point) const {
    if (listed()) {
        unrank(random.below(levels_.back().nodes.size()), point);
        return;
    }
    double nodes = 0;
    for (int attempt = 0; attempt < (sparse_ ? 1 : 8); ++attempt) {
        if (descend(random, point, nodes) > 0) return;
    }
    const Point& anchor = anchors_[random.below(anchors_.size())];
    for (const Level& level : levels_) point[level.param] = anchor[level.param];
    wander(random, point, 8 * levels_.size());
}

std::optional<std::uint64_t> Cluster::rank(const Point& point) const {
    std::uint64_t parent = 0;
    for (const Level& level : levels_) {
        const std::uint64_t node = parent * level.values + point[level.param];
        const auto found = std::lower_bound(level.nodes.begin(), level.nodes.end(), node);
        if (found == level.nodes.end() || *found != node) return std::nullopt;
        parent = found - level.nodes.begin();
    }
    return parent;
}

void Cluster::unrank(std::uint64_t rank, Point& point) const {
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
        const std::uint64_t node = level->nodes[rank];
        point[level->param] = node % level->values;
        rank = node / level->values;
    }
}

std::vector<Cluster> make_clusters(const Domain& domain, const Point& allowed,
                                   const Checkpoint& checkpoint) {
    const auto all_rules = loosest_rules(domain, allowed);
    std::vector<std::size_t> labels(domain.params.size());
    std::iota(labels.begin(), labels.end(), 0);
    for (const Rule& rule : all_rules) {
        for (const auto param : rule.params) {
            const auto from = labels[param];
            const auto to = labels[rule.params.front()];
            std::ranges::replace(labels, from, to);
        }
    }

    std::vector<Cluster> clusters;
    for (const auto label : std::set(labels.begin(), labels.end())) {
        std::vector<std::size_t> params;
        for (std::size_t param = 0; param < labels.size(); ++param) {
            if (labels[param] == label) params.push_back(param);
        }
        std::vector<Rule> rules;
        for (const Rule& rule : all_rules) {
            if (labels[rule.params.front()] == label) rules.push_back(rule);
        }
        clusters.emplace_back(domain, std::move(rules), std::move(params), allowed, checkpoint);
    }
    return clusters;
}

}  // namespace ktune
