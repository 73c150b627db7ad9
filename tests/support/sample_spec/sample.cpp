#include "tests/support/sample_spec/sample.hpp"

namespace ktune {

SpecFiles axpy_files(const Edits& edits) {
    std::string toml = R"toml(name = "axpy"
source = "axpy.cl"
constraints = ["tile <= 1024"]

[problem]
n = 1000
dtype = ["float", "double"]

[params]
tpb = { values = [32, 128, 512, 1024], default = 128 }
vpt = [1, 2, 4]

[let]
tile = "tpb * vpt"

[scalars]
alpha = { type = "dtype", value = 0.5 }

[buffers]
x = { role = "in", type = "dtype", size = "n" }
y = { role = "inout", type = "dtype", size = "n" }

[[launch]]
kernel = "axpy"
args = ["y", "x", "alpha", "uint(n)"]
groups = ["ceil_div(n, tile)"]
local = ["tpb"]

[metrics]
bytes = "3 * n * sizeof(dtype)"
)toml";
    std::string source = R"(// Knows no tpb.
kernel void axpy(global dtype* y, global const dtype* x, dtype alpha, uint n) {
    for (uint i = get_global_id(0) * vpt, k = 0; k < vpt && i < n; ++i, ++k) y[i] += alpha * x[i];
}
)";
    for (const auto& [before, after] : edits) {
        auto& text = toml.find(before) != std::string::npos ? toml : source;
        text.replace(text.find(before), before.size(), after);
    }
    return {.main = "axpy.toml", .texts = {{"axpy.toml", toml}, {"axpy.cl", source}}};
}

Spec axpy_spec(const Edits& edits) {
    return parse_spec(axpy_files(edits));
}

Device sample_gpu() {
    return {.identity = {.name = "Card", .compute_units = 10},
            .type = "gpu",
            .make = "amd",
            .max_work_group_size = 512,
            .max_work_item_sizes = {512, 512, 64},
            .local_mem_size = 32768,
            .global_mem_size = 2L << 30,
            .max_alloc_size = 1 << 30,
            .fp64 = true,
            .extensions = {"cl_khr_fp16"}};
}

Plan sample_plan(const Spec& spec, const Problem& problem, const Values& changes) {
    const auto canonical = canonical_problem(spec, problem);
    const auto config = default_config(make_domain(spec, canonical, sample_gpu()));
    return make_plan(spec, canonical, sample_gpu(), change_config(spec.params, config, changes));
}

Fixture sample_fixture(const Spec& spec, const Problem& problem, const Inputs& inputs) {
    const auto canonical = canonical_problem(spec, problem, inputs);
    return make_fixture(spec, canonical, sample_gpu(),
                        default_config(make_domain(spec, canonical, sample_gpu())), inputs);
}

std::string refusal(const std::function<void()>& work) {
    try {
        work();
    } catch (const InputError& error) {
        return error.kind() + ": " + error.what();
    }
    return "accepted";
}

}  // namespace ktune
