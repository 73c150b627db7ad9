#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/base/descriptor.hpp"

/// The counts of one run of a program. They are a file that each of its processes maps, so that
/// counting costs no system call, and a crash loses nothing. All zeros is an empty Tally.
namespace ktune::capture {

template <std::size_t Size>
class FixedText {
public:
    /// Cuts what does not fit.
    void set(std::string_view text) { letters_.at(text.copy(letters_.data(), Size - 1)) = '\0'; }
    [[nodiscard]] std::string text() const { return letters_.data(); }

private:
    std::array<char, Size> letters_;
};

/// A global or local size. Unused dimensions are 0, and so are all of a size left to the driver.
using Extent = std::array<std::size_t, 3>;

[[nodiscard]] inline std::vector<std::size_t> sides_of(const Extent& extent) {
    std::vector<std::size_t> sides;
    for (const auto side : extent) {
        if (side != 0) sides.push_back(side);
    }
    return sides;
}

/// `1920x1080`
[[nodiscard]] inline std::string extent_text(const Extent& extent) {
    std::string text;
    for (const auto side : sides_of(extent)) {
        text += (text.empty() ? "" : "x") + std::to_string(side);
    }
    return text;
}

/// The launches of one kernel of one program, with one global and local size, on one device model.
struct TallyRow {
    /// Only whoever turns `open` into `busy` may write `reason`, `tries` and what follows them.
    enum class State : std::uint32_t { open, busy, done };

    FixedText<104> spec;  ///< The name of their Spec, which stands for all of the above.
    FixedText<256> kernel;
    Extent global;
    Extent local;
    std::atomic<std::uint64_t> launches;
    std::atomic<std::uint64_t> timed;  ///< The launches whose device time is in `time_ns`.
    std::atomic<std::uint64_t> time_ns;
    std::atomic<std::uint64_t> changed;
    std::atomic<State> state;
    FixedText<200> reason;  ///< Why it was not captured, or is left unchanged.
    std::uint32_t tries;
    Extent tuned_local;
    double saved_us;  ///< By each changed launch, as its race measured.

    [[nodiscard]] bool claim() {
        auto expected = State::open;
        return state.compare_exchange_strong(expected, State::busy);
    }
};

struct Tally {
    static constexpr std::size_t most_rows = 4096;

    std::atomic<std::uint64_t> loads;  ///< How often a loader has started the layer.
    std::atomic<std::uint64_t> data_bytes;
    std::atomic<std::uint64_t> launches_past_rows;
    std::atomic<std::size_t> row_count;  ///< It grows under the file's `flock`.
    std::array<TallyRow, most_rows> rows;
};

/// Null if the file cannot be mapped.
[[nodiscard]] inline std::shared_ptr<Tally> map_tally(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
    void* start = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (start == MAP_FAILED) return nullptr;
    return {static_cast<Tally*>(start), [](Tally* tally) { munmap(tally, sizeof(Tally)); }};
}

}  // namespace ktune::capture
