#pragma once

#include <atomic>
#include <memory>

#include "service/answers/answers.hpp"
#include "service/answers/catalog.hpp"
#include "tuner/plan/device_list.hpp"

namespace ktune::service {

/// All that a look-up reads, in memory. The daemon fills it from its database, and a client that
/// has no daemon from a file. Reading it never waits.
class Knowledge {
public:
    [[nodiscard]] std::shared_ptr<const Catalog> catalog() const { return catalog_; }
    [[nodiscard]] std::shared_ptr<const Answers> answers() const { return answers_.load(); }
    [[nodiscard]] std::shared_ptr<const DeviceList> devices() const { return devices_; }

protected:
    std::atomic<std::shared_ptr<const Catalog>> catalog_;
    std::atomic<std::shared_ptr<Answers>> answers_;
    std::atomic<std::shared_ptr<const DeviceList>> devices_{std::make_shared<const DeviceList>()};
};

}  // namespace ktune::service
