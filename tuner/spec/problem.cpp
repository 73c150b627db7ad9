#include <fmt/core.h>

#include <algorithm>

#include "tuner/base/file.hpp"
#include "tuner/base/suggest.hpp"
#include "tuner/plan/npy.hpp"
#include "tuner/spec/field.hpp"
#include "tuner/spec/scope.hpp"

namespace ktune {
namespace {

constexpr std::size_t longest_data_label = 256;

[[noreturn]] void refuse_problem(const std::string& message) {
    throw InputError(message, "bad_problem");
}

/// A canonical Problem in the making.
class ProblemDraft {
public:
    explicit ProblemDraft(const Spec& spec) : spec_(spec), scope_(spec) {}

    void give(const std::string& name, const Value& value) {
        const auto key = std::ranges::find(spec_.problem, name, &ProblemKey::name);
        if (key == spec_.problem.end()) return give_label(name, value);
        const std::size_t place = key - spec_.problem.begin();
        settle(place, key->choices.empty() ? as_size(place, value) : as_choice(*key, value));
    }

    /// An input's file settles a choice that is its buffer's type.
    void take_type(const BufferEntry& buffer, const DataFile& file) {
        auto stream = open_regular_file(file.path);
        const auto held = read_npy_header(stream, file_name(buffer)).type;
        const auto place = only_open_key(buffer.type);
        if (!place || !buffer.type.expr.slot()) return;
        const auto& choices = spec_.problem[*place].choices;
        const auto choice = std::ranges::find_if(
            choices, [&](const Value& word) { return find_type(word.text()) == held; });
        if (choice != choices.end()) settle(*place, *choice);
    }

    /// An input's file settles the one size on which its buffer's length still depends, or
    /// one for each side of an image.
    bool take_size(const BufferEntry& buffer, const DataFile& file) {
        if (!open_keys(buffer.type).empty() || reads_device(buffer.size)) return false;
        if (buffer.image.empty()) {
            return only_open_key(buffer.size) &&
                   solve(buffer.size,
                         npy_size(file.path, file_name(buffer), scope_.element_type(buffer)));
        }
        auto stream = open_regular_file(file.path);
        const auto shape = read_npy_header(stream, file_name(buffer)).shape;
        const auto sides = buffer.image.size();
        bool progress = false;
        for (std::size_t axis = 0; axis < sides && sides <= shape.size(); ++axis)
            progress |= solve(buffer.image[axis], shape[sides - 1 - axis]);
        return progress;
    }

    /// Settles the one size that `formula` still lacks at the least that makes it reach `length`.
    bool solve(const Formula& formula, std::int64_t length) {
        const auto place = only_open_key(formula);
        if (!place) return false;
        const auto& entry = scope_.body().problem[*place];
        // A buffer's length grows with the size, so a length that overflows counts as too long.
        std::int64_t low = entry.least;
        for (std::int64_t high = std::int64_t{1} << 62; low < high;) {
            const auto middle = low + (high - low) / 2;
            scope_.set(entry.slot, middle);
            if (formula.expr.integer(scope_.slots()).value_or(length) >= length) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        settle(*place, low);
        return true;
    }

    void require_length(const BufferEntry& buffer, const DataFile& file) const {
        if (reads_device(buffer.size)) return;
        const auto wanted = scope_.buffer(buffer);
        require_image_shape(file.path, file_name(buffer), wanted);
        const auto length = npy_size(file.path, file_name(buffer), wanted.type);
        if (length == wanted.size) return;
        refuse_problem(fmt::format(
            "{} has {} values, but its size \"{}\" is {} with {}; give the sizes that the file has",
            file_name(buffer), length, buffer.size.text, wanted.size, to_text(problem_)));
    }

    void take_defaults(bool of_choices) {
        for (std::size_t place = 0; place < spec_.problem.size(); ++place) {
            const auto& key = spec_.problem[place];
            if (key.choices.empty() == of_choices || problem_.contains(key.name)) continue;
            const auto& entry = scope_.body().problem[place];
            const auto value =
                of_choices ? key.choices[0] : Value(scope_.count(entry.default_value));
            settle(place, value);
        }
    }

    [[nodiscard]] Problem finish() && { return std::move(problem_); }

private:
    static std::string file_name(const BufferEntry& buffer) {
        return "the file for " + buffer.name;
    }

    void settle(std::size_t place, const Value& value) {
        scope_.set(scope_.body().problem[place].slot, value);
        problem_.emplace(spec_.problem[place].name, value);
    }

    void give_label(const std::string& name, const Value& value) {
        if (name != "data") refuse_name(name);
        if (value.text().empty() || value.text().size() > longest_data_label) {
            refuse_problem(fmt::format("data takes a label of 1 to {} bytes", longest_data_label));
        }
        problem_.emplace(name, value.text());
    }

    [[noreturn]] void refuse_name(const std::string& name) const {
        if (std::ranges::count(spec_.params, name, &Param::name) != 0) {
            refuse_problem(
                fmt::format("{} is a param of {}, not a size or a choice; tuning finds its value",
                            name, spec_.name));
        }
        std::vector<std::string> known;
        known.reserve(spec_.problem.size());
        for (const auto& key : spec_.problem) known.push_back(key.name);
        refuse_problem(fmt::format("{} has no size or choice \"{:.100}\"{}", spec_.name, name,
                                   suggest(name, known)));
    }

    [[nodiscard]] Value as_size(std::size_t place, Value value) const {
        try {
            if (value.is_string()) value = parse_value(value.text());
        } catch (const InputError& error) {
            refuse_problem(error.what());
        }
        if (value.is_float()) {
            if (const auto whole = Expr(value).integer({})) value = *whole;
        }
        const auto least = scope_.body().problem[place].least;
        if (value.is_integer() && value.integer() >= least) return value;
        refuse_problem(fmt::format(
            "{} takes a whole number from {}, such as 1000, 1e6 or 2^20, not \"{:.100}\"{}",
            spec_.problem[place].name, least, value.text(),
            value.text().find("..") == std::string::npos
                ? ""
                : "; a range is for `tune`, on one machine"));
    }

    static Value as_choice(const ProblemKey& key, const Value& value) {
        if (const auto place = find_value(key.choices, value)) return key.choices[*place];
        refuse_problem(fmt::format("{} has no choice \"{:.100}\"{}", key.name, value.text(),
                                   suggest_value(value, key.choices)));
    }

    [[nodiscard]] bool reads_device(const Formula& formula) const {
        const auto slots = formula.expr.reads();
        return !slots.empty() && slots.back() > scope_.body().index_slot;
    }

    [[nodiscard]] std::vector<std::size_t> open_keys(const Formula& formula) const {
        const auto slots = formula.expr.reads();
        std::vector<std::size_t> open;
        for (std::size_t place = 0; place < spec_.problem.size(); ++place) {
            if (std::ranges::count(slots, scope_.body().problem[place].slot) != 0 &&
                !problem_.contains(spec_.problem[place].name))
                open.push_back(place);
        }
        return open;
    }

    [[nodiscard]] std::optional<std::size_t> only_open_key(const Formula& formula) const {
        const auto open = open_keys(formula);
        return open.size() == 1 ? std::optional(open[0]) : std::nullopt;
    }

    const Spec& spec_;
    SpecScope scope_;
    Problem problem_;
};

/// The buffer that an entry of Inputs is for.
const BufferEntry& input_buffer(const Spec& spec, const std::string& key) {
    const bool is_expected = key.starts_with(expected_prefix);
    const auto name = key.substr(is_expected ? expected_prefix.size() : 0);
    std::vector<std::string> known;
    for (const auto& buffer : spec.body->buffers) {
        if (!(is_expected ? is_output(buffer.role) : is_input(buffer.role))) continue;
        if (buffer.name == name) return buffer;
        known.push_back(buffer.name);
    }
    refuse_problem(fmt::format("{} has no {} \"{:.100}\"{}", spec.name,
                               is_expected ? "output" : "input", name, suggest(name, known)));
}

}  // namespace

bool is_size(const Spec* spec, const std::string& name, const Value& value) {
    if (!value.is_integer()) return false;
    if (spec == nullptr) return value.integer() >= 0;
    const auto key = std::ranges::find(spec->problem, name, &ProblemKey::name);
    return key != spec->problem.end() && key->choices.empty();
}

std::vector<std::string> size_names(const Spec* spec, const Problem& problem) {
    std::vector<std::string> names;
    for (const auto& [name, value] : problem) {
        if (is_size(spec, name, value)) names.push_back(name);
    }
    if (spec == nullptr) return names;
    std::ranges::sort(names, {}, [&](const std::string& name) {
        return std::ranges::find(spec->problem, name, &ProblemKey::name);
    });
    return names;
}

Problem canonical_problem(const Spec& spec, const Problem& given, const Inputs& inputs) {
    ProblemDraft draft(spec);
    for (const auto& [name, value] : given) draft.give(name, value);
    for (const auto& [name, file] : inputs) draft.take_type(input_buffer(spec, name), file);
    draft.take_defaults(true);
    for (bool progress = true; progress;) {
        progress = false;
        for (const auto& [name, file] : inputs)
            progress |= draft.take_size(input_buffer(spec, name), file);
    }
    draft.take_defaults(false);
    for (const auto& [name, file] : inputs) draft.require_length(input_buffer(spec, name), file);
    return std::move(draft).finish();
}

}  // namespace ktune
