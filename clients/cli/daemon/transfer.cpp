#include "clients/cli/daemon/transfer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <tuple>
#include <utility>

namespace ktune::cli {
namespace {

/// Moves items into `all`, which is sorted by `key` and holds no key twice.
template <class Item, class Key>
void add_in_order(std::vector<Item>& all, std::vector<Item>& items, Key key) {
    for (auto& item : items) {
        const auto place = std::ranges::lower_bound(all, key(item), std::less(), key);
        if (place == all.end() || key(*place) != key(item)) all.insert(place, std::move(item));
    }
}

}  // namespace

Results fetch_results(Daemon& daemon, Json filter) {
    Results all;
    do {
        const auto document = daemon.call("export", filter);
        auto page = read_export(document);
        add_in_order(all.devices, page.devices,
                     [](const Device& device) { return device.identity; });
        add_in_order(all.kernels, page.kernels, [](const PortableKernel& kernel) {
            return std::tie(kernel.name, kernel.hash);
        });
        std::ranges::move(page.sets, std::back_inserter(all.sets));
        filter["after"] = document.at("next");
    } while (!filter["after"].is_null());
    std::sort(all.sets.begin(), all.sets.end(), [](const ResultSet& a, const ResultSet& b) {
        return std::tie(a.kernel, a.hash, a.device, a.problem) <
               std::tie(b.kernel, b.hash, b.device, b.problem);
    });
    return all;
}

Json send_results(Daemon& daemon, const ResultStream& results, const std::string& name) {
    constexpr std::size_t batch_bytes = 1 << 19;
    std::string batch;
    const auto send = [&] {
        std::istringstream text(std::exchange(batch, {}));
        daemon.send_chunks(text);
    };
    write_export(results, [&](std::string_view part) {
        batch += part;
        if (batch.size() >= batch_bytes) send();
    });
    send();
    return daemon.call("import", {{"name", name}});
}

}  // namespace ktune::cli
