#include "tests/support/folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace ktune {

std::filesystem::path source_folder() {
    return KTUNE_SOURCE_FOLDER;
}

std::filesystem::path build_folder() {
    return KTUNE_BUILD_FOLDER;
}

std::string file_content(const std::filesystem::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

TestFolder::TestFolder() {
    auto name = (std::filesystem::temp_directory_path() / "ktune-test-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr)
        throw std::system_error(errno, std::generic_category(), name);
    path_ = name;
}

TestFolder::~TestFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TestFolder::write(const std::filesystem::path& name,
                                        std::string_view content) const {
    auto file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
}

}  // namespace ktune
