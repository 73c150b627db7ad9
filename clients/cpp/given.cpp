#include "clients/cpp/given.hpp"

#include <string>

#include "service/protocol/location.hpp"
#include "tuner/base/suggest.hpp"

namespace ktune {
namespace {

[[noreturn]] void refuse_name(const Plan& plan, std::string_view name) {
    std::vector<std::string> known;
    for (const auto& buffer : plan.buffers) {
        if (buffer.role != Role::scratch) known.push_back(buffer.name);
    }
    for (const auto& scalar : plan.scalars) known.push_back(scalar.name);
    throw InputError(fmt::format("unknown argument \"{}\"{}", name, suggest(name, known)));
}

}  // namespace

std::size_t bindable_place(const Plan& plan, std::string_view name) {
    const auto place = place_of(plan.buffers, name);
    if (!place || plan.buffers[*place].role == Role::scratch) refuse_name(plan, name);
    return *place;
}

std::size_t buffer_bytes(const Plan& plan, std::string_view name) {
    const auto place = place_of(plan.buffers, name);
    if (!place) refuse_name(plan, name);
    return plan.buffers[*place].size_bytes();
}

void refuse_short_buffer(const Buffer& buffer, std::optional<std::size_t> given_bytes) {
    throw InputError(
        fmt::format("buffer \"{}\" {}, but the Problem needs {} bytes ({} x {})", buffer.name,
                    given_bytes ? fmt::format("has {} bytes", *given_bytes) : "is not set",
                    buffer.size_bytes(), buffer.size, to_text(buffer.type)));
}

ProgramCache users_program_cache() {
    return application_cache(user_home().cache);
}

}  // namespace ktune
