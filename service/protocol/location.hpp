#pragma once

#include <filesystem>
#include <vector>

namespace ktune {

/// Where one daemon keeps its files.
struct Home {
    std::filesystem::path socket;
    std::filesystem::path state;  ///< The folder of the database and the files below.
    std::filesystem::path cache;
    std::filesystem::path settings;

    [[nodiscard]] std::filesystem::path database() const { return state / "ktune.db"; }
    [[nodiscard]] std::filesystem::path data() const { return state / "data"; }
    [[nodiscard]] std::filesystem::path log() const { return state / "ktuned.log"; }
    [[nodiscard]] std::filesystem::path lock() const { return state / "ktuned.lock"; }
    [[nodiscard]] std::filesystem::path snapshot() const { return state / "snapshot.jsonl"; }

    /// Eight bytes that the daemon counts up, in place, whenever an Answer may have changed.
    [[nodiscard]] std::filesystem::path generation() const {
        return socket.string() + ".generation";
    }
};

/// The file with the facts of a snapshot.
[[nodiscard]] inline std::filesystem::path facts_beside(std::filesystem::path snapshot) {
    return snapshot += ".facts";
}

/// The home in one folder, as `KTUNE_HOME` gives it.
[[nodiscard]] Home home_in(const std::filesystem::path& folder);

/// `KTUNE_HOME`, else the XDG folders with the host's name. `KTUNE_SOCKET` replaces its socket.
[[nodiscard]] Home user_home();

[[nodiscard]] Home system_home();

/// The homes that a look-up asks, in order: the user's, then the system's unless `KTUNE_HOME` or
/// `KTUNE_SOCKET` is set.
[[nodiscard]] std::vector<Home> lookup_homes();

}  // namespace ktune
