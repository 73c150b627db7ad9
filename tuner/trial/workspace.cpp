#include "tuner/trial/workspace.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace ktune {
namespace {

void repeat_lane(std::span<std::byte> content, std::uint64_t lane, std::size_t lane_bytes) {
    if (content.empty()) return;
    std::memcpy(content.data(), &lane, lane_bytes);
    for (auto done = lane_bytes; done < content.size(); done *= 2) {
        std::memcpy(&content[done], content.data(), std::min(done, content.size() - done));
    }
}

}  // namespace

HostBytes::HostBytes(std::size_t size) : start_(nullptr, std::free), size_(size) {
    constexpr std::size_t huge_page_bytes = 2 << 20;
    const std::size_t unit = size < huge_page_bytes ? 128 : huge_page_bytes;
    const auto rounded = (size / unit + 1) * unit;
    start_.reset(static_cast<std::byte*>(std::aligned_alloc(unit, rounded)));
    if (!start_) throw std::bad_alloc();
    if (unit == huge_page_bytes) madvise(start_.get(), rounded, MADV_HUGEPAGE);
}

Workspace::Workspace(Context& context, const Plan& plan, const Fixture& fixture,
                     const StageListener& entered)
    : context_(&context), scalars_(plan.scalars), originals_(plan.buffers.size()) {
    std::size_t largest_input_bytes = 0;
    for (const auto& buffer : plan.buffers) {
        buffers_.emplace_back(context, buffer, buffers_.size());
        if (is_input(buffer))
            largest_input_bytes = std::max(largest_input_bytes, buffer.size_bytes());
    }
    const HostBytes staging(largest_input_bytes);
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        if (!is_input(plan.buffers[i])) continue;
        const auto content = staging.get().first(plan.buffers[i].size_bytes());
        fixture.fills[i](content);
        write_memory(context, buffers_[i].get(), content);
    }
    if (!fixture.setup.launches.empty()) set_up(fixture.setup, entered);
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        const auto& buffer = plan.buffers[i];
        if (!is_input(buffer)) continue;
        originals_[i] = context.allocate(buffer.size_bytes(), buffer.name);
        copy_memory(context, buffers_[i].get(), original(i), buffer.size_bytes());
    }
    context.finish();
}

void Workspace::set_up(const Plan& setup, const StageListener& entered) {
    try {
        entered(Stage::building);
        auto launcher = context_->load(setup);
        bind(launcher);
        entered(Stage::warming);
        launcher.enqueue(context_->queue());
        context_->finish();
        entered(Stage::preparing);
        if (const auto stray = stray_write()) throw Error(*stray);
    } catch (const Error& error) {
        throw Error(fmt::format("the [[setup]] launches failed: {}", error.what()));
    }
}

void Workspace::bind(Launcher& launcher) {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        buffers_[i].resize(launcher.plan().buffers[i].size);
        launcher.set_buffer(i, buffers_[i].get());
    }
}

void Workspace::restore(Role role) {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        if (buffers_[i].buffer().role != role) continue;
        copy_memory(*context_, original(i), buffers_[i].get(), buffers_[i].buffer().size_bytes());
    }
}

void Workspace::poison(Role role, Poison poison) {
    for (const auto& guarded : buffers_) {
        const auto& buffer = guarded.buffer();
        if (buffer.role != role) continue;
        fill_memory(*context_, guarded.get(), buffer.size_bytes(),
                    poison_bits(poison, buffer.type.lane_bytes), buffer.type.lane_bytes);
    }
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
    copy.data.allow = [](const auto&...) {};
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
        const auto& buffer = buffers_[i].buffer();
        if (buffer.role == Role::scratch) continue;
        const auto content = copy.storage.emplace_back(buffer.size_bytes()).get();
        copy.data.buffers[buffer.name] = content;
        const auto lane_bytes = buffer.type.lane_bytes;
        if (is_input(buffer) && !buffer.clear) {
            read_memory(*context_, original(i), content);
        } else {
            repeat_lane(content, buffer.clear ? 0 : poison_bits(Poison::first, lane_bytes),
                        lane_bytes);
        }
    }
    return copy;
}

}  // namespace ktune
