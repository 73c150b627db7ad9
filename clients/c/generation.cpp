#include "clients/c/generation.hpp"

#include <fcntl.h>
#include <sys/shm.h>

#include <algorithm>
#include <utility>

#include "tuner/base/descriptor.hpp"

namespace ktune {

const std::uint64_t* Generation::shared_counter(const GenerationRecord& record) {
    const auto is_named = [&](const AttachedGeneration& shared) {
        return shared && shared->token == record.token;
    };
    auto known = std::find_if(attached_.begin(), attached_.end(), is_named);
    if (known == attached_.end()) {
        if (record.segment < 0) return nullptr;
        auto shared = attach_generation(static_cast<int>(record.segment), SHM_RDONLY);
        if (!is_named(shared)) return nullptr;
        known = attached_.insert(known, std::move(shared));
    }
    // A daemon of release 0.1.0 counts in the file alone.
    const auto* counter = &(*known)->count;
    return __atomic_load_n(counter, __ATOMIC_ACQUIRE) >= record.count ? counter : nullptr;
}

bool Generation::follow_file() {
    const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    GenerationRecord record;
    const auto got_bytes = file ? pread(file.get(), &record, sizeof record, 0) : 0;
    const bool changed = std::exchange(followed_, record) != record;
    if (const auto* counter = shared_counter(record); counter != counter_) {
        // The new counter may be lower than the old, and the sum must not come round again.
        noticed_ = read() + 1;
        counter_ = counter;
    } else if (counter == nullptr && changed) {
        raise();
    }
    return std::cmp_greater_equal(got_bytes, sizeof record.count);
}

}  // namespace ktune
