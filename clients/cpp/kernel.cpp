// The public names in ktune::v1 hide the tuner's, so the tuner's headers must come first.
#include "clients/cpp/tuned_plan.hpp"

#include "ktune_kernel.hpp"

namespace ktune {
inline namespace v1 {

struct Kernel::State {
    Client client;
    TunedPlan plan;
};

Kernel::Kernel(const std::string& kernel, const Problem& problem, const Client& client,
               cl_command_queue queue)
    : state_(new State{client, {queue, kernel, problem.json(), client.handle()}}) {}

Kernel::Kernel(Kernel&& other) noexcept = default;
Kernel& Kernel::operator=(Kernel&& other) noexcept = default;
Kernel::~Kernel() = default;

void Kernel::set(const Argument& argument) {
    state_->plan.bound().set(argument.name_, argument.value_);
}

void Kernel::operator()(std::initializer_list<Argument> arguments,
                        const std::vector<cl_event>& after, cl_event* done) {
    for (const auto& argument : arguments) set(argument);
    state_->plan.bound().enqueue(after, done);
}

bool Kernel::refresh() {
    return state_->plan.refresh();
}

void Kernel::refresh(const Problem& problem) {
    state_->plan.turn_to(problem.json());
}

std::map<std::string, std::string> Kernel::config() const {
    std::map<std::string, std::string> texts;
    for (const auto& [name, value] : state_->plan.config()) texts[name] = value.text();
    return texts;
}

std::string Kernel::source() const {
    return state_->plan.source();
}

std::string Kernel::warning() const {
    return state_->plan.warning();
}

std::string Kernel::error() const {
    return state_->plan.error();
}

std::size_t Kernel::size_bytes(std::string_view buffer) const {
    return state_->plan.bound().size_bytes(buffer);
}

}  // namespace v1
}  // namespace ktune
