#include "tuner/base/file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

#include "tuner/base/error.hpp"

namespace ktune {

std::ifstream open_regular_file(const std::filesystem::path& path) {
    const auto refusal = [&](const std::string& cause) {
        return InputError(fmt::format("cannot read {}: {}", path.string(), cause));
    };
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    if (error) throw refusal(error.message());
    if (is_directory(status)) throw refusal("it is a folder");
    if (!is_regular_file(status)) throw refusal("it is not a regular file");
    std::ifstream file(path, std::ios::binary);
    if (!file) throw refusal(std::generic_category().message(errno));
    return file;
}

std::string read_regular_file(const std::filesystem::path& path, std::size_t most_bytes) {
    auto file = open_regular_file(path);
    const auto size_bytes = std::filesystem::file_size(path);
    if (size_bytes > most_bytes) {
        throw InputError(
            fmt::format("{} has {} bytes; the limit is {}", path.string(), size_bytes, most_bytes),
            "limit");
    }
    std::string content(size_bytes, '\0');
    if (!file.read(content.data(), std::ssize(content))) {
        throw InputError("cannot read " + path.string());
    }
    return content;
}

}  // namespace ktune
