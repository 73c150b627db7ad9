// The kernels that the fake driver can run: their own sources, built for the host, with one thread
// after another.

#include "tests/cuda/fake/kernels.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

namespace {

fake::Dimensions threadIdx, blockIdx, blockDim, gridDim;
using std::fabs, std::isfinite, std::isnan, std::min;

template <class Whole>
void atomicAdd(Whole* sum, Whole more) {
    *sum += more;
}
void atomicMax(unsigned* most, unsigned other) {
    *most = std::max(*most, other);
}

}  // namespace

#define __global__
#define __constant__
#define __launch_bounds__(threads)
#include "tests/cuda/scale.cu"
#include "tuner/cuda/opencl_words.cuh"

#define floating 1
#define real double
namespace floats {
using bits = uint;
using lane = float;
#define compare ktune_compare_float
#include "tuner/trial/compare.cl"
#undef compare
}  // namespace floats
namespace doubles {
using bits = ulong;
using lane = double;
#define compare ktune_compare_double
#include "tuner/trial/compare.cl"
#undef compare
}  // namespace doubles
#undef kernel

namespace fake {
namespace {

template <class... Parameters>
Kernel on_host(void (*function)(Parameters...)) {
    return [function](void** arguments, Dimensions grid, Dimensions block) {
        std::tuple<Parameters...> values;
        const auto take = [&](auto& value) { std::memcpy(&value, *arguments++, sizeof value); };
        std::apply([&](auto&... each) { (take(each), ...); }, values);
        return [=] {
            gridDim = grid;
            blockDim = block;
            for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
                for (threadIdx.x = 0; threadIdx.x < block.x; ++threadIdx.x)
                    std::apply(function, values);
            }
        };
    };
}

void hold(long long /*ticks*/) {}

/// It writes its template's arguments.
Kernel layout_probe(const std::string& name) {
    std::vector<unsigned> facts;
    for (auto at = name.find('<'); at != std::string::npos; at = name.find(',', at + 1))
        facts.push_back(std::stoul(name.substr(at + 1)));
    return [facts](void** arguments, Dimensions, Dimensions) {
        return [facts, found = *static_cast<unsigned**>(*arguments)] {
            std::ranges::copy(facts, found);
        };
    };
}

}  // namespace

std::string demangled(const std::string& name) {
    const std::unique_ptr<char, void (*)(void*)> text(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return text ? text.get() : name;
}

std::span<char> weights() {
    return {reinterpret_cast<char*>(demo::weights), sizeof demo::weights};
}

Kernel find_kernel(const std::string& lowered) {
    static const std::map<std::string, Kernel> kernels{
        {"void demo::scale<float, 1, 0>", on_host(demo::scale<float, 1, 0>)},
        {"void demo::scale<float, 2, 0>", on_host(demo::scale<float, 2, 0>)},
        {"void demo::scale<float, 1, 1>", on_host(demo::scale<float, 1, 1>)},
        {"void demo::scale<float, 1, 3>", on_host(demo::scale<float, 1, 3>)},
        {"void demo::scale<double, 1, 0>", on_host(demo::scale<double, 1, 0>)},
        {"void demo::scale<double, 2, 0>", on_host(demo::scale<double, 2, 0>)},
        {"void demo::scale<double, 1, 1>", on_host(demo::scale<double, 1, 1>)},
        {"void demo::scale<double, 1, 3>", on_host(demo::scale<double, 1, 3>)},
        {"demo::lengths", on_host(demo::lengths)},
        {"ktune_compare_float", on_host(floats::ktune_compare_float)},
        {"ktune_compare_double", on_host(doubles::ktune_compare_double)},
        {"ktune_hold", on_host(hold)},
    };
    const auto name = demangled(lowered);
    if (name.starts_with("void ktune_layout<")) return layout_probe(name);
    const auto found = kernels.find(name.substr(0, name.find('(')));
    if (found == kernels.end()) throw std::logic_error("the fake driver cannot run " + name);
    return found->second;
}

}  // namespace fake
