#include "tuner/trial/workspace.hpp"

#include <fmt/core.h>

#include <sys/mman.h>
#include <algorithm>
#include <cstdlib>
#include <new>

#include "tuner/base/parallel.hpp"
#include "tuner/plan/kernel_names.hpp"
#include "tuner/trial/evidence.hpp"
#include "tuner/trial/struct_fields.hpp"

namespace ktune {

HostBytes allocate_on_host(std::size_t size) {
    constexpr std::size_t huge_page_bytes = 2 << 20;
    const std::size_t unit = size < huge_page_bytes ? 128 : huge_page_bytes;
    const auto rounded = (size / unit + 1) * unit;
    auto* start = static_cast<std::byte*>(std::aligned_alloc(unit, rounded));
    if (start == nullptr) throw std::bad_alloc();
    if (unit == huge_page_bytes) {
        madvise(start, rounded, MADV_HUGEPAGE);
        // A page's first use costs more than a driver's copy into it, which one core makes.
        constexpr std::size_t page_bytes = 4096;
        const auto touch = [start](std::size_t page) { start[page * page_bytes] = {}; };
        each_on_cores(size / page_bytes, touch, 4 * huge_page_bytes / page_bytes);
    }
    return {std::span(start, size), [](std::byte* allocated) { std::free(allocated); }};
}

Workspace::Workspace(Backend& backend, const Plan& plan, const Fixture& fixture,
                     const StageListener& entered)
    : backend_(&backend), scalars_(plan.scalars), originals_(plan.buffers.size()) {
    require_layouts(backend, fixture.layouts, entered);
    std::size_t largest_input_bytes = 0;
    for (const auto& buffer : plan.buffers) {
        buffers_.emplace_back(backend, buffer, buffers_.size());
        if (is_input(buffer.role))
            largest_input_bytes = std::max(largest_input_bytes, buffer.size_bytes());
    }
    const auto staging = allocate_on_host(largest_input_bytes);
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        if (!is_input(plan.buffers[i].role)) continue;
        const auto content = staging.bytes().first(plan.buffers[i].size_bytes());
        fixture.fills[i](content);
        buffers_[i].memory().write(0, content);
    }
    if (!fixture.setup.launches.empty()) set_up(fixture.setup, entered);
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        const auto& buffer = plan.buffers[i];
        if (!is_input(buffer.role)) continue;
        originals_[i] = backend.allocate(buffer.size_bytes(), buffer.name);
        originals_[i]->copy_from(buffers_[i].memory(), buffer.size_bytes());
    }
    backend.finish();
}

void Workspace::set_up(const Plan& setup, const StageListener& entered) {
    try {
        entered(Stage::building);
        const auto runnable = backend_->load(setup);
        bind(*runnable);
        entered(Stage::warming);
        runnable->enqueue();
        backend_->finish();
        entered(Stage::preparing);
        if (const auto stray = stray_write()) throw Error(*stray);
    } catch (const BuildError& error) {
        throw Error(fmt::format("the [[setup]] of {} does not build: {}", kernels_text(setup),
                                error.what()));
    } catch (const Error& error) {
        throw Error(fmt::format("the [[setup]] launches failed: {}", error.what()));
    }
}

std::int64_t Workspace::input_size() const {
    std::int64_t size = 0;
    for (const auto& guarded : buffers_) {
        if (is_input(guarded.buffer().role)) size = std::max(size, guarded.buffer().size);
    }
    return size;
}

std::shared_ptr<DeviceMemory> Workspace::checked(const Check& check) const {
    return checked_memory(buffers_[check.buffer].memory(), check);
}

std::shared_ptr<const DeviceMemory> Workspace::original(std::size_t index,
                                                        const Check& check) const {
    return checked_memory(*originals_[index], check);
}

void Workspace::bind(Runnable& runnable) {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        buffers_[i].resize(runnable.plan().buffers[i].size);
        runnable.bind(i, buffers_[i].memory());
    }
}

void Workspace::restore(Role role) {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        if (buffers_[i].buffer().role != role) continue;
        buffers_[i].memory().copy_from(original(i), buffers_[i].buffer().size_bytes());
    }
}

void Workspace::poison(Role role, Poison poison) {
    for (const auto& guarded : buffers_) {
        const auto& buffer = guarded.buffer();
        if (buffer.role != role) continue;
        if (buffer.type.layout) {
            const auto content = allocate_on_host(buffer.size_bytes());
            repeat_bytes(content.bytes(), poisoned_element(buffer.type, poison));
            guarded.memory().write(0, content.bytes());
            continue;
        }
        guarded.memory().fill(buffer.size_bytes(), poison_bits(poison, buffer.type.lane_bytes),
                              buffer.type.lane_bytes);
    }
}

void Workspace::set_guards(Poison pattern) {
    for (auto& buffer : buffers_) {
        for (const auto zone : {Zone::before, Zone::after}) buffer.set_pattern(zone, pattern);
    }
}

std::optional<std::string> Workspace::stray_read(Poison pattern, const std::string& evidence,
                                                 const std::function<std::string()>& rerun) {
    const auto other = pattern == Poison::first ? Poison::second : Poison::first;
    set_guards(other);
    if (rerun() == evidence) return {};
    set_guards(pattern);
    for (auto& guarded : buffers_) {
        for (const auto zone : {Zone::after, Zone::before}) {
            guarded.set_pattern(zone, other);
            const auto changed = rerun();
            if (changed == evidence) {
                guarded.set_pattern(zone, pattern);
                continue;
            }
            // A race changes the result too, but not in step with the zone.
            if (rerun() != changed) return {};
            guarded.set_pattern(zone, pattern);
            if (rerun() != evidence) return {};
            const auto& buffer = guarded.buffer();
            return fmt::format("it reads {} of {}, which has {} element{}",
                               zone == Zone::after ? "past the end" : "before the start",
                               buffer.name, buffer.size, buffer.size == 1 ? "" : "s");
        }
    }
    return {};
}

std::optional<std::string> Workspace::stray_write() {
    std::optional<std::string> first;
    for (auto& buffer : buffers_) {
        auto stray = buffer.stray_write();
        if (!first) first = std::move(stray);
    }
    return first;
}

HostCopy Workspace::copy_to_host(const Problem& problem) const {
    HostCopy copy{.data = {.problem = problem}};
    for (const auto& scalar : scalars_) copy.data.scalars[scalar.name] = scalar.lanes;
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        const auto& buffer = buffers_[i].buffer();
        if (buffer.role == Role::scratch) continue;
        const auto content =
            copy.storage.emplace_back(allocate_on_host(buffer.size_bytes())).bytes();
        copy.data.buffers[buffer.name] = content;
        if (is_input(buffer.role) && !buffer.clear) {
            original(i).read(0, content);
        } else if (buffer.clear) {
            std::ranges::fill(content, std::byte{});
        } else {
            repeat_bytes(content, poisoned_element(buffer.type, Poison::first));
        }
    }
    return copy;
}

}  // namespace ktune
