#include "tuner/cuda/launcher.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "tuner/cuda/signature.hpp"

namespace ktune {
namespace {

/// Of CUfunction_attribute.
enum KernelFact {
    kernel_threads = 0,
    kernel_static_shared_bytes = 1,
    kernel_local_bytes = 3,
    kernel_registers = 4,
    kernel_dynamic_shared_bytes = 8,
};

}  // namespace

void* CudaModule::function(const std::string& name) const {
    void* found = nullptr;
    require_cuda(cuda_driver().module_function(&found, handle.get(), lowered.at(name).c_str()),
                 fmt::format("finding kernel \"{}\" in the source", name));
    return found;
}

std::shared_ptr<const CudaModule> CudaModules::load(const Program& program) {
    constexpr std::size_t most_recent = 256;
    const auto known =
        std::ranges::find_if(recent_, [&](const auto& entry) { return entry.first == program; });
    if (known != recent_.end()) {
        recent_.splice(recent_.begin(), recent_, known);
        return known->second;
    }
    auto cubin = compiler_.build(program);
    const auto& driver = cuda_driver();
    auto handle = create_cuda("loading a program", driver.unload_module, driver.load_module,
                              cubin.image.data());
    recent_.emplace_front(program, std::make_shared<const CudaModule>(
                                       CudaModule{std::move(handle), std::move(cubin.lowered)}));
    if (recent_.size() > most_recent) recent_.pop_back();
    return recent_.front().second;
}

CudaLauncher::CudaLauncher(Plan plan, CudaModules& modules)
    : plan_(std::move(plan)), addresses_(plan_.buffers.size()) {
    for (const auto& program : plan_.programs)
        find_symbols(*modules_.emplace_back(modules.load(program)));
    for (const auto& scalar : plan_.scalars) values_.push_back(to_bytes(scalar.type, scalar.lanes));
    for (const auto& launch : plan_.launches) calls_.push_back(prepare(launch));
    for (std::size_t i = 0; i < plan_.buffers.size(); ++i) {
        if (plan_.buffers[i].clear && plan_.buffers[i].size > 0) cleared_.push_back(i);
    }
}

void CudaLauncher::find_symbols(const CudaModule& module) {
    for (std::size_t i = 0; i < plan_.buffers.size(); ++i) {
        const auto& buffer = plan_.buffers[i];
        const auto lowered = module.lowered.find('&' + buffer.symbol);
        if (lowered == module.lowered.end() || lowered->second.empty() || buffer.size == 0)
            continue;
        void* variable = nullptr;
        std::size_t size_bytes = 0;
        require_cuda(driver_.module_variable(&variable, &size_bytes, module.handle.get(),
                                             lowered->second.c_str()),
                     fmt::format("finding the variable {}", buffer.symbol));
        if (size_bytes < buffer.size_bytes()) {
            throw Error(fmt::format("the variable {} has {} bytes, and its buffer {} has {}",
                                    buffer.symbol, size_bytes, buffer.name, buffer.size_bytes()));
        }
        symbols_.push_back({i, variable});
    }
}

CudaLauncher::Call CudaLauncher::prepare(const Launch& launch) {
    const auto& module = *modules_.at(launch.program);
    require_signature(plan_, launch, module.lowered);
    Call call{.function = module.function(launch.kernel),
              .shared_bytes = static_cast<unsigned>(launch.shared_bytes)};
    for (std::size_t axis = 0; axis < launch.global.size(); ++axis) {
        const auto groups = launch.global[axis] / launch.local.at(axis);
        if (groups > std::numeric_limits<int>::max())
            throw Error(fmt::format("CUDA cannot launch {} groups in a row", groups));
        call.grid.at(axis) = groups;
        call.block.at(axis) = launch.local[axis];
    }
    const auto keep = [&](std::vector<std::byte> bytes) -> void* {
        return values_.emplace_back(std::move(bytes)).data();
    };
    for (const auto& argument : launch.arguments) {
        // require_signature has refused the kinds that CUDA lacks.
        if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
            call.arguments.push_back(&addresses_.at(buffer->index));
        } else if (const auto* scalar = std::get_if<ScalarArgument>(&argument)) {
            call.arguments.push_back(values_.at(scalar->index).data());
        } else if (const auto* constant = std::get_if<ConstantArgument>(&argument)) {
            call.arguments.push_back(keep(to_bytes(constant->type, constant->lanes)));
        } else {
            call.arguments.push_back(keep(std::vector<std::byte>(sizeof(void*))));
        }
    }
    allow_resources(launch, call);
    return call;
}

void CudaLauncher::allow_resources(const Launch& launch, const Call& call) {
    const auto fact = [&](KernelFact which) -> std::int64_t {
        int value = 0;
        require_cuda(driver_.function_attribute(&value, which, call.function), "reading a kernel");
        return value;
    };
    const std::int64_t threads = std::int64_t{call.block[0]} * call.block[1] * call.block[2];
    if (threads > fact(kernel_threads)) {
        throw Error(
            fmt::format("kernel \"{}\" takes groups of up to {} threads, by its "
                        "__launch_bounds__ or its {} registers, and is given {}",
                        launch.kernel, fact(kernel_threads), fact(kernel_registers), threads));
    }
    // Over 48 KiB must be asked for. Other Plans may share the function, so its limit only grows.
    if (call.shared_bytes > fact(kernel_dynamic_shared_bytes)) {
        require_cuda(
            driver_.set_function_attribute(call.function, kernel_dynamic_shared_bytes,
                                           static_cast<int>(call.shared_bytes)),
            fmt::format("giving kernel \"{}\" {} bytes of shared memory beside its own {}",
                        launch.kernel, call.shared_bytes, fact(kernel_static_shared_bytes)));
    }
    const auto note = [&](const char* name, std::int64_t amount) {
        resources_[name] = std::max(resources_[name], amount);
    };
    note("registers", fact(kernel_registers));
    note("spilled_bytes", fact(kernel_local_bytes));
    note("shared_bytes", fact(kernel_static_shared_bytes) + call.shared_bytes);
}

void CudaLauncher::set_scalar(std::size_t index, std::span<const std::byte> value) {
    std::ranges::copy(value, values_.at(index).begin());
}

void CudaLauncher::allocate_scratch() {
    for (std::size_t i = 0; i < plan_.buffers.size(); ++i) {
        const auto& buffer = plan_.buffers[i];
        if (buffer.role != Role::scratch) continue;
        set_buffer(i, scratch_.emplace_back(allocate_cuda(buffer.size_bytes(), buffer.name)).get());
    }
}

void CudaLauncher::copy_symbols(void* stream) const {
    for (const auto& symbol : symbols_) {
        require_cuda(driver_.copy(symbol.variable, addresses_[symbol.buffer],
                                  plan_.buffers[symbol.buffer].size_bytes(), stream),
                     "copying a buffer to its symbol");
    }
}

void CudaLauncher::enqueue(void* stream) const {
    enqueue_clears(stream);
    for (std::size_t launch = 0; launch < calls_.size(); ++launch) enqueue_launch(launch, stream);
}

void CudaLauncher::enqueue_clears(void* stream) const {
    for (const auto index : cleared_) {
        require_cuda(
            driver_.fill_8(addresses_[index], 0, plan_.buffers[index].size_bytes(), stream),
            "clearing a buffer");
    }
}

void CudaLauncher::enqueue_launch(std::size_t launch, void* stream) const {
    const auto& call = calls_[launch];
    const auto& grid = call.grid;
    const auto& block = call.block;
    const int code = driver_.launch(call.function, grid[0], grid[1], grid[2], block[0], block[1],
                                    block[2], call.shared_bytes, stream,
                                    const_cast<void**>(call.arguments.data()), nullptr);
    if (code == 0) return;
    fail_cuda(code, fmt::format("launching kernel \"{}\" on {} groups of {}",
                                plan_.launches[launch].kernel, fmt::join(grid, " x "),
                                fmt::join(block, " x ")));
}

}  // namespace ktune
