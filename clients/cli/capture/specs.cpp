#include "clients/cli/capture/specs.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "clients/cli/capture/examiner.hpp"
#include "clients/cli/capture/note.hpp"
#include "clients/cli/terminal/terminal.hpp"
#include "tuner/base/file.hpp"
#include "tuner/base/hash.hpp"
#include "tuner/base/staged_file.hpp"
#include "tuner/base/text.hpp"
#include "tuner/capture/group_use.hpp"

namespace ktune::cli {
namespace {

using capture::TallyRow;

/// While it lives, only the user may read the files that we make.
class PrivateFiles {
public:
    PrivateFiles() = default;
    PrivateFiles(const PrivateFiles&) = delete;
    PrivateFiles& operator=(const PrivateFiles&) = delete;
    ~PrivateFiles() { umask(before_); }

private:
    mode_t before_ = umask(S_IRWXG | S_IRWXO);
};

/// Launches that ended as the program did are not timed, and count as the others' mean.
double device_time_us(const TallyRow& row) {
    const auto timed = static_cast<double>(std::max<std::uint64_t>(row.timed, 1));
    return static_cast<double>(row.time_ns) / 1e3 / timed * static_cast<double>(row.launches);
}

/// A kernel and size, with what became of it.
struct CapturedKernel {
    const TallyRow* row = nullptr;
    CaptureNote note;
    std::filesystem::path toml;  ///< Empty if it has no Spec.
    bool is_kept = false;        ///< The user's edit of an earlier capture stands.
    bool has_failed = false;     ///< In its replay.
};

class SpecMaker {
public:
    SpecMaker(const LayeredRun& run, const capture::Settings& settings, std::string program,
              std::filesystem::path folder)
        : run_(run),
          settings_(settings),
          program_(std::move(program)),
          folder_(std::move(folder)),
          examiner_(settings.launches) {}

    CapturedKernel make(const TallyRow& row) {
        CapturedKernel kernel{
            &row,
            {.spec = row.spec.text(), .kernel = row.kernel.text(), .time_us = device_time_us(row)}};
        const auto data =
            std::filesystem::path(settings_.launches) / std::to_string(&row - run_.rows().data());
        if (row.state != TallyRow::State::done || !row.reason.text().empty()) {
            kernel.note.reason = why_not_recorded(row);
            return kernel;
        }
        try {
            write(kernel, read_captured(row, data));
        } catch (const std::exception& error) {
            kernel.note.reason = first_line(error.what());
        }
        return kernel;
    }

private:
    [[nodiscard]] std::string why_not_recorded(const TallyRow& row) const {
        if (row.state == TallyRow::State::busy) return "the program ended during its capture";
        if (!row.reason.text().empty()) return row.reason.text();
        if (!settings_.kernels.empty() && !settings_.kernels.contains(row.kernel.text())) {
            return "--kernel does not name it";
        }
        if (row.launches <= settings_.skip) return "--skip passes over all its launches";
        return "it is launched only from callbacks";
    }

    [[nodiscard]] capture::Captured read_captured(const TallyRow& row,
                                                  const std::filesystem::path& data) const {
        constexpr std::size_t most_record_bytes = 16 << 20;
        capture::Captured captured{.spec = row.spec.text(),
                                   .kernel = row.kernel.text(),
                                   .program_name = std::filesystem::path(program_).filename(),
                                   .global = capture::sides_of(row.global),
                                   .local = capture::sides_of(row.local),
                                   .record = Json::parse(read_regular_file(
                                       data / capture::launch_file, most_record_bytes)),
                                   .data = data};
        captured.program =
            capture::read_program_files(captured_programs() / captured.record.program);
        return captured;
    }

    /// Why the local size is no param, if the source or the launch says so. Names the parameters.
    std::string examine(capture::Captured& captured) {
        try {
            const auto& code = examiner_.preprocessed(captured);
            captured.parameters = capture::read_parameters(code, captured.kernel);
            if (captured.parameters.size() != captured.record.arguments.size()) {
                captured.parameters.clear();
            }
            return capture::find_group_use(code, captured.kernel)
                .value_or(capture::launch_hindrance(captured));
        } catch (const Error& error) {
            return "its source cannot be followed, as " + first_line(error.what());
        }
    }

    /// The first of `KERNEL`, `KERNEL-2`, .. that is free, or holds an earlier capture of this
    /// Spec.
    [[nodiscard]] std::filesystem::path place_for(const std::string& spec) const {
        const auto stem = spec.substr(0, spec.find('-'));
        std::filesystem::path free;
        for (int number = 1; free.empty(); ++number) {
            const auto name = number == 1 ? stem : fmt::format("{}-{}", stem, number);
            auto toml = folder_ / name / (name + ".toml");
            const auto earlier = read_note(toml);
            if (!exists(folder_ / name) || (earlier && earlier->spec == spec)) free = toml;
        }
        return free;
    }

    void write(CapturedKernel& kernel, capture::Captured captured) {
        const auto toml = place_for(captured.spec);
        kernel.note.device = captured.record.device;
        if (const auto earlier = read_note(toml); earlier && earlier->is_edited(toml)) {
            kernel.note.text_hash = earlier->text_hash;
            kernel.note.reason = earlier->reason;
            kernel.toml = toml;
            kernel.is_kept = true;
            return;
        }
        capture::Hindrance hindrance{examine(captured)};
        const auto staged = captured.data / "spec";
        create_directory(staged);
        capture::write_sources(captured, staged);
        const auto arguments = capture::write_arguments(captured, staged);
        auto text = capture::spec_text(captured, arguments, hindrance);
        replace_file(staged / toml.filename(), {text});
        try {
            examiner_.replay(captured, staged / toml.filename());
        } catch (const Error& error) {
            hindrance = {"a replay did not give the recorded output: " + first_line(error.what()),
                         true};
            text = capture::spec_text(captured, arguments, hindrance);
            replace_file(staged / toml.filename(), {text});
        }
        kernel.note.text_hash = content_hash(text);
        kernel.note.reason = hindrance.reason;
        kernel.has_failed = hindrance.is_failure;
        write_note(staged / toml.filename(), kernel.note);
        move_in(staged, toml.parent_path());
        kernel.toml = toml;
    }

    /// Files that the user has added to an earlier capture stay.
    static void move_in(const std::filesystem::path& staged, const std::filesystem::path& folder) {
        if (!exists(folder)) return rename(staged, folder);
        for (const auto& file : std::filesystem::directory_iterator(staged)) {
            const auto target = folder / file.path().filename();
            file.is_directory() ? move_in(file, target) : rename(file, target);
        }
    }

    const LayeredRun& run_;
    const capture::Settings& settings_;
    std::string program_;
    std::filesystem::path folder_;
    Examiner examiner_;
};

}  // namespace

Json write_captured_specs(const LayeredRun& run, const capture::Settings& settings,
                          const std::string& program, const std::filesystem::path& folder) {
    const PrivateFiles private_files;
    // A process that the program left behind may still be counting.
    std::vector<std::pair<double, const TallyRow*>> rows;
    for (const auto& row : run.rows()) {
        if (row.launches > 0) rows.emplace_back(device_time_us(row), &row);
    }
    std::ranges::stable_sort(rows, std::greater(), &decltype(rows)::value_type::first);

    SpecMaker maker(run, settings, program, folder);
    std::vector<CapturedKernel> kernels;
    double total_us = 1e-9;
    double covered_us = 1e-9;
    if (!rows.empty()) tell("ktune: writing and replaying the captured launches");
    for (const auto& row : rows) {
        const auto& kernel = kernels.emplace_back(maker.make(*row.second));
        total_us += kernel.note.time_us;
        if (!kernel.toml.empty()) covered_us += kernel.note.time_us;
    }
    auto listed = Json::array();
    for (auto& kernel : kernels) {
        auto& note = kernel.note;
        note.covered = covered_us / total_us;
        if (!kernel.toml.empty()) write_note(kernel.toml, note);
        const auto local = capture::sides_of(kernel.row->local);
        listed.push_back({{"name", note.kernel},
                          {"spec", kernel.toml.empty() ? Json() : Json(kernel.toml.string())},
                          {"global", capture::sides_of(kernel.row->global)},
                          {"local", local.empty() ? Json() : Json(local)},
                          {"launches", kernel.row->launches.load()},
                          {"time_us", note.time_us},
                          {"share", note.time_us / total_us},
                          {"tunable", note.reason.empty()},
                          {"reason", note.reason.empty() ? Json() : Json(note.reason)},
                          {"replay_failed", kernel.has_failed},
                          {"kept", kernel.is_kept}});
    }
    return listed;
}

}  // namespace ktune::cli
