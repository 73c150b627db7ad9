#include "service/store/generation_counter.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "tuner/base/hash.hpp"

namespace ktune::service {
namespace {

/// The numbers of this user's segments. The file that named one may have gone with the home.
std::vector<int> own_segments() {
    std::vector<int> segments;
    shm_info usage{};
    const int last = shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&usage));
    for (int index = 0; index <= last; ++index) {
        shmid_ds status{};
        const int segment = shmctl(index, SHM_STAT, &status);
        if (segment >= 0 && status.shm_perm.cuid == geteuid()) segments.push_back(segment);
    }
    return segments;
}

/// The segment that counts for a socket, or -1 if the system gives none.
std::pair<int, AttachedGeneration> segment_for(const std::filesystem::path& socket) {
    const auto hash = content_hash(socket.string());
    for (const int segment : own_segments()) {
        auto shared = attach_generation(segment, 0);
        if (shared && std::ranges::equal(shared->socket_hash, hash))
            return {segment, std::move(shared)};
    }
    const int segment = shmget(IPC_PRIVATE, sizeof(SharedGeneration), 0644);
    auto shared = attach_generation(segment, 0);
    // Linux lets programs attach it all the same, and frees it when the last one has gone.
    shmctl(segment, IPC_RMID, nullptr);
    if (!shared) return {-1, std::move(shared)};
    std::random_device random;
    shared->token = std::uniform_int_distribution<std::uint64_t>(1)(random);
    std::ranges::copy(hash, shared->socket_hash.begin());
    return {segment, std::move(shared)};
}

}  // namespace

GenerationCounter::GenerationCounter(const Home& home, Log& log)
    : path_(home.generation()),
      log_(log),
      file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644)),
      record_{.count = read_file().count} {
    auto found = segment_for(home.socket);
    record_.segment = found.first;
    shared_ = std::move(found.second);
    if (!shared_) return;
    record_.token = shared_->token;
    record_.count = std::max(record_.count, shared_->count);
}

GenerationRecord GenerationCounter::read_file() const {
    GenerationRecord record;
    return pread(file_.get(), &record, sizeof record, 0) < 0 ? GenerationRecord{} : record;
}

void GenerationCounter::raise() {
    const std::scoped_lock lock(mutex_);
    ++record_.count;
    if (shared_) {
        // A daemon in a container may have a socket of the same name, and count here too.
        record_.count =
            std::max(record_.count, __atomic_load_n(&shared_->count, __ATOMIC_ACQUIRE) + 1);
        __atomic_store_n(&shared_->count, record_.count, __ATOMIC_RELEASE);
    }
    const bool written = pwrite(file_.get(), &record_, sizeof record_, 0) == sizeof record_;
    if (std::exchange(written_, written) && !written) {
        log_.warning(fmt::format("cannot write {}, so running programs may keep old Answers",
                                 path_.string()));
    }
}

void GenerationCounter::mend() {
    std::unique_lock lock(mutex_);
    if (!written_ || read_file() == record_) return;
    lock.unlock();
    raise();
}

}  // namespace ktune::service
