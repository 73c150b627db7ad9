#include "tuner/spec/sources/cuda_library.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "tuner/spec/sources/code.hpp"

namespace ktune {
namespace {

/// NVRTC has their device functions built in, and cuda_prelude gives their types and constants.
/// The rest of them is for the host.
constexpr std::string_view dropped_headers =
    " assert.h ctype.h errno.h float.h inttypes.h limits.h malloc.h math.h memory.h omp.h"
    " stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h unistd.h sys/time.h"
    " sys/types.h cassert cfloat cinttypes climits cmath cstddef cstdint cstdio cstdlib cstring"
    " ctime algorithm chrono fstream functional iomanip iostream map memory numeric random"
    " sstream stdexcept string vector cuda.h cuda_profiler_api.h cuda_runtime.h"
    " cuda_runtime_api.h device_functions.h device_launch_parameters.h ";

/// The toolkit has these under `cuda/std`.
constexpr std::string_view ported_headers = " array complex limits tuple type_traits utility ";

/// The daemon opens no path that a Spec names, so only these are left for the compiler to open.
constexpr std::array toolkit_prefixes{
    "cuda_",           "cuda/",          "cub/",   "thrust/", "cooperative_groups",
    "mma.h",           "cuComplex.h",    "curand", "vector_", "math_constants.h",
    "builtin_types.h", "device_types.h", "nv/"};

constexpr std::string_view built_in_names =
    " size_t ptrdiff_t memcpy memset printf abs fabs sqrt cbrt exp exp2 expm1 log log2 log10 log1p"
    " pow sin cos tan asin acos atan atan2 sinh cosh tanh erf erfc floor ceil round rint trunc"
    " fmod fmin fmax fma hypot copysign isnan isinf isfinite signbit min max ";

using Declared = std::pair<std::string_view, std::string_view>;

/// The types of 64 bits are those that the toolkit's own headers declare under NVRTC.
constexpr auto c_types = std::to_array<Declared>({
    {"int8_t", "signed char"},
    {"uint8_t", "unsigned char"},
    {"int16_t", "short"},
    {"uint16_t", "unsigned short"},
    {"int32_t", "int"},
    {"uint32_t", "unsigned"},
    {"int64_t", "long long"},
    {"uint64_t", "unsigned long long"},
    {"intptr_t", "long long"},
    {"uintptr_t", "unsigned long long"},
    {"ssize_t", "long"},
});

/// A choice may bring one of these in, so they are declared even where the source has none.
constexpr auto short_type_names = std::to_array<Declared>({
    {"uchar", "unsigned char"},
    {"ushort", "unsigned short"},
    {"uint", "unsigned"},
    {"ulong", "unsigned long"},
});

constexpr auto c_constants = std::to_array<Declared>({
    {"CHAR_BIT", "8"},
    {"SCHAR_MIN", "(-128)"},
    {"SCHAR_MAX", "127"},
    {"UCHAR_MAX", "255"},
    {"SHRT_MIN", "(-32768)"},
    {"SHRT_MAX", "32767"},
    {"USHRT_MAX", "65535"},
    {"INT_MIN", "(-0x7fffffff - 1)"},
    {"INT_MAX", "0x7fffffff"},
    {"UINT_MAX", "0xffffffffU"},
    {"LONG_MIN", "(-0x7fffffffffffffffL - 1)"},
    {"LONG_MAX", "0x7fffffffffffffffL"},
    {"ULONG_MAX", "(~0UL)"},
    {"LLONG_MIN", "(-0x7fffffffffffffffLL - 1)"},
    {"LLONG_MAX", "0x7fffffffffffffffLL"},
    {"ULLONG_MAX", "(~0ULL)"},
    {"SIZE_MAX", "(~0UL)"},
    {"INT8_MIN", "(-128)"},
    {"INT8_MAX", "127"},
    {"UINT8_MAX", "255"},
    {"INT16_MIN", "(-32768)"},
    {"INT16_MAX", "32767"},
    {"UINT16_MAX", "65535"},
    {"INT32_MIN", "(-0x7fffffff - 1)"},
    {"INT32_MAX", "0x7fffffff"},
    {"UINT32_MAX", "0xffffffffU"},
    {"INT64_MIN", "(-0x7fffffffffffffffLL - 1)"},
    {"INT64_MAX", "0x7fffffffffffffffLL"},
    {"UINT64_MAX", "(~0ULL)"},
    {"FLT_MIN", "1.17549435e-38f"},
    {"FLT_MAX", "3.40282347e38f"},
    {"FLT_EPSILON", "1.19209290e-7f"},
    {"DBL_MIN", "2.2250738585072014e-308"},
    {"DBL_MAX", "1.7976931348623157e308"},
    {"DBL_EPSILON", "2.2204460492503131e-16"},
    {"INFINITY", "__builtin_bit_cast(float, 0x7f800000)"},
    {"HUGE_VALF", "__builtin_bit_cast(float, 0x7f800000)"},
    {"HUGE_VAL", "__builtin_bit_cast(double, 0x7ff0000000000000)"},
    {"NAN", "__int_as_float(0x7fc00000)"},
    {"M_E", "2.7182818284590452354"},
    {"M_LOG2E", "1.4426950408889634074"},
    {"M_LOG10E", "0.43429448190325182765"},
    {"M_LN2", "0.69314718055994530942"},
    {"M_LN10", "2.30258509299404568402"},
    {"M_PI", "3.14159265358979323846"},
    {"M_PI_2", "1.57079632679489661923"},
    {"M_PI_4", "0.78539816339744830962"},
    {"M_1_PI", "0.31830988618379067154"},
    {"M_2_PI", "0.63661977236758134308"},
    {"M_2_SQRTPI", "1.12837916709551257390"},
    {"M_SQRT2", "1.41421356237309504880"},
    {"M_SQRT1_2", "0.70710678118654752440"},
});

bool is_listed(std::string_view list, std::string_view word) {
    return list.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

struct NameUse {
    std::set<std::string_view> named;
    std::set<std::string_view> declared;  ///< By a `typedef`, or ahead of a `=`.
    std::set<std::string_view> of_std;    ///< After `std::`.
};

NameUse read_name_use(std::string_view code) {
    const auto tokens = code_tokens(code);
    NameUse use{.named = {tokens.begin(), tokens.end()}};
    bool in_typedef = false;
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
        in_typedef = tokens[i] == "typedef" || (in_typedef && tokens[i] != ";");
        if ((in_typedef && tokens[i + 1] == ";") || (tokens[i + 1] == "=" && tokens[i + 2] != "="))
            use.declared.insert(tokens[i]);
        if (i >= 3 && tokens[i - 3] == "std" && tokens[i - 1] == ":") use.of_std.insert(tokens[i]);
    }
    return use;
}

}  // namespace

std::optional<std::string> cuda_include(const std::string& name) {
    if (is_listed(dropped_headers, name)) return "";
    if (is_listed(ported_headers, name)) {
        return fmt::format("#include <cuda/std/{}>\nnamespace std {{ using namespace cuda::std; }}",
                           name);
    }
    const auto begins = [&](const char* prefix) { return name.starts_with(prefix); };
    if (name.find("..") != std::string::npos || std::ranges::none_of(toolkit_prefixes, begins))
        return std::nullopt;
    return fmt::format("#include <{}>", name);
}

std::string cuda_prelude(std::string_view code) {
    const auto use = read_name_use(code);
    std::string text;
    const auto add_type = [&](const Declared& type) {
        if (!use.declared.contains(type.first))
            text += fmt::format("typedef {} {};\n", type.second, type.first);
    };
    std::ranges::for_each(short_type_names, add_type);
    for (const auto& type : c_types) {
        if (use.named.contains(type.first)) add_type(type);
    }
    for (const auto& [name, value] : c_constants) {
        if (use.named.contains(name) && !use.declared.contains(name))
            text += fmt::format("#define {} {}\n", name, value);
    }
    if (use.named.contains("offsetof"))
        text += "#define offsetof(type, field) ((size_t)__INTADDR__(&((type*)0)->field))\n";
    for (const auto name : use.of_std) {
        const bool is_type = std::ranges::count(c_types, name, &Declared::first) != 0;
        if (is_listed(built_in_names, name) || (is_type && !use.declared.contains(name)))
            text += fmt::format("namespace std {{ using ::{}; }}\n", name);
    }
    return text;
}

std::string cuda_spelling(const std::string& value) {
    return value == "bfloat16" || value == "bfloat162" ? "__nv_" + value : value;
}

}  // namespace ktune
