#include "service/protocol/location.hpp"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <optional>

namespace ktune {
namespace {

std::optional<std::filesystem::path> path_variable(const char* name) {
    const char* value = secure_getenv(name);
    if (value == nullptr || *value == '\0') return std::nullopt;
    return std::filesystem::absolute(value);
}

std::filesystem::path users_folder() {
    if (auto folder = path_variable("HOME")) return *folder;
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 4096> strings{};
    getpwuid_r(geteuid(), &entry, strings.data(), strings.size(), &found);
    return found == nullptr ? "/nonexistent" : found->pw_dir;
}

std::filesystem::path xdg_folder(const char* variable, const char* usual) {
    // The XDG rules have a relative path ignored. It would give each working folder its own daemon.
    const char* value = secure_getenv(variable);
    const std::filesystem::path folder = value == nullptr ? "" : value;
    return (folder.is_absolute() ? folder : users_folder() / usual) / "ktune";
}

Home xdg_home() {
    utsname host{};
    uname(&host);
    const auto state = xdg_folder("XDG_STATE_HOME", ".local/state") / host.nodename;
    // The socket is not under XDG_RUNTIME_DIR, which cron and batch jobs lack: they must find the
    // daemon that a login shell started.
    return {.socket = state / "ktuned.sock",
            .state = state,
            .cache = xdg_folder("XDG_CACHE_HOME", ".cache") / host.nodename,
            .settings = xdg_folder("XDG_CONFIG_HOME", ".config") / "ktuned.toml"};
}

}  // namespace

Home home_in(const std::filesystem::path& folder) {
    return {.socket = folder / "ktuned.sock",
            .state = folder,
            .cache = folder / "cache",
            .settings = folder / "ktuned.toml"};
}

Home user_home() {
    const auto folder = path_variable("KTUNE_HOME");
    auto home = folder ? home_in(*folder) : xdg_home();
    if (const auto socket = path_variable("KTUNE_SOCKET")) home.socket = *socket;
    return home;
}

Home system_home() {
    return {.socket = "/run/ktune/ktuned.sock",
            .state = "/var/lib/ktune",
            .cache = "/var/cache/ktune",
            .settings = "/etc/ktune/ktuned.toml"};
}

std::vector<Home> lookup_homes() {
    if (path_variable("KTUNE_HOME") || path_variable("KTUNE_SOCKET")) return {user_home()};
    return {user_home(), system_home()};
}

}  // namespace ktune
