#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/plan/plan.hpp"

/// A kernel's parameters as the compiler has them. They become a template's arguments, and are read
/// back from the mangled name of its instance.
namespace ktune {

/// Follows each source. The user's macros are in force there, hence the names.
inline constexpr const char* signature_templates = R"(
#line 1 "ktune"
template <class ktune_T> __device__ char ktune_facts;
template <class... ktune_T> struct ktune_list;
template <class ktune_T, int ktune_size> struct ktune_parameter;
template <class ktune_F> struct ktune_signature;
template <class... ktune_T> struct ktune_signature<void(ktune_T...)> {
    typedef ktune_list<ktune_parameter<ktune_T, sizeof(ktune_T)>...> ktune_type;
};
)";

/// The name whose lowered form tells the parameters of `kernel`.
[[nodiscard]] std::string signature_name(const std::string& kernel);

struct CudaParameter {
    std::string spelling;  ///< `float const*`
    std::size_t size_bytes = 0;
    bool is_pointer = false;
    std::optional<Type> type;  ///< Its own or what it points to, if that is a number or a vector.
};

[[nodiscard]] std::vector<CudaParameter> read_signature(const std::string& lowered);

/// Throws Error, naming the first argument of the launch that does not suit its parameter.
/// `lowered` is that of its program's Cubin.
void require_signature(const Plan& plan, const Launch& launch,
                       const std::map<std::string, std::string>& lowered);

}  // namespace ktune
