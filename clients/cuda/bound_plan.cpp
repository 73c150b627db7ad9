#include "clients/cuda/bound_plan.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>

#include "tuner/cuda/devices.hpp"

namespace ktune {
namespace {

/// Makes a context this thread's while it lives. A failure shows in the calls that follow.
class InContext {
public:
    explicit InContext(void* context) : context_(context) {
        driver_.current_context(&before_);
        if (before_ != context_) driver_.set_context(context_);
    }
    InContext(const InContext&) = delete;
    InContext& operator=(const InContext&) = delete;
    ~InContext() {
        if (before_ != context_) driver_.set_context(before_);
    }

private:
    const CudaDriver& driver_ = cuda_driver();
    void* context_;
    void* before_ = nullptr;
};

/// A thread that has no context yet gets the first device's, as from CUDA's runtime.
void* context_of(void* stream) {
    constexpr int no_context = 201;
    void* context = nullptr;
    const int code = cuda_driver().stream_context(stream, &context);
    if (code == no_context) return primary_context(0);
    require_cuda(code, "reading the stream");
    return context;
}

Device device_of(void* context) {
    const InContext within(context);
    int card = 0;
    require_cuda(cuda_driver().context_device(&card), "reading the stream");
    return describe_cuda_device(card);
}

}  // namespace

CudaBoundPlan::CudaBoundPlan(void* stream)
    : stream_(stream),
      context_(context_of(stream)),
      device_(device_of(context_)),
      modules_(CudaCompiler(device_, users_program_cache())) {}

CudaBoundPlan::~CudaBoundPlan() {
    const InContext within(context_);
    launcher_.reset();
    modules_.clear();
}

void CudaBoundPlan::load(Plan plan) {
    const InContext within(context_);
    auto launcher = std::make_unique<CudaLauncher>(std::move(plan), modules_);
    launcher->allocate_scratch();
    const auto& loaded = launcher->plan();
    buffers_.resize(loaded.buffers.size());
    scalars_.resize(loaded.scalars.size());
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        if (loaded.buffers[i].role == Role::scratch) continue;
        launcher->set_buffer(i, const_cast<void*>(buffers_[i].given.first));
    }
    for (std::size_t i = 0; i < scalars_.size(); ++i) {
        if (scalars_[i]) launcher->set_scalar(i, scalar_bytes(loaded.scalars[i], *scalars_[i]));
    }
    launcher_ = std::move(launcher);
    symbols_are_old_ = true;
}

std::size_t CudaBoundPlan::extent_of(std::string_view name, const void* address) const {
    if (address == nullptr) return 0;
    // Of CUpointer_attribute: the start and the size of the allocation.
    std::array<int, 2> asked{11, 12};
    std::uintptr_t start = 0;
    std::size_t size_bytes = 0;
    std::array<void*, 2> told{&start, &size_bytes};
    require_cuda(driver_.pointer_attributes(asked.size(), asked.data(), told.data(),
                                            const_cast<void*>(address)),
                 "reading a buffer's size");
    if (size_bytes == 0) {
        throw InputError(
            fmt::format("buffer \"{0}\" is not memory that CUDA has allocated; if the "
                        "device can reach it, give its size: {{\"{0}\", address, bytes}}",
                        name));
    }
    return start + size_bytes - reinterpret_cast<std::uintptr_t>(address);
}

void CudaBoundPlan::set(std::string_view name, const GivenAs<CudaRange>& given) {
    const auto& plan = launcher_->plan();
    if (const auto scalar = place_of(plan.scalars, name)) {
        // Zero is set each time, since it equals its negative.
        const auto* number = std::get_if<double>(&given);
        if (scalars_[*scalar] == given && (number == nullptr || *number != 0)) return;
        launcher_->set_scalar(*scalar, scalar_bytes(plan.scalars[*scalar], given));
        scalars_[*scalar] = given;
        return;
    }
    const auto place = bindable_place(plan, name);
    const auto* range = std::get_if<CudaRange>(&given);
    if (range == nullptr)
        throw InputError(fmt::format("\"{}\" takes a buffer, not a number", name));
    symbols_are_old_ |= !plan.buffers[place].symbol.empty();
    if (*range == buffers_[place].given) return;
    buffers_[place] = {*range, range->second > 0 ? range->second : extent_of(name, range->first)};
    launcher_->set_buffer(place, const_cast<void*>(range->first));
}

void CudaBoundPlan::enqueue() {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        const auto& buffer = launcher_->plan().buffers[i];
        const auto& bound = buffers_[i];
        if (buffer.role == Role::scratch || bound.size_bytes >= buffer.size_bytes()) continue;
        refuse_short_buffer(
            buffer, bound.given.first == nullptr ? std::nullopt : std::optional(bound.size_bytes));
    }
    const InContext within(context_);
    if (symbols_are_old_) launcher_->copy_symbols(stream_);
    symbols_are_old_ = false;
    launcher_->enqueue(stream_);
}

std::size_t CudaBoundPlan::size_bytes(std::string_view buffer) const {
    return buffer_bytes(launcher_->plan(), buffer);
}

}  // namespace ktune
