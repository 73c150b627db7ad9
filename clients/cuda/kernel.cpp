// The public names in ktune::v1 hide the tuner's, so the tuner's headers must come first.
#include "clients/cpp/tuned_plan.hpp"
#include "clients/cuda/bound_plan.hpp"

#include "ktune_cuda.hpp"

namespace ktune {
inline namespace v1 {
namespace cuda {

struct Kernel::State {
    State(void* stream, const std::string& kernel, const std::string& problem, Client asked)
        : client(std::move(asked)),
          bound(stream),
          plan(
              bound.device(), [this](Plan next) { bound.load(std::move(next)); }, kernel, problem,
              client.handle()) {}

    Client client;
    CudaBoundPlan bound;
    TunedPlan plan;
};

Kernel::Kernel(CUstream_st* stream, const std::string& kernel, const Problem& problem,
               const Client& client)
    : state_(std::make_unique<State>(stream, kernel, problem.json(), client)) {}

Kernel::Kernel(Kernel&& other) noexcept = default;
Kernel& Kernel::operator=(Kernel&& other) noexcept = default;
Kernel::~Kernel() = default;

void Kernel::set(const Argument& argument) {
    state_->bound.set(argument.name_, argument.value_);
}

void Kernel::operator()(std::initializer_list<Argument> arguments) {
    for (const auto& argument : arguments) set(argument);
    state_->bound.enqueue();
}

bool Kernel::refresh() {
    return state_->plan.refresh();
}

void Kernel::refresh(const Problem& problem) {
    state_->plan.turn_to(problem.json());
}

std::map<std::string, std::string> Kernel::config() const {
    return state_->plan.config();
}

std::string Kernel::source() const {
    return state_->plan.source();
}

std::string Kernel::error() const {
    return state_->plan.error();
}

std::size_t Kernel::size_bytes(std::string_view buffer) const {
    return state_->bound.size_bytes(buffer);
}

}  // namespace cuda
}  // namespace v1
}  // namespace ktune
