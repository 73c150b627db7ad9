#include <clblast.h>

#include "tests/bench/peers/opencl.hpp"

namespace ktune {
namespace {

using Routine = std::function<clblast::StatusCode(cl_command_queue*)>;

template <class Item>
Routine find_routine(const Workload& workload, const OpenclMemory& memory) {
    const auto buffer = [&](const std::string& name) {
        return memory.buffer(workload.place(name));
    };
    const auto& kernel = workload.kernel;
    const std::size_t n = workload.problem.contains("n") ? workload.size("n") : 0;
    if (kernel == "copy") {
        return [n, x = buffer("x"), y = buffer("y")](auto* queue) {
            return clblast::Copy<Item>(n, x, 0, 1, y, 0, 1, queue);
        };
    }
    if (kernel == "axpy") {
        const Item alpha = workload.scalar("alpha").number();
        return [n, alpha, x = buffer("x"), y = buffer("y")](auto* queue) {
            return clblast::Axpy<Item>(n, alpha, x, 0, 1, y, 0, 1, queue);
        };
    }
    if (kernel == "reduce" && workload.choice("op") == "sum") {
        return [n, x = buffer("x"), result = buffer("result")](auto* queue) {
            return clblast::Sum<Item>(n, result, 0, x, 0, 1, queue);
        };
    }
    if (kernel == "dot") {
        return [n, x = buffer("x"), y = buffer("y"), result = buffer("result")](auto* queue) {
            return clblast::Dot<Item>(n, result, 0, x, 0, 1, y, 0, 1, queue);
        };
    }
    if (kernel != "gemm") return {};
    return [m = workload.size("m"), n, k = workload.size("k"), a = buffer("a"), b = buffer("b"),
            c = buffer("c")](auto* queue) {
        constexpr auto as_it_is = clblast::Transpose::kNo;
        return clblast::Gemm<Item>(clblast::Layout::kRowMajor, as_it_is, as_it_is, m, n, k, 1, a, 0,
                                   k, b, 0, n, 0, c, 0, n, queue);
    };
}

}  // namespace

std::vector<Contender> clblast_contenders(const Workload& workload, OpenclMemory& memory) {
    const auto dtype = workload.choice("dtype");
    const auto routine = dtype == "float"    ? find_routine<float>(workload, memory)
                         : dtype == "double" ? find_routine<double>(workload, memory)
                                             : Routine{};
    if (!routine) return {};
    return {{"CLBlast", &memory, [routine, queue = memory.queue()]() mutable {
                 require_success(static_cast<cl_int>(routine(&queue)), "a CLBlast routine");
             }}};
}

}  // namespace ktune
