#include "tuner/capture/program.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "tuner/base/file.hpp"
#include "tuner/capture/records/records.hpp"

namespace ktune::capture {

ProgramFiles read_program_files(const std::filesystem::path& folder) {
    constexpr std::size_t most_bytes = 8 << 20;
    ProgramFiles program{.source = read_regular_file(folder / source_file, most_bytes)};
    for (const auto& file : std::filesystem::directory_iterator(folder / include_folder)) {
        program.includes[file.path().filename()] = read_regular_file(file, most_bytes);
    }
    std::istringstream lines(read_regular_file(folder / options_file, most_bytes));
    for (std::string line; std::getline(lines, line);) program.options.push_back(line);
    return program;
}

std::string definition_in(const std::string& option) {
    auto bare = option;
    std::erase(bare, '"');
    return bare.starts_with("-D") ? boost::trim_copy(bare.substr(2)) : "";
}

std::string spec_option(const std::string& option) {
    return boost::replace_all_copy(option, "{", "{'{'}");
}

}  // namespace ktune::capture
