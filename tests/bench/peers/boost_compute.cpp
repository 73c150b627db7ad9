#include <algorithm>
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/functional/math.hpp>
#include <boost/compute/iterator/zip_iterator.hpp>
#include <boost/compute/lambda.hpp>

#include "tests/bench/peers/opencl.hpp"

namespace ktune {

std::map<std::string, std::string> peer_texts();

namespace {

namespace compute = boost::compute;

/// A call, and the entry of the parameter cache that it reads on a GPU, if any.
struct Algorithm {
    std::function<void()> enqueue;
    std::string cache_key;
    unsigned default_vpt = 0;  ///< 0: it has `tpb` alone.
    std::string name = "Boost.Compute";
};

template <class Item>
class Algorithms {
public:
    Algorithms(const Workload& workload, OpenclMemory& memory)
        : workload_(workload), memory_(memory), queue_(memory.queue()) {}

    [[nodiscard]] Algorithm sort() const {
        return {[*this, keys = begin("keys"), sorted = begin("sorted"), n = size()] {
                    compute::copy(keys, keys + n, sorted, queue_);
                    compute::sort(sorted, sorted + n, queue_);
                },
                "__boost_radix_sort_" + type_name()};
    }

    [[nodiscard]] Algorithm sums() const {
        const auto x = begin("x");
        const auto end = x + size();
        if (workload_.kernel == "scan") {
            const bool inclusive = workload_.choice("mode") == "inclusive";
            return {[=, *this, y = begin("y")] {
                inclusive ? compute::inclusive_scan(x, end, y, queue_)
                          : compute::exclusive_scan(x, end, y, queue_);
            }};
        }
        const auto with = [&](auto op) {
            return [=, *this, result = begin("result")] {
                compute::reduce(x, end, result, op, queue_);
            };
        };
        if (workload_.choice("op") == "min") return {with(compute::min<Item>())};
        if (workload_.choice("op") == "max") return {with(compute::max<Item>())};
        return {with(compute::plus<Item>()), "__boost_reduce_on_gpu_" + type_name(), 8};
    }

    [[nodiscard]] Algorithm floating() const {
        using compute::lambda::_1, compute::lambda::_2, compute::lambda::get;
        const auto& kernel = workload_.kernel;
        if (kernel == "reduce" || kernel == "scan") return sums();
        if (kernel == "dot") return dot();
        if (kernel == "copy") return transform(begin("x"), "y", _1);
        if (kernel == "add") return transform("a", "b", "c", compute::plus<Item>());
        if (kernel == "pow") return transform("a", "b", "c", compute::pow<Item>());
        // A lambda expression refers to its parts, so it cannot outlive its statement.
        if (kernel == "axpy") {
            return {[*this, alpha = scalar("alpha"), x = begin("x"), y = begin("y"), n = size()] {
                        compute::transform(x, x + n, y, y, alpha * _1 + _2, queue_);
                    },
                    copy_key(), 4};
        }
        if (kernel == "triad") {
            return {[*this, in = four(), out = begin("a"), n = size()] {
                        compute::transform(in, in + n, out,
                                           get<0>(_1) + (get<1>(_1) + get<2>(_1) * get<3>(_1)),
                                           queue_);
                    },
                    copy_key(), 4};
        }
        if (kernel == "muldiv") {
            return {[*this, in = four(), out = begin("out"), n = size()] {
                        compute::transform(in, in + n, out,
                                           get<0>(_1) * get<1>(_1) + get<2>(_1) / get<3>(_1),
                                           queue_);
                    },
                    copy_key(), 4};
        }
        return own_kernel();
    }

private:
    static std::string type_name() { return compute::type_name<Item>(); }
    static std::string copy_key() { return "__boost_copy_kernel_" + std::to_string(sizeof(Item)); }

    [[nodiscard]] cl_uint size(const std::string& name = "n") const { return workload_.size(name); }
    [[nodiscard]] Item scalar(const std::string& name) const {
        return workload_.scalar(name).number();
    }
    [[nodiscard]] compute::buffer buffer(const std::string& name) const {
        return compute::buffer(memory_.buffer(workload_.place(name)));
    }
    [[nodiscard]] compute::buffer_iterator<Item> begin(const std::string& name) const {
        return compute::make_buffer_iterator<Item>(buffer(name));
    }
    [[nodiscard]] auto four() const {
        return compute::make_zip_iterator(
            boost::make_tuple(begin("a"), begin("b"), begin("c"), begin("d")));
    }

    [[nodiscard]] Algorithm transform(auto in, const std::string& out, auto function) const {
        return {[=, *this, out = begin(out), n = size()] {
                    compute::transform(in, in + n, out, function, queue_);
                },
                copy_key(), 4};
    }

    [[nodiscard]] Algorithm transform(const std::string& left, const std::string& right,
                                      const std::string& out, auto function) const {
        return {[=, *this, a = begin(left), b = begin(right), out = begin(out), n = size()] {
                    compute::transform(a, a + n, b, out, function, queue_);
                },
                copy_key(), 4};
    }

    // Its inner_product adds floats in one work-item.
    [[nodiscard]] Algorithm dot() const {
        return {[*this, x = begin("x"), y = begin("y"), out = begin("result"), n = size()] {
                    compute::transform_reduce(x, x + n, y, out, compute::multiplies<Item>(),
                                              compute::plus<Item>(), queue_);
                },
                "__boost_reduce_on_gpu_" + type_name(), 8};
    }

    [[nodiscard]] Algorithm launch(std::size_t items, const auto&... arguments) const {
        auto kernel = compute::program::build_with_source(
                          peer_texts().at("plain.cl"), queue_.get_context(), "-D T=" + type_name())
                          .create_kernel(workload_.kernel);
        kernel.set_args(arguments...);
        return {.enqueue = [=, *this] { queue_.enqueue_1d_range_kernel(kernel, 0, items, 0); },
                .name = "plain OpenCL"};
    }

    [[nodiscard]] Algorithm own_kernel() const {
        const auto& kernel = workload_.kernel;
        if (kernel == "stencil") return launch(size(), buffer("y"), buffer("x"), buffer("weights"));
        if (kernel == "moving_average") {
            return launch(size(), buffer("y"), buffer("x"), size("window"));
        }
        if (kernel == "spmv_csr") {
            return launch(size("rows"), buffer("y"), buffer("row_offsets"), buffer("columns"),
                          buffer("values"), buffer("x"));
        }
        if (kernel == "spmv_ccsr") {
            return launch(size("rows"), buffer("y"), buffer("row_patterns"),
                          buffer("pattern_offsets"), buffer("distances"), buffer("values"),
                          buffer("x"));
        }
        if (kernel == "mandelbrot") {
            return launch(size("width") * size("height"), buffer("counts"), size("width"),
                          size("iterations"), scalar("left"), scalar("top"), scalar("column_step"),
                          scalar("row_step"));
        }
        if (kernel != "random") return {};
        auto random = launch((size() * sizeof(Item) + 15) / 16, buffer("values"), size());
        random.enqueue = [*this, generate = random.enqueue, values = begin("values"),
                          result = begin("result"), n = size()] {
            generate();
            compute::reduce(values, values + n, result, compute::max<Item>(), queue_);
        };
        return random;
    }

    const Workload& workload_;
    OpenclMemory& memory_;
    mutable compute::command_queue queue_;
};

Algorithm find_algorithm(const Workload& workload, OpenclMemory& memory) {
    const auto dtype = workload.choice("dtype");
    if (dtype == "uint") return Algorithms<cl_uint>(workload, memory).sort();
    if (dtype == "ulong") return Algorithms<cl_ulong>(workload, memory).sort();
    if (dtype == "int") return Algorithms<cl_int>(workload, memory).sums();
    if (dtype == "float") return Algorithms<float>(workload, memory).floating();
    return Algorithms<double>(workload, memory).floating();
}

}  // namespace

std::vector<Contender> boost_compute_contenders(const Workload& workload, OpenclMemory& memory) {
    const auto algorithm = find_algorithm(workload, memory);
    if (!algorithm.enqueue) return {};
    const auto device = compute::command_queue(memory.queue()).get_device();
    if (algorithm.cache_key.empty() || (device.type() & compute::device::cpu) != 0) {
        return {{algorithm.name, &memory, algorithm.enqueue}};
    }

    const auto cache = compute::detail::parameter_cache::get_global_cache(device);
    const auto with = [&](std::string name, unsigned tpb, unsigned vpt) {
        return Contender{std::move(name), &memory, [=] {
                             cache->set(algorithm.cache_key, "tpb", tpb);
                             cache->set(algorithm.cache_key, "vpt", vpt);
                             algorithm.enqueue();
                         }};
    };
    // Its reduction leaves its arrays with fewer than 64 work-items, or with a vpt that does not
    // divide n.
    std::vector<Contender> sweep;
    for (unsigned tpb = 64; tpb <= std::min<std::size_t>(1024, device.max_work_group_size());
         tpb *= 2) {
        for (unsigned vpt = 1; vpt <= (algorithm.default_vpt == 0 ? 1 : 16); vpt *= 2) {
            sweep.push_back(with("Boost.Compute swept", tpb, vpt));
        }
    }
    const auto times = race(sweep, 1);
    return {with(algorithm.name, 128, algorithm.default_vpt),
            sweep[std::ranges::min_element(times, {}, &RaceTime::median_us) - times.begin()]};
}

}  // namespace ktune
