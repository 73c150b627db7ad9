#include <algorithm>

#include "kernels/host_code.hpp"
#include "kernels/random/philox.hpp"

namespace ktune {

namespace {

std::uint32_t low_word(std::uint64_t value) {
    return static_cast<std::uint32_t>(value);
}
std::uint32_t high_word(std::uint64_t value) {
    return static_cast<std::uint32_t>(value >> 32);
}

}  // namespace

std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter,
                                    std::array<std::uint32_t, 2> key) {
    for (int round = 0; round < 10; ++round) {
        const auto first = std::uint64_t{0xD2511F53} * counter[0];
        const auto second = std::uint64_t{0xCD9E8D57} * counter[2];
        counter = {high_word(second) ^ counter[1] ^ key[0], low_word(second),
                   high_word(first) ^ counter[3] ^ key[1], low_word(first)};
        key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
    }
    return counter;
}

HostCode random_host() {
    return host_code([]<class Item, class Wide>(const HostData& data) {
        const auto values = data.buffer<Item>("values");
        const std::uint64_t seed = data.scalars.at("seed").front().integer();
        constexpr std::size_t per_counter = 16 / sizeof(Item);
        each_index<Item, Wide>((values.size() - 1) / per_counter + 1, [=](std::uint64_t counter) {
            const auto words = philox({low_word(counter), high_word(counter), 0, 0},
                                      {low_word(seed), high_word(seed)});
            const auto own = values.subspan(counter * per_counter);
            for (std::size_t k = 0; k < std::min(per_counter, own.size()); ++k) {
                if constexpr (std::is_same_v<Item, float>) {
                    own[k] = (words[k] >> 8) * 0x1p-24F;
                } else {
                    own[k] = (std::uint64_t{words[2 * k + 1]} << 21 | words[2 * k] >> 11) * 0x1p-53;
                }
            }
        });
        data.buffer<Item>("result")[0] = std::ranges::max(values);
    });
}

}  // namespace ktune
