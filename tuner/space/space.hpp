#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tuner/base/random.hpp"
#include "tuner/space/domain.hpp"

namespace ktune {

/// Part `index` (from 0) of `count` disjoint parts of a Space.
struct Shard {
    std::uint32_t index = 0;
    std::uint32_t count = 1;
};

/// The Configs that the constraints and the device allow for a Problem. A small Space is listed,
/// and a large one sampled. It never changes, and copies are cheap.
class Space {
public:
    /// Throws InputError (`empty_space`), naming the rule, when the Domain allows nothing. A Shard
    /// may be empty.
    explicit Space(Domain domain, Shard shard = {}, const Checkpoint& checkpoint = no_hurry);

    /// Just these Configs, which all have the same params. The first is the default.
    explicit Space(const std::vector<Config>& candidates);

    [[nodiscard]] const std::vector<Param>& params() const;

    /// The whole Space's default, which a Shard may not contain.
    [[nodiscard]] Config default_config() const;

    [[nodiscard]] bool contains(const Config& config) const;

    /// The number of Configs: exact where the Space is listed, else an estimate.
    [[nodiscard]] double size() const;

    /// Whether every Config has a number. Params that no rule ties together cost no memory, so a
    /// listed Space may still be far too large to try in full.
    [[nodiscard]] bool listed() const;

    /// Strategies work on Points, which index the values of params().
    [[nodiscard]] Config config(const Point& point) const;
    [[nodiscard]] std::optional<Point> find(const Config& config) const;
    [[nodiscard]] bool allows(const Point& point) const;

    /// Point `number`, from 0 to size() - 1, of a listed Space.
    [[nodiscard]] Point at(std::uint64_t number) const;

    /// A random Point: uniform in a listed Space. Nothing if a Shard has none to be found.
    [[nodiscard]] std::optional<Point> sample(Random& random) const;

private:
    struct Content;
    std::shared_ptr<const Content> content_;
};

}  // namespace ktune
