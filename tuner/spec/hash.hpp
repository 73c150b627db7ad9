#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "tuner/spec/spec.hpp"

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

/// The file with its hash and its absolute path. Throws InputError if it cannot be read.
[[nodiscard]] DataFile hash_file(const std::filesystem::path& path);

}  // namespace ktune
