#include <algorithm>

#include "kernels/host_code.hpp"

namespace ktune {
namespace {

template <class Key>
void sort_keys_as(const HostData& data) {
    const auto keys = data.buffer<const Key>("keys");
    const auto sorted = data.buffer<Key>("sorted");
    std::copy(keys.begin(), keys.end(), sorted.begin());
    std::sort(sorted.data(), sorted.data() + sorted.size());
}

void sort_keys(const HostData& data) {
    if (data.problem.at("dtype").text() == "uint") {
        sort_keys_as<std::uint32_t>(data);
    } else {
        sort_keys_as<std::uint64_t>(data);
    }
}

}  // namespace

HostCode sort_host() {
    return {.reference = sort_keys, .plain = sort_keys};
}

}  // namespace ktune
