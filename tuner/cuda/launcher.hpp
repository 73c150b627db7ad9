#pragma once

#include <array>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tuner/cuda/compiler.hpp"
#include "tuner/cuda/driver.hpp"
#include "tuner/plan/trial.hpp"

/// All of this works in the current context, which must be the same from first to last.
namespace ktune {

/// A Cubin that is loaded.
struct CudaModule {
    CudaHandle handle;
    std::map<std::string, std::string> lowered;

    /// `name` is one of its Program's.
    [[nodiscard]] void* function(const std::string& name) const;
};

/// The Programs that were used last, built and loaded.
class CudaModules {
public:
    explicit CudaModules(CudaCompiler compiler) : compiler_(std::move(compiler)) {}

    /// Throws BuildError.
    [[nodiscard]] std::shared_ptr<const CudaModule> load(const Program& program);
    void clear() { recent_.clear(); }

private:
    CudaCompiler compiler_;
    std::list<std::pair<Program, std::shared_ptr<const CudaModule>>> recent_;  ///< Newest first.
};

/// A Plan that is ready to be enqueued again and again, with one call of the driver for each clear
/// and launch. One thread may use it at a time.
class CudaLauncher {
public:
    /// Scalars start at the Plan's values, and buffers unbound. Throws BuildError, or Error when a
    /// kernel takes other arguments, or a smaller group or less shared memory than it is given.
    CudaLauncher(Plan plan, CudaModules& modules);
    CudaLauncher(const CudaLauncher&) = delete;
    CudaLauncher& operator=(const CudaLauncher&) = delete;

    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] const Resources& resources() const { return resources_; }

    /// `index` is a place in the Plan. The caller keeps the memory alive, and answers for its size.
    void set_buffer(std::size_t index, void* address) { addresses_[index] = address; }
    [[nodiscard]] void* buffer(std::size_t index) const { return addresses_[index]; }

    /// `value` has the size of the scalar's type.
    void set_scalar(std::size_t index, std::span<const std::byte> value);

    /// Makes and binds the scratch buffers, which then belong to the Launcher.
    void allocate_scratch();

    /// Enqueues the copies from buffers to their symbols, which other Plans may share.
    void copy_symbols(void* stream) const;

    /// Enqueues the clears and the launches.
    void enqueue(void* stream) const;

    /// Its parts. `launch` is a place in the Plan.
    void enqueue_clears(void* stream) const;
    void enqueue_launch(std::size_t launch, void* stream) const;

private:
    struct Call {
        void* function = nullptr;
        std::array<unsigned, 3> grid{1, 1, 1};
        std::array<unsigned, 3> block{1, 1, 1};
        unsigned shared_bytes = 0;
        std::vector<void*> arguments;  ///< They point into `addresses_` and `values_`.
    };

    struct SymbolCopy {
        std::size_t buffer;
        void* variable;
    };

    [[nodiscard]] Call prepare(const Launch& launch);
    void allow_resources(const Launch& launch, const Call& call);
    void find_symbols(const CudaModule& module);

    const CudaDriver& driver_ = cuda_driver();
    Plan plan_;
    std::vector<std::shared_ptr<const CudaModule>> modules_;
    std::vector<void*> addresses_;
    std::vector<std::vector<std::byte>> values_;  ///< The scalars', and then the constants'.
    std::vector<Call> calls_;
    std::vector<SymbolCopy> symbols_;
    std::vector<std::size_t> cleared_;
    std::vector<CudaHandle> scratch_;
    Resources resources_;
};

}  // namespace ktune
