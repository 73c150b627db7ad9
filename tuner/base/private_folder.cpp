#include "tuner/base/private_folder.hpp"

#include <cstdlib>
#include <string>

#include "tuner/base/staged_file.hpp"

namespace ktune {

PrivateFolder::PrivateFolder(const std::filesystem::path& stem) {
    auto name = absolute(stem).string() + "XXXXXX";
    if (mkdtemp(name.data()) == nullptr) fail_write(stem.parent_path());
    path_ = name;
}

PrivateFolder::~PrivateFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
}

}  // namespace ktune
