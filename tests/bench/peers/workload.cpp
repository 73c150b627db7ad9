#include "tests/bench/peers/workload.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>

#include "kernels/builtins.hpp"
#include "tuner/trial/evidence.hpp"

namespace ktune {
namespace {

double batch_us(const Contender& contender, int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) contender.enqueue();
    contender.memory->finish();
    const std::chrono::duration<double, std::micro> spent =
        std::chrono::steady_clock::now() - start;
    return spent.count() / calls;
}

}  // namespace

std::size_t Workload::size(const std::string& name) const {
    return problem.at(name).integer();
}

std::string Workload::choice(const std::string& name) const {
    return problem.at(name).text();
}

const Value& Workload::scalar(const std::string& name) const {
    return plan.scalars
        .at(std::ranges::find(plan.scalars, name, &Scalar::name) - plan.scalars.begin())
        .lanes.front();
}

std::size_t Workload::place(const std::string& buffer) const {
    return std::ranges::find(plan.buffers, buffer, &Buffer::name) - plan.buffers.begin();
}

void make_inputs(Workload& workload, const Fixture& fixture, const Contender& setup) {
    auto& inputs = workload.inputs;
    inputs.resize(workload.plan.buffers.size());
    for (std::size_t place = 0; place < inputs.size(); ++place) {
        if (!fixture.fills[place]) continue;
        inputs[place].resize(workload.plan.buffers[place].size_bytes());
        fixture.fills[place](inputs[place]);
        setup.memory->write(place, inputs[place]);
    }
    if (fixture.setup.launches.empty()) return;
    setup.enqueue();
    for (std::size_t place = 0; place < inputs.size(); ++place) {
        if (!inputs[place].empty()) setup.memory->read(place, inputs[place]);
    }
}

void compute_expected(Workload& workload) {
    HostData data{.problem = workload.problem};
    for (const auto& scalar : workload.plan.scalars) data.scalars[scalar.name] = scalar.lanes;
    data.allow = [&](const std::string& buffer, double atol) {
        std::ranges::find(workload.checks, workload.place(buffer), &Check::buffer)->atol += atol;
    };
    workload.expected.resize(workload.inputs.size());
    for (std::size_t place = 0; place < workload.inputs.size(); ++place) {
        const auto& buffer = workload.plan.buffers[place];
        if (buffer.role == Role::in) {
            data.buffers[buffer.name] = workload.inputs[place];
        } else if (buffer.role != Role::scratch) {
            workload.expected[place] = workload.inputs[place];
            workload.expected[place].resize(buffer.size_bytes());
            data.buffers[buffer.name] = workload.expected[place];
        }
    }
    find_builtin(workload.kernel)->reference(data);
}

std::string find_fault(const Contender& contender, const Workload& workload) {
    const auto& buffers = workload.plan.buffers;
    Bytes content;
    for (std::size_t place = 0; place < buffers.size(); ++place) {
        if (buffers[place].role == Role::out) {
            content.assign(buffers[place].size_bytes(), std::byte{0x5A});
            contender.memory->write(place, content);
        } else if (!workload.inputs[place].empty()) {
            contender.memory->write(place, workload.inputs[place]);
        }
    }
    try {
        batch_us(contender, 1);
    } catch (const std::exception& error) {
        return error.what();
    }
    for (const auto& check : workload.checks) {
        content.resize(buffers[check.buffer].size_bytes());
        contender.memory->read(check.buffer, content);
        const auto& buffer = buffers[check.buffer];
        auto fault =
            find_fault(buffer.name, buffer.type, check, content, workload.expected[check.buffer]);
        if (!fault.empty()) return fault;
    }
    return {};
}

std::vector<RaceTime> race(std::span<const Contender> contenders, int rounds) {
    constexpr double batch_length_us = 10'000;
    std::vector<int> calls;
    for (const auto& contender : contenders) {
        batch_us(contender, 1);
        calls.push_back(std::clamp(batch_length_us / batch_us(contender, 1), 1.0, 200.0));
    }
    std::vector<std::vector<double>> times_us(contenders.size());
    std::vector<std::size_t> order(contenders.size());
    std::iota(order.begin(), order.end(), 0);
    std::minstd_rand random;
    for (int round = 0; round < rounds; ++round) {
        // A contender leaves the caches and the scheduler in a state that touches the next.
        std::shuffle(order.begin(), order.end(), random);
        for (const auto i : order) {
            // A GPU takes a while to switch between CUDA's context and OpenCL's.
            if (calls[i] > 1) batch_us(contenders[i], 1);
            times_us[i].push_back(batch_us(contenders[i], calls[i]));
        }
    }
    std::vector<RaceTime> results;
    for (auto& times : times_us) {
        std::ranges::sort(times);
        results.push_back({times[times.size() / 2], times.front()});
    }
    return results;
}

}  // namespace ktune
