#include "clients/cli/capture/note.hpp"

#include "tuner/base/file.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/base/json/reading.hpp"
#include "tuner/base/json/text.hpp"
#include "tuner/base/staged_file.hpp"
#include "tuner/base/text.hpp"

namespace ktune::cli {
namespace {

constexpr std::size_t most_note_bytes = 1 << 20;

std::filesystem::path note_beside(const std::filesystem::path& toml) {
    return toml.parent_path() / "capture.json";
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaptureNote, spec, kernel, text_hash, device, reason, time_us,
                                   covered)

bool CaptureNote::is_edited(const std::filesystem::path& toml) const {
    return content_hash(read_regular_file(toml, most_note_bytes)) != text_hash;
}

std::optional<CaptureNote> read_note(const std::filesystem::path& toml) {
    const auto path = note_beside(toml);
    if (!exists(toml) || !exists(path) || canonical(path).parent_path().filename() != toml.stem()) {
        return std::nullopt;
    }
    const auto text = plain_text(read_regular_file(path, most_note_bytes));
    return reading_at(path, [&] { return nlohmann::json::parse(text).get<CaptureNote>(); });
}

void write_note(const std::filesystem::path& toml, const CaptureNote& note) {
    replace_file(note_beside(toml), {to_json_text(note, 2), "\n"});
}

}  // namespace ktune::cli
