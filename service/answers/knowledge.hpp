#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "service/answers/answers.hpp"
#include "service/answers/catalog.hpp"
#include "tuner/plan/device_list.hpp"

namespace ktune::service {

/// All that a look-up reads, in memory. The daemon fills it from its database, and a client that
/// has no daemon from a file. Reading it never waits.
class Knowledge {
public:
    Knowledge() = default;
    Knowledge(Catalog catalog, std::shared_ptr<Answers> answers,
              std::shared_ptr<const DeviceList> devices)
        : catalog_(std::make_shared<const Catalog>(std::move(catalog))),
          answers_(std::move(answers)),
          devices_(std::move(devices)) {}

    [[nodiscard]] std::shared_ptr<const Catalog> catalog() const { return catalog_; }
    [[nodiscard]] std::shared_ptr<const Answers> answers() const { return answers_.load(); }
    [[nodiscard]] std::shared_ptr<const DeviceList> devices() const { return devices_; }

protected:
    std::atomic<std::shared_ptr<const Catalog>> catalog_;
    std::atomic<std::shared_ptr<Answers>> answers_;
    std::atomic<std::shared_ptr<const DeviceList>> devices_{std::make_shared<const DeviceList>()};
};

}  // namespace ktune::service
