#include "tuner/plan/data_file.hpp"

#include <vector>

#include "tuner/base/error.hpp"
#include "tuner/base/file.hpp"
#include "tuner/base/hash.hpp"

namespace ktune {

DataFile hash_file(const std::filesystem::path& path) {
    auto file = open_regular_file(path);
    ContentHash hash;
    std::vector<char> block(1 << 18);
    while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
        hash.add({block.data(), static_cast<std::size_t>(file.gcount())});
    }
    if (file.bad()) throw InputError("cannot read " + path.string());
    return {.hash = hash.text(), .path = std::filesystem::absolute(path)};
}

}  // namespace ktune
