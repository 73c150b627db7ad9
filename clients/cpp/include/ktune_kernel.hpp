// libktune-kernel: builds a kernel's tuned Plan, and launches it on the application's own queue.
//
//     ktune::Kernel sum(queue, "reduce", {{"n", n}, {"dtype", "float"}});
//     sum({{"x", x}, {"result", result}});
//
// Queues and buffers may be raw handles, or those of the Khronos bindings or Boost.Compute.
#pragma once

#include <cstddef>
#include <variant>

#include "ktune.hpp"

struct _cl_command_queue;
struct _cl_event;
struct _cl_mem;

namespace ktune {
inline namespace v1 {
namespace detail {

template <class Object, class = int>
inline constexpr bool is_buffer = false;

template <class Object>
inline constexpr bool is_buffer<Object, IfHandle<Object, _cl_mem>> = true;

/// Enables an overload for what a kernel can take by value, but for numbers.
template <class Object>
using IfPlainStruct =
    std::enable_if_t<(std::is_class_v<Object> ||
                      std::is_union_v<Object>)&&std::is_trivially_copyable_v<Object> &&
                         !is_buffer<Object>,
                     int>;

}  // namespace detail

/// A buffer, an image or a scalar, by its name in the Spec: `{"x", x}`, `{"alpha", 2.5}`.
class Argument {
public:
    template <class Buffer, detail::IfHandle<Buffer, _cl_mem> = 0>
    Argument(std::string_view name, const Buffer& buffer)
        : name_(name), value_(detail::unwrap(buffer)) {}

    /// It is converted to the scalar's type, which must be able to hold it.
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    Argument(std::string_view name, Number number) : name_(name) {
        using Whole = std::conditional_t<std::is_signed_v<Number>, std::int64_t, std::uint64_t>;
        value_ = static_cast<std::conditional_t<std::is_integral_v<Number>, Whole, double>>(number);
    }

    /// For a vector type, one number for each lane: `{"colour", {1.0, 0.5, 0.0, 1.0}}`.
    Argument(std::string_view name, std::initializer_list<double> lanes)
        : name_(name), value_(std::vector<double>(lanes)) {}

    /// For a scalar that is a struct or raw bytes: the host's own struct, of the same layout.
    template <class Struct, detail::IfPlainStruct<Struct> = 0>
    Argument(std::string_view name, const Struct& value) : Argument(name, &value, sizeof value) {}

    Argument(std::string_view name, const void* bytes, std::size_t size_bytes)
        : name_(name),
          value_(std::vector<std::byte>(static_cast<const std::byte*>(bytes),
                                        static_cast<const std::byte*>(bytes) + size_bytes)) {}

private:
    friend class Kernel;

    std::string name_;
    // Compiled programs rely on this order and this size.
    std::variant<_cl_mem*, std::int64_t, std::uint64_t, double, std::vector<double>,
                 std::vector<std::byte>>
        value_;
};

/// A Spec, ready to launch on one queue. With no daemon and no snapshot it runs the default Config.
/// One thread may use it at a time. Every failure is a std::runtime_error that names the cause.
class __attribute__((visibility("default"))) Kernel {
public:
    /// `kernel` is a built-in's name, or the path of a `.toml` file. Looks the Config up, builds
    /// its programs and allocates its scratch buffers.
    template <class Queue, detail::IfHandle<Queue, _cl_command_queue> = 0>
    Kernel(const Queue& queue, const std::string& kernel, const Problem& problem = {},
           const Client& client = {})
        : Kernel(kernel, problem, client, detail::unwrap(queue)) {}

    Kernel(Kernel&& other) noexcept;
    Kernel& operator=(Kernel&& other) noexcept;
    ~Kernel();

    /// An argument stays set, and a buffer retained, until it is set again. Scalars start at the
    /// Spec's values.
    void set(const Argument& argument);

    /// Sets the arguments and enqueues the Plan after the events in `after`, without waiting for
    /// it. `done`, if not null, gets an event that the caller releases.
    void operator()(std::initializer_list<Argument> arguments = {},
                    const std::vector<_cl_event*>& after = {}, _cl_event** done = nullptr);

    /// Takes up the present Answer, and returns whether the Config changed; nothing else changes
    /// it. It is as cheap as a repeated look-up when the Answer is the same.
    bool refresh();

    /// Turns to another Problem, keeping the arguments and the programs built so far.
    void refresh(const Problem& problem);

    /// The Config in use, with its values as text.
    [[nodiscard]] std::map<std::string, std::string> config() const;

    /// Where it came from: "pinned", "tuned", "stale", "nearest" or "default".
    [[nodiscard]] std::string source() const;

    /// Why the Config in use may not do what you expect, as when it is known to fail; or nothing.
    [[nodiscard]] std::string warning() const;

    /// Why no Answer could be used, or nothing.
    [[nodiscard]] std::string error() const;

    /// The least size of one of the Spec's buffers for this Problem.
    [[nodiscard]] std::size_t size_bytes(std::string_view buffer) const;

private:
    struct State;

    Kernel(const std::string& kernel, const Problem& problem, const Client& client,
           _cl_command_queue* queue);

    std::unique_ptr<State> state_;
};

}  // namespace v1
}  // namespace ktune
