// The look-up figures of docs/performance.md. Each Answer that is timed is also checked.

#include <CL/cl.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <random>
#include <thread>

#include "ktune_kernel.hpp"
#include "tests/bench/lookup/stock.hpp"
#include "tests/clients/c/fixtures.hpp"
#include "tests/support/specs.hpp"

namespace ktune {
namespace {

using Clock = std::chrono::steady_clock;

template <class Work>
double time_us(const Work& work) {
    const auto start = Clock::now();
    work();
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

template <class Sample>
std::vector<double> sorted_samples(int count, const Sample& sample) {
    std::vector<double> samples(count);
    std::generate(samples.begin(), samples.end(), sample);
    std::sort(samples.begin(), samples.end());
    return samples;
}

template <class Work>
double median_us(int count, const Work& work) {
    return sorted_samples(count, [&] { return time_us(work); })[count / 2];
}

void report(const char* figure, double value, const char* unit) {
    std::printf("  %-52s %10.2f %s\n", figure, value, unit);
    std::fflush(stdout);
}

/// A daemon with stored Answers, all of which have `vpt` equal to `trials_each`.
struct Stocked {
    Stocked(int answers, int trials_each) : answers(answers), vpt(trials_each) {
        stock_database(home, answers, trials_each);
        home.start();
        home.stop();
    }

    std::string any_size() { return std::to_string(1001 + random() % answers); }

    /// Prepares, asks and frees.
    void ask(const Client& client, const std::string& n, std::string_view source) const {
        auto* query = ktune_prepare(client.handle(), "reduce", ("n=" + n).c_str(), -1);
        const auto* answer = ktune_get(query);
        if (ktune_source(answer) != source || ktune_int(answer, "vpt", 0) != vpt) {
            FAIL("a wrong Answer: ", std::string(ktune_json(answer)));
        }
        ktune_query_free(query);
    }

    ClientHome home;
    int answers;
    int vpt;
    std::minstd_rand random;
};

void measure_start(Stocked& stocked) {
    const auto starts = sorted_samples(3, [&] {
        std::optional<TestProcess> daemon;
        const auto time = time_us([&] {
            daemon.emplace(std::vector{built("ktuned")}, stocked.home.environment);
            while (daemon->running()) {
                try {
                    stocked.home.call("get", {{"kernel", "reduce"}});
                    return;
                } catch (const std::system_error&) {
                    std::this_thread::sleep_for(std::chrono::microseconds(200));
                }
            }
            FAIL(daemon->err());
        });
        stocked.home.stop();
        return time;
    });
    report("daemon: from its start to the first Answer", starts[1] / 1000, "ms");
}

void measure_memory(pid_t daemon) {
    std::ifstream status("/proc/" + std::to_string(daemon) + "/status");
    std::string word;
    while (status >> word && word != "VmRSS:") continue;
    double size_kb = 0;
    status >> size_kb;
    report("daemon: resident memory when idle", size_kb / 1024, "MB");
}

void measure_repeated(const Stocked& stocked) {
    constexpr int repeats = 1'000'000;
    const auto repeat = [&](const char* figure, const auto& vpt) {
        const auto time = median_us(9, [&] {
            std::int64_t sum = 0;
            for (int i = 0; i < repeats; ++i) sum += vpt();
            REQUIRE(sum == repeats * stocked.vpt);
        });
        report(figure, time * 1000 / repeats, "ns");
    };
    const Client client;
    auto* raw = ktune_prepare(client.handle(), "reduce", "n=1001", -1);
    const Query query(raw);
    repeat("repeated look-up and one param, in C",
           [&] { return ktune_int(ktune_get(raw), "vpt", 0); });
    repeat("repeated look-up and one param, in C++", [&] { return query.get().value("vpt", 0); });
}

std::vector<double> first_lookups_us(Stocked& stocked, const Client& client) {
    return sorted_samples(
        10'000, [&] { return time_us([&] { stocked.ask(client, stocked.any_size(), "tuned"); }); });
}

/// Another client asks where no Config is allowed, which takes seconds to find out.
void measure_beside_search(Stocked& stocked) {
    register_product(stocked.home, 64);
    const Json params{{"kernel", "product"}, {"problem", {{"n", 1'000'003}}}};
    auto other = stocked.home.connect();
    other.write(to_line({{"jsonrpc", "2.0"}, {"id", 1}, {"method", "get"}, {"params", params}}),
                no_deadline);
    const auto times = first_lookups_us(stocked, {});
    REQUIRE_FALSE(other.readable());
    report("first look-up beside a long search, median", times[times.size() / 2], "us");
    report("first look-up beside it, 99th percentile", times[times.size() * 99 / 100], "us");
    REQUIRE(other.read_line(no_deadline).find("empty_space") != std::string::npos);
    report(
        "the look-up that searched, asked again",
        median_us(101, [&] { REQUIRE(error_kind(stocked.home, "get", params) == "empty_space"); }),
        "us");
}

void measure_first(Stocked& stocked) {
    const Client client;
    const auto times = first_lookups_us(stocked, client);
    report("first look-up, median", times[times.size() / 2], "us");
    report("first look-up, 99th percentile", times[times.size() * 99 / 100], "us");
    const auto paused = sorted_samples(301, [&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        return time_us([&] { stocked.ask(client, stocked.any_size(), "tuned"); });
    });
    report("first look-up after a pause of 1 ms", paused[150], "us");
    report("first look-up that gets `nearest`",
           median_us(1000, [&] { stocked.ask(client, stocked.any_size() + "000", "nearest"); }),
           "us");
    report("first look-up, with opening and connecting",
           median_us(1000, [&] { stocked.ask({}, stocked.any_size(), "tuned"); }), "us");
}

/// One pass over 100,000 stored sizes in random order, each followed by `suffix`.
double pipelined_us(Stocked& stocked, const std::string& source, const std::string& suffix = "") {
    std::vector<int> ids(100'000);
    std::iota(ids.begin(), ids.end(), 0);
    std::shuffle(ids.begin(), ids.end(), stocked.random);
    std::string requests;
    for (const int id : ids) {
        requests +=
            R"({"jsonrpc":"2.0","id":)" + std::to_string(id) +
            R"(,"method":"get","params":{"kernel":"reduce","problem":{"dtype":"float","n":)" +
            std::to_string(1001 + id % stocked.answers) + suffix + "}}}\n";
    }
    const auto expected = R"("source":")" + source + '"';
    auto channel = stocked.home.connect();
    std::size_t right = 0;
    const auto time = time_us([&] {
        const std::jthread writer([&] { channel.write(requests, no_deadline); });
        for (std::size_t i = 0; i < ids.size(); ++i) {
            right += channel.read_line(no_deadline).find(expected) != std::string::npos;
        }
    });
    REQUIRE(right == ids.size());
    return time / static_cast<double>(ids.size());
}

void measure_pipelined(Stocked& stocked) {
    const auto rate = [&](const char* figure, int passes, const auto& pass) {
        report(figure, 1000 / sorted_samples(passes, pass)[passes / 2], "thousand a second");
    };
    const auto tuned = [&] { return pipelined_us(stocked, "tuned"); };
    rate("pipelined look-ups, the first pass", 1, tuned);
    rate("pipelined look-ups, later passes", 5, tuned);
    rate("pipelined look-ups that get `nearest`", 3,
         [&] { return pipelined_us(stocked, "nearest", "000"); });
}

/// A Study stores its winner as a Job does, and adds no time of a device.
void measure_change() {
    const Client client;
    int n = 0;
    const auto times = sorted_samples(5, [&] {
        Study study(client, "other", {{"n", ++n}}, "label", {{"tpb", {1}}});
        while (study.ask()) study.tell(1);
        return time_us([&] { REQUIRE(study.close().source() == "tuned"); });
    });
    report("daemon: storing a winner, with the new snapshot", times[2] / 1000, "ms");
}

void measure_snapshot(Stocked& stocked) {
    report("no daemon: reading the snapshot and one look-up",
           median_us(3, [&] { stocked.ask({}, stocked.any_size(), "tuned"); }) / 1000, "ms");
    const Client client;
    report("no daemon: each further first look-up",
           median_us(1000, [&] { stocked.ask(client, stocked.any_size(), "tuned"); }), "us");
    const auto ask_nearest = [&](const Client& asked) {
        stocked.ask(asked, stocked.any_size() + "000", "nearest");
    };
    report("no daemon: reading the snapshot and one `nearest`",
           median_us(3, [&] { ask_nearest({}); }) / 1000, "ms");
    report("no daemon: each further `nearest`", median_us(1000, [&] { ask_nearest(client); }),
           "us");
}

void measure_all(int answers, int trials_each) {
    std::printf("%d Answers and %d Trials stored\n", answers, answers * trials_each);
    Stocked stocked(answers, trials_each);
    measure_start(stocked);
    const pid_t daemon = stocked.home.start().pid();
    measure_change();
    measure_repeated(stocked);
    measure_memory(daemon);
    measure_first(stocked);
    measure_pipelined(stocked);
    measure_beside_search(stocked);
    stocked.home.stop();
    measure_snapshot(stocked);
}

}  // namespace

TEST_CASE("small") {
    measure_all(100, 10);
}

TEST_CASE("large") {
    measure_all(100'000, 10);
}

// Launches wait behind a user event, so that the time is the host's alone.
TEST_CASE("launch") {
    const ClientHome home;
    const char* source = "kernel void fill(global float* y, float alpha) { *y = alpha; }";
    home.folder.write("fill.cl", source);
    const auto spec = home.folder.write("fill.toml", R"(name = "fill"
source = "fill.cl"
params = { tpb = [1] }
scalars = { alpha = { type = "float", value = 1 } }
buffers = { y = { role = "out", type = "float", size = 1 } }
launch = [{ kernel = "fill", args = ["y", "alpha"], groups = [1], local = ["tpb"] }]
)");
    auto* context =
        clCreateContextFromType(nullptr, CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr, nullptr);
    cl_device_id device = nullptr;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
    auto* queue = clCreateCommandQueue(context, device, 0, nullptr);
    auto* program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    REQUIRE(clBuildProgram(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS);
    auto* by_hand = clCreateKernel(program, "fill", nullptr);
    std::array<cl_mem, 2> buffers{};
    for (auto& y : buffers) y = clCreateBuffer(context, CL_MEM_READ_WRITE, 4, nullptr, nullptr);
    Kernel kernel(queue, spec);

    constexpr int batch = 100;
    const auto batch_us = [&](const auto& launch) {
        auto* gate = clCreateUserEvent(context, nullptr);
        clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
        const auto time = time_us([&] {
            for (int i = 0; i < batch; ++i) launch(buffers[i % 2], static_cast<float>(i));
        });
        clSetUserEventStatus(gate, CL_COMPLETE);
        clReleaseEvent(gate);
        float last = 0;
        clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, 4, &last, 0, nullptr, nullptr);
        REQUIRE(last == batch - 1);
        return time / batch;
    };
    const auto raw = [&](cl_mem y, float alpha) {
        const std::size_t one = 1;
        clSetKernelArg(by_hand, 0, sizeof(cl_mem), &y);
        clSetKernelArg(by_hand, 1, sizeof alpha, &alpha);
        clEnqueueNDRangeKernel(queue, by_hand, 1, nullptr, &one, &one, 0, nullptr, nullptr);
    };
    const auto tuned = [&](cl_mem y, float alpha) { kernel({{"y", y}, {"alpha", alpha}}); };
    std::puts("a launch with a new buffer and a new scalar");
    report("by hand", sorted_samples(201, [&] { return batch_us(raw); })[100], "us");
    report("what ktune::Kernel adds",
           sorted_samples(201, [&] { return batch_us(tuned) - batch_us(raw); })[100], "us");
}

}  // namespace ktune
