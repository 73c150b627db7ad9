#include "tests/support/specs.hpp"

#include <nlohmann/json.hpp>

namespace ktune {

std::string register_twice(const TestHome& home, int dummies, const std::string& top) {
    const std::string source = R"(
kernel void twice(global float* y, global const float* x, uint n) {
    if (get_global_id(0) < n) y[get_global_id(0)] = 2 * x[get_global_id(0)];
})";
    const std::string spec = top + R"toml(
name = "twice"
source = "twice.cl"
[problem]
n = 1024
dtype = ["float", "other"]
[params]
tpb = [8, 16]
dummy = { values = "range()toml" +
                             std::to_string(dummies) + R"toml()" }
[buffers]
x = { role = "in", type = "float", size = "n" }
y = { role = "out", type = "float", size = "n" }
[[launch]]
kernel = "twice"
args = ["y", "x", "uint(n)"]
groups = ["ceil_div(n, tpb)"]
local = ["tpb"]
[[reference]]
kernel = "twice"
args = ["y", "x", "uint(n)"]
groups = ["ceil_div(n, 8)"]
local = [8]
)toml";
    home.folder.write("twice.cl", source);
    home.folder.write("twice.toml", spec);
    return home
        .call("register",
              {{"main", "twice.toml"}, {"files", {{"twice.toml", spec}, {"twice.cl", source}}}})
        .at("spec");
}

void register_product(const TestHome& home, int most) {
    std::string spec = R"(name = "product"
source = "k.cl"
constraints = ["a * b * c * d * e * f == n"]
problem = { n = 1 }
buffers = { y = { role = "out", type = "float", size = 1 } }
launch = [{ kernel = "k", args = ["y"], global = [1], local = [1] }]
[params]
)";
    for (const std::string name : {"a", "b", "c", "d", "e", "f"}) {
        spec += name + " = { values = 'range(1, " + std::to_string(most + 1) + ")' }\n";
    }
    const char* source = "kernel void k(global float* y) { *y = 1; }";
    home.call("register", {{"main", "k.toml"}, {"files", {{"k.toml", spec}, {"k.cl", source}}}});
}

std::string error_kind(const TestHome& home, const std::string& method, const Json& params) {
    try {
        home.call(method, params);
    } catch (const RpcError& error) {
        return error.kind;
    }
    return "no error";
}

}  // namespace ktune
