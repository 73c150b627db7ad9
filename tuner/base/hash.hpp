#pragma once

#include <memory>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace ktune {

/// The hash of content that comes in parts: XXH3's 128 bits, as 32 hexadecimal digits.
class ContentHash {
public:
    ContentHash();

    void add(std::string_view bytes);
    [[nodiscard]] std::string text() const;

private:
    std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

[[nodiscard]] std::string content_hash(std::string_view bytes);

}  // namespace ktune
