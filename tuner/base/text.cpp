#include "tuner/base/text.hpp"

extern "C" {
#include <b64/cdecode.h>
#include <b64/cencode.h>
}

#include <algorithm>
#include <nlohmann/json.hpp>
#include "tuner/base/json/text.hpp"

namespace ktune {

std::string plain_text(std::string_view bytes) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    while (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
    std::string text;
    text.reserve(bytes.size());
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        if (!bytes.substr(at).starts_with("\r\n")) text += bytes[at] == '\r' ? '\n' : bytes[at];
    }
    if (std::ranges::none_of(text, [](unsigned char c) { return c > 127; })) return text;
    // Libraries differ in how many U+FFFD they put for a run of bad bytes. A kernel's hash covers
    // the repaired text, so the repair must stay that of the JSON library.
    return nlohmann::json::parse(to_json_text(text));
}

std::string first_line(std::string_view text) {
    return std::string(text.substr(0, text.find('\n')));
}

std::string without_padding(std::string_view text) {
    constexpr std::string_view padding(" \t\r\n\0", 5);
    const auto first = text.find_first_not_of(padding);
    if (first == std::string_view::npos) return {};
    return std::string(text.substr(first, text.find_last_not_of(padding) + 1 - first));
}

std::string to_base64(std::string_view bytes) {
    std::string text(2 * bytes.size() + 8, '\0');
    base64_encodestate state{};
    base64_init_encodestate(&state);
    const int size = base64_encode_block(bytes.data(), std::ssize(bytes), text.data(), &state);
    text.resize(size + base64_encode_blockend(text.data() + size, &state));
    std::erase(text, '\n');
    return text;
}

std::optional<std::string> from_base64(std::string_view text) {
    std::string bytes(text.size() + 1, '\0');
    base64_decodestate state{};
    base64_init_decodestate(&state);
    bytes.resize(base64_decode_block(text.data(), std::ssize(text), bytes.data(), &state));
    // The library skips what is not base64, which leaves fewer bytes than the digits stand for.
    const auto digits = text.find_last_not_of('=') + 1;
    if (text.size() % 4 != 0 || digits % 4 == 1 || bytes.size() != digits * 3 / 4) return {};
    return bytes;
}

}  // namespace ktune
