#include "clients/cli/capture/loader.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string_view>
#include <vector>

#include "clients/cli/daemon/programs.hpp"
#include "tuner/base/error.hpp"

namespace ktune::cli {
namespace {

/// Programs link the first, and `dlopen` either.
constexpr std::array loader_names{"libOpenCL.so.1", "libOpenCL.so"};

std::vector<std::string> listed_in(const char* name) {
    std::vector<std::string> items;
    if (const char* list = std::getenv(name)) boost::split(items, list, boost::is_any_of(":"));
    std::erase(items, "");
    return items;
}

/// A loader with layers has the name of their variable in it.
bool has_layers(const std::string& loader) {
    std::ostringstream content;
    content << std::ifstream(loader, std::ios::binary).rdbuf();
    return content.view().find("OPENCL_LAYERS") != std::string_view::npos;
}

/// The file that `dlopen` gives a program with no search path of its own, or nothing. A loader
/// opens no driver until it is called.
std::string opened_as(const char* name) {
    void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return "";
    link_map* map = nullptr;
    std::string path = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
    dlclose(library);
    return path;
}

/// The loader that the program links, found through its own search paths too, or nothing.
std::string linked_by(const std::string& program) {
    auto path = program;
    for (const auto& folder : listed_in("PATH")) {
        if (path.find('/') == std::string::npos &&
            access((folder + '/' + path).c_str(), X_OK) == 0) {
            path.insert(0, folder + '/');
        }
    }
    // Our own dynamic linker lists the libraries, and runs no code of the program's.
    Dl_info linker{};
    if (dladdr(&_r_debug, &linker) == 0 || path.find('/') == std::string::npos) return "";
    std::istringstream lines(run_to_end({linker.dli_fname, "--list", path}).text);
    constexpr std::string_view arrow = " => ";
    for (std::string line; std::getline(lines, line);) {
        // A wheel's copy has a hash in its name.
        const auto at = line.find(" => /");
        if (line.starts_with("\tlibOpenCL") && at != std::string::npos)
            return line.substr(0, line.rfind(" (")).substr(at + arrow.size());
    }
    return "";
}

std::string system_loader() {
    auto folders = listed_in("LD_LIBRARY_PATH");
    // The C library's folder is the distribution's for this architecture.
    Dl_info c_library{};
    if (dladdr(reinterpret_cast<void*>(&dlinfo), &c_library) != 0) {
        folders.push_back(std::filesystem::path(c_library.dli_fname).parent_path());
    }
    folders.insert(folders.end(), {"/usr/lib64", "/usr/lib", "/usr/local/lib"});
    for (const auto& folder : folders) {
        const auto path = std::filesystem::absolute(folder) / loader_names[0];
        if (has_layers(path)) return path;
    }
    // The wheel brings one for the worker.
    const auto own = linked_by(program_beside("ktune-worker"));
    return has_layers(own) ? own : "";
}

}  // namespace

std::string listed_first(const std::string& first, const char* name) {
    auto list = first;
    for (const auto& item : listed_in(name)) {
        if (item != first) list += ':' + item;
    }
    return list;
}

LoaderChoice choose_loader(const std::string& program, const std::filesystem::path& scratch,
                           bool always) {
    std::string lacking;
    for (const auto& loader :
         {opened_as(loader_names[0]), opened_as(loader_names[1]), linked_by(program)}) {
        if (!loader.empty() && !has_layers(loader)) lacking = loader;
    }
    if (lacking.empty() && !always) return {};
    const auto system = system_loader();
    if (system.empty() && always) {
        throw InputError("--system-loader: no OpenCL loader here has layers; install ocl-icd 2.3");
    }
    if (system.empty()) return {.without_layers = lacking};
    // The path alone would lose to a program's DT_RPATH, and the preload alone to a `dlopen` of
    // the name without a version.
    const auto folder = scratch / "loader";
    create_directory(folder);
    for (const char* name : loader_names)
        create_symlink(std::filesystem::path(system), folder / name);
    return {.variables = {{"LD_LIBRARY_PATH", listed_first(folder, "LD_LIBRARY_PATH")},
                          {"LD_PRELOAD", listed_first(system, "LD_PRELOAD")}}};
}

}  // namespace ktune::cli
