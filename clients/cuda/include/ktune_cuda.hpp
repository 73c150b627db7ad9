// libktune-cuda: builds a CUDA kernel's tuned Plan, and launches it on the application's own
// stream.
//
//     ktune::cuda::Kernel blur(stream, "blur.toml", {{"width", width}, {"height", height}});
//     blur({{"image", image}, {"blurred", blurred}});
//
// It loads the driver and NVRTC when the first Kernel is made, and needs neither OpenCL nor any of
// CUDA's headers.
#pragma once

#include <cstddef>
#include <utility>
#include <variant>

#include "ktune.hpp"

/// What a `cudaStream_t` and a `CUstream` point to.
struct CUstream_st;

namespace ktune {
inline namespace v1 {
namespace cuda {

/// A buffer or a scalar, by its name in the Spec: `{"x", x}`, `{"alpha", 2.5}`.
class Argument {
public:
    /// Device memory, whose extent the driver is asked for. A `CUdeviceptr` needs a cast.
    Argument(std::string_view name, const void* memory) : Argument(name, memory, 0) {}

    /// Memory of that many bytes, which the driver need not know.
    Argument(std::string_view name, const void* memory, std::size_t size_bytes)
        : name_(name), value_(std::pair(memory, size_bytes)) {}

    /// It is converted to the scalar's type, which must be able to hold it.
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    Argument(std::string_view name, Number number) : name_(name) {
        using Whole = std::conditional_t<std::is_signed_v<Number>, std::int64_t, std::uint64_t>;
        value_ = static_cast<std::conditional_t<std::is_integral_v<Number>, Whole, double>>(number);
    }

    /// For a vector type, one number for each lane: `{"colour", {1.0, 0.5, 0.0, 1.0}}`.
    Argument(std::string_view name, std::initializer_list<double> lanes)
        : name_(name), value_(std::vector<double>(lanes)) {}

    /// A struct, a `float4` or a `__half`, as its bytes.
    template <class Struct,
              std::enable_if_t<std::is_class_v<Struct> && std::is_standard_layout_v<Struct> &&
                                   std::is_trivially_destructible_v<Struct>,
                               int> = 0>
    Argument(std::string_view name, const Struct& value)
        : name_(name),
          value_(std::vector<std::byte>(reinterpret_cast<const std::byte*>(&value),
                                        reinterpret_cast<const std::byte*>(&value + 1))) {}

private:
    friend class Kernel;

    std::string name_;
    // Compiled programs rely on this order and this size.
    std::variant<std::pair<const void*, std::size_t>, std::int64_t, std::uint64_t, double,
                 std::vector<double>, std::vector<std::byte>>
        value_;
};

/// A Spec, ready to launch on one stream. With no daemon and no snapshot it runs the default
/// Config. One thread may use it at a time. Every failure is a std::runtime_error that names the
/// cause.
class __attribute__((visibility("default"))) Kernel {
public:
    /// `kernel` is the path of a `.toml` file. Looks the Config up, builds its programs and
    /// allocates its scratch buffers. A null stream is the current context's default one.
    Kernel(CUstream_st* stream, const std::string& kernel, const Problem& problem = {},
           const Client& client = {});

    Kernel(Kernel&& other) noexcept;
    Kernel& operator=(Kernel&& other) noexcept;
    ~Kernel();

    /// An argument stays set until it is set again, and the caller keeps its memory alive. Scalars
    /// start at the Spec's values. A buffer with a `symbol` is copied there by the next launch, so
    /// set it again when its content has changed.
    void set(const Argument& argument);

    /// Sets the arguments and enqueues the Plan, without waiting for it. A graph may capture it.
    void operator()(std::initializer_list<Argument> arguments = {});

    /// Takes up the present Answer, and returns whether the Config changed; nothing else changes
    /// it. It is as cheap as a repeated look-up when the Answer is the same.
    bool refresh();

    /// Turns to another Problem, keeping the arguments and the programs built so far.
    void refresh(const Problem& problem);

    /// The Config in use, with its values as text.
    [[nodiscard]] std::map<std::string, std::string> config() const;

    /// Where it came from: "pinned", "tuned", "stale", "nearest" or "default".
    [[nodiscard]] std::string source() const;

    /// Why no Answer could be used, or nothing.
    [[nodiscard]] std::string error() const;

    /// The least size of one of the Spec's buffers for this Problem.
    [[nodiscard]] std::size_t size_bytes(std::string_view buffer) const;

private:
    struct State;

    std::unique_ptr<State> state_;
};

}  // namespace cuda
}  // namespace v1
}  // namespace ktune
