#include "service/tuning/machine.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "tuner/base/descriptor.hpp"
#include "tuner/base/staged_file.hpp"

namespace ktune::tuning {
namespace {

/// A build that has failed for lack of space frees its files again, so a little room proves
/// nothing.
constexpr off_t room_for_a_build_bytes = 4 << 20;

constexpr auto spare_prefix = "spare-";

std::string unwritable(const std::filesystem::path& folder, int cause) {
    return fmt::format("cannot write in {}: {}", folder.string(),
                       std::generic_category().message(cause));
}

/// `k.cl:12:` or `k.cu(12)`
bool names_a_line(const std::string& text) {
    for (std::size_t at = 0; at + 1 < text.size(); ++at) {
        if (text[at] != ':' && text[at] != '(') continue;
        const auto end = text.find_first_not_of("0123456789", at + 1);
        if (end != at + 1 && end != std::string::npos &&
            text[end] == (text[at] == ':' ? ':' : ')')) {
            return true;
        }
    }
    return false;
}

}  // namespace

std::optional<std::string> write_fault(const std::filesystem::path& folder) {
    std::error_code error;
    create_directories(folder, error);
    if (error) return unwritable(folder, error.value());
    const StagedFile probe(folder / "probe");
    const Descriptor file(open(probe.path().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    const int cause = file ? posix_fallocate(file.get(), 0, room_for_a_build_bytes) : errno;
    if (cause == 0) return std::nullopt;
    return unwritable(folder, cause);
}

std::optional<std::string> cache_fault(const std::filesystem::path& cache) {
    if (auto fault = write_fault(cache)) return fault;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(cache, ignored)) {
        if (!entry.is_directory(ignored) || access(entry.path().c_str(), W_OK) == 0) continue;
        if (const int cause = errno; cause != ENOENT) return unwritable(entry.path(), cause);
    }
    return std::nullopt;
}

void require_sound_machine(const std::filesystem::path& cache, const std::string& evidence) {
    if (const auto fault = cache_fault(cache)) {
        throw MachineFault(*fault +
                           ". The driver needs that cache to build kernels; free some space there, "
                           "or let the daemon's user write it, and tune again");
    }
    // A compiler also writes outside the cache, as in TMPDIR.
    for (const int cause : {ENOSPC, EDQUOT, EFBIG, EMFILE, ENFILE, ENOMEM}) {
        const auto words = std::generic_category().message(cause);
        if (evidence.find(words) == std::string::npos) continue;
        throw MachineFault(fmt::format(
            "the system has refused the driver ({}); mend that, and tune again\n{:.1000}", words,
            evidence));
    }
}

bool blames_source(const std::string& log) {
    std::istringstream lines(log);
    for (std::string line; std::getline(lines, line);) {
        // NVIDIA's assembler names no line when a kernel needs too much of the device.
        const bool placed = names_a_line(line) || line.starts_with("ptxas");
        if (placed && line.find("error") != std::string::npos) return true;
    }
    return false;
}

void empty_cache(const std::filesystem::path& cache) {
    std::error_code ignored;
    for (const auto& top : std::filesystem::directory_iterator(cache, ignored)) {
        if (top.path().filename().string().starts_with(spare_prefix)) continue;
        if (!top.is_directory(ignored)) remove(top.path(), ignored);
        // A driver that is loaded needs the top folder of its cache.
        for (const auto& entry : std::filesystem::directory_iterator(top.path(), ignored)) {
            remove_all(entry.path(), ignored);
        }
    }
}

SpareCache::SpareCache(const std::filesystem::path& cache) {
    std::string name = cache / (std::string(spare_prefix) + "XXXXXX");
    if (mkdtemp(name.data()) == nullptr) throw MachineFault(unwritable(cache, errno));
    path_ = name;
}

SpareCache::~SpareCache() {
    std::error_code ignored;
    remove_all(path_, ignored);
}

}  // namespace ktune::tuning
