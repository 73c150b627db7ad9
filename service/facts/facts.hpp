#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "service/answers/knowledge.hpp"
#include "service/answers/request_fields.hpp"

namespace ktune::service {

class DamagedFacts : public Error {
public:
    using Error::Error;
};

/// The Knowledge that a text of records (records.hpp) holds. A program asks about few kernels, so
/// each one's records are read when it is first asked about. It has no lock, and throws
/// DamagedFacts where a record cannot be read.
class Facts {
public:
    /// The text must outlive it.
    explicit Facts(std::string_view text);

    [[nodiscard]] std::vector<std::string> names() const;
    [[nodiscard]] const std::shared_ptr<const DeviceList>& devices() const { return devices_; }

    /// All that concerns one name. Null where there is no such kernel.
    [[nodiscard]] const Knowledge* find(const std::string& name);

    /// The same for the `kernel` or `spec` of a request.
    [[nodiscard]] const Knowledge* find(const RequestFields& params);

    /// Throws InputError (`unknown_kernel`) where `find` gives null.
    [[nodiscard]] const Knowledge& about(const RequestFields& params);

private:
    struct Named {
        std::vector<std::string_view> versions;
        std::vector<std::string_view> results;
        std::unique_ptr<const Knowledge> read;
    };

    std::map<std::string, Named> by_name_;
    std::map<std::string, std::string> names_by_id_;
    std::map<std::string, std::string> released_names_;  ///< By NAME@RELEASE.
    std::shared_ptr<const DeviceList> devices_;
};

}  // namespace ktune::service
